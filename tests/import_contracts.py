"""An import-linter contract type that pins the transitive imports of a package to an exact list."""

import sys

from importlinter import Contract, ContractCheck, fields, output


class ExactImportsContract(Contract):
    """`source_package` must reach exactly `allowed_modules`, beside itself and the standard library."""

    source_package = fields.StringField()
    allowed_modules = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        sources = {self.source_package, *graph.find_descendants(self.source_package)}
        imported = {*graph.find_upstream_modules(module) for module in sources}
        actual = imported - sources - sys.stdlib_module_names
        expected = set(self.allowed_modules)
        errors = [
            f"{importer} imports {module}, which is not in allowed_modules."
            for module in sorted(actual - expected)
            for importer in sorted(graph.find_modules_that_directly_import(module) & (sources | actual))
        ]
        errors += [
            f"{module} is in allowed_modules, but is not imported." for module in sorted(expected - actual)
        ]
        return ContractCheck(kept=not errors, metadata={"errors": errors})

    def render_broken_contract(self, check):
        for error in check.metadata["errors"]:
            output.print_error(error)

"""Dispatch from the type of a formula, claim or result to the function that typesets it."""

from collections.abc import Callable, Mapping

import sympy

from verify.claims.kernel.outcome import Outcome
from verify.claims.records import Claim
from verify.claims.runner import CheckReport
from verify.errors import InputError, format_value
from verify.models.families import Family
from verify.outputs.latex import bounds, checked, claims, formulas, tables
from verify.statistics.coverage.minimum import Minimum

_WRITERS: dict[type, Callable[..., str]] = {
    sympy.Basic: formulas.typeset_formula,
    Family: bounds.typeset_bounds,
    Claim: claims.typeset_titled_claim,
    Outcome: claims.typeset_outcome,
    CheckReport: checked.typeset_report,
}


def select_writer(subject: object) -> Callable[..., str]:
    for kind, writer in _WRITERS.items():
        if isinstance(subject, kind):
            return writer
    if isinstance(subject, Mapping) and subject and all(isinstance(v, Minimum) for v in subject.values()):
        return tables.typeset_minimum_table
    return _typeset_notebook_result


def _typeset_notebook_result(result: object) -> str:
    notebook_latex = result._repr_latex_() if hasattr(result, "_repr_latex_") else None
    if not notebook_latex:
        raise InputError(
            f"Cannot write {format_value(result)} as LaTeX; give a formula, a claim or a single result."
        )
    return notebook_latex.removeprefix("$").removesuffix("$").removeprefix(r"\displaystyle ")

"""One line of Python that reproduces a failure."""

import math
import sys
from typing import NamedTuple

from verify.testing.calls import CallOptions
from verify.testing.float_formats import FLOAT64
from verify.testing.outcomes import CaseResult
from verify.testing.tolerance import Tolerance


class Origin(NamedTuple):
    """The implementation that gave a report's results."""

    module: str  # to import; empty if there is none
    name: str
    call_options: CallOptions
    is_distribution: bool = False  # whether it went to `check_distribution`


def find_importable_name(value: object, placeholder: str) -> tuple[str, str]:
    """Return the module and the qualified name of `value`, or "" and `placeholder` if it has none."""
    if type(value).__module__.startswith("scipy.stats"):  # an instance, such as scipy.stats.gamma
        module = "scipy.stats"
        name = str(getattr(value, "name", ""))
    else:
        module = getattr(value, "__module__", None) or ""
        name = getattr(value, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not value:  # a lambda, for example
        return "", placeholder
    return ("", name) if module == "__main__" else (module, f"{module}.{name}")


def format_reproduction(outcome: CaseResult, tolerance: Tolerance, origin: Origin | None) -> str:
    """Return the line. For a file, which has no `origin`, the function returns the row's results."""
    problem = outcome.problem
    origin = origin or Origin("", f"lambda *_: [{_format_numbers(outcome.actual)}]", CallOptions())
    default = type(problem)(problem.family).settings
    keywords = {key: repr(value) for key, value in problem.settings.items() if value != default.get(key)}
    if origin.is_distribution:
        keywords["methods"] = repr([problem.kind])
    elif problem.kind != "interval":
        keywords = {"kind": repr(problem.kind), **keywords}
    if any(isinstance(value, int) for value in outcome.inputs):  # `inputs` would convert them to floats
        keywords["suite"] = repr("argument-types")
    else:
        keywords["inputs"] = f"[({_format_numbers(outcome.inputs)}{'' if outcome.inputs[1:] else ','})]"
    keywords |= {key: repr(float(value)) for key, value in tolerance.explicit.items()}
    if tolerance.float_format != FLOAT64:
        keywords["dtype"] = repr(tolerance.float_format.name)
    keywords |= {key: repr(value) for key, value in vars(origin.call_options).items() if value}
    arguments = ", ".join([origin.name, repr(problem.family), *map("=".join, keywords.items())])
    imports = f"import verify, {origin.module}; " if origin.module else "import verify; "
    if origin.is_distribution:
        return f"{imports}print(verify.testing.check_distribution({arguments}))"
    return f"{imports}verify.testing.assert_matches({arguments})"


def _format_numbers(values: tuple[float, ...]) -> str:
    return ", ".join(repr(value) if math.isfinite(value) else f"float('{value}')" for value in values)

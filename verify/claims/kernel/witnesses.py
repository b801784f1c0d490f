"""Evaluate a statement at an example, and report where it fails."""

from collections.abc import Iterable

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.calculus.integrals import CalculusSearch
from verify.claims.kernel.exact import PointEvaluator, UndefinedTermError
from verify.claims.language import get_conjuncts
from verify.claims.records import Claim, Example, Witness
from verify.errors import UndecidedError
from verify.mathematics.expressions.printer import format_expression


def satisfies_conditions(
    conditions: Iterable[sympy.Basic], example: Example, search: CalculusSearch | None = None
) -> bool:
    """Return whether `conditions` certainly hold at `example`."""
    try:
        point = PointEvaluator(dict(example.values), example.cdf, search)
        return all(map(point.is_true, conditions))
    except UndefinedTermError, UndecidedError:
        return False


def find_false_link(
    claim: Claim, statement: sympy.Basic, example: Example, search: CalculusSearch | None = None
) -> Witness | None:
    """Return a witness for the first link of `statement` proved false or undefined at `example`."""
    point = PointEvaluator(dict(example.values), example.cdf, search)
    parts = get_conjuncts(statement)
    values = tuple((format_expression(name), _format_exact_value(value)) for name, value in example.values)
    cdf = None if example.cdf is None else str(example.cdf)
    for index, link in enumerate(parts, 1):
        link_number = index if len(parts) > 1 else None
        expanded_link = claim.expand_definitions(link)
        try:
            if not point.is_true(expanded_link):
                sides = _format_sides(point, expanded_link, claim.digits or 15)
                return Witness(values, cdf, link, sides, link=link_number, point=example.values)
        except UndefinedTermError as error:
            return Witness(values, cdf, error.args[0], undefined=True, link=link_number, point=example.values)
        except UndecidedError:
            continue  # whether this link is true or not, a later one that fails makes the statement fail
    return None


def _format_exact_value(value: sympy.Expr) -> str:
    for root in value.atoms(sympy.CRootOf):
        return f"{PointEvaluator({}).format_constant(value)}, from a root of {format_expression(root.expr)}"
    return format_expression(value)


def _format_sides(point: PointEvaluator, link: sympy.Basic, min_digits: int) -> tuple[str, ...]:
    if not isinstance(link, Relational):
        return ()
    sides = [point.evaluate_term(side) for side in link.args]
    if point.compare_constants(*sides) == 0:
        return (min((point.format_constant(side, min_digits) for side in sides), key=len),) * 2
    return format_distinctly(point, sides, min_digits)


def format_distinctly(
    point: PointEvaluator, constants: list[sympy.Expr], min_digits: int = 15
) -> tuple[str, ...]:
    """Format `constants` with enough digits to distinguish the first from the others."""
    for digits in (min_digits, min_digits + 35, min_digits + 285):
        first, *others = (point.format_digits(each, digits) for each in constants)
        if first not in others:
            break
    return tuple(point.format_constant(each, digits) for each in constants)


def describe_witness(witness: Witness) -> str:
    """Return a sentence fragment that says what fails at `witness`, and with which values."""
    location = ", ".join(f"{name} = {value}" for name, value in witness.values)
    subject = "a comparison" if witness.part is None else format_expression(witness.part)
    if witness.link:
        subject = (
            f"in link {witness.link}, {subject}" if witness.undefined else f"link {witness.link}, {subject},"
        )
    text = f"{subject} is {'undefined' if witness.undefined else 'false'}"
    if location:
        text += f" at {location}"
    if witness.cdf:
        text += f" with G {witness.cdf}" if "linear" in witness.cdf else f" with G of {witness.cdf}"
    if witness.sides:
        text += ": the left side is {} and the right is {}".format(*witness.sides)
    return text

"""Tables of intervals and of minimum coverage, for booktabs. Every enclosure is rounded outward."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from mpmath import mpf

from verify import formulas
from verify.claims.language import OneOrMany
from verify.claims.writing import ensure_tuple
from verify.errors import InputError
from verify.mathematics.arithmetic.rounding import format_decimal
from verify.mathematics.latex import escaping
from verify.mathematics.latex.notebook import format_interval_latex
from verify.mathematics.latex.printer import typeset_expression
from verify.mathematics.numbers import (
    NumberLike,
    format_rational,
    parse_positive,
    parse_probability,
    parse_rational,
    validate_integer,
)
from verify.models import catalog
from verify.models.catalog import FamilyLike
from verify.models.counts import CountFamily
from verify.statistics.counts.problem import CountProblem
from verify.statistics.coverage.minimum import Minimum
from verify.statistics.coverage.problem import AnyProblem
from verify.statistics.coverage.sweeps import minimum_table
from verify.statistics.intervals.counts import parse_family_spending
from verify.statistics.intervals.interval import interval
from verify.statistics.intervals.spending import SpendingFunction, SpendingLike

DIGITS = 6
MAX_DIGITS = 50
MAX_ROWS = 1_000
_EXTRA_DIGITS = 5


def typeset_tabular(columns: str, header: list[str], rows: Iterable[list[str]], footer: str = "") -> str:
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _format_row(header),
        r"\midrule",
        *map(_format_row, rows),
        r"\bottomrule",
    ]
    if footer:
        lines.append(rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {footer}}} \\")
    return "\n".join([*lines, r"\end{tabular}"])


def _format_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _typeset_rational(number: Fraction) -> str:
    text = format_rational(number)
    return f"${text if '/' in text else escaping.typeset_number(text)}$"


def _typeset_spending(spending: SpendingFunction) -> str:
    return (
        escaping.escape_text(spending) if spending.is_named else f"${typeset_expression(spending.formula)}$"
    )


def _combine_settings(*lists: object) -> list[tuple[Any, ...]]:
    """Return the Cartesian product of `lists`, each of which is one value or several."""
    values = list(map(ensure_tuple, lists))
    row_count = prod(map(len, values))
    if not 0 < row_count <= MAX_ROWS:
        raise InputError(f"A LaTeX table has from 1 to {MAX_ROWS:,} rows, but this would have {row_count:,}.")
    return list(product(*values))


def _round_outward(endpoint: mpf | float, digits: int, direction: int) -> str:
    """Widen `endpoint` by its error bound, then round it in `direction` (-1 or 1) to `digits` digits."""
    if abs(endpoint) == float("inf"):
        return escaping.typeset_number(str(float(endpoint)))
    value = parse_rational(endpoint, "An endpoint") if endpoint else Fraction(0)
    error = abs(value) / 10 ** (digits + _EXTRA_DIGITS - 1)
    return escaping.typeset_number(format_decimal(value + direction * error, digits, direction))


def typeset_intervals(
    family: FamilyLike,
    a1: OneOrMany[NumberLike],
    a2: OneOrMany[NumberLike] = 1,
    *,
    alpha: OneOrMany[NumberLike],
    spending: OneOrMany[SpendingLike | None] = None,
    digits: int = DIGITS,
) -> str:
    """Return a table with a row for each combination of `a1`, `a2`, `alpha` and `spending`."""
    digits = validate_integer(digits, "digits", 1, MAX_DIGITS)
    rows = []
    certified = True
    model = catalog.family(family)
    is_count = isinstance(model, CountFamily)
    for spending_function, row_alpha, row_a2, row_a1 in _combine_settings(spending, alpha, a2, a1):
        result = interval(
            family, row_a1, row_a2, alpha=row_alpha, spending=spending_function, digits=digits + _EXTRA_DIGITS
        )
        inputs = parse_probability(row_alpha), parse_rational(row_a1, "a1"), parse_positive(row_a2, "a2")
        endpoints = _round_outward(result.lower, digits, -1), _round_outward(result.upper, digits, 1)
        rows.append(
            [
                _typeset_spending(parse_family_spending(model, spending_function)),
                *map(_typeset_rational, inputs[:2] if is_count else inputs),
                *(f"${endpoint}$" for endpoint in endpoints),
            ]
        )
        certified &= result.certified
    footer = "Ends are rounded outward" + ("." if certified else ", but are not certified.")
    header = ["Spending", r"$\alpha$", *(["Count"] if is_count else ["$a_1$", "$a_2$"]), "$l(x)$", "$u(x)$"]
    return typeset_tabular("l".ljust(len(header), "r"), header, rows, footer)


def typeset_coverage(
    family: OneOrMany[FamilyLike],
    *,
    alpha: OneOrMany[NumberLike],
    spending: OneOrMany[SpendingLike | None] = None,
    digits: int = DIGITS,
    jobs: int = 1,
) -> str:
    """Return a table of the minimum coverage for each combination of `family`, `alpha` and `spending`."""
    digits = validate_integer(digits, "digits", 1, MAX_DIGITS)
    families = ensure_tuple(family)
    alphas = ensure_tuple(alpha)
    spendings = ensure_tuple(spending)
    _combine_settings(families, alphas, spendings)  # checks the row count
    return typeset_minimum_table(minimum_table(families, alphas, spendings, jobs=jobs), digits)


def typeset_minimum_table(table: Mapping[AnyProblem, Minimum], digits: int = DIGITS) -> str:
    """Typeset a result of `verify.minimum_table`, with its rows grouped by family."""
    bounds = [_typeset_bound(problem, digits) for problem in table]
    header = [
        "Spending",
        r"$\alpha$",
        *([f"${typeset_expression(formulas.bound)}$"] if any(bounds) else []),
        "Minimum coverage",
        r"Near $\tau$",
    ]
    rows = []
    marks = {"certified": "", "checked": r"^{\dagger}", "undecided": r"^{\ddagger}"}
    previous_family = None
    for (problem, result), bound in zip(table.items(), bounds, strict=True):
        if problem.family != previous_family:
            name = escaping.escape_text(problem.family)
            rows.append([rf"\addlinespace\multicolumn{{{len(header)}}}{{l}}{{\textbf{{{name}}}}}"])
        previous_family = problem.family
        minimum = f"${format_interval_latex(*result.texts(digits))}{marks[result.verdict]}$"
        if tau_range := result.tau_range or (problem.tau_max and (Fraction(0), problem.tau_max)):
            minimum += " for {} $\\le \\tau \\le$ {}".format(*map(_typeset_rational, tau_range))
        side = {"left": "^{-}", "right": "^{+}", None: ""}[result.side]
        tau = escaping.typeset_number(format_decimal(result.tau, 4))
        rows.append(
            [
                escaping.escape_text(problem.label)
                if isinstance(problem, CountProblem)
                else _typeset_spending(problem.spending),
                _typeset_rational(problem.alpha) if problem.alpha else "--",
                *([bound or "--"] if any(bounds) else []),
                minimum,
                f"${{{tau}}}{side}$" if side else f"${tau}$",
            ]
        )
    verdicts = {result.verdict for result in table.values()}
    notes = {"checked": r" $^{\dagger}$Not certified.", "undecided": r" $^{\ddagger}$True, but wide."}
    footer = "Enclosures are rounded outward." + "".join(
        note for verdict, note in notes.items() if verdict in verdicts
    )
    if any(result.side for result in table.values()):
        footer += r" $\tau^{\pm}$ is a one-sided limit."
    return typeset_tabular("lrrcr" if any(bounds) else "lrcr", header, rows, footer)


def _typeset_bound(problem: AnyProblem, digits: int) -> str:
    """Return the bound of Theorem 1, or "" for counts and for two bounds, which it does not cover."""
    if isinstance(problem, CountProblem) or problem.tau_max:
        return ""
    bound = formulas.bound.subs(formulas.alpha, problem.alpha)
    return f"${escaping.typeset_number(format_decimal(Fraction(bound.p, bound.q), digits, -1))}$"

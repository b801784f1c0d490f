"""Theorem 1 and Corollary 1 family by family, from the computed coverage and not from the proofs."""

from collections.abc import Iterator
from fractions import Fraction

import sympy
from mpmath import mpf

import verify
from verify import formulas as f
from verify.claims import Comparison, Section, Verdict
lazy from verify.claims import Family

section = Section("Frequentist coverage properties", "4")

C = sympy.Symbol("C", real=True)
ALPHA = "0.1"
type CoverageValue = mpf | float | tuple[Fraction, Fraction]  # an estimate, or an enclosure


def substitute_alpha(formula: sympy.Expr, alpha: str) -> sympy.Expr:
    return formula.subs(f.alpha, sympy.Rational(alpha))


def enclose_coverage(
    family: Family, tau: str, digits: int, spending: str = "equal-tails"
) -> tuple[CoverageValue, int]:
    """Return the coverage, as an enclosure if it is certified, and its number of correct digits."""
    result = verify.coverage(family, tau, alpha=ALPHA, spending=spending, digits=digits)
    if result.verdict is not Verdict.CERTIFIED:
        return result.value, result.digits
    rounded = Fraction(result.text())
    last_digit_unit = Fraction(1, 10**digits)
    return (rounded - last_digit_unit, rounded + last_digit_unit), digits


def enclose_minimum(family: Family, alpha: str, spending: str = "equal-tails") -> tuple[CoverageValue, int]:
    result = verify.minimum_coverage(family, alpha=alpha, spending=spending)
    if result.verdict is Verdict.CHECKED:
        return result.lower, 7
    lower, upper = result.texts()
    return (Fraction(lower), Fraction(upper)), 8


def compare_minimum(family: Family, alphas: tuple[str, ...], bound: sympy.Expr) -> Iterator[Comparison]:
    for alpha in alphas:
        minimum, digits = enclose_minimum(family, alpha)
        yield Comparison(minimum, ">", substitute_alpha(bound, alpha), {"alpha": alpha, "tau": "all"}, digits)


@section.computed(
    "theorem-1a-families",
    "Theorem 1(a): the computed coverage of equal-tails at tau = 0 is 1 / (1 + alpha)",
    sympy.Eq(C, f.coverage_at_zero),
)
def check_coverage_at_zero(family: Family, digits: int) -> Iterator[Comparison]:
    result = verify.coverage(family, 0, alpha=ALPHA, digits=digits)
    yield Comparison(
        result.value,
        "==",
        substitute_alpha(f.coverage_at_zero, ALPHA),
        {"alpha": ALPHA, "tau": 0},
        result.digits,
    )


@section.computed(
    "theorem-1b-families",
    "Theorem 1(b), corrected: both edges of the band (8) cover at least as often as the bound",
    C >= f.bound,
    digits=15,
)
def check_band_edges(family: Family, digits: int) -> Iterator[Comparison]:
    for spending in ("band-lower", "band-upper"):
        for tau in ("0.5", "3"):
            value, correct_digits = enclose_coverage(family, tau, digits, spending)
            point = {"alpha": ALPHA, "tau": tau, "spending": spending}
            yield Comparison(value, ">=", substitute_alpha(f.bound, ALPHA), point, correct_digits)


@section.computed(
    "corollary-1-strict-families",
    "Corollary 1: at alpha = 0.1, the computed least coverage of equal-tails exceeds the bound",
    C > f.bound,
    digits=8,
)
def check_strict_bound(family: Family, digits: int) -> Iterator[Comparison]:
    return compare_minimum(family, (ALPHA,), f.bound)


@section.computed(
    "corollary-1-strict-wide",
    "Corollary 1: the same at alpha = 0.001, 0.01, 0.05, 0.2 and 0.5",
    C > f.bound,
    digits=8,
    wide=True,
)
def check_strict_bound_wide(family: Family, digits: int) -> Iterator[Comparison]:
    return compare_minimum(family, ("0.001", "0.01", "0.05", "0.2", "0.5"), f.bound)


introduction = Section("Introduction", "1")


@introduction.computed(
    "hpd-below-bound",
    "Without symmetry, the HPD interval's coverage can fall below the bound",
    C < f.bound,
    families=["location(exponential)"],
    digits=10,
)
def check_hpd_undercoverage(family: Family, digits: int) -> Iterator[Comparison]:
    value, correct_digits = enclose_coverage(family, "0.01", digits, "hpd")
    yield Comparison(
        value, "<", substitute_alpha(f.bound, ALPHA), {"alpha": ALPHA, "tau": "0.01"}, correct_digits
    )

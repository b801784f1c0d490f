"""From a model's pivot to an interval in the user's units."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import isqrt
from typing import NamedTuple, NotRequired, Protocol, TypedDict, cast

import sympy
from flint import arb
from mpmath import mpf

from verify import formulas
from verify.data.moments import Statistic
from verify.errors import InputError, UndecidedError, make_unknown_name_error
from verify.mathematics.arithmetic.balls import ZERO, to_arb
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.nodes import Computed, make_computed_node
from verify.mathematics.numbers import (
    NumberLike,
    format_rational,
    parse_bound,
    parse_probability,
    validate_digits,
)
from verify.mathematics.precision import (
    InsufficientPrecisionError,
    arb_precision,
    compute_to_digits,
)
from verify.models import families
from verify.models.families import Family
from verify.models.tabulated import uses_quadrature
from verify.statistics.intervals.arrays.direct import TOLERANCE
from verify.statistics.intervals.endpoints import enclose_endpoints, get_interval_verdict, is_exact_end
from verify.statistics.intervals.interval import Interval
from verify.statistics.intervals.spending import (
    SpendingFunction,
    SpendingLike,
    parse_spending,
    validate_two_bounds,
)

CLOSED_FORM_DIGITS = 15
QUADRATURE_DIGITS = (8, 6, 4)  # tried in order
_MIN_ENCLOSED_DIGITS = 9  # of an end near 0, computed from enclosures of the statistics
_ENCLOSURE_BITS = 128  # below EXACT_FROM_BITS: an enclosure has no symbolic value


class IntervalOptions(TypedDict):
    """The keywords that every model takes. At least one of the bounds is given."""

    alpha: NumberLike
    at_least: NotRequired[NumberLike | None]
    at_most: NotRequired[NumberLike | None]
    spending: NotRequired[SpendingLike]
    digits: NotRequired[int | None]


@dataclass(frozen=True, repr=False)
class DataInterval(Interval):
    """An `Interval` in the units of the parameter, with its reduction to the paper's tau >= 0.

    Attributes
    ----------
    lower, upper : float or mpmath.mpf
        The endpoints.
    digits : int
        Their number of correct significant digits.
    verdict : Verdict
        ``certified`` for a closed form; ``checked`` for quadrature, whose error is estimated.
    certified : bool
        Whether `verdict` is ``certified``.
    family : Family
        The family of the pivot, which `verify.interval` and `verify.coverage` accept.
    a1, a2 : float or mpmath.mpf
        The estimate of tau and its scale.
    tau_max : float, mpmath.mpf or None
        The upper bound on tau, if there are two bounds.

    Examples
    --------
    >>> from verify.data import normal_mean
    >>> result = normal_mean([1, 3], at_least=0, alpha=0.05)
    >>> result.family, result.a1, result.a2, result.verdict
    (student(1), 2.0, 1.0, 'certified')
    """

    family: Family | None = None
    a1: mpf | float | None = None
    a2: mpf | float | None = None
    tau_max: mpf | float | None = None


@dataclass(frozen=True)
class Reduction:
    """A parameter equals `estimate` + `multiplier` * Z, with Z the pivot. `multiplier` may be negative."""

    family: Family
    estimate: sympy.Expr
    multiplier: sympy.Expr = sympy.S.One

    def multiply_by(self, factor: int | Fraction) -> Reduction:
        return Reduction(self.family, sympy.S(factor) * self.estimate, sympy.S(factor) * self.multiplier)


class DataReducer(Protocol):
    """Reduces a model's data. Unless `exact`, its statistics may be enclosures."""

    def __call__(self, *, exact: bool) -> Reduction: ...


class _PivotProblem(NamedTuple):
    family: Family
    a1: sympy.Expr
    a2: sympy.Expr
    tau_max: sympy.Expr | None


@dataclass(frozen=True)
class LogLink:
    """The reduced parameter is log(`offset` + `factor` * v), where v is in the user's units."""

    offset: int = 0
    factor: int = 1


class ValidatedRequest:
    """The options of a model, validated before the data are processed.

    tau is the distance from `bound` in the direction `sign`, up to `far_bound` if there are two bounds.
    """

    def __init__(self, options: IntervalOptions, link: LogLink | None = None) -> None:
        for name in options:
            if name not in IntervalOptions.__annotations__:
                raise make_unknown_name_error("keyword", name, IntervalOptions.__annotations__)
        if "alpha" not in options:
            raise InputError("Give alpha, such as alpha=0.05 for a 95% interval.")
        lower, upper = _parse_bounds(options, link)
        self.link = link
        self.sign = -1 if lower is None else 1
        self.bound = cast(Fraction, upper if lower is None else lower)
        self.far_bound = None if lower is None else upper
        self.alpha = parse_probability(options["alpha"])
        self.spending = parse_spending(options.get("spending", "equal-tails"))
        if upper is not None and options.get("at_least") is not None:
            validate_two_bounds(self.spending)
            if lower is None:  # at_least is the end of the parameter space, so tau runs downwards
                self.spending = _reflect_spending(self.spending)
        self.digits = None if options.get("digits") is None else validate_digits(options["digits"])

    def compute_staged_interval(self, reduce_data: DataReducer) -> DataInterval:
        """Use enclosures of the statistics if they are narrow enough for doubles, and else exact values."""
        if self.digits is None:
            try:
                with arb_precision(_ENCLOSURE_BITS):
                    reduction = reduce_data(exact=False)
            except InsufficientPrecisionError:
                return self.compute_interval(reduce_data(exact=True))
            if not sympy.Tuple(reduction.estimate, reduction.multiplier).has(_EnclosedStatistic):
                return self.compute_interval(reduction)
            # An error is reported only if the exact statistics raise it too.
            with (
                suppress(InsufficientPrecisionError, UndecidedError, InputError),
                arb_precision(_ENCLOSURE_BITS),
            ):
                problem = self._build_problem(reduction)
                ends = self._enclose_ends(problem)
                if digits := _count_supported_digits(ends):
                    return self._build_result(problem, ends, digits, to_arb)
        return self.compute_interval(reduce_data(exact=True))

    def compute_interval(self, reduction: Reduction) -> DataInterval:
        """Compute the interval for tau, the distance from the bound, and convert it to the user's units."""
        problem = self._build_problem(reduction)

        def compute_result(digits: int) -> DataInterval:
            ends = compute_to_digits(lambda: self._enclose_ends(problem), digits)
            return self._build_result(problem, ends, digits, partial(_enclose_statistic, digits=digits + 5))

        pivot = problem.family.pivot
        has_closed_form = pivot.certified and not uses_quadrature(pivot)
        default_digits = (CLOSED_FORM_DIGITS,) if has_closed_form else QUADRATURE_DIGITS
        *preferred, last = (self.digits,) if self.digits else default_digits
        for count in preferred:
            with suppress(UndecidedError):
                return compute_result(count)
        return compute_result(last)

    def _build_problem(self, reduction: Reduction) -> _PivotProblem:
        a1 = reduction.estimate - self._apply_link(self.bound)
        a1, a2 = (a1, reduction.multiplier) if self.sign > 0 else (-a1, -reduction.multiplier)
        tau_max = None if self.far_bound is None else self._convert_to_tau(self.far_bound)
        with arb_precision(64):
            if to_arb(a2) > 0:
                return _PivotProblem(reduction.family, a1, a2, tau_max)
        return _PivotProblem(_reflect_family(reduction.family), a1, -a2, tau_max)

    def _apply_link(self, value: Fraction) -> sympy.Expr:
        link = self.link
        return make_logarithm(link.offset + link.factor * value) if link else sympy.Rational(value)

    def _convert_to_tau(self, value: Fraction) -> sympy.Expr:
        return self.sign * (self._apply_link(value) - self._apply_link(self.bound))

    def _enclose_ends(self, problem: _PivotProblem) -> list[arb]:
        """Return the lower and the upper end in the user's units, at the working precision."""
        arguments = (problem.family.pivot, self.spending, self.alpha, problem.a1, problem.a2, problem.tau_max)
        can_be_zero = self.link is None or self.link.offset > 0

        def convert_end(end: arb, *, upper: bool) -> arb:
            value = self._convert_to_units(end)
            ambiguous = can_be_zero and value.is_finite() and value.contains(0) and not value.is_zero()
            if ambiguous and is_exact_end(*arguments, self._convert_to_tau(Fraction(0)), upper=upper):
                return ZERO
            return value

        lower, upper = enclose_endpoints(*arguments)
        return [convert_end(lower, upper=False), convert_end(upper, upper=True)][:: self.sign]

    def _convert_to_units(self, tau: arb) -> arb:
        bound = to_arb(self.bound)
        step = self.sign * tau
        if not self.link:
            return bound + step
        shift = to_arb(Fraction(self.link.offset, self.link.factor))
        if not step.is_finite() and not step.is_nan():
            return step if step > 0 else -shift
        return bound + (bound + shift) * step.expm1() if shift != 0 else bound * step.exp()

    def _build_result(
        self, problem: _PivotProblem, ends: Sequence[arb], digits: int, enclose: Callable[[sympy.Expr], arb]
    ) -> DataInterval:
        def convert_ball(ball: arb) -> mpf | float:
            value = to_mpf(ball)
            return float(value) if self.digits is None and _fits_double(value) else value

        lower, upper, a1, a2 = map(convert_ball, (*ends, enclose(problem.a1), enclose(problem.a2)))
        tau_max = (
            None if problem.tau_max is None else convert_ball(_enclose_statistic(problem.tau_max, digits + 5))
        )
        verdict = get_interval_verdict(problem.family.pivot, self.spending)
        return DataInterval(lower, upper, digits, verdict, problem.family, a1, a2, tau_max)


def _parse_bounds(options: IntervalOptions, link: LogLink | None) -> tuple[Fraction | None, Fraction | None]:
    """Return `at_least` and `at_most`, with None for one that does not restrict the parameter."""
    lower = parse_bound(options.get("at_least"), "The bound at_least", "-")
    upper = parse_bound(options.get("at_most"), "The bound at_most", "")
    if lower is None and upper is None:
        raise InputError("Give at least one bound on the parameter, a finite at_least or at_most.")
    if lower is not None and upper is not None:
        if lower >= upper:
            raise InputError(
                f"The lower bound must be below the upper bound, but at_least is {format_rational(lower)} "
                f"and at_most is {format_rational(upper)}; check their order."
            )
        if link and link.offset + link.factor * lower == 0:
            lower = None
    for bound in (lower, upper):
        if link and bound is not None and link.offset + link.factor * bound <= 0:
            raise InputError(
                f"The parameter is positive, so its bound must be too, but is {format_rational(bound)}."
            )
    return lower, upper


def _reflect_spending(spending: SpendingFunction) -> SpendingFunction:
    """Exchange the two tails of a `spending` that passes `validate_two_bounds`."""
    if spending.text in ("equal-tails", "posterior-equal-tails", "hpd"):
        return spending
    return parse_spending(formulas.alpha - spending.formula)


def _count_supported_digits(ends: Sequence[arb]) -> int:
    """Return the correct digits of both `ends`, or 0 if they are too few or the error exceeds TOLERANCE."""
    finite_ends = [end for end in ends if end.is_finite()]
    if not finite_ends or not all(end.is_finite() or end.is_exact() for end in ends):
        return 0
    max_error = 0.99 * TOLERANCE * max(float(abs(end)) for end in finite_ends)
    digits = CLOSED_FORM_DIGITS
    for end in finite_ends:
        if end.is_zero():
            continue
        if end.contains(0) or not end.rad() < max_error or not _fits_double(to_mpf(end)):
            return 0
        # Rounding to a decimal uses half of the unit in the last place.
        error = end.rad() + abs(end) * 2.0**-52
        last_exponent = Decimal(float(2 * error)).adjusted() + 1
        digits = min(digits, Decimal(float(end.abs_lower())).adjusted() - last_exponent + 1)
    return digits if digits >= _MIN_ENCLOSED_DIGITS else 0


def _fits_double(value: mpf) -> bool:
    return not 0 < abs(value) < 1e-300 and not 1e300 < abs(value) < float("inf")


def _enclose_statistic(value: sympy.Expr, digits: int) -> arb:
    try:
        return compute_to_digits(lambda: [to_arb(value)], max(digits, 17), spare_bits=2000)[0]
    except UndecidedError:  # logarithms that cancel exactly
        return arb(0)


def _reflect_family(family: Family) -> Family:
    """The family whose pivot is the negative of this one's."""
    if family.pivot.centre == 0:
        return family
    if family.kind == "normal_quantile":
        size, eta = family.pivot.values
        return families.normal_quantile(size, -eta)
    reflected = families.location(family.pivot)
    return replace(reflected, pivot=family.base) if family.kind == "location" and family.base else reflected


def to_expression(value: Fraction | Statistic) -> sympy.Expr:
    """Convert an exact `value`, or an enclosure, to a SymPy constant."""
    if not isinstance(value, arb):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if not value.is_finite():
        raise InsufficientPrecisionError("the enclosure of a statistic is unbounded")
    return _EnclosedStatistic(to_expression(value.mid().fmpq()), to_expression(value.rad().fmpq()))


def make_logarithm(value: Fraction | Statistic) -> sympy.Expr:
    if isinstance(value, arb):
        return to_expression(value.log())
    return sympy.S.Zero if value == 1 else sympy.log(to_expression(value), evaluate=False)


def make_square_root(value: Fraction | Statistic) -> sympy.Expr:
    """Build the square root of `value` without SymPy's slow search for square factors."""
    if isinstance(value, arb):
        return to_expression(value.sqrt())
    square = to_expression(value)
    candidate = sympy.Rational(isqrt(square.p), isqrt(square.q))
    return candidate if candidate * candidate == square else _SquareRoot(square)


class _EnclosedStatistic(Computed):
    """A statistic that is known only by a midpoint and a radius."""

    is_rigorous = True
    is_finite = True
    get_functions = staticmethod(lambda _: lambda midpoint, radius: arb(midpoint) + arb(0, radius))


class _SquareRoot(Computed):
    """A square root. As a weight in a combination it needs a sign, a text form and pickling."""

    is_rigorous = True
    is_positive = is_extended_positive = is_finite = True
    get_functions = staticmethod(lambda _: lambda square: arb(square).sqrt())


def make_constant(enclose: Callable[[], arb]) -> sympy.Expr:
    """Build a SymPy constant from `enclose`, which returns its enclosure at the working precision."""
    node = make_computed_node("constant", lambda _: lambda _: enclose(), is_rigorous=True)
    node._eval_is_finite = lambda self: True
    return node(0)

"""A user's own density, normalised by quadrature."""

import heapq
import pickle
from dataclasses import dataclass
from functools import cached_property
from numbers import Rational

import sympy
from flint import acb, arb, ctx

from verify.errors import InputError, format_value
from verify.mathematics.arithmetic.balls import BALLS, NAN, to_arb
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.expressions.constants import validate_constant_magnitudes
from verify.mathematics.expressions.parser import ExpressionLike, parse_formula, rebuild_node
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import Greatest, IfElse, Least
from verify.mathematics.numbers import NumberLike, parse_rational
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.density_backends import ANALYTIC, DENSITY_INTERVALS
from verify.mathematics.quadrature.panels import DivergentIntegralError, Integrand, Panel, get_binary_exponent
from verify.mathematics.quadrature.pieces import (
    find_real_roots,
    get_critical_terms,
    is_small_polynomial,
    split_into_pieces,
)
from verify.mathematics.quadrature.tails import extend_reach
from verify.mathematics.roots.interval_newton import BallFunction
from verify.models.distribution import Distribution
from verify.models.law import x
from verify.models.tabulated import (
    CdfQuadratureCache,
    QuadratureDistribution,
    build_enclosure_cache,
    ensure_finite_breakpoint,
)

type _EndpointLike = NumberLike | sympy.Expr | None

_MAX_SIGN_BISECTIONS = 400  # bisections allowed in the search for a negative value
_MAX_CONSTANT_BITS = 1024  # a constant outside the range of doubles is a factor, not a location


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Density(QuadratureDistribution):
    """The result of `density(expression, ...)`."""

    expression: sympy.Expr

    @cached_property
    def _equality_key(self) -> tuple[object, ...]:
        return (self.text,)  # `text` holds the whole formula; `arguments` can differ for equal formulas

    def evaluate_exactly(self, name: str, point: sympy.Expr) -> sympy.Expr:
        """Return the "pdf" or "cdf" at `point` symbolically. The cdf of polynomial pieces is exact."""
        pieces = list(split_into_pieces(self.expression, x, *self.support))
        if name != "cdf" or not all(is_small_polynomial(formula, x) for formula, _, _ in pieces):
            return super().evaluate_exactly(name, point)

        def integrate_up_to(end: sympy.Expr) -> sympy.Expr:
            parts = (
                sympy.integrate(formula.doit(), (x, start, sympy.Min(stop, end)))
                for formula, start, stop in pieces
                if start < end
            )
            return sympy.Add(*parts)

        return integrate_up_to(point) / integrate_up_to(self.support[1])

    def evaluate_fixed_scale_pdf(self, point: arb) -> arb:
        """Return `expression` divided by an estimate of its integral that is independent of precision."""
        with arb_precision(96):
            integrand, integral = self.quadrature.get_integral()
        return integrand.value(point) / integral.total.mid()


def density(
    expression: ExpressionLike | float, lower: _EndpointLike = None, upper: _EndpointLike = None
) -> Distribution:
    """Return the distribution whose density is proportional to `expression`, normalised by quadrature.

    It is ``certified`` if the formula is piecewise analytic and its tails can be bounded, else ``checked``.

    Parameters
    ----------
    expression : str or sympy.Expr
        A nonnegative, integrable formula in x.
    lower, upper : number, str or sympy.Expr, optional
        The endpoints of the support. Infinite by default.

    Returns
    -------
    Distribution

    Raises
    ------
    InputError
        If the formula is negative, undefined, identically 0 or not integrable, or `lower` >= `upper`.

    Examples
    --------
    >>> import verify
    >>> verify.distributions.density("x^2 * exp(-x)", lower=0)
    density(x**2*exp(-x), lower=0)
    """
    if isinstance(expression, int | float):
        expression = sympy.Rational(parse_rational(expression, "A density"))
    formula = parse_formula(expression, (x,), "A density")
    validate_constant_magnitudes(formula, "A density")
    with arb_precision(96):
        support = _parse_endpoint(lower, "lower", -sympy.oo), _parse_endpoint(upper, "upper", sympy.oo)
        if not to_arb(support[0]) < to_arb(support[1]):
            raise InputError(f"A density needs lower < upper, but they are {support[0]} and {support[1]}.")
        kinks = _find_kinks(formula, support)
        function = _UnnormalisedDensity(formula)
        breakpoints = ensure_finite_breakpoint((support[0], *kinks, support[1]))
        exponent_range = extend_reach(formula, x, support, _compute_exponent_range(formula, breakpoints))
        quadrature = CdfQuadratureCache(
            Integrand(
                function.evaluate,
                function.compute_upper_bound,
                function.is_resolved,
                breakpoints,
                exponent_range,
            )
        )
        try:
            _, integral = quadrature.get_integral()
        except DivergentIntegralError as error:
            raise InputError(
                f"The density is not integrable towards x = {error.location:.6g}, or too slowly to compute; "
                "correct it, or set lower and upper."
            ) from None
        function.search_negative_values(integral.panels)
        if not integral.total > 0:
            raise InputError("The density is 0 throughout; check the formula, lower and upper.")
    slope = _compile_slope(formula)
    functions = build_enclosure_cache(formula, support) or quadrature
    argument_texts = [format_expression(formula)]
    for name, endpoint in zip(("lower", "upper"), support, strict=True):
        if not endpoint.is_infinite:
            argument_texts.append(f"{name}={format_expression(endpoint)}")
    return Density(
        f"density({', '.join(argument_texts)})",
        functions.build_law(support, lambda point: slope(point) / functions.get_integral()[1].total),
        support=support,
        kinks=kinks,
        factory=_unpickle_density,
        arguments=(pickle.dumps((formula, *support)),),
        quadrature=quadrature,
        expression=formula,
    )


def _unpickle_density(arguments: bytes) -> Distribution:
    with sympy.evaluate(False):  # otherwise SymPy simplifies the formula while unpickling it
        formula, lower, upper = pickle.loads(arguments)
    return density(formula, lower, upper)


class _UnnormalisedDensity:
    """The unnormalised density, which raises `InputError` on the first negative or undefined value."""

    def __init__(self, formula: sympy.Expr) -> None:
        self._evaluate_interval = DENSITY_INTERVALS.compile(formula, (x,))
        self._evaluate_complex = ANALYTIC.compile(formula, (x,))
        self._evaluate_ball = BALLS.compile(formula, (x,))

    def _enclose_range(self, interval: RealInterval) -> RealInterval:
        return self._evaluate_interval(interval).widen_undefined()

    def evaluate(self, point: arb) -> arb:
        value = arb(self._evaluate_ball(point))
        required_bits = ctx.prec - 24
        if value.rel_accuracy_bits() >= required_bits or not point.is_finite():
            return self._validate_sign(point, value)
        if point.rel_accuracy_bits() < required_bits:  # a wide ball, as in a search for modes
            with _choose_precision(point.lower(), point.upper()):
                interval = self._enclose_range(RealInterval(point))
            enclosure = interval.low.union(interval.high)
            return enclosure if enclosure.rad() < value.rad() or not value.is_finite() else value
        for factor in (2, 8, 32):  # the formula cancels, as 1 - exp(-x) does near 0
            with arb_precision(factor * ctx.prec):
                value = arb(self._evaluate_ball(point.mid()))
            if value.rel_accuracy_bits() >= required_bits:
                break
        return self._validate_sign(point, value)

    @staticmethod
    def _validate_sign(point: arb, value: arb) -> arb:
        if value < 0:
            raise InputError(
                f"The density is negative at x = {float(point):.6g}; correct it, or set lower and upper."
            )
        return value

    def compute_upper_bound(self, left: arb, right: arb) -> arb:
        sample_points = [(left + (right - left) * fraction).mid() for fraction in (0.382, 0.618)]
        if all(self.evaluate(point).is_nan() for point in sample_points):
            raise InputError(
                f"The density is undefined at x = {float(sample_points[0]):.6g}; "
                "correct it, or set lower and upper."
            )
        with _choose_precision(left, right):
            return abs(self._enclose_range(RealInterval(left, right))).high

    def is_resolved(self, left: arb, right: arb, sample: arb) -> bool:
        # A peak narrower than the sample spacing grows by far more than 2**30 on this complex box.
        with _choose_precision(left, right):
            box = acb(left.union(right), arb(0, ((right - left) / 4).upper()))
            return bool(abs(self._evaluate_complex(box)) < sample * 2**30)

    def search_negative_values(self, panels: list[Panel]) -> None:
        """Search for a negative value between the quadrature's samples, bisecting the lowest cells first."""
        queue: list[tuple[arb, arb, arb]] = []

        def enqueue_range(left: arb, right: arb) -> None:
            if (right - left).is_finite() and self._enclose_range(RealInterval(left, right)).low < 0:
                value = self.evaluate(((left + right) / 2).mid())
                if value.is_finite():
                    heapq.heappush(queue, ((value / (right - left)).mid(), left, right))

        for panel in panels:
            if not panel.is_featureless:
                enqueue_range(panel.left, panel.right)
        for _ in range(_MAX_SIGN_BISECTIONS):
            if queue:
                _, left, right = heapq.heappop(queue)
                middle = ((left + right) / 2).mid()
                enqueue_range(left, middle)
                enqueue_range(middle, right)


def _choose_precision(left: arb, right: arb) -> arb_precision:
    """Return a precision that covers cancellation on [`left`, `right`], as in exp(x) - 1 - x near 0."""
    return arb_precision(ctx.prec + 2 * max(0, -get_binary_exponent(right - left)))


def _parse_endpoint(value: _EndpointLike, name: str, default: sympy.Expr) -> sympy.Expr:
    infinities = {"inf": sympy.oo, "+inf": sympy.oo, "oo": sympy.oo, "-inf": -sympy.oo, "-oo": -sympy.oo}
    if value is None:
        return default
    if isinstance(value, Rational):  # before `str`, which refuses very long integers
        return sympy.Rational(parse_rational(value, name))
    if str(value).lower() in infinities:
        return infinities[str(value).lower()]
    if not isinstance(value, str | sympy.Expr):
        return sympy.Rational(parse_rational(value, name))
    endpoint = parse_formula(value, (x,), name)
    if endpoint.has(x) or not to_arb(endpoint).is_finite():
        raise InputError(f"{name} must be a number, but is {format_value(value)}.")
    return endpoint


def _find_kinks(formula: sympy.Expr, support: tuple[sympy.Expr, sympy.Expr]) -> tuple[sympy.Expr, ...]:
    """Return the branch points and singularities of linear or quadratic terms; bisection finds others."""
    terms = {*get_critical_terms(node) for node in sympy.preorder_traversal(formula)}
    roots = {*(find_real_roots(term, x) or ()) for term in terms}
    interior_roots = [root for root in roots if to_arb(support[0]) < to_arb(root) < to_arb(support[1])]
    return tuple(sorted(interior_roots, key=lambda root: to_arb(root).mid()))


def _compute_exponent_range(formula: sympy.Expr, breakpoints: tuple[sympy.Expr, ...]) -> tuple[int, int]:
    """Return binary exponents that bound the peak search: 2**32 * (largest constant)**2 and its inverse."""
    bit_counts = [0]
    for node in sympy.preorder_traversal(sympy.Tuple(formula, *breakpoints)):
        if node.is_Rational:
            bit_counts.append(max(abs(node.p), node.q).bit_length())
        elif isinstance(node, sympy.Expr) and not node.has(x):
            bit_counts.append(_count_magnitude_bits(to_arb(node)))
        elif node.is_Add and any(isinstance(term, sympy.log) for term in node.args):
            # log(x) - c can locate a peak at exp(c).
            bit_counts += [_count_magnitude_bits(to_arb(term).exp()) for term in node.args if not term.has(x)]
    bits = 32 + 2 * max(bit_counts)
    return -bits, bits


def _count_magnitude_bits(constant: arb) -> int:
    return min(abs(get_binary_exponent(constant)), _MAX_CONSTANT_BITS) if constant.is_finite() else 0


def _compile_slope(formula: sympy.Expr) -> BallFunction:
    """Compile the derivative of `formula`. It is NaN on a ball that may contain a jump between cases."""
    derivative = BALLS.compile(_rewrite_as_branches(formula).diff(x), (x,))
    conditions = [node.args[0] for node in formula.atoms(IfElse)]
    conditions += [condition for node in formula.atoms(sympy.Piecewise) for _, condition in node.args]
    predicates = [BALLS.compile(condition, (x,)) for condition in conditions]

    def evaluate_slope(point: arb) -> arb:
        return NAN if any(predicate(point) is None for predicate in predicates) else arb(derivative(point))

    return evaluate_slope


def _rewrite_as_branches(node: sympy.Basic) -> sympy.Basic:
    """Rewrite min, max and abs as `IfElse`, which can be differentiated."""
    arguments = [_rewrite_as_branches(argument) for argument in node.args]
    if isinstance(node, sympy.Abs):
        return IfElse(sympy.Ge(arguments[0], 0, evaluate=False), arguments[0], -arguments[0])
    if isinstance(node, Least | Greatest | sympy.Min | sympy.Max):
        relation = sympy.Le if isinstance(node, Least | sympy.Min) else sympy.Ge
        extremum = arguments[0]
        for other in arguments[1:]:
            extremum = IfElse(relation(extremum, other, evaluate=False), extremum, other)
        return extremum
    return rebuild_node(node, arguments)

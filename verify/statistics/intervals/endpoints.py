"""Lemma 2 in Arb: enclosures of an interval's ends at the working precision."""

from fractions import Fraction

import sympy
from flint import arb, ctx

from verify import formulas, limits
from verify.errors import InputError, format_value, make_empty_posterior_error
from verify.mathematics.arithmetic.balls import BALLS, ONE, ZERO, ExactReal, to_arb
from verify.mathematics.expressions.closed_forms import to_closed_form
from verify.mathematics.expressions.parser import rebuild_node, substituted
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.precision import InsufficientPrecisionError
from verify.models.distribution import Distribution
from verify.models.functions import BallFunctions
from verify.models.law import x
from verify.models.transforms.truncation import EXACT_FROM_BITS, TruncatedDistribution
from verify.statistics.credible_sets.components import has_known_shape
from verify.statistics.credible_sets.hpd import (
    convert_to_pivot,
    enclose_hpd_endpoints,
    is_exact_hpd_endpoint,
    truncate_pivot,
)
from verify.statistics.intervals.spending import VARIABLES, SpendingCase, SpendingFunction
from verify.statistics.intervals.two_bounds import (
    TruncatedPivot,
    compute_bounded_masses,
    enclose_equal_tails,
    get_exact_values,
)
from verify.verdict import Verdict

type Rationals = dict[sympy.Symbol, sympy.Rational]

MASSES = sympy.Tuple(formulas.below_lower, formulas.above_lower, formulas.below_upper, formulas.above_upper)
MASS_VARIABLES = (formulas.p, formulas.q, formulas.s, formulas.r)
END_VARIABLES = (formulas.a1, formulas.a2, formulas.z)
_compute_masses = BALLS.compile(MASSES, MASS_VARIABLES)
_convert_from_pivot = BALLS.compile(formulas.from_pivot, END_VARIABLES)


def get_interval_verdict(pivot: Distribution, spending: SpendingFunction) -> Verdict:
    """Return the rigour of `enclose_endpoints`. For hpd, a density of unknown shape is only sampled."""
    return pivot.verdict if spending.formula is not None or has_known_shape(pivot) else Verdict.CHECKED


def enclose_endpoints(
    pivot: Distribution,
    spending: SpendingFunction,
    alpha: Fraction,
    a1: ExactReal,
    a2: ExactReal,
    tau_max: ExactReal | None = None,
) -> tuple[arb, arb]:
    """Return enclosures of l and u. Call it through `compute_to_digits`, which sets the precision.

    With `tau_max`, the upper bound on tau, `spending` must pass `validate_two_bounds`.
    """
    if spending.formula is None:
        return enclose_hpd_endpoints(pivot, alpha, a1, a2, tau_max)
    if tau_max is not None:
        return _enclose_bounded_endpoints(pivot, spending, alpha, a1, a2, tau_max)
    functions = pivot.ball_functions
    location, scale = to_arb(a1), to_arb(a2)
    t = location / scale
    p, q = functions.compute_tails(-t)
    if not q > 0:
        if q.is_zero() or (not functions.unbounded and _divide_exactly(a1, a2) + pivot.support[1] == 0):
            raise make_empty_posterior_error()
        raise InsufficientPrecisionError("the posterior mass on tau >= 0 is too small to compute with")
    values = (to_arb(alpha), p, q, t)
    amounts = _evaluate_spending(spending, values)
    if amounts is None and ctx.prec > 200:  # below this, a retry at higher precision is cheaper
        amounts = _evaluate_spending(
            spending, values, _find_rational_values(pivot, alpha, _divide_exactly(a1, a2))
        )
    if amounts is None:
        raise InsufficientPrecisionError(
            "the spending function overflows, is undefined, or is between two cases here"
        )
    spent, rest, balanced = amounts
    below_lower, above_lower, below_upper, above_upper = _compute_masses(p, q, spent, rest)
    upper_quantile = functions.invert_tails(below_upper, above_upper)
    upper = (
        _convert_from_pivot(location, scale, upper_quantile)
        if not spent.is_zero() or upper_quantile.is_finite()
        else upper_quantile
    )
    if rest.is_zero():
        if functions.unbounded and t < -1 and t.rel_accuracy_bits() < min(ctx.prec - 32, 64):
            return ZERO, scale * _enclose_upper_limit(functions, spent, t, upper_quantile)
        return ZERO, upper
    lower_quantile = (
        -upper_quantile
        if balanced and pivot.centre == 0
        else functions.invert_tails(below_lower, above_lower)
    )
    return _convert_from_pivot(location, scale, lower_quantile), upper


def _enclose_upper_limit(functions: BallFunctions, alpha: arb, t: arb, quantile: arb) -> arb:
    """Enclose t + z(t) over a wide `t`, where 1 - G(z) = `alpha` (1 - G(-t)) and `quantile` encloses z.

    The two terms nearly cancel, but their radii add. The mean value form keeps the cancellation.
    """
    midpoint = t.mid()
    slope = 1 - alpha * functions.pdf(-t) / functions.pdf(quantile)
    return midpoint + functions.isf(alpha * functions.sf(-midpoint)) + slope * arb(0, t.rad())


def _enclose_bounded_endpoints(
    pivot: Distribution,
    spending: SpendingFunction,
    alpha: Fraction,
    a1: ExactReal,
    a2: ExactReal,
    tau_max: ExactReal,
) -> tuple[arb, arb]:
    truncated = truncate_pivot(pivot, a1, a2, tau_max)
    spent, rest = _enclose_bounded_spending(truncated, spending, alpha)
    masses = compute_bounded_masses(*truncated.excluded_masses, truncated.total_mass, spent, rest)

    def enclose_end(below: arb, above: arb) -> arb:
        return _convert_from_pivot(to_arb(a1), to_arb(a2), truncated.functions.invert_tails(below, above))

    lower = ZERO if rest.is_zero() else enclose_end(*masses[:2])
    if spent.is_zero() and truncated.exact_upper == convert_to_pivot(tau_max, a1, a2):
        return lower, to_arb(tau_max)
    return lower, enclose_end(*masses[2:])


def _enclose_bounded_spending(
    truncated: TruncatedPivot, spending: SpendingFunction, alpha: Fraction
) -> tuple[arb, arb]:
    if spending.text == "equal-tails":
        return enclose_equal_tails(truncated, alpha)
    return enclose_constant_spending(spending, alpha)


def enclose_constant_spending(spending: SpendingFunction, alpha: Fraction) -> tuple[arb, arb]:
    """Return s and alpha - s, for a `spending` that depends on alpha alone."""
    values = (to_arb(alpha), ZERO, ONE, ZERO)
    amounts = _evaluate_spending(spending, values) or _evaluate_spending(
        spending, values, {formulas.alpha: sympy.Rational(alpha)}
    )
    if amounts is None:
        raise InsufficientPrecisionError("the spending function overflows, or is between two cases here")
    return amounts[:2]


def is_exact_end(
    pivot: Distribution,
    spending: SpendingFunction,
    alpha: Fraction,
    a1: ExactReal,
    a2: ExactReal,
    tau_max: ExactReal | None,
    tau: ExactReal,
    *,
    upper: bool,
) -> bool:
    """Return whether algebra proves that `tau` is the lower end, or the upper end if `upper`.

    Balls cannot prove an equality. The caller must have an enclosure of that end which contains `tau`.
    """
    if ctx.prec < EXACT_FROM_BITS or not pivot.certified:
        return False
    t = _divide_exactly(a1, a2)
    point = sympy.expand(_divide_exactly(tau, a2) - t)
    if not (point.is_comparable and t.is_comparable):
        return False
    z_max = None if tau_max is None else sympy.expand(_divide_exactly(tau_max, a2) - t)
    truncated = TruncatedDistribution(pivot, -t, z_max)
    if spending.formula is None:
        return is_exact_hpd_endpoint(truncated, alpha, point, upper=upper)
    # Where the cdf may be flat, its value does not determine the quantile.
    if point not in pivot.support and not truncated.functions.pdf(to_arb(point)) > 0:
        return False
    if tau_max is not None:
        return _is_exact_bounded_end(truncated, spending, alpha, point, upper=upper)
    p = pivot.evaluate_exactly("cdf", -t)
    exact_values = dict(zip(VARIABLES, (sympy.Rational(alpha), p, 1 - p, t), strict=True))
    values = (to_arb(alpha), *truncated.functions.compute_tails(to_arb(-t)), to_arb(t))
    rationals = _find_rational_values(pivot, alpha, t)
    for case in spending.cases:
        if BALLS.compile(_fold_rationals(case.condition, rationals), VARIABLES)(*values):
            spent = to_closed_form(substituted(case.spent, exact_values))
            level = (formulas.upper_level if upper else formulas.lower_level).xreplace(
                {**exact_values, formulas.s: spent}
            )
            return bool(sympy.cancel(level - pivot.evaluate_exactly("cdf", point)) == 0)
    return False


def _is_exact_bounded_end(
    truncated: TruncatedPivot, spending: SpendingFunction, alpha: Fraction, point: sympy.Expr, *, upper: bool
) -> bool:
    spent, rest = _enclose_bounded_spending(truncated, spending, alpha)
    if upper and spent.is_zero():
        return bool(point == truncated.exact_upper)
    values = get_exact_values(truncated, alpha)
    if spent.is_zero() or rest.is_zero():
        exact_spent = sympy.S.Zero if spent.is_zero() else formulas.alpha
    elif spent > 0 and rest > 0:
        exact_spent = formulas.bounded_balance if spending.text == "equal-tails" else spending.formula
    else:
        return False
    level = formulas.bounded_upper_level if upper else formulas.bounded_lower_level
    exact_level = level.xreplace({**values, formulas.s: to_closed_form(substituted(exact_spent, values))})
    return bool(sympy.cancel(exact_level - truncated.distribution.evaluate_exactly("cdf", point)) == 0)


def _evaluate_spending(
    spending: SpendingFunction, values: tuple[arb, ...], rationals: Rationals | None = None
) -> tuple[arb, arb, bool] | None:
    """Return s, alpha - s and `case.balanced`, or None if the enclosures are inconclusive.

    An enclosure cannot prove an equality such as t = y0, so a retry substitutes `rationals` exactly.
    """
    for case in spending.cases:
        if rationals:
            case = SpendingCase(
                *(_fold_rationals(part, rationals) for part in (case.condition, case.spent, case.remainder))
            )
        condition, amounts = case.get_functions(BALLS)
        if condition(*values):
            spent, rest = map(arb, amounts(*values))
            if rationals and not spent.is_finite() and _is_undefined(case.spent, values):
                raise _make_spending_error(spending, "is undefined", values)
            if spent < 0 or rest < 0:
                raise _make_spending_error(spending, f"is {_format_short(spent)}", values)
            return (spent, rest, case.is_balanced) if spent >= 0 and rest >= 0 else None
    return None


def _is_undefined(formula: sympy.Expr, values: tuple[arb, ...]) -> bool:
    """Return whether an operand is provably outside its domain. A NaN ball may be only an overflow."""

    def evaluate_operand(operand: sympy.Basic) -> arb:
        return arb(BALLS.compile(operand, VARIABLES)(*values))

    for node in sympy.preorder_traversal(formula):
        if node.func in FUNCTIONS:
            domain = FUNCTIONS[node.func].get_domain_condition(*node.args)
            if BALLS.compile(domain, VARIABLES)(*values) is False:
                return True
        if node in (sympy.nan, sympy.zoo) or (
            isinstance(node, sympy.log) and evaluate_operand(node.args[0]) <= 0
        ):
            return True
        if node.is_Pow:
            base, exponent = map(evaluate_operand, node.args)
            if (base.is_zero() and exponent < 0) or (base < 0 and not exponent.contains_integer()):
                return True
    return False


def _make_spending_error(spending: SpendingFunction, description: str, values: tuple[arb, ...]) -> InputError:
    alpha, p, _, t = map(_format_short, values)
    point = f", p = {p}, t = {t}" if spending.depends_on_data else ""
    return InputError(
        f"A spending function must stay within [0, alpha], but {format_value(spending.text)} "
        f"{description} at alpha = {alpha}{point}; clip it with min and max."
    )


def _format_short(value: arb) -> str:
    return f"{float(value):.6g}"


def _divide_exactly(a1: ExactReal, a2: ExactReal) -> sympy.Expr:
    return sympy.S(a1) / sympy.S(a2)


def _find_rational_values(pivot: Distribution, alpha: Fraction, t: sympy.Expr) -> Rationals:
    """Return the exact values of those of alpha, p, q and t that are rational."""
    p = sympy.nan
    if t.is_Rational and pivot.support[0] < -t < pivot.support[1] and abs(t) < 10**6:
        p = (
            sympy.S.Half
            if pivot.centre == -t
            else to_closed_form(substituted(pivot.get_formula("cdf"), {x: -t}))
        )
    point = zip(VARIABLES, (sympy.Rational(alpha), p, 1 - p, t), strict=True)
    return {symbol: value for symbol, value in point if value.is_Rational}


def _fold_rationals(expression: sympy.Basic, rationals: Rationals) -> sympy.Basic:
    """Substitute `rationals`, and evaluate each subexpression whose value is then rational."""
    if expression in rationals:
        return rationals[expression]
    node = rebuild_node(expression, [_fold_rationals(argument, rationals) for argument in expression.args])
    if isinstance(node, sympy.Expr) and node.args and all(argument.is_Rational for argument in node.args):
        if node.is_Pow and abs(node.exp) * (abs(node.base.p) * node.base.q).bit_length() > limits.MAX_DEGREE:
            return node  # the exact power has too many bits to compute
        value = to_closed_form(node)
        if value.is_Rational:
            return value
        return node if value.is_real else sympy.nan
    return node

"""Rigorous arithmetic in Arb balls.

A comparison is True, False, or None if the balls overlap. An undefined value is NaN.
Variables must be balls; exact `fmpq` values are for a distribution's parameters.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import sympy
from flint import arb, fmpq

from verify.mathematics import nodes
from verify.mathematics.arithmetic.compiler import Function, NumericBackend, Operations
from verify.mathematics.functions import LIBRARY_NAMES
from verify.mathematics.special import incomplete, noncentral
from verify.mathematics.special.incomplete import Parameter

type Truth = bool | None
type ExactReal = Fraction | sympy.Expr  # a number known exactly: a rational, or a constant such as log(3/2)

ZERO = arb(0)
ONE = arb(1)
HALF = arb(0.5)
INFINITY = arb.pos_inf()
NAN = arb.nan()
NARROW_BITS = 24  # a monotone function of a less accurate ball is evaluated at the endpoints


def to_arb(number: ExactReal) -> arb:
    """Return an enclosure of `number` at the working precision."""
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    return arb(_compile_constant(number)())


@lru_cache(maxsize=256)
def _compile_constant(number: sympy.Expr) -> Function:
    return BALLS.compile(number, ())


def enclose_monotone(function: Callable[[arb], arb], x: arb) -> arb:
    """Enclose the image of `x` under a monotone `function`, whose radius Arb can greatly overestimate."""
    accuracy = x.rel_accuracy_bits()
    if accuracy > NARROW_BITS:
        value = function(x)
        if x.is_exact() or value.rel_accuracy_bits() > max(min(accuracy, 1 << 20) // 2, 8):
            return value
    return function(x.lower()).union(function(x.upper())) if x.is_finite() else NAN


def _enclose_on_half_line(
    function: Callable[[arb], arb], x: Parameter, at_zero: arb, at_infinity: arb
) -> arb:
    """Enclose a monotone `function` on (0, inf), extended by its limits to x <= 0 and to infinity."""

    def extend_to_real_line(point: arb) -> arb:
        if point <= 0:
            return at_zero
        if point.is_finite():
            return function(point)
        return at_infinity if point == INFINITY else NAN

    return enclose_monotone(extend_to_real_line, arb(x))


def _enclose_normal_cdf(x: Parameter) -> arb:
    return enclose_monotone(lambda scaled: scaled.erfc(), -x / arb(2).sqrt()) / 2


def _enclose_student_cdf(df: Parameter, x: Parameter) -> arb:
    def cdf(point: arb) -> arb:
        if point.is_zero():
            return HALF
        tail = incomplete.enclose_incomplete_beta(df / 2, fmpq(1, 2), df / (point * point)) / 2
        return tail if point < 0 else 1 - tail

    return enclose_monotone(cdf, arb(x))


def _enclose_x_log_y(x: Parameter, y: Parameter) -> arb:
    if x == 0:
        return ZERO
    return x * (-INFINITY if y == 0 else arb(y).log())


def _enclose_integer_power(base: Parameter, exponent: int) -> arb:
    base = arb(base)
    if exponent > 1 and base.contains(0):  # Arb's power of such a ball is NaN
        return enclose_monotone(lambda endpoint: endpoint**exponent, base).union(ZERO)
    if exponent > 1:
        return (
            enclose_monotone(lambda endpoint: endpoint**exponent, base)
            if base.rel_accuracy_bits() < 8
            else base**exponent
        )
    return base**exponent if base.is_finite() else NAN


def _enclose_power(base: Parameter, exponent: Parameter) -> arb:
    base, exponent = arb(base), arb(exponent)
    return base**exponent if base.is_finite() and exponent.is_finite() else NAN


def _select_branch(condition: Truth, then: Callable[[], arb], otherwise: Callable[[], arb]) -> arb:
    if condition is None:
        return arb(then()).union(arb(otherwise()))
    return then() if condition else otherwise()


def is_less(a: Parameter, b: Parameter) -> Truth:
    """Return whether `a` < `b`, or None if the balls do not determine it."""
    if a < b:
        return True
    return False if a >= b else None


def _negate(a: Truth) -> Truth:
    return None if a is None else not a


def _conjoin(a: Truth, b: Truth) -> Truth:
    return False if a is False or b is False else a and b


def build_logic_operations[Number](less: Callable[[Number, Number], Truth]) -> Operations:
    """Build every three-valued comparison and connective from the comparison `less`."""

    def is_equal(a: Number, b: Number) -> Truth:
        return _conjoin(_negate(less(a, b)), _negate(less(b, a)))

    return {
        sympy.Lt: less,
        sympy.Gt: lambda a, b: less(b, a),
        sympy.Le: lambda a, b: _negate(less(b, a)),
        sympy.Ge: lambda a, b: _negate(less(a, b)),
        sympy.Eq: is_equal,
        sympy.Ne: lambda a, b: _negate(is_equal(a, b)),
        nodes.AllOf: _conjoin,
        nodes.AnyOf: lambda a, b: _negate(_conjoin(_negate(a), _negate(b))),
        nodes.Negation: _negate,
    }


def _get_arb_function(name: str) -> Callable[..., arb]:
    function = getattr(arb, name)
    return lambda *arguments: function(*map(arb, arguments))


BALLS: NumericBackend[arb] = NumericBackend(
    name="ball arithmetic",
    rational=fmpq,
    integer_power=_enclose_integer_power,
    select_branch=_select_branch,
    operations={
        sympy.pi: arb.pi,
        sympy.oo: lambda: INFINITY,
        -sympy.oo: lambda: -INFINITY,
        sympy.nan: lambda: NAN,
        sympy.zoo: lambda: NAN,
        sympy.Pow: _enclose_power,
        sympy.sqrt: lambda x: arb(x).sqrt(),
        sympy.exp: lambda x: arb(x).exp(),
        sympy.log: lambda x: arb(x).log(),
        sympy.cot: lambda x: arb(x).cot(),
        sympy.Abs: lambda x: abs(arb(x)),
        sympy.sign: lambda x: arb(x).sgn(),
        **build_logic_operations(is_less),
        nodes.Least: lambda a, b: arb(a).min(arb(b)),
        nodes.Greatest: lambda a, b: arb(a).max(arb(b)),
        **{node: _get_arb_function(name) for node, name in LIBRARY_NAMES.items()},
        nodes.Expm1: lambda x: arb(x).expm1(),
        nodes.Log1p: lambda x: arb(x).log1p(),
        nodes.XLogY: _enclose_x_log_y,
        nodes.LogGamma: incomplete.enclose_log_gamma,
        nodes.Arccot: lambda x: arb.atan2(ONE, arb(x)),
        nodes.NormalCdf: _enclose_normal_cdf,
        nodes.NormalQuantile: lambda w: -arb(2).sqrt() * arb(2 * w).erfcinv(),
        nodes.GammaLower: lambda a, x: _enclose_on_half_line(
            lambda v: incomplete.enclose_incomplete_gamma(a, v, upper=False), x, ZERO, ONE
        ),
        nodes.GammaUpper: lambda a, x: _enclose_on_half_line(
            lambda v: incomplete.enclose_incomplete_gamma(a, v, upper=True), x, ONE, ZERO
        ),
        nodes.BetaLower: lambda a, b, r: _enclose_on_half_line(
            lambda v: incomplete.enclose_incomplete_beta(a, b, v), r, ZERO, ONE
        ),
        nodes.StudentCdf: _enclose_student_cdf,
        nodes.NoncentralCdf: lambda df, delta, x: noncentral.cdf(df, arb(delta), arb(x)),
        nodes.NoncentralPdf: lambda df, delta, x: noncentral.pdf(df, arb(delta), arb(x)),
    },
)
# Its radii may be error estimates, so its results are never certified.
ESTIMATED_BALLS = replace(BALLS, name="ball arithmetic with error estimates", accepts_estimates=True)

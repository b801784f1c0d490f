"""Decide a statement at one point, exactly or in balls, without the solver."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import TypeGuard, TypeIs, cast

import sympy
from flint import acb, arb, fmpz_poly
from sympy.core.relational import Relational

from verify.claims.kernel.calculus.integrals import CalculusSearch
from verify.claims.kernel.calculus.statements import evaluate_binder, normalize_constant
from verify.claims.kernel.coverage import enclose_coverage
from verify.claims.kernel.domains import Exists, IsInteger, build_domain_condition
from verify.claims.kernel.shapes import decide_cdf_class
from verify.claims.kernel.zeros import compute_separation_bound, expand_if_small
from verify.claims.protocols import Pivot, PivotFamily
from verify.claims.records import Cdf, Polyline
from verify.errors import InputError, UndecidedError
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS, NAN
from verify.mathematics.arithmetic.compiler import RELATIONS, NumericBackend
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.expressions.sizes import count_bits
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision, digits_to_bits
from verify.verdict import Verdict

_PRECISIONS = (128, 1024)  # bits; a constant without G is also tried at _MAX_PRECISION
_MAX_PRECISION = 1 << 17
_MAX_EXACT_BITS = 1 << 19  # a larger power is evaluated in ball arithmetic
_ZERO = sympy.S.Zero
_ONE = sympy.S.One


class UndefinedTermError(ArithmeticError):
    """The term, which is the only argument, has no value at the point."""


def is_family(cdf: Cdf) -> TypeIs[PivotFamily]:
    return cdf is not None and not isinstance(cdf, Polyline)


def is_certified_family(cdf: Cdf) -> TypeGuard[PivotFamily]:
    return is_family(cdf) and cdf.pivot.verdict is Verdict.CERTIFIED


def get_certified_pivot(cdf: Cdf) -> Pivot | None:
    """Return the pivot whose formulas the calculus rules may use for `cdf`, if there is one."""
    return cdf.pivot if is_certified_family(cdf) else None


def _is_integer(value: arb) -> bool | None:
    ball = arb(value)
    if ball.is_integer():
        return True
    return None if ball.contains_integer() else False


def build_ball_backend(cdf: Cdf) -> NumericBackend:
    """Return the ball backend, in which G has a value only if it is a certified family's.

    It is not cached: families are equal by name, and a user may edit a law and keep its name.
    """
    functions: dict[type, Callable[..., arb | bool | None]] = {
        IsInteger: _is_integer,
        **dict.fromkeys((Exists, nodes.CdfClass), lambda *_: None),
        **dict.fromkeys((G, Ginv, nodes.PivotDensity, nodes.Coverage), lambda *_: NAN),
        **dict.fromkeys((nodes.Derivative, nodes.Limit, nodes.Integral), lambda: NAN),
    }
    if is_certified_family(cdf):
        pivot = cdf.pivot.get_functions(BALLS)
        functions |= {G: lambda x: pivot.cdf(arb(x)), Ginv: lambda w: pivot.ppf(arb(w))}
        functions[nodes.PivotDensity] = lambda x: _enclose_density(cdf.pivot, arb(x))
    return BALLS.with_functions(functions)


def _enclose_density(pivot: Pivot, x: arb) -> arb:
    # Where two components of a mixture meet, its formula adds both one-sided limits.
    if pivot.law.pdf.has(nodes.Computed) and any(x.overlaps(enclose_constant(each)) for each in pivot.kinks):
        return NAN
    return pivot.get_functions(BALLS).pdf(x)


def find_density_singularities(cdf: Cdf) -> list[sympy.Expr]:
    """Return the kinks and ends of a family's support at which g is not shown to have a finite value."""
    if not is_family(cdf):
        return []
    points = [each for each in (*cdf.pivot.support, *cdf.pivot.kinks) if each.is_finite]
    with arb_precision(_PRECISIONS[0]):
        return [each for each in points if not enclose_constant(nodes.PivotDensity(each), cdf).is_finite()]


def enclose_constant(constant: sympy.Expr, cdf: Cdf = None) -> arb:
    """Return an enclosure of `constant` at the working precision, or NaN if none can be computed."""
    roots = {root: _enclose_real_root(root) for root in constant.atoms(sympy.CRootOf)}
    try:
        coverages = {term: enclose_coverage(term, cdf) for term in constant.atoms(nodes.Coverage)}
        return arb(build_ball_backend(cdf).evaluate(constant, roots | coverages))
    except InsufficientPrecisionError, UndecidedError, ZeroDivisionError:
        return NAN


def _enclose_real_root(root: sympy.CRootOf) -> arb:
    polynomial = fmpz_poly([int(each) for each in reversed(root.poly.all_coeffs())])
    roots = cast("list[tuple[acb, int]]", polynomial.complex_roots())  # the stub omits the multiplicities
    real = sorted((each.real for each, _ in roots if each.imag == 0), key=arb.mid)
    return real[root.index]


def to_rational(exact_ball: arb) -> sympy.Rational:
    mantissa, exponent = exact_ball.man_exp()
    return sympy.Integer(int(mantissa)) * sympy.Integer(2) ** int(exponent)


def compute_rational_bounds(
    constant: sympy.Expr, cdf: Cdf = None
) -> tuple[sympy.Rational, sympy.Rational] | None:
    """Return rational bounds on `constant`, or None unless each is 0 or within 2**-1000 to 2**1000."""
    try:
        value = PointEvaluator({}, cdf if is_family(cdf) else None).evaluate_term(constant)
    except UndefinedTermError, UndecidedError:
        return None
    with arb_precision(64):
        ball = enclose_constant(value, cdf)
        bounds = ball.lower(), ball.upper()
        is_in_range = all(end.is_zero() or arb((1, -1000)) < abs(end) < arb((1, 1000)) for end in bounds)
        return (to_rational(bounds[0]), to_rational(bounds[1])) if is_in_range else None


class PointEvaluator:
    """Evaluates at `values` with the concrete `cdf`. An indeterminate result raises UndecidedError."""

    def __init__(
        self, values: Mapping[sympy.Symbol, sympy.Expr], cdf: Cdf = None, search: CalculusSearch | None = None
    ) -> None:
        self.cdf = cdf
        self.search = search  # for derivatives, limits and integrals
        self._values: dict[sympy.Expr, sympy.Expr] = {}
        self.knots = _validate_knots(cdf) if isinstance(cdf, Polyline) else []
        self._values = {symbol: self.evaluate_term(value) for symbol, value in values.items()}

    def is_true(self, statement: sympy.Basic) -> bool:
        if isinstance(statement, Relational):
            return RELATIONS[statement.func](
                self.compare_constants(*map(self.evaluate_term, statement.args)), 0
            )
        if isinstance(statement, AllOf | AnyOf):
            return (all if isinstance(statement, AllOf) else any)(map(self.is_true, statement.args))
        if isinstance(statement, Negation):
            return not self.is_true(statement.args[0])
        if isinstance(statement, nodes.CdfClass):
            if (is_member := decide_cdf_class(statement.class_name, self.cdf)) is None:
                raise UndecidedError(f"{statement.class_name} is not decided for this G")
            return is_member
        if statement not in (sympy.true, sympy.false):
            raise UndecidedError(f"{statement.func.__name__} cannot be evaluated at a point")
        return bool(statement)

    def evaluate_term(self, term: sympy.Expr) -> sympy.Expr:
        """Return the value of `term`: a rational if possible, otherwise a constant known to be defined."""
        if term.is_Rational or term is sympy.pi or isinstance(term, sympy.CRootOf):
            return term
        if term.is_Symbol and term not in self._values:
            raise UndecidedError(f"{term} has no value")
        if term not in self._values:
            self._values[term] = self._evaluate_operation(term)
        return self._values[term]

    def _evaluate_operation(self, term: sympy.Expr) -> sympy.Expr:
        if isinstance(term, IfElse):
            return self.evaluate_term(term.args[1 if self.is_true(term.args[0]) else 2])
        if isinstance(term, nodes.Binder) and self.search is not None:
            constant = substituted(term, {symbol: self.evaluate_term(symbol) for symbol in term.free_symbols})
            if (value := evaluate_binder(self.search, constant, get_certified_pivot(self.cdf))) is None:
                raise UndefinedTermError(term)
            return self.evaluate_term(value)
        if isinstance(term, nodes.Coverage):
            if not self.is_true(build_domain_condition(term)):
                raise UndefinedTermError(term)
            return nodes.Coverage(*map(self.evaluate_term, term.args[:2]), term.args[2])
        if isinstance(term, nodes.Binder):
            raise UndecidedError(f"{term.func.__name__} cannot be evaluated at a point")
        parts = [self.evaluate_term(part) for part in term.args]
        if term.func in FUNCTIONS:
            if not self.is_true(FUNCTIONS[term.func].get_domain_condition(*parts)):
                raise UndefinedTermError(term)
            return term.func(*parts)
        if term.is_Add or term.is_Mul:
            return _fold_rationals(term.func, parts)
        if term.is_Pow:
            return self._evaluate_power(term, *parts)
        if isinstance(term, Least | Greatest):
            best = parts[0]
            is_better = operator.lt if isinstance(term, Least) else operator.gt
            for part in parts[1:]:
                best = part if is_better(self.compare_constants(part, best), 0) else best
            return best
        (x,) = parts
        if isinstance(term, sympy.Abs):
            return x if self.compute_sign(x) >= 0 else _fold_rationals(sympy.Mul, [-_ONE, x])
        if isinstance(term, sympy.log | Ginv) and self.compute_sign(x) <= 0:
            raise UndefinedTermError(term)
        if isinstance(term, Ginv) and self.compare_constants(x, _ONE) >= 0:
            raise UndefinedTermError(term)
        if isinstance(term, nodes.PivotDensity) and isinstance(self.cdf, Polyline):
            return self._evaluate_polyline_slope(x)
        if isinstance(term, nodes.PivotDensity):
            with arb_precision(_PRECISIONS[0]):
                if not enclose_constant(term.func(x), self.cdf).is_finite():
                    raise UndecidedError("the density has no finite value")
        if isinstance(term, G | Ginv) and not is_family(self.cdf):
            if self.cdf is None:
                raise UndecidedError("G has no value")
            return self._interpolate_polyline(x, inverse=isinstance(term, Ginv))
        if (term.func, x.func) in ((G, Ginv), (sympy.exp, sympy.log), (sympy.log, sympy.exp)):
            return x.args[0]
        return term.func(x, evaluate=False)

    def _evaluate_power(self, term: sympy.Expr, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        if (sign := self.compute_sign(base)) == 0:
            if self.compute_sign(exponent) < 0:
                raise UndefinedTermError(term)
            return _ONE if self.compute_sign(exponent) == 0 else _ZERO
        if sign < 0 and not exponent.is_Integer:
            with arb_precision(_PRECISIONS[0]):
                if not exponent.is_Rational and enclose_constant(exponent, self.cdf).contains_integer():
                    raise UndecidedError(
                        "cannot determine whether the exponent of a negative base is an integer"
                    )
            raise UndefinedTermError(term)
        if base.is_Rational and exponent.is_Rational and count_bits(base) * abs(exponent.p) < _MAX_EXACT_BITS:
            roots = [
                sympy.integer_nthroot(part, min(exponent.q, _MAX_EXACT_BITS))
                for part in (abs(base.p), base.q)
            ]
            if all(is_exact for _, is_exact in roots):
                return sympy.Rational(sign * roots[0][0], roots[1][0]) ** exponent.p
        return sympy.Pow(base, exponent, evaluate=False)

    def _interpolate_polyline(self, x: sympy.Expr, inverse: bool) -> sympy.Expr:
        knots = [knot[::-1] for knot in self.knots] if inverse else self.knots
        if self.compare_constants(x, knots[0][0]) <= 0:
            return _ZERO
        for (x0, y0), (x1, y1) in pairwise(knots):
            if (side := self.compare_constants(x, x1)) == 0:
                return y1
            if side < 0:
                slope = sympy.Mul(
                    _subtract_constants(y1, y0),
                    sympy.Pow(_subtract_constants(x1, x0), -1, evaluate=False),
                    evaluate=False,
                )
                return self.evaluate_term(
                    sympy.Add(
                        y0, sympy.Mul(slope, _subtract_constants(x, x0), evaluate=False), evaluate=False
                    )
                )
        return _ONE

    def _evaluate_polyline_slope(self, x: sympy.Expr) -> sympy.Expr:
        sides = [self.compare_constants(x, knot) for knot, _ in self.knots]
        if 0 in sides:
            raise UndecidedError("a density has no one value at a knot")
        if len(set(sides)) == 1:
            return _ZERO
        (x0, y0), (x1, y1) = self.knots[sides.index(-1) - 1 : sides.index(-1) + 1]
        run = sympy.Pow(_subtract_constants(x1, x0), -1, evaluate=False)
        return self.evaluate_term(sympy.Mul(_subtract_constants(y1, y0), run, evaluate=False))

    def compare_constants(self, a: sympy.Expr, b: sympy.Expr) -> int:
        return 0 if a == b else self.compute_sign(_subtract_constants(a, b))

    def compute_sign(self, constant: sympy.Expr) -> int:
        if constant.is_Rational:
            return (constant.p > 0) - (constant.p < 0)
        precisions = _PRECISIONS if constant.has(nodes.Node) else (*_PRECISIONS, _MAX_PRECISION)
        for bits in precisions:
            with arb_precision(bits):
                ball = enclose_constant(constant, self.cdf)
            if ball.is_zero() or ball > 0 or ball < 0:
                return (ball > 0) - (ball < 0)
            if bits == _PRECISIONS[0]:
                if _is_zero(constant):
                    return 0
                constant = normalize_constant(constant, get_certified_pivot(self.cdf))
        raise UndecidedError(
            f"cannot determine the sign of a constant: its enclosure contains 0 at {bits} bits"
        )

    def format_constant(self, constant: sympy.Expr, digits: int = 15) -> str:
        """Format a short rational exactly, and any other `constant` to `digits` significant digits."""
        is_short = constant.is_Rational and count_bits(constant) < 40
        return str(constant) if is_short else self.format_digits(constant, digits)

    def format_digits(self, constant: sympy.Expr, digits: int) -> str:
        for bits in (digits_to_bits(digits) + 64, 8 * digits_to_bits(digits) + 1024):
            with arb_precision(bits):
                ball = enclose_constant(constant, self.cdf)
                is_in_range = arb((1, -_MAX_EXACT_BITS)) < abs(ball) < arb((1, _MAX_EXACT_BITS))
                if ball.rel_accuracy_bits() >= digits_to_bits(digits) and is_in_range:
                    return format_decimal(to_mpf(ball), digits)
            constant = normalize_constant(constant, get_certified_pivot(self.cdf))
        return "0" if constant == 0 or _is_zero(constant) else ball.str(digits)


def _validate_knots(polyline: Polyline) -> list[tuple[sympy.Expr, sympy.Expr]]:
    point = PointEvaluator({})
    with suppress(UndefinedTermError, UndecidedError):
        knots = [(point.evaluate_term(x), point.evaluate_term(y)) for x, y in polyline.knots]
        is_monotone = all(
            point.compare_constants(a[0], b[0]) < 0 <= point.compare_constants(b[1], a[1])
            for a, b in pairwise(knots)
        )
        if is_monotone and knots and knots[0][1] == 0 and knots[-1][1] == 1:
            return knots
    raise InputError("A Polyline's knots must be numbers, with x increasing and G nondecreasing from 0 to 1.")


def _fold_rationals(operation: type[sympy.Add | sympy.Mul], parts: list[sympy.Expr]) -> sympy.Expr:
    """Apply `operation` to `parts`, evaluating only the rational ones."""
    number = operation(*(part for part in parts if part.is_Rational))
    rest = [part for part in parts if not part.is_Rational]
    if not rest or (operation is sympy.Mul and number == 0):
        return number
    operands = rest if number == operation.identity else [number, *rest]
    return operation(*operands, evaluate=False)


def _subtract_constants(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return _fold_rationals(sympy.Add, [a, _fold_rationals(sympy.Mul, [-_ONE, b])])


def _is_zero(constant: sympy.Expr) -> bool:
    """Return True only if `constant` is algebraic and its magnitude is below its separation bound."""
    separation_bits = compute_separation_bound(constant)
    if separation_bits is None or separation_bits > _MAX_PRECISION:
        separation_bits = compute_separation_bound(constant := expand_if_small(constant))
    if separation_bits is None or separation_bits > _MAX_PRECISION:
        return False
    with arb_precision(2 * separation_bits + _PRECISIONS[0]):
        return abs(enclose_constant(constant)) < arb((1, -separation_bits))

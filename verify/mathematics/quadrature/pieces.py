"""Exact rewriting of a piecewise formula: its pieces, and its form next to an end of one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import sympy
from flint import arb
from sympy import S
from sympy.core.relational import Relational

from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS, to_arb
from verify.mathematics.arithmetic.compiler import RELATIONS
from verify.mathematics.expressions.parser import rebuild_node, substituted
from verify.mathematics.precision import arb_precision

type Piece = tuple[sympy.Expr, sympy.Expr, sympy.Expr]  # a formula, and the ends of its open interval

_MAX_DEGREE = 8  # of a polynomial that is expanded
_COMPARISON_BITS = 512
_COMPARING_NODES = (Relational, nodes.Least, nodes.Greatest)


def _bound_degree(term: sympy.Basic, variable: sympy.Symbol) -> float:
    """Return an upper bound on the degree of `term`, which is infinite if it is not a polynomial."""
    if term.is_Atom:
        return int(term == variable)
    degrees = [_bound_degree(argument, variable) for argument in term.args]
    if term.is_Add or not any(degrees):
        return max(degrees)
    if term.is_Mul:
        return sum(degrees)
    return (
        degrees[0] * int(term.exp) if term.is_Pow and term.exp.is_Integer and term.exp > 0 else float("inf")
    )


def is_small_polynomial(term: sympy.Basic, variable: sympy.Symbol) -> bool:
    """Return whether `term` is a polynomial that is cheap to expand."""
    return _bound_degree(term, variable) <= _MAX_DEGREE


@lru_cache(maxsize=4096)
def find_real_roots(term: sympy.Expr, variable: sympy.Symbol) -> tuple[sympy.Expr, ...] | None:
    """Return every real root of a linear or quadratic `term`, or None if they are not determined."""
    if not 0 < _bound_degree(term, variable) <= 2:
        return None
    expanded = sympy.expand(term.doit())
    c, b, a = (expanded.coeff(variable, degree) for degree in range(3))
    with arb_precision(_COMPARISON_BITS):
        if a == 0:
            return (-c / b,) if abs(to_arb(b)) > 0 else None
        discriminant = b * b - 4 * a * c
        if to_arb(discriminant) < 0:
            return ()
        if not (abs(to_arb(a)) > 0 and to_arb(discriminant) >= 0):
            return None
    return tuple(dict.fromkeys((-b + sign * sympy.sqrt(discriminant)) / (2 * a) for sign in (-1, 1)))


def get_critical_terms(node: sympy.Basic) -> list[sympy.Expr]:
    """Return the terms at whose roots `node` changes its branch or is singular."""
    if isinstance(node, _COMPARING_NODES):
        return [b - a for index, a in enumerate(node.args) for b in node.args[:index]]
    is_singular_power = node.is_Pow and not (node.exp.is_Integer and node.exp > 0)
    return [node.args[0]] if is_singular_power or isinstance(node, sympy.Abs | sympy.log) else []


def split_into_pieces(
    formula: sympy.Expr, variable: sympy.Symbol, start: sympy.Expr, stop: sympy.Expr
) -> Iterator[Piece]:
    """Split at the roots of linear and quadratic critical terms, and select each piece's branches.

    Other branches stay in the formulas. Each piece has a finite end.

    >>> x = sympy.Symbol("x")
    >>> list(split_into_pieces(sympy.Abs(x), x, -S.One, sympy.oo))
    [(-x, -1, 0), (x, 0, oo)]
    """
    with arb_precision(_COMPARISON_BITS):
        selector = _BranchSelector(variable, start, stop)
        formula = selector.rewrite_node(formula)
        points = [start]
        for root in sorted(selector.interior_roots, key=lambda root: to_arb(root).mid()):
            if to_arb(root) > to_arb(points[-1]):
                points.append(root)
    if len(points) == 1 and start.is_infinite and stop.is_infinite:
        points.append(S.Zero)
    if len(points) == 1:
        yield formula, start, stop
        return
    for left, right in pairwise([*points, stop]):
        yield from split_into_pieces(formula, variable, left, right)


class _BranchSelector:
    """Removes the branches that provably do not apply between `start` and `stop`."""

    def __init__(self, variable: sympy.Symbol, start: sympy.Expr, stop: sympy.Expr) -> None:
        self.variable = variable
        self.ends = start, stop
        self.low, self.high = to_arb(start), to_arb(stop)
        self.interior_roots: set[sympy.Expr] = set()
        candidates = (
            (self.low + self.high) / 2,
            self.low + abs(self.low) + 1,
            self.high - abs(self.high) - 1,
        )
        self.point = next((point for point in candidates if point.is_finite()), arb(0))

    def _find_constant_sign(self, term: sympy.Expr) -> int:
        """Return the sign of `term` on the whole interval, or 0 if it is not known to have one."""
        if (roots := find_real_roots(term, self.variable)) is None:
            return 0
        candidates = [
            root
            for root in roots
            if not (root in self.ends or to_arb(root) <= self.low or to_arb(root) >= self.high)
        ]
        self.interior_roots |= {root for root in candidates if self.low < to_arb(root) < self.high}
        value = BALLS.evaluate(term, {self.variable: self.point})
        return 0 if candidates else int(value > 0) - int(value < 0)

    def rewrite_node(self, node: sympy.Basic) -> sympy.Basic:
        arguments = [self.rewrite_node(argument) for argument in node.args]
        if isinstance(node, nodes.IfElse) and not arguments[0].has(self.variable):
            truth = BALLS.evaluate(arguments[0], {})
            if truth is not None:
                return arguments[1 if truth else 2]
        node = rebuild_node(node, arguments)
        signs = [self._find_constant_sign(term) for term in get_critical_terms(node)]
        if len(signs) != 1 or not (sign := signs[0]):
            return node
        if isinstance(node, Relational):
            return S(RELATIONS[type(node)](sign, 0))
        if isinstance(node, nodes.Least | nodes.Greatest):
            return arguments[(sign > 0) == isinstance(node, nodes.Least)]
        if isinstance(node, sympy.Abs):
            return arguments[0] if sign > 0 else sympy.Mul(-1, arguments[0], evaluate=False)
        return node


def substitute_and_expand(node: sympy.Basic, variable: sympy.Symbol, value: sympy.Expr) -> sympy.Basic:
    """Substitute `value`, and expand polynomial sums so that their constant terms cancel exactly."""
    if node.is_Add and node.has(variable) and is_small_polynomial(node, variable):
        return sympy.expand(substituted(node, {variable: value}).doit())
    if node == variable:
        return value
    return rebuild_node(node, [substitute_and_expand(argument, variable, value) for argument in node.args])


def factor_power(node: sympy.Expr, variable: sympy.Symbol) -> tuple[sympy.Expr, sympy.Expr]:
    """Return p and h with `node` = `variable`**p * h for positive values, and ideally h is analytic at 0.

    >>> t = sympy.Symbol("t", positive=True)
    >>> power, cofactor = factor_power(1 / sympy.sqrt(t + t**2), t)
    >>> power, cofactor.doit()
    (-1/2, 1/sqrt(t + 1))
    """
    if node == variable:
        return S.One, S.One
    if node.is_Pow and not node.exp.has(variable):
        power, cofactor = factor_power(node.base, variable)
        return power * node.exp, S.One if cofactor == 1 else sympy.Pow(cofactor, node.exp, evaluate=False)
    if not (node.is_Add or node.is_Mul):
        return S.Zero, node
    powers, cofactors = zip(*(factor_power(argument, variable) for argument in node.args), strict=True)
    if node.is_Mul:
        return sympy.Add(*powers), sympy.Mul(*cofactors, evaluate=False)
    lowest = min(powers, key=lambda power: to_arb(power).mid())
    terms = (
        sympy.Mul(variable ** (power - lowest), cofactor, evaluate=False)
        for power, cofactor in zip(powers, cofactors, strict=True)
    )
    return lowest, sympy.Add(*terms, evaluate=False)

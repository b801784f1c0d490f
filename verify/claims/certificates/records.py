"""A certificate is a tree that refutes a set of formulas over real variables."""

from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.certificates.logic import get_alternatives, negate
from verify.claims.language import get_conjuncts


class Complement(NamedTuple):
    """Both `literal` and its negation are assumed."""

    literal: Relational


class Product(NamedTuple):
    """`coefficient` times `square`**2 times the differences of the literals in `powers`.

    `coefficient` is a positive rational, unless a literal is an equation, which makes the product 0.
    """

    coefficient: sympy.Expr
    powers: tuple[tuple[Relational, int], ...]
    square: sympy.Expr = sympy.S.One


class ZeroSum(NamedTuple):
    """Products that are nonnegative, at least one of them positive, and whose sum is identically 0.

    `divisors` are assumed literals which show that no denominator in the products is 0.
    """

    products: tuple[Product, ...]
    divisors: tuple[Relational, ...] = ()


class Cases(NamedTuple):
    """One refutation for each alternative of an assumed disjunction or disequality."""

    formula: sympy.Basic
    branches: tuple[Certificate, ...]


class Split(NamedTuple):
    """One refutation that assumes the negation of `literal`, and one that assumes it."""

    literal: Relational
    if_false: Certificate
    if_true: Certificate


class Substitution(NamedTuple):
    """A refutation in which `variable`, one side of the assumed `equation`, stands for the other side."""

    equation: Relational
    variable: sympy.Symbol
    rest: Certificate

    @property
    def value(self) -> sympy.Expr:
        return self.equation.rhs if self.equation.lhs == self.variable else self.equation.lhs


type Certificate = Complement | ZeroSum | Cases | Split | Substitution


def list_used_formulas(node: Certificate) -> list[sympy.Basic]:
    """Return the formulas that the certificate cites and does not introduce itself, in order of use."""
    match node:
        case Complement(literal):
            used = [literal, negate(literal)]
        case ZeroSum(products, divisors):
            used = [*(literal for product in products for literal, _ in product.powers), *divisors]
        case Cases(formula, branches):
            cases = zip(get_alternatives(formula), branches, strict=True)
            used = [formula, *(*_list_used_besides(case, branch) for case, branch in cases)]
        case Split(literal, if_false, if_true):
            used = _list_used_besides(negate(literal), if_false) + _list_used_besides(literal, if_true)
        case Substitution(equation, _, rest):
            used = [equation, *list_used_formulas(rest)]
    return list(dict.fromkeys(used))


def _list_used_besides(assumption: sympy.Basic, node: Certificate) -> list[sympy.Basic]:
    return [formula for formula in list_used_formulas(node) if formula not in get_conjuncts(assumption)]

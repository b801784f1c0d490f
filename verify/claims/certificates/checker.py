"""Check a certificate in exact arithmetic, without a solver."""

from collections.abc import Iterable

import sympy

from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.logic import get_alternatives, get_difference, is_nonzero, negate
from verify.claims.certificates.records import (
    Cases,
    Certificate,
    Complement,
    Product,
    Split,
    Substitution,
    ZeroSum,
)
from verify.claims.language import get_conjuncts, get_variables


class InvalidCertificateError(ValueError):
    """A certificate does not refute the formulas that it was checked against."""


def check_certificate(certificate: Certificate, formulas: Iterable[sympy.Basic]) -> None:
    """Raise InvalidCertificateError unless the certificate shows that `formulas` cannot all hold."""
    assumed = frozenset(*get_conjuncts(formula) for formula in formulas)
    try:
        _check_node(certificate, assumed, Algebra(get_variables(*assumed)))
    except ZeroDivisionError:
        raise InvalidCertificateError("A denominator is identically 0.") from None


def expand_product(product: Product) -> sympy.Expr:
    powers = [sympy.Pow(get_difference(literal), n, evaluate=False) for literal, n in product.powers]
    square = sympy.Pow(product.square, 2, evaluate=False)
    return sympy.Mul(product.coefficient, square, *powers, evaluate=False)


def is_zero_product(product: Product) -> bool:
    return any(isinstance(literal, sympy.Eq) for literal, _ in product.powers)


def is_positive_product(product: Product) -> bool:
    return product.square == 1 and all(is_nonzero(literal) for literal, _ in product.powers)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidCertificateError(message)


def _check_node(node: Certificate, assumed: frozenset[sympy.Basic], algebra: Algebra) -> None:
    match node:
        case Complement(literal):
            _require({literal, negate(literal)} <= assumed, f"{literal} or its negation is not assumed.")
        case ZeroSum():
            _check_sum(node, assumed, algebra)
        case Cases(formula, branches):
            alternatives = get_alternatives(formula)
            _require(formula in assumed, f"{formula} is not assumed.")
            _require(len(branches) == len(alternatives), f"A case of {formula} is missing.")
            for alternative, branch in zip(alternatives, branches, strict=True):
                _check_node(branch, assumed.union(get_conjuncts(alternative)), algebra)
        case Split(literal, if_false, if_true):
            _check_node(if_false, assumed | {negate(literal)}, algebra)
            _check_node(if_true, assumed | {literal}, algebra)
        case Substitution(equation, variable, rest):
            _require(equation in assumed and isinstance(equation, sympy.Eq), f"{equation} is not assumed.")
            _require(variable in equation.args, f"{variable} is not a side of {equation}.")
            _require(variable not in algebra.values, f"{variable} is substituted twice.")
            _require(not algebra.substitute(node.value).has(variable), f"{variable} is on both sides.")
            _check_node(rest, assumed, algebra.with_value(variable, node.value))


def _check_sum(node: ZeroSum, assumed: frozenset[sympy.Basic], algebra: Algebra) -> None:
    for product in node.products:
        is_scaled_up = product.coefficient.is_Rational and product.coefficient > 0
        _require(is_scaled_up or is_zero_product(product), f"{product.coefficient} is not positive.")
        for literal, exponent in product.powers:
            _require(literal in assumed, f"{literal} is not assumed.")
            _require(exponent > 0 or is_nonzero(literal), f"{literal} allows division by 0.")
            _require(exponent % 2 == 0 or not isinstance(literal, sympy.Ne), f"{literal} gives no sign.")
    _require(any(map(is_positive_product, node.products)), "No product is positive.")

    nonzero: set[sympy.Expr] = set()
    for literal in node.divisors:
        _require(
            literal in assumed and is_nonzero(literal), f"{literal} is not an assumed strict comparison."
        )
        _require(nonzero.issuperset(algebra.get_divisors(literal)), f"{literal} may divide by 0.")
        nonzero.update(algebra.factor_expression(get_difference(literal))[1])
    total = sympy.Add(*map(expand_product, node.products), evaluate=False)
    _require(nonzero.issuperset(algebra.get_divisors(total)), "A denominator may be 0.")
    _require(algebra.to_quotient(total).numerator.is_zero(), "The products do not sum to 0.")

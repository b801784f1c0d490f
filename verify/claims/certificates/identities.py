"""A sum of products that refutes a literal, as the identity that a person would write."""

from collections import Counter

import sympy
from sympy.core.relational import Relational

from verify.claims.certificates.checker import is_positive_product, is_zero_product
from verify.claims.certificates.logic import get_difference, negate
from verify.claims.certificates.records import Product, ZeroSum
from verify.claims.language import chain


def is_linear(node: ZeroSum) -> bool:
    """Return whether the sum only adds up its literals, so that it needs no display."""
    return all(
        product.square == 1 and sum(abs(n) for _, n in product.powers) <= 1 for product in node.products
    )


def solve_for_goal(node: ZeroSum, denial: Relational) -> sympy.Basic | None:
    """Return `difference == terms of known sign >= 0` for the negation of `denial`, if possible."""
    products = [product for product in node.products if not is_zero_product(product)]
    others, denying = sympy.sift(products, lambda product: denial not in dict(product.powers), binary=True)
    if len(denying) != 1 or dict(denying[0].powers)[denial] != 1:
        return None
    divisor = denying[0]._replace(powers=tuple(power for power in denying[0].powers if power[0] != denial))
    if not is_positive_product(divisor):
        return None
    goal = negate(denial)
    if not others:
        return chain(goal.rhs, "==", goal.lhs)
    terms = [_format_product(_divide(product, divisor)) for product in others]
    operator = ">" if goal.rel_op == "<" else ">="
    total = sympy.Add(*terms, evaluate=False)
    if total == get_difference(goal):
        return chain(total, operator, 0)
    return chain(get_difference(goal), "==", total, operator, 0)


def state_contradiction(node: ZeroSum) -> sympy.Basic:
    """Return `0 < terms of known sign == 0`."""
    terms = [_format_product(product) for product in node.products if not is_zero_product(product)]
    return chain(0, "<", sympy.Add(*terms, evaluate=False), "==", 0)


def _divide(product: Product, divisor: Product) -> Product:
    exponents = Counter(dict(product.powers))
    exponents.subtract(dict(divisor.powers))
    powers = tuple((literal, exponent) for literal, exponent in exponents.items() if exponent)
    return Product(product.coefficient / divisor.coefficient, powers, product.square)


def _format_product(product: Product) -> sympy.Expr:
    exponents: Counter[sympy.Expr] = Counter({product.square: 2} if product.square != 1 else {})
    for literal, exponent in product.powers:
        exponents[get_difference(literal)] += exponent
    factors = [product.coefficient] if product.coefficient != 1 else []
    for base, exponent in exponents.items():
        if exponent:
            size = base if abs(exponent) == 1 else sympy.Pow(base, abs(exponent), evaluate=False)
            factors.append(size if exponent > 0 else sympy.Pow(size, -1, evaluate=False))
    return sympy.Mul(*factors, evaluate=False)

"""Exact arithmetic on rational expressions, under substitutions of variables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy.core.relational import Relational

from verify.claims.certificates.logic import get_difference
from verify.errors import UndecidedError
from verify.mathematics.expressions.parser import substituted

_MAX_TERM_COUNT = 500


class Quotient(NamedTuple):
    """A rational function in lowest terms, with a monic denominator."""

    numerator: fmpq_mpoly
    denominator: fmpq_mpoly

    @staticmethod
    def reduce(numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> Quotient:
        if len(numerator) + len(denominator) > _MAX_TERM_COUNT:
            raise UndecidedError(f"it multiplies out to more than {_MAX_TERM_COUNT} terms")
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        return Quotient(numerator / common, denominator / common)

    def add(self, other: Quotient) -> Quotient:
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return Quotient.reduce(numerator, self.denominator * other.denominator)

    def multiply(self, other: Quotient) -> Quotient:
        return Quotient.reduce(self.numerator * other.numerator, self.denominator * other.denominator)

    def raise_to(self, exponent: int) -> Quotient:
        if exponent < 0 and self.numerator.is_zero():
            raise ZeroDivisionError
        numerator, denominator = self if exponent >= 0 else self[::-1]
        base = Quotient.reduce(numerator, denominator)
        return reduce(Quotient.multiply, [base] * abs(exponent), Quotient(numerator**0, numerator**0))


class Algebra:
    """The rational functions in `variables`, of which those in `values` stand for other expressions."""

    def __init__(
        self, variables: Sequence[sympy.Symbol], values: Mapping[sympy.Symbol, sympy.Expr] | None = None
    ) -> None:
        self.variables = list(variables)
        self.values = dict(values or {})
        self.ring = fmpq_mpoly_ctx.get(("x", max(len(self.variables), 1)))
        self._quotients: dict[sympy.Expr, Quotient] = {}
        self._divisors: dict[sympy.Basic, list[sympy.Expr]] = {}
        self._factors: dict[sympy.Expr, tuple[sympy.Rational, dict[sympy.Expr, int]]] = {}

    def with_value(self, variable: sympy.Symbol, value: sympy.Expr) -> Algebra:
        value = self.substitute(value)
        values = {name: substituted(old, {variable: value}) for name, old in self.values.items()}
        return Algebra(self.variables, values | {variable: value})

    def substitute(self, node: sympy.Basic) -> sympy.Basic:
        return substituted(node, self.values)

    def to_quotient(self, expression: sympy.Expr) -> Quotient:
        """Raise ZeroDivisionError if a denominator is identically 0."""
        if expression not in self._quotients:
            self._quotients[expression] = self._convert(expression)
        return self._quotients[expression]

    def _convert(self, expression: sympy.Expr) -> Quotient:
        if expression in self.values:
            return self.to_quotient(self.values[expression])
        if expression.is_Symbol:
            return Quotient(self.ring.gen(self.variables.index(expression)), self.ring.constant(1))
        if expression.is_Rational:
            return Quotient(self.ring.constant(fmpq(expression.p, expression.q)), self.ring.constant(1))
        if expression.is_Pow:
            return self.to_quotient(expression.base).raise_to(int(expression.exp))
        operation = Quotient.add if expression.is_Add else Quotient.multiply
        return reduce(operation, map(self.to_quotient, expression.args))

    def is_equal(self, first: sympy.Expr, second: sympy.Expr) -> bool:
        try:
            return self.to_quotient(first) == self.to_quotient(second)
        except ZeroDivisionError:
            return False

    def to_expression(self, polynomial: fmpq_mpoly) -> sympy.Expr:
        terms = (
            sympy.Mul(
                sympy.Rational(int(coefficient.p), int(coefficient.q)),
                *(variable ** int(power) for variable, power in zip(self.variables, powers, strict=False)),
            )
            for powers, coefficient in polynomial.terms()
        )
        return sympy.Add(*terms)

    def factor_expression(self, expression: sympy.Expr) -> tuple[sympy.Rational, dict[sympy.Expr, int]]:
        """Return a constant, and the exponent of each irreducible factor: negative in the denominator."""
        if expression not in self._factors:
            constant = sympy.S.One
            exponents: Counter[sympy.Expr] = Counter()
            for polynomial, sign in zip(self.to_quotient(expression), (1, -1), strict=True):
                content, factors = polynomial.factor()
                constant *= sympy.Rational(int(content.p), int(content.q)) ** sign
                exponents.update({self.to_expression(factor): sign * int(n) for factor, n in factors})
            self._factors[expression] = constant, dict(exponents)
        return self._factors[expression]

    def get_divisors(self, node: sympy.Basic) -> list[sympy.Expr]:
        """Return the irreducible polynomials that must not be 0 for each division in `node` to be defined."""
        if node not in self._divisors:
            parts = [self.values[node]] if node in self.values else node.args
            divisors = [*self.get_divisors(part) for part in parts]
            if node.is_Pow and node.exp < 0:
                divisors += self.factor_expression(sympy.Pow(node.base, -1, evaluate=False))[1]
            self._divisors[node] = list(dict.fromkeys(divisors))
        return self._divisors[node]

    def get_sole_factor(self, literal: Relational) -> sympy.Expr | None:
        """Return the irreducible polynomial whose sign a literal without divisions states, if any."""
        try:
            exponents = self.factor_expression(get_difference(literal))[1]
        except ZeroDivisionError:
            return None
        is_irreducible = list(exponents.values()) == [1] and not self.get_divisors(literal)
        return next(iter(exponents)) if is_irreducible else None

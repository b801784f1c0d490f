"""Expressions and names in Coq's syntax.

The printer follows the tree without simplifying it, so that substitution commutes with printing and
Coq can match an instance of a theorem by conversion alone.
"""

import re
from collections.abc import Iterable, Mapping

import sympy
from sympy.core.relational import Relational

from verify.claims.language import Pr
from verify.errors import UndecidedError
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation

_IMPLICATION, _OR, _AND, _COMPARISON, _SUM, _PRODUCT, _POWER, _APPLICATION, _ATOM = range(9)
_RELATIONS = {"==": "=", "!=": "<>"}
FUNCTIONS = {
    G: "G",
    Ginv: "Ginv",
    sympy.exp: "exp",
    sympy.log: "ln",
    sympy.Abs: "Rabs",
    Least: "Rmin",
    Greatest: "Rmax",
}
_KEYWORDS = """as at by cofix else end exists exists2 fix for forall fun if in let match mod return then using
where with IF Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop SProp Set Theorem Type
Variable"""
_GLOBAL_NAMES = """R PI sqrt Omega Pr o some_outcome cdf_range cdf_monotone quantile_inverse quantile_least
probability_range inclusion interior pivot_law pivot_lower_tail pivot_upper_tail uniform_law f_equal eq_refl
symmetric_G logconcave_G logconcave_tail conj Rdichotomy Rmult_integral_contrapositive_currified"""
_RESERVED = {*_KEYWORDS.split(), *_GLOBAL_NAMES.split(), *FUNCTIONS.values()}


def assign_identifiers(symbols: Iterable[sympy.Symbol]) -> dict[sympy.Basic, str]:
    """Return each symbol's own name where Coq allows it. Generated names have a prime, to be distinct."""
    identifiers: dict[sympy.Basic, str] = {}
    for symbol in dict.fromkeys(symbols):
        is_usable = re.fullmatch(r"[A-Za-z]\w*", symbol.name, re.ASCII) and symbol.name not in _RESERVED
        identifiers[symbol] = symbol.name if is_usable else f"x'{len(identifiers)}"
    return identifiers


def format_comment(text: str) -> str:
    """Return `text` as a comment that none of its characters can end."""
    plain = " ".join(text.split()).encode("ascii", "backslashreplace").decode()
    escaped = plain.replace('"', "'").replace("(*", "( *").replace("*)", "* )")
    return f"(* {escaped} *)"


class CoqPrinter:
    """`names` gives the text of each variable, and of any term that has an abbreviation."""

    def __init__(self, names: Mapping[sympy.Basic, str]) -> None:
        self.names = names

    def format(self, node: sympy.Basic, min_precedence: int = _IMPLICATION) -> str:
        text, precedence = self._format_node(node)
        return text if precedence >= min_precedence else f"({text})"

    def format_argument(self, node: sympy.Basic) -> str:
        return self.format(node, _ATOM)

    def format_premise(self, node: sympy.Basic) -> str:
        return self.format(node, _OR)

    def format_event(self, probability: Pr) -> str:
        return f"(fun o => {self.format(probability.args[0])})"

    def _format_node(self, node: sympy.Basic) -> tuple[str, int]:
        if node in self.names:
            return self.names[node], _APPLICATION if " " in self.names[node] else _ATOM
        if node.is_Rational:
            return _format_rational(node)
        if node is sympy.pi:
            return "PI", _ATOM
        if node in (sympy.true, sympy.false):
            return "0 <= 0" if node else "0 < 0", _COMPARISON
        if isinstance(node, Relational):
            operator = _RELATIONS.get(node.rel_op, node.rel_op)
            return f"{self.format(node.lhs, _SUM)} {operator} {self.format(node.rhs, _SUM)}", _COMPARISON
        if isinstance(node, AllOf | AnyOf | Negation):
            return self._format_connective(node)
        if node.is_Add:
            first, *others = node.args
            return self.format(first, _PRODUCT) + "".join(map(self._format_summand, others)), _SUM
        if node.is_Mul:
            return self._format_product(node.args)
        if node.is_Pow and node.exp.is_Integer:
            return self._format_power(node.base, int(node.exp))
        return self._format_application(node), _APPLICATION

    def _format_connective(self, node: sympy.Basic) -> tuple[str, int]:
        if isinstance(node, Negation):
            return f"~ {self.format_argument(node.args[0])}", _COMPARISON
        if isinstance(node, AllOf):
            return " /\\ ".join(self.format(part, _COMPARISON) for part in node.args), _AND
        if len(node.args) == 2 and isinstance(node.args[0], Negation):
            return f"{self.format_premise(node.args[0].args[0])} -> {self.format(node.args[1])}", _IMPLICATION
        return " \\/ ".join(self.format(part, _AND) for part in node.args), _OR

    def _format_summand(self, term: sympy.Expr) -> str:
        if term.is_Integer and term < 0:
            return f" - {-term}"
        if term.is_Mul and term.args[0] == -1 and term not in self.names:
            text, precedence = self._format_product(term.args[1:])
            return f" - {text}" if precedence >= _PRODUCT else f" - ({text})"
        return f" + {self.format(term, _PRODUCT)}"

    def _format_product(self, factors: tuple[sympy.Expr, ...]) -> tuple[str, int]:
        if len(factors) == 1:
            return self._format_node(factors[0])
        if factors[0] == -1:
            text, precedence = self._format_product(factors[1:])
            return f"- {text}" if precedence >= _POWER else f"- ({text})", _SUM
        divisors, others = sympy.sift(factors, lambda each: each.is_Pow and each.exp == -1, binary=True)
        first, *rest = others or [sympy.S.One]
        parts = [self.format(first, _PRODUCT), *(f"* {self.format(each, _POWER)}" for each in rest)]
        return " ".join([*parts, *(f"/ {self.format(each.base, _POWER)}" for each in divisors)]), _PRODUCT

    def _format_power(self, base: sympy.Expr, exponent: int) -> tuple[str, int]:
        if exponent == -1:
            return f"/ {self.format(base, _APPLICATION)}", _PRODUCT
        power = f"{self.format(base, _APPLICATION)} ^ {abs(exponent)}"
        return (power, _POWER) if exponent >= 0 else (f"/ ({power})", _PRODUCT)

    def _format_application(self, node: sympy.Basic) -> str:
        if isinstance(node, Pr):
            return f"Pr {self.format_event(node)}"
        if isinstance(node, Least | Greatest) and len(node.args) != 2:
            first, *rest = node.args
            return self.format(node.func(first, node.func(*rest)) if rest else first, _APPLICATION)
        if node.is_Pow and node.exp == sympy.S.Half:
            return f"sqrt {self.format_argument(node.base)}"
        name = "Prelude.if_then_else" if isinstance(node, IfElse) else FUNCTIONS.get(node.func)
        if name is None:
            raise UndecidedError(f"the export has no Coq term for {format_expression(node)}")
        return " ".join([name, *map(self.format_argument, node.args)])


def _format_rational(number: sympy.Rational) -> tuple[str, int]:
    if number.q != 1:
        return f"{number.p} / {number.q}", _PRODUCT if number > 0 else _SUM
    return str(number.p), _ATOM if number >= 0 else _SUM

"""Spending functions, split into cases so that s = alpha is recognised exactly and not up to rounding."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice

import sympy

from verify import formulas, limits
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.formulas import alpha, p, q, r, s, t
from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.expressions.constants import validate_constant_magnitudes
from verify.mathematics.expressions.parser import parse_formula, rebuild_node, substituted
from verify.mathematics.expressions.sizes import compute_max_exponent
from verify.mathematics.nodes import AllOf, Greatest, IfElse, Least, Negation
from verify.mathematics.numbers import parse_bound, parse_positive

type SpendingLike = SpendingFunction | sympy.Expr | str
type Branch = tuple[sympy.Basic, sympy.Expr]  # a condition, and the value where it holds

NAMES = (*formulas.spending_functions, "hpd")
VARIABLES = (alpha, p, q, t)


@dataclass(frozen=True, eq=False)
class SpendingCase:
    """Where `condition` holds, `spent` lies above the interval and `rest` = alpha - spent below it."""

    condition: sympy.Basic
    spent: sympy.Expr
    remainder: sympy.Expr
    _compiled: dict[NumericBackend, tuple[Function, Function]] = field(default_factory=dict, repr=False)

    def get_functions(self, backend: NumericBackend) -> tuple[Function, Function]:
        """The condition, and the pair (spent, rest), as functions of VARIABLES."""
        if backend not in self._compiled:
            self._compiled[backend] = (
                backend.compile(self.condition, VARIABLES),
                backend.compile(sympy.Tuple(self.spent, self.remainder), VARIABLES),
            )
        return self._compiled[backend]

    @cached_property
    def is_balanced(self) -> bool:
        """Whether the pivot masses below l and above u are equal, so that symmetry saves a quantile."""
        gap = (formulas.below_lower - formulas.above_upper).xreplace({s: self.spent, r: self.remainder})
        return sympy.count_ops(gap) < 40 and sympy.expand(gap).xreplace({q: 1 - p}).expand() == 0


@dataclass(frozen=True, repr=False)
class SpendingFunction:
    """A spending function. `formula` is in alpha, p and t; `hpd` alone has none."""

    text: str
    formula: sympy.Expr | None
    source: sympy.Expr | str = field(compare=False)  # unpickling parses it, so SymPy cannot simplify

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[Callable[[SpendingLike], SpendingFunction], tuple[SpendingLike]]:
        return parse_spending, (self.source,)

    @property
    def is_named(self) -> bool:
        return self.text in NAMES

    @cached_property
    def depends_on_data(self) -> bool:
        """Whether s is more than a function of alpha."""
        return self.formula is None or self.formula.has(p, t)

    @cached_property
    def cases(self) -> tuple[SpendingCase, ...]:
        leaves = list(islice(_split_cases(self.formula), limits.MAX_BRANCHES + 1))
        if len(leaves) > limits.MAX_BRANCHES:
            raise InputError(
                f"The spending function has more than the limit of {limits.MAX_BRANCHES} cases; simplify it."
            )
        return tuple(
            SpendingCase(
                _substitute_survival(AllOf(sympy.true, *conditions)),
                _substitute_survival(spent),
                self._compute_remainder(spent),
            )
            for conditions, spent in leaves
        )

    def _compute_remainder(self, spent: sympy.Expr) -> sympy.Expr:
        rest = alpha - spent.doit()
        return _substitute_survival(rest if self.is_named else factor_if_small(rest))


def factor_if_small(expression: sympy.Expr) -> sympy.Expr:
    """Factor `expression` unless it is large, so that `alpha - alpha * (1 - p) / (1 - p)` becomes 0."""
    is_small = sympy.count_ops(expression) < 200 and compute_max_exponent(expression) <= 20
    if not is_small:
        return expression
    # `factor` would expand exp(n*t) into a polynomial of degree n in exp(t).
    placeholders = {term: sympy.Dummy(positive=True) for term in sympy.ordered(expression.atoms(sympy.exp))}
    terms = {placeholder: term for term, placeholder in placeholders.items()}
    return sympy.factor(expression.xreplace(placeholders)).xreplace(terms)


def parse_spending(spending: SpendingLike) -> SpendingFunction:
    """Parse a spending function from its name, or from an expression in alpha, p and t."""
    if not isinstance(spending, SpendingFunction | sympy.Expr | str):
        raise InputError(
            f"A spending function is an expression in alpha, p and t, or one of {', '.join(NAMES)}."
        )
    return spending if isinstance(spending, SpendingFunction) else _parse_cached(spending)


def parse_tau_max(value: object, spending: SpendingFunction) -> Fraction | None:
    """Parse the upper bound on tau, which `spending` must support. Return None for None or infinity."""
    if parse_bound(value, "tau_max", "") is None:
        return None
    validate_two_bounds(spending)
    return parse_positive(value, "tau_max, the upper bound on tau >= 0,")


def validate_two_bounds(spending: SpendingFunction) -> None:
    """Raise InputError unless `spending` has a meaning for a parameter with two bounds."""
    if spending.depends_on_data and spending.text not in ("equal-tails", "hpd"):
        raise InputError(
            f"The spending function {format_value(spending.text)} is defined for one bound only; with two "
            "bounds use equal-tails, posterior-equal-tails, upper-limit, hpd or an expression in alpha alone."
        )


@lru_cache(maxsize=256)
def _parse_cached(spending: sympy.Expr | str) -> SpendingFunction:
    name = str(spending).strip().lower().replace("_", "-").replace(" ", "-")
    if name in NAMES:
        return SpendingFunction(name, formulas.spending_functions.get(name), name)
    if match := re.search(r"\b(y_?0|G|Ginv)\b", str(spending)):
        raise InputError(
            f"A spending function may not use {match[0]}; write p for G(-t), "
            "and p >= alpha/(1+alpha) for t <= y0."
        )
    words = name.split("-")
    if (
        isinstance(spending, str)
        and all(word.isalpha() for word in words)
        and not {"alpha", "p", "t"} & set(words)
    ):
        raise make_unknown_name_error("spending function", spending, NAMES)
    formula = parse_formula(spending, (alpha, p, t), "A spending function")
    validate_constant_magnitudes(formula, "A spending function")
    return SpendingFunction(str(spending).strip(), formula, spending)


def _split_cases(formula: sympy.Expr) -> Iterator[tuple[tuple[sympy.Basic, ...], sympy.Expr]]:
    """Yield each combination of branches: its conditions, and the branch-free formula."""
    for node in sympy.preorder_traversal(formula):
        if branches := _get_branches(node):
            for condition, value in branches:
                for conditions, leaf in _split_cases(substituted(formula, {node: value})):
                    yield (condition, *conditions), leaf
            return
    yield (), formula


def _get_branches(node: sympy.Basic) -> list[Branch]:
    """Return the two branches of a conditional, abs, min or max node; none for any other node."""

    def make_branches(condition: sympy.Basic, then: sympy.Expr, otherwise: sympy.Expr) -> list[Branch]:
        return [(condition, then), (Negation(condition), otherwise)]

    if isinstance(node, IfElse):
        return make_branches(*node.args)
    if isinstance(node, sympy.Piecewise):
        (value, condition), *rest = node.args
        return make_branches(condition, value, sympy.Piecewise(*rest) if rest else sympy.nan)
    if isinstance(node, sympy.Abs):
        return make_branches(sympy.Ge(node.args[0], 0, evaluate=False), node.args[0], -node.args[0])
    if isinstance(node, Least | Greatest | sympy.Min | sympy.Max):
        is_minimum = isinstance(node, Least | sympy.Min)
        first, *others = node.args
        other = (Least if is_minimum else Greatest)(*others) if len(others) > 1 else others[0]
        return make_branches(
            (sympy.Le if is_minimum else sympy.Ge)(first, other, evaluate=False), first, other
        )
    return []


def _substitute_survival(expression: sympy.Basic) -> sympy.Basic:
    """Replace each 1 - p with q, to avoid cancellation when p is near 1."""
    if not expression.has(p) or not expression.args:
        return expression
    if expression.is_Add and sympy.count_ops(expression) <= 6 and compute_max_exponent(expression) == 1:
        multiple = expression.doit().xreplace({p: sympy.S.Zero})
        if sympy.expand(expression.doit() - multiple * (1 - p)) == 0:
            return multiple * q
    return rebuild_node(expression, [_substitute_survival(argument) for argument in expression.args])

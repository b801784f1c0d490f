"""The facts that certificates use, as statements, and their instances at the terms of a problem.

They restate the kernel's facts in the expression language, apart from its SMT-LIB instances, so that a
certificate is an independent check of a proof.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import combinations, permutations
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.language import Pr, Z, chain, equal, get_conjuncts, implies
from verify.mathematics.expressions.parser import parse, substituted
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation


class FactInstance(NamedTuple):
    """`statement` is the fact `name` with `arguments` for its variables."""

    name: str
    arguments: tuple[sympy.Basic, ...]
    statement: sympy.Basic


# The fact that defines each class of G, by the name of the class.
CLASS_FACTS = {
    "symmetric(G)": "symmetric-G",
    "logconcave(G)": "logconcave-G",
    "logconcave(1 - G)": "logconcave-tail",
}
_INTERLACED = ["x <= u", "u <= y", "x + y == u + v"]

# name: (variables, conditions and then the conclusion, the reason that a written proof gives)
FACTS = {
    "cdf-range": ("x", ["0 <= G(x) <= 1"], "G is a cdf"),
    "cdf-monotone": ("x y", ["x <= y", "G(x) <= G(y)"], "G is nondecreasing"),
    "quantile-inverse": ("w", ["0 < w < 1", "G(Ginv(w)) == w"], "G is continuous"),
    "quantile-least": ("w x", ["0 < w < 1", "w <= G(x)", "Ginv(w) <= x"], "a quantile is a least point"),
    "quantile-monotone": ("v w", ["0 < v", "v <= w", "w < 1", "Ginv(v) <= Ginv(w)"], "quantiles are ordered"),
    "symmetric-G": ("x y", ["x + y == 0", "G(x) + G(y) == 1"], "G is symmetric"),
    "logconcave-G": ("x y u v", [*_INTERLACED, "G(x)*G(y) <= G(u)*G(v)"], "G is log-concave"),
    "logconcave-tail": (
        "x y u v",
        [*_INTERLACED, "(1 - G(x))*(1 - G(y)) <= (1 - G(u))*(1 - G(v))"],
        "1 - G is log-concave",
    ),
    "exp-positive": ("x", ["0 < exp(x)"], "exp is positive"),
    "exp-tangent": ("x", ["1 + x <= exp(x)"], "exp is convex"),
    "exp-monotone": ("x y", ["x < y", "exp(x) < exp(y)"], "exp is increasing"),
    "exp-sum": ("x y z", ["z == x + y", "exp(z) == exp(x)*exp(y)"], "exp turns sums into products"),
    "log-inverse": ("x", ["0 < x", "exp(log(x)) == x"], "log is the inverse of exp"),
    "log-tangent": ("x", ["0 < x", "log(x) <= x - 1"], "log is concave"),
    "log-monotone": ("x y", ["0 < x", "x < y", "log(x) < log(y)"], "log is increasing"),
    "square-root": ("x", ["0 <= x", "0 <= sqrt(x) and sqrt(x)**2 == x"], "by the definition of the root"),
    "minimum": ("x y", ["x <= y and min(x, y) == x or y < x and min(x, y) == y"], ""),
    "maximum": ("x y", ["x <= y and max(x, y) == y or y < x and max(x, y) == x"], ""),
    "absolute-value": ("x", ["0 <= x and abs(x) == x or x < 0 and abs(x) == -x"], ""),
}
REASONS = {name: reason for name, (_, _, reason) in FACTS.items()} | {
    "congruence": "the arguments are equal",
    "conditional": "",
    "probability-range": "it is a probability",
    "interior": "G(Z) is uniform",
    "uniform-law": "G(Z) is uniform",
    **dict.fromkeys(["pivot-law", "pivot-lower-tail", "pivot-upper-tail"], "Z has the cdf G"),
}
_MAX_SUM_TERMS = 5  # `exp-sum` relates every triple


def chain_implications(statements: Sequence[sympy.Basic]) -> sympy.Basic:
    """Return the statement that all but the last of `statements` together imply the last."""
    return reduce(lambda rest, condition: implies(condition, rest), reversed(statements))


@cache
def get_template(name: str) -> tuple[list[sympy.Symbol], sympy.Basic]:
    """Return the variables and the statement of a fact in FACTS."""
    variables, statements, _ = FACTS[name]
    return list(map(parse, variables.split())), chain_implications(list(map(parse, statements)))


def instantiate(name: str, *arguments: sympy.Expr) -> FactInstance:
    variables, statement = get_template(name)
    return FactInstance(name, arguments, substituted(statement, dict(zip(variables, arguments, strict=True))))


def instantiate_congruence(first: sympy.Expr, second: sympy.Expr) -> FactInstance:
    statement = implies(equal(first.args[0], second.args[0]), equal(first, second))
    return FactInstance("congruence", (first, second), statement)


def generate_term_facts(term: sympy.Expr, random: set[sympy.Symbol]) -> Iterator[FactInstance]:
    """Yield the facts about one function application. `random` are the symbols that vary with the outcome."""
    names = {
        G: ["cdf-range"],
        Ginv: ["quantile-inverse"],
        sympy.exp: ["exp-positive", "exp-tangent"],
        sympy.log: ["log-tangent", "log-inverse"],
        Least: ["minimum"],
        Greatest: ["maximum"],
        sympy.Abs: ["absolute-value"],
    }
    if term == G(Z) and Z in random:
        yield FactInstance("interior", (Z,), chain(0, "<", term, "<", 1))
    for name in names.get(term.func, ()):
        yield instantiate(name, *term.args)
    if term.is_Pow and term.exp == sympy.S.Half:
        yield instantiate("square-root", term.base)
    if isinstance(term, IfElse):
        condition, then, otherwise = term.args
        cases = AnyOf(AllOf(condition, equal(term, then)), AllOf(Negation(condition), equal(term, otherwise)))
        yield FactInstance("conditional", term.args, cases)
    if isinstance(term, Pr):
        yield from _generate_laws(term, random)
        yield FactInstance("probability-range", (term,), chain(0, "<=", term, "<=", 1))


def generate_relating_facts(terms: Sequence[sympy.Expr]) -> Iterator[FactInstance]:
    """Yield the facts that relate two or three function applications."""
    points, levels, exponents, logarithms = (
        [term.args[0] for term in terms if isinstance(term, function)]
        for function in (G, Ginv, sympy.exp, sympy.log)
    )
    for name, arguments in (
        ("quantile-monotone", levels),
        ("cdf-monotone", points),
        ("log-monotone", logarithms),
        ("exp-monotone", exponents),
    ):
        yield from (instantiate(name, *pair) for pair in permutations(arguments, 2))
    yield from (instantiate("quantile-least", w, x) for w in levels for x in points if x != Ginv(w))
    for function in (sympy.exp, sympy.log):
        applications = [term for term in terms if isinstance(term, function)]
        yield from (instantiate_congruence(*pair) for pair in combinations(applications, 2))
    for x, y in combinations(exponents[:_MAX_SUM_TERMS], 2):
        yield from (instantiate("exp-sum", x, y, z) for z in exponents[:_MAX_SUM_TERMS] if z not in (x, y))


def _generate_laws(probability: Pr, random: set[sympy.Symbol]) -> Iterator[FactInstance]:
    """Yield the value of the probability that Z, or G(Z), lies between constants."""
    for subject in (Z, G(Z)):
        links = get_conjuncts(probability.args[0])
        inequalities = [link for link in links if isinstance(link, Relational) and link.rel_op[0] in "<>"]
        lows = [link.lts for link in inequalities if link.gts == subject]
        highs = [link.gts for link in inequalities if link.lts == subject]
        is_interval = len(lows) + len(highs) == len(links) and len(lows) <= 1 and len(highs) <= 1
        if not is_interval or any(end.free_symbols & random for end in lows + highs):
            continue
        if subject != Z:
            low = lows[0] if lows else sympy.S.Zero
            high = highs[0] if highs else sympy.S.One
            name, ends = "uniform-law", (low, high)
            statement = implies(
                chain(0, "<=", low, "<=", high, "<=", 1), equal(probability, _subtract(high, low))
            )
        elif lows and highs:
            name, ends = "pivot-law", (*lows, *highs)
            statement = implies(
                chain(*lows, "<=", *highs), equal(probability, _subtract(G(*highs), G(*lows)))
            )
        elif highs:
            name, ends = "pivot-lower-tail", tuple(highs)
            statement = equal(probability, G(*highs))
        else:
            name, ends = "pivot-upper-tail", tuple(lows)
            statement = equal(probability, _subtract(sympy.S.One, G(*lows)))
        yield FactInstance(name, (probability, *ends), statement)


def _subtract(left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    return sympy.Add(left, sympy.Mul(-1, right, evaluate=False), evaluate=False)

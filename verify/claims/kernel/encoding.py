"""Statements as SMT-LIB over the reals.

Each value of G, Ginv, exp, log and Pr becomes a constant that only the facts constrain, so whatever
follows holds for the true functions. Where a term is undefined, nothing constrains it.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import combinations, combinations_with_replacement, pairwise, permutations
from string import Formatter
from typing import NamedTuple

import sympy
from flint import fmpz  # writes integers of any length, where str stops at 4300 digits
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from verify.claims.kernel import facts, shapes
from verify.claims.kernel.coverage import define_coverage
from verify.claims.kernel.domains import Exists, IsInteger, build_domain_condition
from verify.claims.kernel.exact import compute_rational_bounds, is_certified_family
from verify.claims.kernel.solver_limits import check_size, is_algebraic_power
from verify.claims.language import Pr, Z, get_conjuncts, parse_term
from verify.claims.protocols import Pivot
from verify.claims.records import Cdf, Fact, Polyline
from verify.errors import InputError, UndecidedError
from verify.mathematics import nodes
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation

MAX_GRAPH_POINTS = 40  # values of G, or of exp and log: the facts relate every pair
_MAX_SUM_POINTS = 8  # the fact on sums relates every triple
_OPERATORS = {sympy.Add: "+", sympy.Mul: "*", AllOf: "and", AnyOf: "or", Negation: "not", IfElse: "ite"}
_RELATIONS = {"==": "=", "!=": "distinct"}
_MAX_INLINE_LENGTH = 50  # a longer term gets a define-fun

type Inclusion = tuple[sympy.Basic, sympy.Basic]  # Pr(E) and Pr(F), where E implies F


class GraphPoint(NamedTuple):
    """(x, y) lies on a function's graph wherever `guard` holds."""

    x: str
    y: str
    guard: str = "true"
    is_inverse: bool = False


class ClassFactInstance(sympy.Basic):
    """ClassFactInstance(Str(name), x, y, ...) is an anchor that asserts the fact `name` at x, y, u and v."""


class SmtEncoder:
    """One satisfiability query: `text` asserts `statements` and the facts about their terms."""

    def __init__(
        self,
        statements: Iterable[sympy.Basic],
        cdf: Cdf = None,
        random: Collection[sympy.Symbol] = (),
        inclusions: Iterable[Inclusion] = (),
        anchors: Iterable[sympy.Basic] = (),
    ) -> None:
        self.cdf = cdf
        self.random = set(random)
        self.lines: list[str] = []
        self.terms: dict[sympy.Basic, str] = {}
        self.facts: set[Fact] = set()
        self.cdf_points: list[GraphPoint] = []
        self.exp_points: list[GraphPoint] = []
        self.function_points: dict[FunctionDeclaration, list[GraphPoint]] = {}
        self.mode: str | None = None  # of G, if it is unimodal
        for statement in statements:
            check_size(statement)
            self.lines.append(f"(assert {self._encode_term(statement)})")
        anchors = list(anchors)
        for anchor in anchors:  # encoding a term adds the facts about it, and nothing else
            if isinstance(anchor, ClassFactInstance):
                self._assert_class_fact(anchor)
            else:
                self._encode_term(anchor)
        for smaller, larger in inclusions:
            self._assert_fact(facts.INCLUSION, y=self._encode_term(smaller), v=self._encode_term(larger))
        if Z in self.random:
            self._assert_fact(facts.INTERIOR, y=self._encode_term(G(Z)))
        if max(len(self.cdf_points), len(self.exp_points)) > MAX_GRAPH_POINTS:
            raise UndecidedError(
                f"it has more than the solver's limit of {MAX_GRAPH_POINTS} values of a function"
            )
        self._assert_cdf_facts()
        if is_certified_family(cdf):
            self._assert_family_facts(cdf.pivot)
            # An argument from a class needs no formula for G, whose exponentials would slow the solver.
            if not any(isinstance(anchor, nodes.CdfClass) for anchor in anchors):
                self._assert_closed_form(cdf.pivot)
        self._assert_class_memberships()
        self._assert_exp_facts()
        self.text = "\n".join(["(set-logic QF_NRA)", *self.lines, "(check-sat)", ""])

    def _assert_fact(self, fact: Fact, *guards: str, **terms: str) -> None:
        self.facts.add(fact)
        self._assert_formula(facts.INSTANCES[fact].format(**terms), *guards, comment=fact.name)

    def _assert_formula(self, formula: str, *guards: str, comment: str = "definition") -> None:
        for guard in dict.fromkeys(guard for guard in guards if guard != "true"):
            formula = f"(=> {guard} {formula})"
        self.lines.append(f"(assert {formula}) ; {comment}")

    def _declare_constant(self, prefix: str, sort: str = "Real") -> str:
        name = f"{re.sub('[^A-Za-z]', '', prefix)[:20] or 'x'}_{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {sort})")
        return name

    def _encode_term(self, node: sympy.Basic) -> str:
        if node not in self.terms:
            encoded = self._translate_node(node)
            if len(encoded) > _MAX_INLINE_LENGTH:
                name = f"term_{len(self.lines)}"
                sort = "Real" if isinstance(node, sympy.Expr) else "Bool"
                self.lines.append(f"(define-fun {name} () {sort} {encoded})")
                encoded = name
            self.terms[node] = encoded
            self._assert_enclosure(node)
        return self.terms[node]

    def _translate_node(self, node: sympy.Basic) -> str:
        if node.is_Rational:
            return _encode_rational(node)
        if node in (sympy.true, sympy.false):
            return str(node).lower()
        if node.is_Symbol or node is sympy.pi:
            return self._declare_constant(str(node))
        if node.is_Pow:
            return self._encode_power(*node.args)
        if isinstance(node, Pr):
            return self._encode_probability(node.args[0])
        if isinstance(node, nodes.Binder | Exists):
            return self._declare_constant(node.func.__name__, "Bool" if isinstance(node, Exists) else "Real")
        if isinstance(node, nodes.CdfClass):
            return self._declare_constant(node.class_name, "Bool")
        if isinstance(node, nodes.Coverage):
            return self._encode_coverage(node)
        if isinstance(node, IsInteger):
            return self._declare_constant("integer", "Bool")
        if isinstance(node, Least | Greatest):
            if len(node.args) == 1:
                return self._encode_term(node.args[0])
            middle = len(node.args) // 2
            a, b = (self._encode_term(node.func(*half)) for half in (node.args[:middle], node.args[middle:]))
            return f"(ite ({'<=' if isinstance(node, Least) else '>='} {a} {b}) {a} {b})"
        parts = [self._encode_term(part) for part in node.args]
        if isinstance(node, Relational):
            return f"({_RELATIONS.get(node.rel_op, node.rel_op)} {' '.join(parts)})"
        if node.func in _OPERATORS:
            return f"({_OPERATORS[node.func]} {' '.join(parts)})"
        if node.func in FUNCTIONS:
            return self._encode_function(FUNCTIONS[node.func], parts)
        (argument,) = parts
        if isinstance(node, nodes.PivotDensity):
            value = self._declare_constant("g")
            self._assert_fact(facts.FUNCTION_RANGE, low="0.0", y=value, high=value)
            return value
        if isinstance(node, sympy.Abs):
            return f"(ite (>= {argument} 0.0) {argument} (- {argument}))"
        value = self._declare_constant(node.func.__name__)
        graph, point = {
            G: (self.cdf_points, GraphPoint(argument, value)),
            Ginv: (self.cdf_points, GraphPoint(value, argument, f"(< 0.0 {argument} 1.0)", True)),
            sympy.exp: (self.exp_points, GraphPoint(argument, value)),
            sympy.log: (self.exp_points, GraphPoint(value, argument, f"(< 0.0 {argument})", True)),
        }[node.func]
        graph.append(point)
        return value

    def _encode_function(self, function: FunctionDeclaration, arguments: list[str]) -> str:
        """A declared function is known here only by its bounds and its monotonicity."""
        value = self._declare_constant(function.node.__name__)
        if len(arguments) > 1:
            return value
        start, end = (self._encode_term(each) if each.is_finite else None for each in function.interval)
        limits = [each for each in (start, *arguments, end) if each]
        point = GraphPoint(arguments[0], value, f"(< {' '.join(limits)})" if len(limits) > 1 else "true")
        if any(each.is_finite for each in function.bounds):
            low, high = (self._encode_term(each) if each.is_finite else value for each in function.bounds)
            self._assert_fact(facts.FUNCTION_RANGE, point.guard, low=low, y=value, high=high)
        points = self.function_points.setdefault(function, [])
        for other in points[:MAX_GRAPH_POINTS] if function.direction else ():
            y, v = (point.y, other.y)[:: function.direction]
            self._assert_fact(
                facts.FUNCTION_MONOTONE, point.guard, other.guard, x=point.x, u=other.x, y=y, v=v
            )
        points.append(point)
        return value

    def _encode_power(self, base: sympy.Expr, exponent: sympy.Expr) -> str:
        x = self._encode_term(base)
        if exponent.is_Integer and not is_algebraic_power(base, exponent):
            magnitude = self._encode_exponential(sympy.Abs(base, evaluate=False), exponent)
            return f"(ite (< {x} 0.0) (- {magnitude}) {magnitude})" if exponent.p % 2 else magnitude
        if exponent == 0:
            return "1.0"
        if exponent.is_Integer:
            product = x if abs(exponent) == 1 else f"(*{f' {x}' * abs(exponent.p)})"
            return product if exponent >= 0 else f"(/ 1.0 {product})"
        if is_algebraic_power(base, exponent) and exponent.p != 1:
            root = sympy.Pow(base, sympy.Rational(1, exponent.q), evaluate=False)
            return self._encode_power(root, sympy.Integer(exponent.p))
        if not is_algebraic_power(base, exponent):
            return self._encode_exponential(base, exponent)
        value = self._declare_constant("root")
        self._assert_formula(f"(and (<= 0.0 {value}) (= (*{f' {value}' * exponent.q}) {x}))", f"(<= 0.0 {x})")
        return value

    def _encode_exponential(self, base: sympy.Expr, exponent: sympy.Expr) -> str:
        x = self._encode_term(base)
        y = self._encode_term(exponent)
        value = self._declare_constant("power")
        logarithm = self._encode_term(sympy.log(base, evaluate=False))
        self.exp_points.append(GraphPoint(f"(* {y} {logarithm})", value, f"(< 0.0 {x})"))
        self._assert_formula(f"(= {value} (ite (= {y} 0.0) 1.0 0.0))", f"(= {x} 0.0)", f"(<= 0.0 {y})")
        return value

    def _encode_probability(self, event: sympy.Basic) -> str:
        """Pr(E) is the probability that E is defined and true. Its value is known if E bounds Z or G(Z)."""
        value = self._declare_constant("Pr")
        self._assert_fact(facts.PROBABILITY_RANGE, y=value)
        for subject, fact, level in ((Z, facts.PIVOT_LAW, G), (G(Z), facts.UNIFORM_LAW, lambda end: end)):
            bounds = _match_event_bounds(event, subject)
            if bounds and not any(end.free_symbols & self.random for end in bounds.values()):
                guards = [self._encode_term(build_domain_condition(end)) for end in bounds.values()]
                levels = {"low": "0.0", "high": "1.0"} | {
                    k: self._encode_term(level(end)) for k, end in bounds.items()
                }
                self._assert_fact(fact, *guards, y=value, **levels)
        return value

    def _encode_coverage(self, term: nodes.Coverage) -> str:
        if term.free_symbols & {Z, *self.random}:
            raise UndecidedError("coverage needs a constant tau and alpha, and Z is the pivot; rename it")
        tau, alpha = map(self._encode_term, term.args[:2])
        value = self._encode_term(define_coverage(term))
        for other in [each for each in self.terms if isinstance(each, nodes.Coverage)]:
            if other.spending == term.spending:
                other_tau, other_alpha = map(self._encode_term, other.args[:2])
                terms = {"tau": tau, "alpha": alpha, "other_tau": other_tau, "other_alpha": other_alpha}
                self._assert_fact(facts.COVERAGE, y=value, v=self.terms[other], **terms)
        return value

    def _encode_class(self, name: str) -> str:
        return self._encode_term(nodes.CdfClass(Str(name)))

    def _assert_class_fact(self, instance: ClassFactInstance) -> None:
        """A class fact holds at all reals, so it needs no guard for an argument that is undefined."""
        name, *arguments = instance.args
        (fact,) = (each for each in facts.CLASS_BY_FACT if each.name == name.name)
        operands: dict[str, sympy.Basic] = {}
        for letter, argument in zip("xyuv", arguments, strict=False):
            operands |= {
                letter: argument,
                f"G{letter}": G(argument),
                f"g{letter}": nodes.PivotDensity(argument),
            }
        fields = {field for _, field, _, _ in Formatter().parse(facts.INSTANCES[fact])}
        terms = {field: self._encode_term(operand) for field, operand in operands.items() if field in fields}
        if "mode" in fields:
            terms |= self._encode_mode()
        self._assert_fact(fact, self._encode_class(facts.CLASS_BY_FACT[fact]), **terms)

    def _encode_mode(self) -> dict[str, str]:
        centre = self.cdf.pivot.centre if is_certified_family(self.cdf) else None
        is_symmetric = self._encode_class(shapes.SYMMETRIC) if centre is None else "true"
        if self.mode is None:
            self.mode = self._declare_constant("mode")
            centre_term = self._encode_term(parse_term(centre or 0))
            self._assert_fact(facts.CENTRAL_MODE, is_symmetric, mode=self.mode, centre=centre_term)
        return {"mode": self.mode, "is_symmetric": is_symmetric}

    def _assert_class_memberships(self) -> None:
        """Relate the classes that occur to each other, to a concrete G, and to each pair of values of G."""
        names = [node.class_name for node in self.terms if isinstance(node, nodes.CdfClass)]
        if not names:
            return
        symmetric, unimodal, density, cdf, survival = map(self._encode_class, nodes.CDF_CLASS_NAMES)
        if len(names) > 1 or shapes.LOG_CONCAVE_DENSITY in names:
            terms = {"unimodal": unimodal, "density": density, "cdf": cdf, "survival": survival}
            self._assert_fact(facts.CLASS_INCLUSION, symmetric=symmetric, **terms)
        for name in names:
            if (is_member := shapes.decide_cdf_class(name, self.cdf)) is not None:
                value = str(is_member).lower()
                self._assert_fact(facts.CLASS_MEMBERSHIP, is_member=self._encode_class(name), value=value)
        is_strict = f"(or {unimodal} {cdf} {survival})"
        for a, b in combinations_with_replacement(self.cdf_points, 2):
            terms = {"x": a.x, "y": a.y, "u": b.x, "v": b.y}
            if a != b and names != [shapes.SYMMETRIC]:
                self._assert_fact(facts.CLASS_STRICT, is_strict, a.guard, b.guard, **terms)
            if shapes.SYMMETRIC in names:
                self._assert_fact(
                    facts.SYMMETRIC_CDF, symmetric, a.guard, b.guard, is_strict=is_strict, **terms
                )

    def _assert_enclosure(self, node: sympy.Basic) -> None:
        is_transcendental = (
            isinstance(node, sympy.exp | sympy.log | G | Ginv | nodes.Coverage)
            or node is sympy.pi
            or node.func in FUNCTIONS
        )
        if (
            is_transcendental
            and not node.free_symbols
            and not node.has(Pr)
            and (bounds := compute_rational_bounds(node, self.cdf))
        ):
            self._assert_fact(
                facts.ENCLOSURE,
                y=self.terms[node],
                low=_encode_rational(bounds[0]),
                high=_encode_rational(bounds[1]),
            )

    def _assert_cdf_facts(self) -> None:
        for point in self.cdf_points:
            if point.is_inverse:
                self.facts.add(facts.QUANTILE)
            else:
                self._assert_fact(facts.CDF_RANGE, y=point.y)
            if isinstance(self.cdf, Polyline):
                self._assert_polyline_value(self.cdf, point)
        for a, b in combinations(self.cdf_points, 2):
            if not a.is_inverse and not b.is_inverse:
                self._assert_fact(facts.CDF_MONOTONE, x=a.x, y=a.y, u=b.x, v=b.y)
        for a, b in permutations(self.cdf_points, 2):
            if a.is_inverse:
                self._assert_fact(facts.QUANTILE, a.guard, b.guard, x=a.x, y=a.y, u=b.x, v=b.y)

    def _assert_polyline_value(self, polyline: Polyline, point: GraphPoint) -> None:
        height = "1.0"
        knots = [(self._encode_term(x), self._encode_term(y)) for x, y in polyline.knots]
        for (x0, y0), (x1, y1) in reversed(list(pairwise(knots))):
            line = f"(+ {y0} (/ (* (- {y1} {y0}) (- {point.x} {x0})) (- {x1} {x0})))"
            height = f"(ite (<= {point.x} {x1}) {line} {height})"
        self._assert_formula(f"(= {point.y} (ite (<= {point.x} {knots[0][0]}) 0.0 {height}))", point.guard)

    def _assert_family_facts(self, pivot: Pivot) -> None:
        start, end = (
            self._encode_term(parse_term(bound)) if bound.is_finite else None for bound in pivot.support
        )
        for a in self.cdf_points:
            above = f"(< {start} {a.x})" if start else "true"
            below = f"(< {a.x} {end})" if end else "true"
            self._assert_fact(facts.SUPPORT, a.guard, y=a.y, above_start=above, below_end=below)
        for a, b in combinations_with_replacement(self.cdf_points, 2) if shapes.is_gapless(pivot) else ():
            terms = {"x": a.x, "y": a.y, "u": b.x, "v": b.y}
            if a != b:
                self._assert_fact(facts.STRICT, a.guard, b.guard, **terms)
            if pivot.centre is not None:
                self._assert_fact(
                    facts.SYMMETRY,
                    a.guard,
                    b.guard,
                    centre=self._encode_term(parse_term(pivot.centre)),
                    **terms,
                )
        products = {
            term: arguments for node, term in self.terms.items() if (arguments := _match_tail_product(node))
        }
        if len(products) > 1 and shapes.is_strictly_log_concave(pivot):
            for outer, inner in permutations(products, 2):
                x, y, u, v = map(self._encode_term, (*products[outer], *products[inner]))
                self._assert_fact(facts.LOG_CONCAVE, outer=outer, inner=inner, x=x, y=y, u=u, v=v)

    def _assert_closed_form(self, pivot: Pivot) -> None:
        if pivot.get_formula("cdf").has(*FUNCTIONS):  # the calculus rules use such a formula
            return
        with suppress(InputError):
            formula = parse_term(pivot.get_formula("cdf"))
            for node, y in [(node, y) for node, y in self.terms.items() if isinstance(node, G)]:
                value = substituted(formula, dict.fromkeys(formula.free_symbols, node.args[0]))
                self._assert_fact(
                    facts.CLOSED_FORM,
                    f"(< 0.0 {y} 1.0)",
                    self._encode_term(build_domain_condition(value)),
                    y=y,
                    v=self._encode_term(value),
                )

    def _assert_exp_facts(self) -> None:
        if not self.exp_points:
            return
        for point in self.exp_points:
            self._assert_fact(facts.EXP_POSITIVE, point.guard, y=point.y)
            self._assert_fact(facts.EXP_TAYLOR, point.guard, x=point.x, y=point.y)
        points = [*self.exp_points, GraphPoint("0.0", "1.0")]
        for a, b in combinations(points, 2):
            self._assert_fact(facts.EXP_MONOTONE, a.guard, b.guard, x=a.x, y=a.y, u=b.x, v=b.y)
        for a, b in permutations(points, 2):
            self._assert_fact(facts.EXP_CONVEX, a.guard, b.guard, x=a.x, y=a.y, u=b.x, v=b.y)
        for a, b in combinations_with_replacement(self.exp_points[:_MAX_SUM_POINTS], 2):
            for c in (c for c in [*self.exp_points[:_MAX_SUM_POINTS], points[-1]] if c not in (a, b)):
                terms = {"x": a.x, "y": a.y, "u": b.x, "v": b.y, "total": c.x, "product": c.y}
                self._assert_fact(facts.EXP_SUM, a.guard, b.guard, c.guard, **terms)


def _encode_rational(value: sympy.Rational) -> str:
    magnitude = f"{fmpz(abs(value.p))}.0" if value.q == 1 else f"(/ {fmpz(abs(value.p))}.0 {fmpz(value.q)}.0)"
    return f"(- {magnitude})" if value < 0 else magnitude


def _match_tail_product(node: sympy.Basic) -> list[sympy.Expr]:
    """Return [x, y] if `node` is (1 - G(x))*(1 - G(y)), and otherwise []."""
    factors = node.args if node.is_Mul and len(node.args) == 2 else ()
    arguments = [
        level.args[0]
        for factor in factors
        for level in factor.atoms(G)
        if factor.is_Add and factor.args in ((1, -level), (-level, 1))
    ]
    return arguments if len(arguments) == 2 else []


def _match_event_bounds(event: sympy.Basic, subject: sympy.Expr) -> dict[str, sympy.Expr] | None:
    """Return the "low" and "high" bounds on `subject`, or None if `event` states anything else."""
    bounds: dict[str, sympy.Expr] = {}
    for link in get_conjuncts(event):
        if not isinstance(link, Relational) or link.rel_op in _RELATIONS or subject not in link.args:
            return None
        side, end = ("high", link.gts) if link.lts == subject else ("low", link.lts)
        if side in bounds:
            return None
        bounds[side] = end
    return bounds

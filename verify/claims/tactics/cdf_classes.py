"""Choose the instances of the facts about classes of G: those that a countermodel violates."""

import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, permutations, product
from typing import NamedTuple

import sympy
from sympy.core.symbol import Str

from verify.claims.kernel import facts, shapes
from verify.claims.kernel.encoding import ClassFactInstance
from verify.claims.kernel.exact import is_certified_family
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.language import parse_term
from verify.claims.records import Fact, Step
from verify.claims.tactics.ranges import extract_stated_bounds
from verify.errors import UndecidedError
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import CdfClass, Coverage, G, Ginv, PivotDensity

_MAX_ROUNDS = 30
_INSTANCES_PER_ROUND = 3
_MAX_ARGUMENTS = 8  # of G and Ginv; the search compares every two pairs
_MAX_DENSITY_ARGUMENTS = 4  # the facts about g are asserted at all of them
_MAX_REFLECTIONS = 6
_DENSITY_FACTS = (facts.HAZARD, facts.REVERSED_HAZARD, facts.UNIMODAL_TANGENT, facts.SYMMETRIC_DENSITY)


class _ModelPoint(NamedTuple):
    """An `argument` of G, and the countermodel's values of it and of G there."""

    argument: sympy.Expr
    x: Fraction
    y: Fraction


def _make_instance(fact: Fact, *arguments: sympy.Expr) -> ClassFactInstance:
    return ClassFactInstance(Str(fact.name), *arguments)


def _to_fraction(value: sympy.Expr) -> Fraction:
    return Fraction(value.p, value.q) if value.is_Rational else Fraction(float(value))


class ClassTactic:
    """Proves `goal` from the classes that the claim of `proof` mentions, or that its family has."""

    def __init__(self, proof: Proof, goal: sympy.Basic) -> None:
        self.proof = proof
        parts = (*proof.claim.parts[:-1], goal)
        stated_names = {node.class_name for part in parts for node in part.atoms(CdfClass)}
        self.names = stated_names | shapes.list_proved_classes(proof.cdf)
        if shapes.LOG_CONCAVE_DENSITY in self.names:
            self.names.update(shapes.IMPLIED_BY_LOG_CONCAVE_DENSITY)
        self.centre = sympy.S.Zero if shapes.SYMMETRIC in self.names else None
        if is_certified_family(proof.cdf) and proof.cdf.pivot.centre is not None:
            self.centre = parse_term(proof.cdf.pivot.centre)
        terms = list(sympy.ordered({*part.atoms(G, Ginv, PivotDensity) for part in parts}))
        # Each argument is stored under its expanded form, so that equal ones are one point.
        self.arguments: dict[sympy.Expr, sympy.Expr] = {}
        for term in terms:
            if len(self.arguments) < _MAX_ARGUMENTS:
                self._add_argument(term if isinstance(term, Ginv) else term.args[0])
        self.density_arguments = [term.args[0] for term in terms if isinstance(term, PivotDensity)]
        is_stated = bool(stated_names) or proof.claim.contains_function(Coverage)
        self.is_applicable = is_stated or (bool(self.names) and len(self.arguments) > 1)
        self.logarithm_arguments = {_normalize_argument(term.args[0]) for term in goal.atoms(sympy.log)}
        self.countermodel: Countermodel | None = None

    def _add_argument(self, argument: sympy.Expr) -> sympy.Expr:
        """Add `argument` unless an equal one exists, and return the stored one."""
        return self.arguments.setdefault(_normalize_argument(argument), argument)

    def prove_step(self, step: Step, keep: bool, timeout: float) -> bool:
        """Return whether `step` was derived within `timeout` seconds of CPU time."""
        if not self.is_applicable:
            return False
        deadline = time.process_time() + timeout
        anchors: list[sympy.Basic] = [CdfClass(Str(name)) for name in sorted(self.names)]
        anchors += [*self._generate_density_instances(), *self._generate_coverage_constants()]
        anchors += self._generate_logarithm_anchors()
        is_extended = False
        with suppress(UndecidedError):
            for _ in range(_MAX_ROUNDS):
                self.countermodel = self.proof.derive_step(
                    step, deadline - time.process_time(), anchors, keep
                )
                if self.countermodel is None:
                    return True
                violated = (
                    each for each in self._generate_violated(self.countermodel) if each not in anchors
                )
                additions: list[sympy.Basic] = [*dict.fromkeys(islice(violated, _INSTANCES_PER_ROUND))]
                if not additions and not is_extended:
                    additions = [G(each) for each in self._add_reflections(self.countermodel)]
                    is_extended = True
                if not additions:
                    break
                anchors += additions
        return False

    def _generate_coverage_constants(self) -> Iterator[sympy.Basic]:
        """Yield each coverage(tau) at the values that the hypotheses fix, so that it gets an enclosure."""
        for term in sympy.ordered({*part.atoms(Coverage) for part in self.proof.claim.parts}):
            bounds = extract_stated_bounds(self.proof)
            values = {name: low for name, (low, high) in bounds.items() if low is not None and low == high}
            if not (constant := substituted(term, values)).free_symbols:
                yield constant

    def _generate_density_instances(self) -> Iterator[ClassFactInstance]:
        if not 0 < len(self.density_arguments) <= _MAX_DENSITY_ARGUMENTS:
            return
        densities = self.density_arguments
        if self.centre is not None:
            densities = list(
                dict.fromkeys([*densities, *(self._mirror_argument(each) for each in densities)])
            )
        pairs = [*product(self.density_arguments, densities), *product(densities, self.density_arguments)]
        for fact in _DENSITY_FACTS:
            if facts.CLASS_BY_FACT[fact] in self.names:
                yield from (_make_instance(fact, *pair) for pair in dict.fromkeys(pairs))
        if shapes.UNIMODAL in self.names:
            others = [each for each in self.arguments.values() if each not in densities]
            yield from (_make_instance(facts.UNIMODAL_TANGENT, *pair) for pair in product(densities, others))
        if shapes.LOG_CONCAVE_DENSITY in self.names:
            for arguments in _generate_equal_sums(densities):
                yield _make_instance(facts.LOG_CONCAVE_DENSITY, *arguments)

    def _generate_logarithm_anchors(self) -> Iterator[sympy.Basic]:
        """Yield instances with the logarithm of each side, which the solver relates to sums of logarithms."""
        for fact, level in ((facts.LOG_CONCAVE_CDF, G), (facts.LOG_CONCAVE_SURVIVAL, lambda x: 1 - G(x))):
            arguments = [each for each in self.arguments.values() if level(each) in self.logarithm_arguments]
            if facts.CLASS_BY_FACT[fact] in self.names:
                for x, y, u, v in _generate_equal_sums(arguments):
                    yield _make_instance(fact, x, y, u, v)
                    yield sympy.log(level(x) * level(y), evaluate=False)
                    yield sympy.log(level(u) * level(v), evaluate=False)

    def _mirror_argument(self, argument: sympy.Expr) -> sympy.Expr:
        assert self.centre is not None
        return self._find_argument(2 * self.centre - _normalize_argument(argument))

    def _find_argument(self, argument: sympy.Expr) -> sympy.Expr:
        normalized = _normalize_argument(argument)
        return self.arguments.get(normalized, normalized)

    def _read_points(self, countermodel: Countermodel, with_mirrors: bool = True) -> list[_ModelPoint]:
        """Return the countermodel's points on the graph of G, in increasing order."""
        terms = countermodel.encoder.terms
        levels = {
            each: each.args[0] if isinstance(each, Ginv) else G(each) for each in self.arguments.values()
        }
        arguments = [each for each, level in levels.items() if each in terms and level in terms]
        queries = [terms[term] for each in arguments for term in (each, levels[each])]
        values = list(map(_to_fraction, countermodel.model.get_values(queries)))
        points = [_ModelPoint(*each) for each in zip(arguments, values[::2], values[1::2], strict=True)]
        if self.centre is not None:
            centre = _to_fraction(self.centre)
            mirrors = [
                _ModelPoint(self._mirror_argument(a), 2 * centre - x, 1 - y)
                for a, x, y in points
                if with_mirrors
            ]
            points += [*mirrors, _ModelPoint(self._find_argument(self.centre), centre, Fraction(1, 2))]
        return sorted({point.argument: point for point in points}.values(), key=lambda point: point.x)

    def _generate_violated(self, countermodel: Countermodel) -> Iterator[ClassFactInstance]:
        points = self._read_points(countermodel)
        violations = []
        if shapes.LOG_CONCAVE_CDF in self.names:
            violations += [(facts.LOG_CONCAVE_CDF, each) for each in _find_log_convex_pairs(points)]
        if shapes.LOG_CONCAVE_SURVIVAL in self.names:
            reflected = [_ModelPoint(argument, -x, 1 - y) for argument, x, y in reversed(points)]
            violations += [
                (facts.LOG_CONCAVE_SURVIVAL, (y, x, u, v)) for x, y, u, v in _find_log_convex_pairs(reflected)
            ]
        # An instance whose fourth point exists already keeps the query small, so those come first.
        forms = {point.argument: _normalize_argument(point.argument) for point in points}
        completed = [
            (forms[x] + forms[y] - forms[u], forms[v], fact, (x, y, u)) for fact, (x, y, u, v) in violations
        ]
        for fourth, v, fact, arguments in completed:
            if fourth == v:
                yield _make_instance(fact, *arguments, self._find_argument(fourth))
        if shapes.UNIMODAL in self.names and (self.proof.cdf or not violations):
            yield from islice(self._generate_violated_chords(countermodel, points), 1 if violations else None)
        for fourth, _, fact, arguments in completed:
            yield _make_instance(fact, *arguments, self._find_argument(fourth))

    def _generate_violated_chords(
        self, countermodel: Countermodel, points: list[_ModelPoint]
    ) -> Iterator[ClassFactInstance]:
        mode_term = countermodel.encoder.mode
        known_mode = countermodel.model.get_values([mode_term])[0] if mode_term else self.centre
        mode = points[0].x if known_mode is None and points else _to_fraction(known_mode or sympy.S.Zero)
        for x, u, y in combinations(points, 3):
            excess = (u.y - x.y) * (y.x - x.x) - (y.y - x.y) * (u.x - x.x)
            if (y.x <= mode and excess > 0) or (mode <= x.x and excess < 0):
                yield _make_instance(facts.UNIMODAL_CHORD, x.argument, y.argument, u.argument)

    def _add_reflections(self, countermodel: Countermodel) -> list[sympy.Expr]:
        """Add x + y - u for each x < u < y, as a chain of instances may need points that no term mentions."""
        points = self._read_points(countermodel, with_mirrors=False)
        forms = [_normalize_argument(point.argument) for point in points]
        reflections = dict.fromkeys(x + y - u for x, u, y in combinations(forms, 3))
        return [self._add_argument(each) for each in reflections if each not in forms][:_MAX_REFLECTIONS]


def _generate_equal_sums(arguments: list[sympy.Expr]) -> Iterator[tuple[sympy.Expr, ...]]:
    """Yield each x, y, u, v of `arguments` for which x + y == u + v is an identity."""
    for (x, y), (u, v) in product(permutations(arguments, 2), combinations_with_replacement(arguments, 2)):
        if {x, y} != {u, v} and _normalize_argument(x + y - u - v) == 0:
            yield x, y, u, v


def _normalize_argument(argument: sympy.Expr) -> sympy.Expr:
    """Return `argument` as a sum in which like terms are collected. Only sums and products are rewritten."""
    if argument.is_Add:
        return sympy.Add(*map(_normalize_argument, argument.args))
    if argument.is_Mul:
        return sympy.Mul(*map(_normalize_argument, argument.args))
    return argument


def _find_log_convex_pairs(points: list[_ModelPoint]) -> Iterator[tuple[sympy.Expr, ...]]:
    """Yield the arguments x, y, u, v at which no nondecreasing log-concave function has these values."""
    for (i, x), (j, y) in combinations(enumerate(points), 2):
        for k in range(i + 1, j):
            u = points[k]
            for v in points[k:]:
                gap = u.x + v.x - x.x - y.x
                excess = x.y * y.y - u.y * v.y
                is_flat = excess == 0 and gap > 0 and 0 < u.y <= v.y < 1
                if gap >= 0 and (excess > 0 or is_flat):
                    yield x.argument, y.argument, u.argument, v.argument

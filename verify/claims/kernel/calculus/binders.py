"""Translation of `diff`, `limit` and `integrate`: each is shown to exist, and replaced by its value."""

from contextlib import suppress
from dataclasses import replace

import sympy

from verify.claims.kernel.calculus.integrals import (
    CalculusSearch,
    IntegrationRange,
    NonexistenceError,
    UnevaluatedIntegral,
    apply_euler_integrals,
    apply_fundamental_theorem,
    name_antiderivative,
    require_antiderivative,
    require_convergence,
)
from verify.claims.kernel.calculus.limits import Approach, LimitValue, UnknownSignError, find_limit
from verify.claims.kernel.calculus.operations import (
    COS,
    SIN,
    apply_function,
    differentiate_term,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import NONZERO, POSITIVE, ZERO_SIGN, Region, get_domain_conditions
from verify.claims.kernel.calculus.terms import ONE, ZERO, Atom, RuleError, Term, add_terms
from verify.claims.kernel.calculus.translation import (
    BreakpointError,
    Cases,
    DomainError,
    KinkError,
    TranslationScope,
    Translator,
)
from verify.claims.protocols import Pivot
from verify.mathematics import nodes

_INFINITIES = {-sympy.oo: -1, sympy.oo: 1}
_MAX_SPLIT_DEPTH = 6  # kinks of one derivative, breakpoints of one integral, or parameters of one limit


class BinderTranslator(Translator):
    """A translator of the whole language.

    An integral without a closed form becomes a function that quadrature encloses or, if
    `compares_integrals`, a variable that `integrals` describes.
    """

    def __init__(
        self,
        search: CalculusSearch,
        pivot: Pivot | None,
        expands_cdfs: bool = True,
        compares_integrals: bool = False,
    ) -> None:
        super().__init__(search, pivot, expands_cdfs)
        self.compares_integrals = compares_integrals
        self.integrals: dict[Atom, UnevaluatedIntegral] = {}

    def translate_binder(self, region: Region, node: nodes.Binder, scope: TranslationScope) -> Cases[Term]:
        try:
            is_nested = scope.approach or scope.integration_variable or scope.neighborhoods
            if is_nested and not isinstance(node, nodes.Derivative):
                return [(region, self._translate_nested(region, node, scope))]
            return self.evaluate_binder(region, node, scope)
        except NonexistenceError as error:
            # An enclosing integral or limit may exist although this value does not at some points.
            raise RuleError(str(error)) from None

    def evaluate_binder(self, region: Region, node: nodes.Binder, scope: TranslationScope) -> Cases[Term]:
        """Return the value of `node` by cases, or raise NonexistenceError or another RuleError."""
        body, symbol, *ends = node.args
        cases = []
        for part, values in self.translate_all(
            region, tuple(end for end in ends if end not in _INFINITIES), scope
        ):
            points = [None if end in _INFINITIES else values.pop(0) for end in ends]
            if isinstance(node, nodes.Derivative):
                cases += self._translate_derivative(
                    part, body, symbol, points[0] or ZERO, scope, _MAX_SPLIT_DEPTH
                )
            elif isinstance(node, nodes.Limit):
                sides = (-1, 1) if points[0] is not None else (_INFINITIES[ends[0]],)
                cases += self._take_limit(part, body, symbol, points[0], sides, scope, _MAX_SPLIT_DEPTH)
            else:
                cases += self._translate_integral(part, node, points, scope)
        return cases

    def _translate_nested(self, region: Region, node: nodes.Binder, scope: TranslationScope) -> Term:
        """Return one formula for an inner limit or integral, valid on an open set of the outer variables."""
        if scope.approach:
            variable, point, side = scope.approach
            region = region.assume_sign(
                side * variable.term - 1 if point is None else (point - variable.term) * side, POSITIVE
            )
        for variable, center in scope.neighborhoods:
            bounds = [*region.get_bounds(atom) for atom in center.variables if center == atom.term]
            for value, signs, _ in [*bounds, (ZERO, POSITIVE, ZERO)]:
                if 0 not in signs and self.premises.try_prove(region, center - value, signs) is not None:
                    region = region.assume_sign(variable.term - value, signs)
        values = {term for _, term in self.evaluate_binder(region, node, TranslationScope(scope.bindings))}
        if len(values) != 1 or any(value.variables & self.integrals.keys() for value in values):
            raise RuleError("a nested limit or integral has several cases")
        return values.pop()

    def _translate_derivative(
        self,
        region: Region,
        body: sympy.Expr,
        symbol: sympy.Symbol,
        point: Term,
        scope: TranslationScope,
        depth: int,
    ) -> Cases[Term]:
        variable = self.create_variable(symbol)
        inner = replace(
            scope.bind_symbol(symbol, variable.term), neighborhoods=(*scope.neighborhoods, (variable, point))
        )
        is_nested = scope.approach or scope.integration_variable or scope.neighborhoods
        try:
            cases = self.translate_quantity(region, body, inner)
            for part, term in cases:
                for condition in get_domain_conditions(term, is_analytic=True):
                    if variable in condition.term.variables:
                        self.restrict_to_domain(part, *condition, inner)
            return [
                (part, substitute_atoms(differentiate_term(term, variable), {variable: point}))
                for part, term in cases
            ]
        except DomainError as error:
            raise NonexistenceError(error.region, "the function is undefined at the point") from None
        except KinkError as error:
            if is_nested or not depth:
                raise
            kink = error.term
        self.premises.require_defined(region, kink)
        cases = []
        for part, is_regular in self.split_by_sign(region, kink, NONZERO, scope):
            if is_regular:
                cases += self._translate_derivative(part, body, symbol, point, scope, depth - 1)
                continue
            # At a kink, the derivative is the limit of the difference quotient.
            center = sympy.Dummy(real=True)
            value = sympy.Dummy(real=True)
            quotient = sympy.Mul(
                sympy.Add(body, -value, evaluate=False), 1 / (symbol - center), evaluate=False
            )
            for smaller, term in self.translate_quantity(part, body, scope.bind_symbol(symbol, point)):
                bound = scope.bind_symbol(center, point).bind_symbol(value, term)
                cases += self._take_limit(smaller, quotient, symbol, point, (-1, 1), bound, depth)
        return cases

    def _take_limit(
        self,
        region: Region,
        body: sympy.Expr,
        symbol: sympy.Symbol,
        point: Term | None,
        sides: tuple[int, ...],
        scope: TranslationScope,
        depth: int,
    ) -> Cases[Term]:
        try:
            values = [self._take_one_sided_limit(region, body, symbol, point, side, scope) for side in sides]
        except UnknownSignError as error:
            if not depth:
                raise
            self.premises.require_defined(region, error.coefficient)
            parts = [region.assume_sign(error.coefficient, frozenset({sign})) for sign in (-1, 0, 1)]
            return [
                case
                for part in parts
                if self.premises.try_prove(part, ONE, frozenset()) is None
                for case in self._take_limit(part, body, symbol, point, sides, scope, depth - 1)
            ]
        self._require_equal(region, values, "the two one-sided limits differ")
        return [(region, values[0])]

    def _require_equal(self, region: Region, values: list[Term], reason: str) -> None:
        if self.premises.try_prove(region, values[0] - values[-1], ZERO_SIGN) is None:
            self.premises.require_sign(region, values[0] - values[-1], NONZERO)
            raise NonexistenceError(region, reason)

    def _take_one_sided_limit(
        self,
        region: Region,
        body: sympy.Expr,
        symbol: sympy.Symbol,
        point: Term | None,
        side: int,
        scope: TranslationScope,
    ) -> Term:
        approach = Approach(self.create_variable(symbol), point, side)
        try:
            cases = self.translate_quantity(
                region, body, replace(scope.bind_symbol(symbol, approach.variable.term), approach=approach)
            )
        except DomainError as error:
            raise NonexistenceError(
                error.region, "the function is undefined on one side of the point"
            ) from None
        if len(cases) > 1:
            raise UnknownSignError(
                next(
                    term
                    for term in cases[0][0].conditions
                    if cases[0][0].conditions[term] != region.conditions.get(term)
                )
            )
        term = cases[0][1]
        try:
            limit = find_limit(self.premises, region, term, approach)
        except UnknownSignError:
            raise
        except RuleError:
            self._detect_oscillation(region, term, approach)
            raise
        if limit.value is None:
            raise NonexistenceError(region, "the limit is infinite")
        return limit.value

    def _detect_oscillation(self, region: Region, term: Term, approach: Approach) -> None:
        """Raise NonexistenceError if the limit differs between two phases of an unbounded angle."""
        angles = {
            atom.argument
            for atom in term.nested_atoms
            if atom.kind in (SIN, COS) and approach.variable in atom.variables
        }
        if (
            len(angles) != 1
            or find_limit(self.premises, region, angle := angles.pop(), approach).value is not None
        ):
            return
        limits: list[LimitValue] = []
        for sine, cosine in ((ONE, ZERO), (ZERO, ONE)):
            phase = substitute_atoms(term, {Atom(SIN, angle): sine, Atom(COS, angle): cosine})
            limits.append(find_limit(self.premises, region, phase, approach))
        values = [limit.value for limit in limits if limit.value is not None]
        if len(values) < len(limits):
            raise NonexistenceError(region, "the function is unbounded")
        self._require_equal(region, values, "the function oscillates")

    def _translate_integral(
        self, region: Region, node: nodes.Binder, points: list[Term | None], scope: TranslationScope
    ) -> Cases[Term]:
        body, symbol, *ends = node.args
        variable = self.create_variable(symbol)
        inner = replace(scope.bind_symbol(symbol, variable.term), integration_variable=variable)
        lower, upper = points
        if lower is not None and upper is not None:
            with suppress(RuleError):
                return [(region, self._integrate_analytic(region, body, inner, lower, upper))]
            orientations = [
                (smaller, sign * is_nonzero)
                for part, is_nonzero in self.split_by_sign(region, upper - lower, NONZERO, scope)
                for smaller, is_positive in (
                    self.split_by_sign(part, upper - lower, POSITIVE, scope) if is_nonzero else [(part, True)]
                )
                for sign in [1 if is_positive else -1]
            ]
        else:
            difference = _INFINITIES.get(ends[1], 0) - _INFINITIES.get(ends[0], 0)
            orientations = [(region, (difference > 0) - (difference < 0))]
        cases: Cases[Term] = []
        for part, sign in orientations:
            if sign:
                limits = IntegrationRange(variable, *points[::sign])
                cases += [
                    (each, value * sign)
                    for each, value in self._integrate_pieces(part, body, limits, inner, ())
                ]
            else:
                cases.append((part, ZERO))
        return cases

    def _integrate_analytic(
        self, region: Region, body: sympy.Expr, scope: TranslationScope, lower: Term, upper: Term
    ) -> Term:
        """Integrate between ends in either order, on the whole line or the positive half of it."""
        variable = scope.integration_variable
        assert variable is not None
        hull = region
        if all(self.premises.try_prove(region, end, POSITIVE) is not None for end in (lower, upper)):
            hull = region.assume_sign(variable.term, POSITIVE)
        cases = self.translate_quantity(hull, body, scope)
        antiderivative = self.search.propose_antiderivative(hull, cases[0][1], variable)
        if len(cases) > 1 or (antiderivative is None and self.compares_integrals):
            raise RuleError("no antiderivative was found")
        if antiderivative is None:
            function = name_antiderivative(
                self.premises, cases[0][1], variable, hull != region, is_tail=False
            )
            return apply_function(function, upper) - apply_function(function, lower)
        require_antiderivative(self.premises, hull, cases[0][1], variable, antiderivative)
        return substitute_atoms(antiderivative, {variable: upper}) - substitute_atoms(
            antiderivative, {variable: lower}
        )

    def _integrate_pieces(
        self,
        region: Region,
        body: sympy.Expr,
        limits: IntegrationRange,
        scope: TranslationScope,
        cuts: tuple[Term, ...],
    ) -> Cases[Term]:
        variable = limits.variable
        interior = limits.extend_region(region)
        try:
            cases = self.translate_quantity(interior, body, scope)
        except DomainError as error:
            if error.region != interior:
                raise RuleError(str(error)) from None
            raise NonexistenceError(region, "the integrand is undefined") from None
        except BreakpointError as error:
            roots = [root for root in self.search.propose_roots(error.term, variable) if root not in cuts]
            if not roots or len(cuts) >= _MAX_SPLIT_DEPTH or variable in roots[0].variables:
                raise RuleError(str(error)) from None
            return self._cut_range(region, body, limits, scope, (*cuts, roots[0]))
        results = []
        for part, integrand in cases:
            # The cases differ only in conditions on the parameters.
            outer = Region(item for item in part.conditions.items() if variable not in item[0].variables)
            results.append((outer, self._integrate_term(outer, integrand, limits)))
        return results

    def _integrate_term(self, region: Region, integrand: Term, limits: IntegrationRange) -> Term:
        with suppress(RuleError):
            return apply_euler_integrals(self.premises, region, integrand, limits)
        antiderivative = self.search.propose_antiderivative(
            limits.extend_region(region), integrand, limits.variable
        )
        if antiderivative is not None:
            return apply_fundamental_theorem(self.premises, region, integrand, limits, antiderivative)
        if not self.compares_integrals:
            return self._integrate_by_quadrature(region, integrand, limits)
        require_convergence(self.premises, region, integrand, limits)
        name = self.create_variable("integral")
        self.integrals[name] = UnevaluatedIntegral(integrand, limits)
        return name.term

    def _integrate_by_quadrature(self, region: Region, integrand: Term, limits: IntegrationRange) -> Term:
        variable, lower, upper = limits
        if lower is None and upper is None:
            halves = limits._replace(upper=ZERO), limits._replace(lower=ZERO)
            return add_terms(self._integrate_by_quadrature(region, integrand, half) for half in halves)
        if lower is None:
            mirrored = IntegrationRange(variable, -(upper or ZERO), None)
            return self._integrate_by_quadrature(
                region, substitute_atoms(integrand, {variable: -variable.term}), mirrored
            )
        is_positive = self.premises.try_prove(region, lower, POSITIVE) is not None
        function = name_antiderivative(self.premises, integrand, variable, is_positive, is_tail=upper is None)
        return (ZERO if upper is None else apply_function(function, upper)) - apply_function(function, lower)

    def _cut_range(
        self,
        region: Region,
        body: sympy.Expr,
        limits: IntegrationRange,
        scope: TranslationScope,
        cuts: tuple[Term, ...],
    ) -> Cases[Term]:
        """Integrate on each side of the last of `cuts`, in the cases where it lies inside the range."""
        cut = cuts[-1]
        self.premises.require_defined(region, cut)
        positions = [(region, True)]
        for _, end, side in limits.approaches:
            if end is not None:
                positions = [
                    case
                    for part, is_inside in positions
                    for case in (
                        self.split_by_sign(part, (end - cut) * side, POSITIVE, scope)
                        if is_inside
                        else [(part, False)]
                    )
                ]
        cases = []
        for part, is_inside in positions:
            if not is_inside:
                cases += self._integrate_pieces(part, body, limits, scope, cuts)
                continue
            for smaller, left in self._integrate_pieces(part, body, limits._replace(upper=cut), scope, cuts):
                pieces = self._integrate_pieces(smaller, body, limits._replace(lower=cut), scope, cuts)
                cases += [(smallest, left + right) for smallest, right in pieces]
        return cases

"""From the expression language to terms, case by case, with every domain condition accounted for."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import count

import sympy
from flint import arb, fmpq
from sympy.core.relational import Relational

from verify.claims.kernel.calculus.enclosures import BITS
from verify.claims.kernel.calculus.formatting import ExpressionWriter
from verify.claims.kernel.calculus.integrals import CalculusSearch
from verify.claims.kernel.calculus.limits import Approach, find_eventual_sign
from verify.claims.kernel.calculus.operations import (
    PLACEHOLDER,
    apply_function,
    apply_operator,
    convert_formula,
    get_definition,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import (
    ANY_SIGN,
    NO_SIGN,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    SIGNS_BY_RELATION,
    ZERO_SIGN,
    Region,
    Signs,
)
from verify.claims.kernel.calculus.terms import (
    ONE,
    ZERO,
    Atom,
    RuleError,
    Term,
    factor_term,
    make_variable,
    to_term,
)
from verify.claims.kernel.calculus.theorems import Premises
from verify.claims.protocols import Pivot
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration
from verify.mathematics.precision import arb_precision

type Cases[T] = list[tuple[Region, T]]  # the regions partition the one that was translated

MAX_CASES = 64
_PIVOT_FORMULAS: dict[type, str] = {nodes.G: "cdf", nodes.Ginv: "ppf", nodes.PivotDensity: "pdf"}
_SYNONYMS = {sympy.Min: nodes.Least, sympy.Max: nodes.Greatest}


@dataclass(frozen=True)
class TranslationScope:
    """How the conditions that a translation meets are decided.

    Attributes
    ----------
    bindings
        The term for each bound symbol.
    assumes_domain
        Whether domain conditions are assumed, as in a hypothesis, or must be proved.
    neighborhoods
        Variables of derivatives with their points, outermost first. A condition must hold near the point.
    approach
        That of a limit. A condition on its variable must hold eventually.
    integration_variable
        A condition on it must hold on the whole range.
    """

    bindings: Mapping[sympy.Basic, Term] = field(default_factory=dict)
    assumes_domain: bool = False
    neighborhoods: tuple[tuple[Atom, Term], ...] = ()
    approach: Approach | None = None
    integration_variable: Atom | None = None

    def bind_symbol(self, symbol: sympy.Basic, value: Term) -> TranslationScope:
        return replace(self, bindings={**self.bindings, symbol: value}, assumes_domain=False)


class KinkError(RuleError):
    """The body of a derivative may not be analytic where `term` is 0."""

    def __init__(self, term: Term) -> None:
        super().__init__("a function was not shown to be differentiable")
        self.term = term


class BreakpointError(RuleError):
    """An integrand may change its formula, or be undefined, where `term` changes sign."""

    def __init__(self, term: Term) -> None:
        super().__init__("an integrand was not shown to be defined, by one formula, on its range")
        self.term = term


class DomainError(RuleError):
    """A domain condition is false on all of `region`, or eventually along an approach."""

    def __init__(self, region: Region) -> None:
        super().__init__("a term is undefined")
        self.region = region


class Translator:
    """Translates quantities to terms and statements to regions. `premises` collects the theorems used."""

    def __init__(self, search: CalculusSearch, pivot: Pivot | None = None, expands_cdfs: bool = True) -> None:
        self.search = search
        self.premises = Premises(search)
        self.pivot = pivot
        self.expands_cdfs = expands_cdfs  # a cdf in closed form does not cancel against its quantile
        self._indices = count(1)

    def create_variable(self, symbol: sympy.Basic) -> Atom:
        """Return a variable that differs from every other, as no symbol's name has a null character."""
        return make_variable(f"{symbol}\0{next(self._indices)}")

    def split_by_sign(self, region: Region, term: Term, signs: Signs, scope: TranslationScope) -> Cases[bool]:
        """Partition `region` by whether `term` has one of `signs`."""
        if any(variable in term.variables for variable, _ in scope.neighborhoods):
            for variable, point in reversed(scope.neighborhoods):
                term = substitute_atoms(term, {variable: point})
            scope = replace(scope, neighborhoods=())
            if [is_true for _, is_true in self.split_by_sign(region, term, NONZERO, scope)] != [True]:
                raise KinkError(term)
        if scope.approach and scope.approach.variable in term.variables:
            return [(region, find_eventual_sign(self.premises, region, term, scope.approach) in signs)]
        for is_true, candidate in ((True, signs), (False, ANY_SIGN - signs)):
            if self.premises.try_prove(region, term, candidate) is not None:
                return [(region, is_true)]
        if scope.integration_variable in term.variables:
            raise BreakpointError(term)
        return [(region.assume_sign(term, signs), True), (region.assume_sign(term, ANY_SIGN - signs), False)]

    def _split_weakly(self, region: Region, term: Term, scope: TranslationScope) -> Cases[bool]:
        """Partition `region` into parts where `term` >= 0, marked True, and parts where `term` <= 0."""
        if scope.neighborhoods or scope.approach:
            return self.split_by_sign(region, term, NONNEGATIVE, scope)
        # Outside an integral, a case split is always possible, so a proof of one sign is worth little effort.
        with nullcontext() if scope.integration_variable else self.search.limit_effort():
            if self.premises.try_prove(region, term, NONPOSITIVE) is not None:
                return [(region, False)]
            return self.split_by_sign(region, term, NONNEGATIVE, scope)

    def restrict_to_domain(self, region: Region, term: Term, signs: Signs, scope: TranslationScope) -> Region:
        """Return the part of `region` on which a domain condition holds: all of it, unless it is assumed."""
        if scope.assumes_domain:
            return _assume_condition(region, term, signs)
        if scope.neighborhoods or scope.approach or scope.integration_variable:
            return self._select_defined(region, self.split_by_sign(region, term, signs, scope), scope)[0]
        self.premises.require_sign(region, term, signs)
        return region

    def _select_defined(self, region: Region, cases: Cases[bool], scope: TranslationScope) -> list[Region]:
        if scope.assumes_domain:
            return [part for part, is_true in cases if is_true]
        if cases == [(region, False)]:
            raise DomainError(region)
        for part, is_true in cases:
            if not is_true:
                self.premises.require_sign(part, ONE, NO_SIGN)
        return [region]

    def _require_condition(self, region: Region, term: Term, signs: Signs, scope: TranslationScope) -> None:
        """Require a condition that a formula needs, but that is not part of the domain."""
        if self.split_by_sign(region, term, signs, scope) != [(region, True)]:
            raise RuleError("the calculus rules do not cover a function at these arguments")

    def split_by_truth(self, region: Region, statement: sympy.Basic, scope: TranslationScope) -> Cases[bool]:
        """Partition `region` by the truth of `statement`. `and` and `or` guard what follows them."""
        if statement in (sympy.true, sympy.false):
            return [(region, bool(statement))]
        if isinstance(statement, Relational):
            signs = SIGNS_BY_RELATION[statement.rel_op]
            return _limit_cases(
                case
                for part, (left, right) in self.translate_all(region, statement.args, scope)
                for case in self.split_by_sign(part, left - right, signs, scope)
            )
        if isinstance(statement, nodes.Negation | sympy.Not):
            return [
                (part, not is_true) for part, is_true in self.split_by_truth(region, statement.args[0], scope)
            ]
        if not isinstance(statement, nodes.AllOf | nodes.AnyOf | sympy.And | sympy.Or):
            raise RuleError(f"the calculus rules do not cover {statement.func.__name__}")
        neutral = isinstance(statement, nodes.AllOf | sympy.And)
        cases = [(region, neutral)]
        for operand in statement.args:
            cases = _limit_cases(
                case
                for part, value in cases
                for case in (
                    self.split_by_truth(part, operand, scope) if value == neutral else [(part, value)]
                )
            )
        return cases

    def assume_statement(
        self, region: Region, statement: sympy.Basic, scope: TranslationScope
    ) -> list[Region]:
        """Return regions that cover the part of `region` where `statement` is defined and true."""
        if isinstance(statement, Relational):
            signs = SIGNS_BY_RELATION[statement.rel_op]
            cases = self.translate_all(region, statement.args, scope)
            return [_assume_condition(part, left - right, signs) for part, (left, right) in cases]
        return [part for part, is_true in self.split_by_truth(region, statement, scope) if is_true]

    def translate_all(
        self, region: Region, operands: tuple[sympy.Basic, ...], scope: TranslationScope
    ) -> Cases[list[Term]]:
        cases: Cases[list[Term]] = [(region, [])]
        for operand in operands:
            cases = _limit_cases(
                (part, [*terms, term])
                for outer, terms in cases
                for part, term in self.translate_quantity(outer, operand, scope)
            )
        return cases

    def translate_quantity(self, region: Region, node: sympy.Basic, scope: TranslationScope) -> Cases[Term]:
        """Partition `region`, with a term that is defined and equal to the quantity `node` on each part."""
        self.premises.check_deadline()
        if node.is_Rational:
            return [(region, to_term(fmpq(node.p, node.q)))]
        if node.is_Symbol:
            return [
                (region, scope.bindings[node] if node in scope.bindings else make_variable(node.name).term)
            ]
        if node in (sympy.pi, sympy.E):
            return [(region, convert_formula(node))]
        if isinstance(node, nodes.Binder):
            return self.translate_binder(region, node, scope)
        if isinstance(node, nodes.IfElse):
            return _limit_cases(
                case
                for part, is_true in self.split_by_truth(region, node.args[0], scope)
                for case in self.translate_quantity(part, node.args[1 if is_true else 2], scope)
            )
        if not node.args or not all(isinstance(operand, sympy.Expr) for operand in node.args):
            raise RuleError(f"the calculus rules do not cover {node.func.__name__}")
        return _limit_cases(
            case
            for part, operands in self.translate_all(region, node.args, scope)
            for case in self._apply_operator(part, _SYNONYMS.get(node.func, node.func), operands, scope)
        )

    def translate_binder(self, region: Region, node: nodes.Binder, scope: TranslationScope) -> Cases[Term]:
        raise NotImplementedError

    def _apply_operator(
        self, region: Region, operator: type, operands: list[Term], scope: TranslationScope
    ) -> Cases[Term]:
        first, *others = operands
        if operator in _PIVOT_FORMULAS and self.pivot is not None:
            return self._apply_pivot_function(region, operator, first, scope)
        if operator in (nodes.G, nodes.Ginv):
            return [self._name_arbitrary_value(region, operator, first, scope)]
        if function := FUNCTIONS.get(operator):
            return self._apply_function(region, function, operands, scope)
        if operator is sympy.Pow:
            return self._apply_power(region, first, others[0], scope)
        if operator is sympy.Abs:
            cases = self._split_weakly(region, first, scope)
            return [(part, first if is_true else -first) for part, is_true in cases]
        if operator in (nodes.Least, nodes.Greatest):
            if not others:
                return [(region, first)]
            difference = (first - others[0]) * (1 if operator is nodes.Greatest else -1)
            return [
                case
                for part, is_true in self._split_weakly(region, difference, scope)
                for case in self._apply_operator(
                    part, operator, [first if is_true else others[0], *others[1:]], scope
                )
            ]
        if operator is nodes.XLogY:
            logarithms = self._apply_operator(region, sympy.log, others, scope) if first else [(region, ZERO)]
            return [(part, first * logarithm) for part, logarithm in logarithms]
        if operator is sympy.cot:
            formula = nodes.Cos(PLACEHOLDER) / nodes.Sin(PLACEHOLDER)
            return self.translate_quantity(region, formula, scope.bind_symbol(PLACEHOLDER, first))
        if operator is sympy.log:
            region = self.restrict_to_domain(region, first, POSITIVE, scope)
        return [(region, apply_operator(operator, operands))]

    def _apply_power(
        self, region: Region, base: Term, exponent: Term, scope: TranslationScope
    ) -> Cases[Term]:
        if (value := exponent.rational) is not None:
            if value.q > 1:
                region = self.restrict_to_domain(region, base, NONNEGATIVE if value > 0 else POSITIVE, scope)
            elif value < 0:
                region = self.restrict_to_domain(region, base, NONZERO, scope)
            return [(region, apply_operator(sympy.Pow, [base, exponent]))]
        cases = []
        for part, is_positive in self.split_by_sign(region, base, POSITIVE, scope):
            if is_positive:
                cases.append((part, apply_operator(sympy.Pow, [base, exponent])))
                continue
            self._require_condition(part, base, ZERO_SIGN, scope)
            at_zero = self.split_by_sign(
                self.restrict_to_domain(part, exponent, NONNEGATIVE, scope), exponent, ZERO_SIGN, scope
            )
            cases += [(inner, ONE if is_zero else ZERO) for inner, is_zero in at_zero]
        return cases

    def _apply_function(
        self, region: Region, function: FunctionDeclaration, operands: list[Term], scope: TranslationScope
    ) -> Cases[Term]:
        symbols = [PLACEHOLDER] if function.argument_count == 1 else sympy.symbols("#0:3")[: len(operands)]
        inner = replace(scope, bindings=dict(zip(symbols, operands, strict=True)))
        condition = function.get_domain_condition(*symbols)
        if condition is sympy.true:
            parts = [region]
        elif scope.assumes_domain:
            parts = self.assume_statement(region, condition, inner)
        else:
            parts = self._select_defined(region, self.split_by_truth(region, condition, inner), scope)
        if function.name and function.definition:
            definition = function.definition(*symbols)
        else:
            is_expanded = self.expands_cdfs or not function.inverse
            definition = get_definition(function, tuple(operands[:-1])) if is_expanded else None
            inner = replace(scope, bindings={PLACEHOLDER: operands[-1]})
        if definition is not None:
            return [case for part in parts for case in self.translate_quantity(part, definition, inner)]
        for part in parts if function.domain else ():
            self._require_condition(
                part, operands[-1] - convert_formula(function.interval[0]), POSITIVE, scope
            )
        return [(part, apply_function(function, *operands)) for part in parts]

    def _name_arbitrary_value(
        self, region: Region, operator: type, argument: Term, scope: TranslationScope
    ) -> tuple[Region, Term]:
        """Return a variable for a value of an arbitrary G or Ginv, which then depends on no other."""
        if scope.bindings:
            raise RuleError("the calculus rules need a named family for G inside diff, limit or integrate")
        text = format_expression(operator(ExpressionWriter(Region()).convert_term(argument)))
        value = make_variable(f"{text}\0{argument.key}").term
        if operator is nodes.G:
            return region.assume_sign(value, NONNEGATIVE).assume_sign(1 - value, NONNEGATIVE), value
        return self._restrict_to_probability(region, argument, scope), value

    def _restrict_to_probability(self, region: Region, level: Term, scope: TranslationScope) -> Region:
        region = self.restrict_to_domain(region, level, POSITIVE, scope)
        return self.restrict_to_domain(region, 1 - level, POSITIVE, scope)

    def _apply_pivot_function(
        self, region: Region, operator: type, argument: Term, scope: TranslationScope
    ) -> Cases[Term]:
        assert self.pivot is not None
        formula = self.pivot.get_formula(_PIVOT_FORMULAS[operator])
        if formula is None:
            raise RuleError("the family has no formula for its quantile")
        cases: Cases[Term] = []
        if operator is nodes.Ginv:
            region = self._restrict_to_probability(region, argument, scope)
        for end, side in zip(self.pivot.support, (-1, 1), strict=True):
            if operator is nodes.Ginv or not end.is_finite:
                continue
            ((_, boundary),) = self.translate_quantity(Region(), end, TranslationScope())
            is_cdf = operator is nodes.G
            outside = NONNEGATIVE if is_cdf or _is_density_zero(self.pivot, boundary) else POSITIVE
            parts = self.split_by_sign(region, (argument - boundary) * side, outside, scope)
            cases += [
                (part, ONE if is_cdf and side > 0 else ZERO) for part, is_outside in parts if is_outside
            ]
            inside = [part for part, is_outside in parts if not is_outside]
            if not inside:
                return cases
            (region,) = inside
        inner = replace(scope, bindings=dict.fromkeys(formula.free_symbols, argument), assumes_domain=False)
        try:
            return cases + self.translate_quantity(region, formula, inner)
        except DomainError:
            raise RuleError("the family's formula is undefined at an end of its support") from None


def _is_density_zero(pivot: Pivot, point: Term) -> bool:
    with arb_precision(BITS):
        return point.rational is not None and pivot.get_functions(BALLS).pdf(arb(point.rational)).is_zero()


def _assume_condition(region: Region, term: Term, signs: Signs) -> Region:
    """Return `region` with a condition. If that excludes 0, the factors are recorded as nonzero too."""
    factors = factor_term(term)[1] if 0 not in signs else ()
    implied = [(base, NONZERO) for base, _ in factors if len(factors) > 1 and not base.is_positive]
    return Region([*region.conditions.items(), *implied, (term, signs)])


def _limit_cases[T](cases: Iterator[tuple[Region, T]]) -> Cases[T]:
    collected: Cases[T] = []
    for case in cases:
        if len(collected) == MAX_CASES:
            raise RuleError(f"the statement has more than the limit of {MAX_CASES} cases")
        collected.append(case)
    return collected

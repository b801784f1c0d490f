"""Guess a supremum as a formula, at an endpoint, a breakpoint or a stationary point; then prove it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.exact import PointEvaluator, UndefinedTermError
from verify.claims.kernel.proof import Proof
from verify.claims.kernel.solver_limits import has_degree_at_most
from verify.claims.language import chain, get_conjuncts, implies, parse_quantity
from verify.claims.tactics.examples import generate_rational_examples
from verify.claims.tactics.suprema import SpendingProblem
from verify.errors import InputError, UndecidedError
from verify.formulas import alpha, p, q, s, t
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.nodes import AllOf, Greatest, Least

# SymPy's algebra has no timeout, so its input is limited.
_MAX_CASES = 16
_MAX_DEGREE = 8
_MAX_PATHS = 400
_ALPHAS = (sympy.Rational(1, 20), sympy.Rational(1, 2), sympy.Rational(19, 20))
_SAMPLE_COUNT = 200
_MAX_SAMPLES = 7
h = sympy.Symbol("step size", real=True)  # no parameter can have this name
type Sample = dict[sympy.Symbol, sympy.Expr]  # a value for alpha and for each parameter
type LimitPath = tuple[sympy.Expr, int, sympy.Expr]  # p = start + side * h, at this t


def find_closed_form(problem: SpendingProblem, mass: sympy.Expr, condition: sympy.Basic) -> sympy.Expr | None:
    """Return the proved supremum of `mass` where `condition` holds (0 if it never does), or None."""
    if problem.prove_statement(implies(condition, chain(mass, "<=", 0))):
        return sympy.S.Zero
    formula = parse_quantity(problem.spending_function.formula)
    if (
        formula.has(sympy.exp, sympy.log, *FUNCTIONS)
        or not has_degree_at_most(formula, _MAX_DEGREE)
        or len(problem.spending_function.cases) > _MAX_CASES
    ):
        return None
    maxima: dict[sympy.Expr, LimitPath] = {}
    with suppress(UndecidedError, InputError, UndefinedTermError):
        paths = list(islice(_generate_paths(problem, mass), _MAX_PATHS))
        for sample in _choose_samples(problem):
            value, path = _find_maximizing_path(problem, mass, condition, paths, sample)
            maxima.setdefault(value, path)
        for value in list(maxima):
            if any(problem.prove_statement(chain(value, "<=", other)) for other in maxima if other != value):
                del maxima[value]
        supremum = Greatest(*maxima) if len(maxima) > 1 else next(iter(maxima))
        bounded = problem.prove_statement(implies(condition, chain(mass, "<=", supremum)))
        if bounded and all(_is_approached(problem, mass, condition, *maximum) for maximum in maxima.items()):
            return supremum
    return None


def _choose_samples(problem: SpendingProblem) -> list[Sample]:
    """Return the values at which to guess: low, medium and high ones of each variable."""
    fixed = {} if problem.alpha is None else {alpha: problem.alpha}
    if fixed and not problem.parameters:
        return [fixed]
    if not problem.given:
        return [{alpha: value} for value in _ALPHAS]
    proof = Proof(problem.create_claim(sympy.true, given=sympy.true), problem.deadline)
    candidates = [*generate_rational_examples(proof, sympy.true, count) for count in (0, _SAMPLE_COUNT)]
    allowed = list(dict.fromkeys(each.values for each in candidates if proof.check_example(each)))
    if not allowed:
        raise UndecidedError("no rational values were found that meet the conditions")
    rankings = [sorted(allowed, key=lambda values: values[index][1]) for index in range(len(allowed[0]))]
    chosen = dict.fromkeys(ranking[rank] for rank in (len(allowed) // 2, 0, -1) for ranking in rankings)
    return [fixed | dict(values) for values in islice(chosen, _MAX_SAMPLES)]


def _substitute_parameters(problem: SpendingProblem, expression: sympy.Expr) -> sympy.Expr:
    return expression.doit().subs({q: 1 - p} | ({} if problem.alpha is None else {alpha: problem.alpha}))


def _find_real_roots(expression: sympy.Expr, unknown: sympy.Symbol) -> list[sympy.Expr]:
    numerator = sympy.together(expression).as_numer_denom()[0]
    if (
        numerator.has(t if unknown == p else p)
        or numerator.atoms(sympy.Function)
        or not numerator.is_polynomial(unknown)
    ):
        return []
    roots = sympy.roots(numerator, unknown, cubics=False, quartics=False) if numerator.has(unknown) else {}
    return [root for root in roots if not root.has(sympy.I)]


def _generate_paths(problem: SpendingProblem, mass: sympy.Expr) -> Iterator[LimitPath]:
    critical_expressions = []
    for case in problem.spending_function.cases:
        critical_expressions += [
            _substitute_parameters(problem, each.lhs - each.rhs) for each in case.condition.atoms(Relational)
        ]
        slope = _substitute_parameters(problem, substituted(mass, {s: case.spent})).diff(p)
        critical_expressions += [_substitute_parameters(problem, case.spent - alpha), slope]
    starts = {
        sympy.S.Zero,
        sympy.S.One,
        *(root for each in set(critical_expressions) for root in _find_real_roots(each, p)),
    }
    t_values = {
        root + shift
        for each in set(critical_expressions)
        for root in _find_real_roots(each, t)
        for shift in (-1, 0, 1)
    }
    order = sympy.default_sort_key
    return product(sorted(starts, key=order), (0, 1, -1), sorted(t_values | {sympy.S.Zero}, key=order))


def _build_path_length(problem: SpendingProblem) -> sympy.Expr:
    """Return a positive upper bound on h along a path; its reciprocal bounds the slope along it."""
    margins = [
        sympy.Add(link.gts, sympy.Mul(-1, link.lts, evaluate=False), evaluate=False)
        for link in (*get_conjuncts(condition) for condition in problem.given)
        if isinstance(link, sympy.Lt | sympy.Gt) and link.has(*problem.parameters)
    ]
    length = (alpha * (1 - alpha)) ** 2 / 10**6
    return Least(length, *margins) if margins else length


def _find_maximizing_path(
    problem: SpendingProblem,
    mass: sympy.Expr,
    condition: sympy.Basic,
    paths: list[LimitPath],
    sample: Sample,
) -> tuple[sympy.Expr, LimitPath]:
    """Return the limit of `mass` along the path on which it is largest at `sample`, and that path."""
    best = None
    fixed = PointEvaluator(sample)
    offset = fixed.evaluate_term(_build_path_length(problem)) ** 3
    for start, side, t_value in paths:
        with suppress(UndefinedTermError, UndecidedError):
            p_value = fixed.evaluate_term(parse_quantity(start + side * offset))
            values = sample | {
                p: p_value,
                q: 1 - p_value,
                t: fixed.evaluate_term(parse_quantity(t_value)),
            }
            point = PointEvaluator(
                values
                | {s: PointEvaluator(values).evaluate_term(parse_quantity(problem.spending_function.formula))}
            )
            if point.is_true(AllOf(chain(0, "<=", p, "<", 1), condition)):
                mass_value = point.evaluate_term(mass)
                if best is None or point.compare_constants(mass_value, best[0]) > 0:
                    best = mass_value, point, (start, side, t_value)
    if best is None:
        raise UndecidedError("no path meets the condition")
    _, point, path = best
    spent = next(case.spent for case in problem.spending_function.cases if point.is_true(case.condition))
    limit = sympy.cancel(_substitute_parameters(problem, substituted(mass, {s: spent}))).subs(
        {p: path[0], t: path[2]}
    )
    return parse_quantity(sympy.factor(sympy.expand(limit))), path


def _is_approached(
    problem: SpendingProblem, mass: sympy.Expr, condition: sympy.Basic, value: sympy.Expr, path: LimitPath
) -> bool:
    """Return whether `mass` is proved to come arbitrarily close to `value` along `path`."""
    start, side, t_value = path
    path_length = _build_path_length(problem)
    converges = AllOf(chain(0, "<=", p, "<", 1), condition, chain(mass, ">=", value - h / path_length))
    return bool(
        problem.prove_statement(
            converges, given=chain(0, "<", h, "<", path_length), p=start + side * h, t=t_value
        )
    )

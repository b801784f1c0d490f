"""Assess a spending function: its range, its admissibility, and the coverage that it guarantees."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from textwrap import wrap

import mpmath
import sympy

from verify.claims.admissibility import ADMISSIBLE, IN_RANGE, explain_outcome
from verify.claims.kernel.exact import PointEvaluator, enclose_constant
from verify.claims.kernel.outcome import Outcome
from verify.claims.language import (
    OneOrMany,
    Pr,
    build_sign_hypotheses,
    chain,
    get_declared_sign,
    get_variables,
    parse_quantity,
    parse_statement,
    parse_term,
)
from verify.claims.pickling import UnevaluatedPickleMixin
from verify.claims.prover import DEFAULT_TIMEOUT, parse_timeout
from verify.claims.records import Claim
from verify.claims.tactics.closed_forms import find_closed_form
from verify.claims.tactics.suprema import MASSES, SpendingProblem, enclose_supremum
from verify.claims.validation import validate_input
from verify.claims.writing import ensure_tuple
from verify.errors import InputError, UndecidedError, format_value
from verify.formulas import alpha as level
from verify.formulas import p, q, r, s, t
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.expressions.constants import validate_constant_magnitudes
from verify.mathematics.expressions.parser import ExpressionLike, parse_formula
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.latex.escaping import escape_in_math, typeset_number
from verify.mathematics.latex.notebook import format_notebook_latex, format_statement_rows
from verify.mathematics.latex.printer import typeset_expression
from verify.mathematics.nodes import CdfClass, Coverage, G, Ginv, Greatest, PivotDensity
from verify.mathematics.numbers import NumberLike, parse_probability, validate_digits
from verify.mathematics.precision import compute_to_digits
from verify.statistics.intervals.spending import SpendingFunction, SpendingLike, parse_spending
from verify.verdict import Verdict, get_weakest_verdict

_GUARD_DIGITS = (3, 25, 100)  # a guarantee near 0 is a difference of nearly equal numbers
_BOUND_DIGITS = 7
_DATA_SYMBOLS = {p, q, r, s, t}
_IMPLIED_SIGNS = {"alpha": (">", ">=", "!="), "p": (">=",)}  # by 0 < alpha < 1 and 0 <= p < 1


@dataclass(frozen=True, repr=False)
class Guarantee(UnevaluatedPickleMixin):
    """The guaranteed coverage, max(0, 1 - sup A - sup B).

    Attributes
    ----------
    verdict : Verdict
        How rigorous the value is.
    reason : str
        How it was obtained, or why it is undecided.
    formula : sympy.Expr or None
        Its closed form, if one was found.
    value : mpmath.mpf or None
        Its value, if alpha was given and it depends on no parameter.
    digits : int
        The significant digits of `value`.
    """

    verdict: Verdict
    reason: str
    formula: sympy.Expr | None = None
    value: mpmath.mpf | None = None
    digits: int = 15

    def __repr__(self) -> str:
        return self.text or self.reason

    @property
    def text(self) -> str | None:
        """The formatted value, else the formula, else None."""
        if self.value is not None:
            return format_decimal(self.value, self.digits)
        return None if self.formula is None else format_expression(self.formula)


@dataclass(frozen=True, repr=False)
class Assessment(UnevaluatedPickleMixin):
    """The result of `verify.spending`.

    Attributes
    ----------
    spending : str
        The spending function, as text.
    range : Outcome
        The outcome of 0 <= s <= alpha.
    admissibility : Outcome
        The outcome of the paper's admissibility condition.
    coverage : Guarantee
        The coverage that holds for every G and every tau >= 0.
    given : tuple of sympy.Basic
        The conditions on alpha and on the parameters.

    Examples
    --------
    >>> assessment = spending("2*alpha", alpha="0.05")
    >>> assessment.is_spending_function, assessment.guarantee
    (False, None)
    """

    spending: str
    range: Outcome
    admissibility: Outcome
    coverage: Guarantee
    given: tuple[sympy.Basic, ...] = ()

    def __repr__(self) -> str:
        return f"Assessment(admissible={self.admissible}, guarantee={self.coverage.text})"

    def _repr_latex_(self) -> str:
        definitions = dict(self.range.claim.definitions)
        rows = format_statement_rows(
            sympy.Eq(s, definitions.pop(s), evaluate=False), self.given, definitions.items()
        )
        coverage = self.coverage
        answers = self.answers
        if self.guarantee is not None:
            del answers["guarantee"]
        rows += [escape_in_math(line) for row in answers.items() for line in wrap(": ".join(row), 90)]
        if self.guarantee is None:
            return format_notebook_latex(*rows)
        value_latex = (
            typeset_expression(coverage.formula)
            if coverage.value is None
            else typeset_number(str(coverage.text))
        )
        return format_notebook_latex(*rows, rf"\text{{guarantee: }}{value_latex}", note=coverage.verdict)

    @property
    def answers(self) -> dict[str, str]:
        """The formatted result of each check that applies, by its name."""
        answers = {"spending function": _format_answer(self.range)}
        coverage = self.coverage
        if self.is_spending_function is False:
            return answers
        guarantee = (
            f"{coverage.text} ({coverage.verdict})" if coverage.text else f"undecided: {coverage.reason}"
        )
        return answers | {"admissible": _format_answer(self.admissibility), "guarantee": guarantee}

    @property
    def reason(self) -> str:
        """Why it is admissible or not."""
        return explain_outcome(self.admissibility)

    @property
    def is_spending_function(self) -> bool | None:
        """Whether 0 <= s <= alpha, or None if that is undecided."""
        return _get_truth_value(self.range)

    @property
    def admissible(self) -> bool | None:
        """Whether it is admissible, or None if that is undecided."""
        return _get_truth_value(self.admissibility)

    @property
    def counterexample(self) -> dict[str, str] | None:
        """The values at which admissibility fails, or None."""
        return self.admissibility.counterexample

    @property
    def guarantee(self) -> mpmath.mpf | sympy.Expr | None:
        """A number if it is a constant at the given alpha, otherwise plain SymPy; or None."""
        formula = self.coverage.formula
        value = self.coverage.value
        return value if formula is None or value is not None else formula.replace(Greatest, sympy.Max).doit()


def _get_truth_value(outcome: Outcome) -> bool | None:
    return None if outcome.verdict is Verdict.UNDECIDED else outcome.verdict.holds


def _format_answer(outcome: Outcome) -> str:
    if outcome.verdict is Verdict.REFUTED:
        return f"no: {explain_outcome(outcome)}"
    return f"yes ({outcome.verdict})" if outcome else f"undecided: {outcome.reason}"


def _parse_spending_formula(given: SpendingLike, parameters: Sequence[sympy.Symbol] = ()) -> SpendingFunction:
    spending_function = _parse_with_parameters(given, parameters) if parameters else parse_spending(given)
    if spending_function.formula is None:
        raise InputError(
            f"{spending_function.text} depends on the family, so it has no verdict for every G; "
            "use verify coverage."
        )
    if isinstance(spending_function.source, sympy.Basic):
        validate_input([spending_function.source])
        for symbol in spending_function.source.free_symbols:
            if get_declared_sign(symbol) not in (None, *_IMPLIED_SIGNS.get(symbol.name, ())):
                raise InputError(
                    f"The assumptions of the symbol {format_value(symbol)} exclude values that it takes in a "
                    "spending function, and SymPy may have simplified with them; declare only real=True."
                )
    return spending_function


def _parse_with_parameters(given: SpendingLike, parameters: Sequence[sympy.Symbol]) -> SpendingFunction:
    source = given.source if isinstance(given, SpendingFunction) else given
    names = {symbol.name for symbol in parse_term(source).free_symbols}
    if not names & {symbol.name for symbol in parameters}:
        raise InputError(
            f"given restricts {format_value(parameters[0])}, which the spending function does not use; "
            "restrict only alpha and its parameters, as in alpha < 1/3."
        )
    formula = parse_formula(source, (level, p, t, *parameters), "A spending function")
    validate_constant_magnitudes(formula, "A spending function")
    return SpendingFunction(str(source).strip(), formula, source)


def _parse_conditions(given: OneOrMany[ExpressionLike]) -> tuple[sympy.Basic, ...]:
    """Reject a condition on p or t, which would exclude data that the coverage depends on."""
    hypotheses = ensure_tuple(given)
    validate_input([], hypotheses)
    conditions = tuple(map(parse_statement, (*build_sign_hypotheses(hypotheses), *hypotheses)))
    for each in conditions:
        if each.free_symbols & _DATA_SYMBOLS or each.has(G, Ginv, Pr, PivotDensity, CdfClass, Coverage):
            raise InputError(
                "given may restrict only alpha and parameters not named p, q, r, s or t, as in "
                f"0 < k < alpha, but is {format_value(format_expression(each))}."
            )
    return conditions


def spending(
    expression: SpendingLike,
    alpha: NumberLike | None = None,
    *,
    given: OneOrMany[ExpressionLike] = (),
    digits: int = 15,
    timeout: NumberLike = 2 * DEFAULT_TIMEOUT,
) -> Assessment:
    """Decide whether a spending function is admissible, and compute the coverage that it guarantees.

    Parameters
    ----------
    expression : str or sympy.Expr
        The name of a spending function, or an expression in alpha, p, t and parameters.
    alpha : number or str, optional
        One level between 0 and 1. By default, every level that satisfies `given`.
    given : str, sympy.Basic or an iterable of them, optional
        Conditions on alpha and on the parameters. Each parameter must occur in one.
    digits : int, default 15
        The significant digits of a numeric guarantee.
    timeout : float, default 20
        The seconds after which the remaining results are undecided.

    Returns
    -------
    Assessment
        Its `admissible`, `counterexample` and `guarantee`, for every G and every tau >= 0.

    Raises
    ------
    InputError
        If `expression` is invalid or depends on the family, or if `given` mentions p or t, or
        excludes every alpha.

    Examples
    --------
    >>> spending("equal-tails")
    Assessment(admissible=True, guarantee=(1 - alpha)/(1 + alpha))
    >>> spending("alpha", alpha="0.05", digits=3)
    Assessment(admissible=False, guarantee=0.950)
    """
    conditions = _parse_conditions(given)
    parameters = [symbol for symbol in get_variables(*conditions) if symbol != level]
    try:
        spending_function = _parse_spending_formula(expression, parameters)
    except InputError as error:
        if "may use only" not in str(error):
            raise
        raise InputError(
            f"{error} To make that a parameter, restrict it with given, as in 0 < k < 1."
        ) from None
    digits = validate_digits(digits)
    seconds = parse_timeout(timeout)
    fixed_alpha = None if alpha is None else sympy.Rational(parse_probability(alpha))
    problem = SpendingProblem(spending_function, fixed_alpha, time.monotonic() + seconds, conditions)
    in_range = problem.prove_statement(IN_RANGE, seconds / 4)
    if in_range.verdict is Verdict.VACUOUS:
        subject = "No alpha between 0 and 1 meets" if fixed_alpha is None else "This alpha does not meet"
        subject = "No values of alpha and the parameters meet" if parameters else subject
        raise InputError(f"{subject} the conditions given; change them.")
    if in_range.verdict is Verdict.REFUTED:
        coverage = Guarantee(Verdict.UNDECIDED, "it is not a spending function")
        return Assessment(spending_function.text, in_range, in_range, coverage, problem.given)
    admissibility = problem.prove_statement(ADMISSIBLE, seconds / 4)
    coverage = Guarantee(Verdict.UNDECIDED, "it is not known to be a spending function")
    if in_range:
        try:
            coverage = _compute_guarantee(problem, digits)
        except UndecidedError as error:
            coverage = Guarantee(Verdict.UNDECIDED, str(error))
    return Assessment(spending_function.text, in_range, admissibility, coverage, problem.given)


def _compute_guarantee(problem: SpendingProblem, digits: int) -> Guarantee:
    suprema = [find_closed_form(problem, *mass) for mass in MASSES]
    if None not in suprema:
        return _build_exact_guarantee(problem, 1 - sympy.Add(*suprema), digits)
    if problem.parameters:
        raise UndecidedError("no formula in the parameters was found; write numbers in their place")
    if problem.alpha is None:
        raise UndecidedError("no formula for every alpha was found; give a value of alpha")
    for guard_digits in _GUARD_DIGITS:
        enclosures = [
            enclose_supremum(problem, *mass, closed_supremum, digits + guard_digits)
            for mass, closed_supremum in zip(MASSES, suprema, strict=True)
        ]
        low = max(0, 1 - sum(each.high for each in enclosures))
        high = max(0, 1 - sum(each.low for each in enclosures))
        if high - low <= low * Fraction(1, 10 ** (digits + 1)):
            verdict = get_weakest_verdict(each.verdict for each in enclosures)
            value = _evaluate_constant(sympy.Rational(low), digits)
            return Guarantee(verdict, "enclosed on both sides", None, value, digits)
        if high - low > Fraction(
            2, 10 ** (digits + guard_digits)
        ):  # more digits would not narrow these bounds
            break
    low_text = format_decimal(Fraction(low), _BOUND_DIGITS, -1)
    high_text = format_decimal(Fraction(high), _BOUND_DIGITS, 1)
    remedy = "; try fewer digits" if low > 0 else ""
    raise UndecidedError(f"it is only shown to lie from {low_text} to {high_text}{remedy}")


def _build_exact_guarantee(problem: SpendingProblem, remainder: sympy.Expr, digits: int) -> Guarantee:
    formula = parse_quantity(_normalize_fraction(remainder))
    if problem.alpha is not None and not formula.free_symbols:
        formula = formula if PointEvaluator({}).compute_sign(formula) > 0 else sympy.S.Zero
        return Guarantee(Verdict.PROVED, "exact", formula, _evaluate_constant(formula, digits), digits)
    if not problem.prove_statement(chain(formula, ">=", 0)):
        formula = sympy.S.Zero if problem.prove_statement(chain(formula, "<=", 0)) else Greatest(0, formula)
    return Guarantee(Verdict.PROVED, "exact", formula)


def _normalize_fraction(formula: sympy.Expr) -> sympy.Expr:
    if formula.atoms(sympy.Function):
        return formula
    numerator, denominator = sympy.fraction(sympy.cancel(formula))
    if denominator.is_Number:
        return sympy.expand(numerator / denominator)
    return (
        (-numerator) / (-denominator)
        if denominator.subs(level, sympy.S.Half).is_negative
        else numerator / denominator
    )


def _evaluate_constant(constant: sympy.Expr, digits: int) -> mpmath.mpf:
    return to_mpf(compute_to_digits(lambda: [enclose_constant(constant)], digits + 2)[0])


def build_spending_claims(given: SpendingLike) -> list[Claim]:
    """Return the claims that `verify check --spending` adds about `given`."""
    spending_function = _parse_spending_formula(given)
    problem = SpendingProblem(spending_function, None, time.monotonic() + DEFAULT_TIMEOUT)
    section = import_module("verify.proofs.spending").build_section(parse_quantity(spending_function.formula))
    # Theorem 1 says nothing of an inadmissible function, and the claim before it shows why.
    inadmissible = problem.prove_statement(ADMISSIBLE, DEFAULT_TIMEOUT).verdict is Verdict.REFUTED
    return [claim for claim in section.claims if not (claim.is_probabilistic and inadmissible)]

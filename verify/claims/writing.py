"""Write claims: a claim file creates a Section and adds claims to it."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypedDict, Unpack

import sympy

from verify.claims import language
from verify.claims.language import DefinitionsLike, OneOrMany, Pr, parse_quantity, parse_statement
from verify.claims.protocols import PivotFamily
from verify.claims.records import Citation, Claim, Computation, Definitions, Example, Polyline, Step
from verify.claims.validation import validate_input
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.expressions.parser import CONSTANTS, ExpressionLike
from verify.verdict import Verdict
lazy from verify.models import catalog  # most proofs need no models
lazy from verify.models.catalog import FamilyLike
lazy from verify.models.families import Family

type CitationLike = Citation | Claim | str


class _ClaimFields(TypedDict, total=False):
    """Fields of a `Claim` that `build_claim` passes through."""

    section: str
    section_title: str
    cites: tuple[Citation, ...]
    families: tuple[str | PivotFamily, ...] | None
    wide_families: tuple[str | PivotFamily, ...]
    corrected_by: str | None
    expect: Verdict | None
    note: str
    wide: bool
    digits: int | None


def step(written: ExpressionLike, reason: str) -> Step:
    """Create an intermediate step of a proof. The kernel proves it before the claim's statement.

    Parameters
    ----------
    written : str or sympy.Basic
        The statement.
    reason : str
        The justification shown to the reader. It is not checked.

    Returns
    -------
    Step
        An element for the `steps` of `Section.claim`.

    Raises
    ------
    InputError
        If `written` is not a statement in the expression language.

    Examples
    --------
    >>> step("x**2 >= 0", "a square").statement
    x**2 >= 0
    """
    validate_input([written])
    return Step(parse_statement(written), reason)


def cite(claim: Claim | str, /, **values: ExpressionLike) -> Citation:
    """Cite a claim as a lemma, with values for some of its variables.

    Parameters
    ----------
    claim : Claim or str
        The lemma, or its id.
    **values : str, number or sympy.Expr
        The terms to substitute for its variables. Other variables keep their names.

    Returns
    -------
    Citation
        An element for the `cites` of `Section.claim`.

    Raises
    ------
    InputError
        If a value is not a term of the expression language.

    Examples
    --------
    >>> cite("lemma", x="2*y").values
    ((x, 2*y),)
    """
    validate_input(values.values())
    return Citation(_get_claim_id(claim), _parse_definitions(values))


def example(
    cdf: Polyline | FamilyLike | None = None, steps: Iterable[Step] = (), /, **values: ExpressionLike
) -> Example:
    """Create a point that satisfies a claim's hypotheses, or for an erratum, a counterexample.

    Parameters
    ----------
    cdf : Polyline, str or Family, optional
        The concrete G, if the claim needs one.
    steps : iterable of Step, optional
        For a claim with `Pr`, the steps that prove what the example shows.
    **values : str, number or sympy.Expr
        The value of each variable; for a random variable, a formula in Z.

    Returns
    -------
    Example
        The `example` for `Section.claim`.

    Raises
    ------
    InputError
        If `cdf` is not a family, or a value is not a term of the expression language.

    Examples
    --------
    >>> example(x=0).values
    ((x, 0),)
    """
    validate_input(values.values())
    if isinstance(cdf, Polyline):
        cdf = Polyline(tuple((parse_quantity(x), parse_quantity(y)) for x, y in cdf.knots))
    return Example(
        _parse_definitions(values), cdf if isinstance(cdf, Polyline) else _parse_family(cdf), tuple(steps)
    )


def build_claim(
    id: str,
    title: str,
    statement: ExpressionLike,
    *,
    given: OneOrMany[ExpressionLike] = (),
    where: DefinitionsLike | None = None,
    steps: Iterable[Step] = (),
    random: Iterable[str | sympy.Symbol] = (),
    family: FamilyLike | None = None,
    example: Example | None = None,
    **fields: Unpack[_ClaimFields],
) -> Claim:
    """Return a claim that belongs to no section. The arguments are those of Section.claim."""
    hypotheses = ensure_tuple(given)
    steps = tuple(steps)
    random = ensure_tuple(random)
    if not all(isinstance(each, Step) for each in steps):
        raise InputError(f"Write each step of {format_value(id)} as step(statement, reason).")
    signs = language.build_sign_hypotheses(
        [statement, *hypotheses, *random, *(where or {}), *(where or {}).values()]
    )
    conclusion = parse_statement(statement)
    conditions = tuple(map(parse_statement, (*signs, *hypotheses)))
    parts = [conclusion, *conditions, *(each.statement for each in steps)]
    if example:
        parts += [*(each.statement for each in example.steps), *(value for _, value in example.values)]
    claim = Claim(
        id,
        title,
        statement=conclusion,
        hypotheses=conditions,
        definitions=_select_used_definitions(_parse_definitions(where or {}), parts),
        steps=steps,
        random=tuple(_parse_variable(name) for name in random),
        example=example,
        family=_parse_family(family),
        **fields,
    )
    for event in (*claim.expand_definitions(part).atoms(Pr) for part in parts):
        if event.args[0].has(Pr) or not claim.is_probabilistic:
            raise InputError(
                f"In {format_value(id)}, Pr may stand only in a claim about Pr, and not inside another."
            )
    return claim


class Section:
    """A group of claims. `verify check` runs those of every Section that a claim file defines.

    Parameters
    ----------
    title : str
        The heading in reports.
    number : str, optional
        The section number.

    Attributes
    ----------
    claims : list of Claim
        The claims added so far, in order.

    Examples
    --------
    >>> section = Section("My results")
    >>> section.claim("bound", "The bound is positive", "(1-alpha)/(1+alpha) > 0", given="0 < alpha < 1").id
    'bound'
    """

    def __init__(self, title: str, number: str = "") -> None:
        self.title = title
        self.number = str(number)
        self.claims: list[Claim] = []

    def claim(
        self,
        id: str,
        title: str,
        statement: ExpressionLike,
        *,
        given: OneOrMany[ExpressionLike] = (),
        where: DefinitionsLike | None = None,
        steps: Iterable[Step] = (),
        cites: OneOrMany[CitationLike] = (),
        random: Iterable[str | sympy.Symbol] = (),
        example: Example | None = None,
        family: FamilyLike | None = None,
        families: OneOrMany[FamilyLike] | None = None,
        corrected_by: Claim | str | None = None,
        expect: str | None = None,
        note: str = "",
        wide: bool = False,
    ) -> Claim:
        """Add the claim that a statement holds for all values that satisfy the hypotheses.

        Parameters
        ----------
        id : str
            A unique identifier: up to 100 letters, digits, '.', '_' and '-'.
        title : str
            The title for reports.
        statement : str or sympy.Basic
            The conclusion.
        given : str, sympy.Basic or an iterable of them, optional
            The hypotheses.
        where : mapping, optional
            Definitions of abbreviations.
        steps : iterable of Step, optional
            Intermediate statements, from `step`.
        random : iterable of str or sympy.Symbol, optional
            In a claim with `Pr`, the random variables other than Z.
        example : Example, optional
            A point that satisfies the hypotheses, from `example`.
        family : str or Family, optional
            The family whose pivot has the cdf G. By default the claim is about every G.
        families : str, Family or an iterable of them, optional
            The families for which a statement with G is also evaluated. By default those of the run.
        cites : Claim, str, Citation or an iterable of them, optional
            The claims to use as lemmas.
        corrected_by : Claim or str, optional
            The correction, if this is the printed statement of an erratum. It is then expected to be refuted.
        expect : str, optional
            The expected verdict.
        note : str, optional
            A remark for reports.
        wide : bool, default False
            Whether it runs only with `wide=True`.

        Returns
        -------
        Claim
            The new claim, which others can cite.

        Raises
        ------
        InputError
            If `id`, `expect` or `family` is invalid, or a statement is not in the expression language.

        Examples
        --------
        >>> Section("Results").claim("square", "A square is nonnegative", "x**2 >= 0").statement
        x**2 >= 0
        """
        fields = self._parse_common_fields(id, cites, families, corrected_by, expect, note, wide)
        given = ensure_tuple(given)
        random = ensure_tuple(random)
        validate_input([statement, *random, *(where or {}), *(where or {}).values()], given)
        claim = build_claim(
            id,
            title,
            statement,
            given=given,
            where=where,
            steps=steps,
            random=random,
            example=example,
            family=family,
            **fields,
        )
        self.claims.append(claim)
        return claim

    def computed(
        self,
        id: str,
        title: str,
        statement: ExpressionLike | None = None,
        *,
        families: OneOrMany[FamilyLike] | None = None,
        wide_families: OneOrMany[FamilyLike] = (),
        digits: int | None = None,
        cites: OneOrMany[CitationLike] = (),
        corrected_by: Claim | str | None = None,
        expect: str | None = None,
        note: str = "",
        wide: bool = False,
    ) -> Callable[[Computation], Claim]:
        """Add a claim that is checked by a function of (family, digits) that yields `Comparison` records.

        Parameters
        ----------
        id : str
            A unique identifier: up to 100 letters, digits, '.', '_' and '-'.
        title : str
            The title for reports.
        statement : str or sympy.Basic, optional
            A statement for display. It is never used as a lemma.
        families : str, Family or an iterable of them, optional
            The function is called for each, or once with None if this is empty. By default those of the run.
        wide_families : str, Family or an iterable of them, optional
            The families that `wide=True` adds.
        digits : int, optional
            The maximum digits requested of the function.
        cites : Claim, str, Citation or an iterable of them, optional
            The claims to use as lemmas.
        corrected_by : Claim or str, optional
            The correction, if this is the printed statement of an erratum. It is then expected to be refuted.
        expect : str, optional
            The expected verdict.
        note : str, optional
            A remark for reports.
        wide : bool, default False
            Whether it runs only with `wide=True`.

        Returns
        -------
        callable
            A decorator that adds the claim and returns it.

        Raises
        ------
        InputError
            If `id`, `expect` or `statement` is invalid.

        Examples
        --------
        >>> from verify import check
        >>> from verify.claims import Comparison, enclose
        >>> section = Section("Results")
        >>> @section.computed("pi", "A bound on pi", families=())
        ... def compare_pi(family, digits):
        ...     yield Comparison(enclose("pi"), "<", 4)
        >>> check(section)["pi"].verdict
        'certified'
        """
        fields = self._parse_common_fields(id, cites, families, corrected_by, expect, note, wide)
        fields |= {"wide_families": ensure_tuple(wide_families), "digits": digits}
        displayed = language.parse_statement(statement) if isinstance(statement, str) else statement

        def add_claim(function: Computation) -> Claim:
            self.claims.append(
                Claim(id, title, statement=displayed, computed=True, compute=function, **fields)
            )
            return self.claims[-1]

        return add_claim

    def _parse_common_fields(
        self,
        id: str,
        cites: OneOrMany[CitationLike],
        families: OneOrMany[FamilyLike] | None,
        corrected_by: Claim | str | None,
        expect: str | None,
        note: str,
        wide: bool,
    ) -> _ClaimFields:
        if not isinstance(id, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", id, re.ASCII):
            raise InputError(
                f"The id {format_value(id)} must be up to 100 letters, digits, '.', '_' and '-'."
            )
        verdicts = [each for each in Verdict if each not in (Verdict.CONDITIONAL, Verdict.SKIPPED)]
        if expect is not None and expect not in verdicts:
            raise make_unknown_name_error("verdict", str(expect), map(str, verdicts))
        default_verdict = None if corrected_by is None else Verdict.REFUTED
        return {
            "section": self.number,
            "section_title": self.title,
            "cites": tuple(
                each if isinstance(each, Citation) else Citation(_get_claim_id(each))
                for each in ensure_tuple(cites)
            ),
            "families": None if families is None else ensure_tuple(families),
            "corrected_by": None if corrected_by is None else _get_claim_id(corrected_by),
            "expect": Verdict(expect) if expect else default_verdict,
            "note": note,
            "wide": wide,
        }


def _parse_family(given: FamilyLike | None) -> Family | None:
    return None if given is None else catalog.family(given)


def _get_claim_id(claim: Claim | str) -> str:
    return claim.id if isinstance(claim, Claim) else str(claim)


def ensure_tuple(value: object) -> tuple[Any, ...]:
    """Return the items of `value`. Text, a citation and a SymPy expression each count as one item."""
    if isinstance(value, str | Citation | sympy.Basic) or not isinstance(value, Iterable):
        return (value,)
    return tuple(value)


def _parse_variable(name: str | sympy.Symbol) -> sympy.Symbol:
    if isinstance(name, str) and name in CONSTANTS:
        raise InputError(f"{format_value(name)} is a constant; give the variable another name.")
    symbol = language.parse_term(name)
    if not symbol.is_Symbol:
        raise InputError(f"{format_value(name)} is not the name of a variable.")
    return symbol


def _parse_definitions(values: DefinitionsLike) -> Definitions:
    return tuple((_parse_variable(name), parse_quantity(value)) for name, value in values.items())


def _select_used_definitions(definitions: Definitions, parts: list[sympy.Basic]) -> Definitions:
    used_symbols = {*part.atoms(sympy.Symbol) for part in parts}  # a bound one too, to report the conflict
    for _ in definitions:
        used_symbols |= {*value.atoms(sympy.Symbol) for name, value in definitions if name in used_symbols}
    return tuple((name, value) for name, value in definitions if name in used_symbols)

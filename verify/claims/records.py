"""Immutable records for claims and for the evidence about them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, singledispatch
from typing import Any, NamedTuple

import mpmath
import sympy
from flint import arb, fmpq, fmpz

from verify.claims.language import Pr, get_variables, resolve_definitions
from verify.claims.pickling import UnevaluatedPickleMixin
from verify.claims.protocols import PivotFamily
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.expressions.printer import format_expression
from verify.verdict import Verdict

type Definitions = tuple[tuple[sympy.Symbol, sympy.Basic], ...]
type Cdf = Polyline | PivotFamily | None  # None stands for every continuous cdf
type Operand = int | float | Fraction | sympy.Expr | mpmath.mpf | arb | fmpq | fmpz | tuple[Operand, Operand]
# The first argument is the `Family` of the run, or None; this module cannot import that class.
type Computation = Callable[[Any, int], Iterable[Comparison]]


@singledispatch
def format_record_latex(record: object) -> str | None:
    """Return the notebook display of `record`. `verify.claims.notebook` registers the implementations."""
    return None


class Step(NamedTuple):
    """An intermediate `statement` of a proof, and the `reason` shown to the reader."""

    statement: sympy.Basic
    reason: str


class Polyline(NamedTuple):
    """A continuous piecewise linear cdf, for use in an example.

    Parameters
    ----------
    knots : tuple of (x, y) pairs
        Points (x, G(x)), with x increasing and y nondecreasing from 0 to 1.

    Examples
    --------
    >>> from verify.claims import example
    >>> print(example(Polyline(((0, 0), (2, 1))), x=1).cdf)
    piecewise linear through (0, 0), (2, 1)
    """

    knots: tuple[tuple[sympy.Expr, sympy.Expr], ...]

    def __str__(self) -> str:
        return "piecewise linear through " + ", ".join(
            f"({format_expression(x)}, {format_expression(y)})" for x, y in self.knots
        )


UNIFORM = Polyline(((sympy.S.Zero, sympy.S.Zero), (sympy.S.One, sympy.S.One)))


class Example(NamedTuple):
    """A value for each variable and a concrete G: a Polyline, or a family whose pivot has that cdf.

    If the claim contains `Pr`, `steps` derive its hypotheses (and for an erratum its negation) there.
    """

    values: Definitions
    cdf: Cdf = None
    steps: tuple[Step, ...] = ()


class Witness(NamedTuple):
    """A point at which a claim is false or undefined.

    Attributes
    ----------
    values : tuple of (str, str)
        The name and formatted value of each variable.
    cdf : str or None
        The concrete G.
    part : sympy.Basic or None
        The link that is false, or the term that is undefined.
    sides : tuple of str
        The formatted values of the two sides of a false comparison.
    undefined : bool
        Whether `part` is an undefined term.
    link : int or None
        The 1-based index of the link, if the statement has several.
    point : tuple of (sympy.Symbol, sympy.Expr)
        The exact values, if the statement was evaluated at them.
    """

    values: tuple[tuple[str, str], ...]
    cdf: str | None
    part: sympy.Basic | None
    sides: tuple[str, ...] = ()
    undefined: bool = False
    link: int | None = None
    point: Definitions = ()


class Fact(NamedTuple):
    """A textbook fact that the solver may be given."""

    name: str
    text: str


class Obligation(NamedTuple):
    """A complete SMT-LIB script, exactly as the solver found it unsatisfiable."""

    purpose: str
    smtlib: str


class Citation(NamedTuple):
    """Another claim, used as a lemma with these values for its variables."""

    id: str
    values: Definitions = ()


class Comparison(NamedTuple):
    """One numeric comparison that a computed claim yields.

    Parameters
    ----------
    left, right : number, arb or (low, high) pair
        Balls, pairs, integers, Fractions and SymPy numbers are rigorous, and can certify or refute.
        mpmath numbers and floats can only check.
    relation : {"<", "<=", "==", "!=", ">=", ">"}
        The comparison operator.
    at : dict, optional
        The names and values that identify the point in the report.
    digits : int, optional
        The digits to which inexact operands must agree, if fewer than the run requests.

    Examples
    --------
    >>> Comparison(arb.pi(), "<", Fraction(22, 7), at={"n": 7}).relation
    '<'
    """

    left: Operand
    relation: str
    right: Operand
    at: Mapping[str, object] | None = None
    digits: int | None = None


@dataclass(frozen=True)
class Claim(UnevaluatedPickleMixin):
    """A statement under hypotheses, or a function that yields comparisons. Create one with a `Section`.

    Attributes
    ----------
    id, title, section, section_title, note : str
        The identifier, and text for reports.
    statement : sympy.Basic or None
        The conclusion, unevaluated.
    hypotheses : tuple of sympy.Basic
        The conditions on its variables.
    definitions : tuple of (sympy.Symbol, sympy.Basic)
        The abbreviations that it uses.
    steps, cites : tuple
        Its intermediate statements, and the claims that it uses as lemmas.
    random : tuple of sympy.Symbol
        The random variables other than Z.
    example : Example or None
        A point that satisfies the hypotheses; in an erratum, also a counterexample.
    family : Family or None
        The family whose pivot has the cdf G, or None for every G.
    corrected_by : str or None
        The id of the correction, if this is the printed statement of an erratum.
    expect : Verdict or None
        The expected verdict, if it is not the default.
    wide : bool
        Whether it runs only with `wide=True`.
    computed : bool
        Whether it is checked by calling `compute`.
    families : tuple or None
        The families for numeric checks, or None for those of the run.
    wide_families : tuple
        The families that `wide=True` adds.
    digits : int or None
        The maximum digits requested of `compute`; for a statement, the digits of a witness's sides.
    compute : callable or None
        A function of (family, digits) that yields `Comparison` records.

    Examples
    --------
    >>> from verify.claims import Section
    >>> Section("Results").claim("square", "A square is nonnegative", "x**2 >= 0").variables
    [x]
    """

    id: str
    title: str
    section: str = ""
    section_title: str = ""
    statement: sympy.Basic | None = None
    hypotheses: tuple[sympy.Basic, ...] = ()
    definitions: Definitions = ()
    steps: tuple[Step, ...] = ()
    cites: tuple[Citation, ...] = ()
    random: tuple[sympy.Symbol, ...] = ()
    example: Example | None = None
    family: Cdf = None
    corrected_by: str | None = None
    note: str = ""
    expect: Verdict | None = None
    wide: bool = False
    computed: bool = False
    families: tuple[str | PivotFamily, ...] | None = None
    wide_families: tuple[str | PivotFamily, ...] = ()
    digits: int | None = None
    compute: Computation | None = field(default=None, compare=False, repr=False)

    def _repr_latex_(self) -> str | None:
        return format_record_latex(self)

    def expand_definitions(self, node: sympy.Basic) -> sympy.Basic:
        """Return `node` with every defined symbol replaced by its definition."""
        return substituted(node, self._expanded_definitions, captures=True)

    @cached_property
    def _expanded_definitions(self) -> dict[sympy.Symbol, sympy.Basic]:
        return resolve_definitions(self.definitions)

    @cached_property
    def parts(self) -> tuple[sympy.Basic, ...]:
        """The hypotheses and then the statement, with definitions expanded."""
        return tuple(
            self.expand_definitions(part) for part in (*self.hypotheses, self.statement) if part is not None
        )

    @cached_property
    def variables(self) -> list[sympy.Symbol]:
        """The free symbols of `parts`, sorted by name."""
        return get_variables(*self.parts)

    def contains_function(self, *functions: type) -> bool:
        """Return whether a hypothesis or the statement contains one of `functions`."""
        return any(part.has(*functions) for part in self.parts)

    @cached_property
    def is_probabilistic(self) -> bool:
        """Whether it contains `Pr`."""
        return self.contains_function(Pr)

"""What the kernel needs of a family. `verify.models` implements these, and the kernel never imports it."""

from collections.abc import Callable
from fractions import Fraction
from typing import Protocol, runtime_checkable

import sympy
from flint import arb

from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.verdict import Verdict


class PivotFunctions(Protocol):
    """Enclosures of the pivot's cdf, density and quantile function."""

    @property
    def cdf(self) -> Callable[[arb], arb]: ...

    @property
    def pdf(self) -> Callable[[arb], arb]: ...

    @property
    def ppf(self) -> Callable[[arb], arb]: ...


class PivotLaw(Protocol):
    """The pivot's formulas inside its support, with symbolic parameters."""

    @property
    def pdf(self) -> sympy.Expr: ...

    @property
    def cdf(self) -> sympy.Expr: ...

    @property
    def turn(self) -> sympy.Basic | None:
        """If not None, the density is monotone on each side of one point."""


class Pivot(Protocol):
    """The distribution whose cdf is G. The kernel uses it only if `verdict` is certified."""

    @property
    def verdict(self) -> Verdict:
        """Certified if its ball functions return proved enclosures."""

    @property
    def support(self) -> tuple[sympy.Expr, sympy.Expr]: ...

    @property
    def centre(self) -> Fraction | None:
        """The centre of symmetry, or None."""

    @property
    def kinks(self) -> tuple[sympy.Expr, ...]:
        """The points inside the support where the density is not smooth."""

    @property
    def log_concave(self) -> bool:
        """Whether the density is log-concave. The library proves this of each law that declares it."""

    @property
    def law(self) -> PivotLaw: ...

    def __hash__(self) -> int: ...

    def get_formula(self, name: str, /) -> sympy.Expr:
        """Return the formula "cdf", "pdf", "ppf" or "score", with the parameter values substituted."""

    def get_functions(self, backend: NumericBackend, /) -> PivotFunctions: ...


class PivotFamily(Protocol):
    """A family that fixes G. Equal families have the same G, and `str` returns the name for reports."""

    @property
    def pivot(self) -> Pivot: ...


@runtime_checkable
class CoverageFamily(PivotFamily, Protocol):
    """A family that also computes coverage(tau)."""

    def enclose_coverage(self, tau: sympy.Rational, alpha: sympy.Rational, spending: str, /) -> arb:
        """Return a proved enclosure of the coverage for a2 = 1, or raise UndecidedError."""

"""A distribution: a law with values for its parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import sympy
from flint import arb

from verify import limits
from verify.errors import InputError
from verify.mathematics.arithmetic.balls import BALLS, ESTIMATED_BALLS, NAN, ZERO, to_arb
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.numbers import NumberLike, format_rational, parse_positive, parse_rational
from verify.models.evaluation import QUANTILE_NAMES, Point, ReferenceFunctions, enclose_mass, parse_point
from verify.models.functions import (
    BallFunctions,
    DoubleFunctions,
    MultiprecisionFunctions,
    Support,
    build_functions,
)
from verify.models.law import Law, PickleReduction, x
from verify.models.transforms.monotone import MonotoneTransform
from verify.models.transforms.negative_logarithm import NegativeLog
from verify.models.transforms.reflection import Reflection
from verify.models.transforms.shift_scale import ShiftScale
from verify.models.transforms.truncation import TruncatedDistribution, build_truncated_law
from verify.verdict import Verdict
lazy from verify.mathematics.expressions.closed_forms import to_closed_form
lazy from verify.mathematics.expressions.parser import substituted

type Components = list[tuple[Fraction, Distribution]]  # with their weights

MAX_EVALUATED_SHAPE = 10**12  # outside a family, where only Arb evaluates the incomplete gamma and beta

REAL_LINE = (-sympy.oo, sympy.oo)
HALF_LINE = (sympy.S.Zero, sympy.oo)
UNIT_INTERVAL = (sympy.S.Zero, sympy.S.One)


@dataclass(frozen=True, repr=False, eq=False)
class Distribution(ReferenceFunctions):
    """A distribution on an interval, continuous unless `is_discrete`.

    It has the methods `pdf`, `logpdf`, `cdf`, `logcdf`, `sf`, `logsf`, `ppf`, `isf` and `truncate`.

    Attributes
    ----------
    text : str
        The name and arguments, such as ``"gamma(2)"``.
    law : Law
        The formulas.
    values : tuple of Fraction
        The values of `law.parameters`.
    support : tuple of sympy.Expr
        The lower and upper endpoints of the support.
    centre : Fraction or None
        The centre of symmetry, if there is one.
    kinks : tuple of sympy.Expr
        The points where the density is not smooth, in increasing order.
    is_discrete : bool
        Whether it is a distribution on the integers.
    verdict : Verdict
        ``certified`` if the formulas give proved enclosures, ``checked`` if they give error estimates.

    Examples
    --------
    >>> import verify
    >>> verify.distribution("gamma(2)").support
    (0, oo)
    >>> verify.distribution("uniform").sf([0.25, 2]).tolist()
    [0.75, 0.0]
    """

    text: str
    law: Law
    values: tuple[Fraction, ...] = ()
    support: Support = REAL_LINE
    centre: Fraction | None = None
    kinks: tuple[sympy.Expr, ...] = ()
    _functions: dict[NumericBackend, object] = field(default_factory=dict, init=False)

    is_discrete: ClassVar[bool] = False

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distribution) and self._equality_key == other._equality_key

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def _equality_key(self) -> tuple[object, ...]:
        # With `text` alone, a user's law that is edited but keeps its name would hit stale cache entries.
        law = self.law
        return self.text, law.pdf, law.cdf, law.sf, law.ppf, law.isf, self.values, self.support

    def __reduce__(self) -> PickleReduction[Distribution]:
        return type(self), tuple(getattr(self, entry.name) for entry in fields(self) if entry.init)

    @property
    def verdict(self) -> Verdict:
        return Verdict.CERTIFIED if self.law.is_rigorous else Verdict.CHECKED

    @property
    def certified(self) -> bool:
        """Whether `verdict` is ``certified``."""
        return self.verdict is Verdict.CERTIFIED

    @property
    def catalog_name(self) -> str:
        """The name in `text`, or "" for a transformed or derived distribution."""
        return self.text.partition("(")[0] if type(self) is Distribution else ""

    @property
    def components(self) -> Components:
        """The components of a mixture, flattened and transformed; otherwise this distribution alone."""
        return [(Fraction(1), self)]

    @property
    def transforms(self) -> tuple[MonotoneTransform, ...]:
        """The transforms that map `untransformed` to this distribution, in order of application."""
        return ()

    @property
    def untransformed(self) -> Distribution:
        return self

    @cached_property
    def log_concave(self) -> bool:
        return bool(self._substitute_values(self.law.log_concave_if))

    @property
    def max_shape(self) -> Fraction:
        """The largest shape parameter that may exceed `limits.MAX_SHAPE`, or 0."""
        return max(self.values[: self.law.shape_count], default=Fraction(0))

    def get_functions(self, backend: NumericBackend) -> Any:
        """Return the pdf, slope, cdf, sf, ppf and isf in `backend`. `BALLS` requires a certified law."""
        if backend not in self._functions:
            self._functions[backend] = build_functions(backend, self.law, self.values, self.support)
        return self._functions[backend]

    @cached_property
    def ball_functions(self) -> BallFunctions:
        """Proved enclosures if `certified`, otherwise error estimates."""
        return self.get_functions(BALLS if self.certified else ESTIMATED_BALLS)

    @cached_property
    def double_functions(self) -> DoubleFunctions:
        return self.get_functions(DOUBLES)

    @cached_property
    def mpmath_functions(self) -> MultiprecisionFunctions:
        return self.get_functions(MPMATH)

    def get_formula(self, name: str) -> sympy.Expr | None:
        """Return the law's formula `name` with `values` substituted, or None if it has none."""
        formula = getattr(self.law, name)
        return None if formula is None else self._substitute_values(formula)

    def _substitute_values(self, formula: sympy.Basic) -> sympy.Basic:
        return formula.xreplace(dict(zip(self.law.parameters, map(sympy.Rational, self.values), strict=True)))

    def evaluate_exactly(self, name: str, point: sympy.Expr) -> sympy.Expr:
        """Return the "pdf" or "cdf" at `point` symbolically, in elementary functions where possible."""
        return sympy.Add(
            *(weight * _evaluate_component(component, name, point) for weight, component in self.components)
        )

    def enclose_in_support(self, name: str, point: Fraction) -> arb:
        if name in ("cdf", "sf") and point == self.rational_support[0]:
            return arb(name == "sf")
        if name not in QUANTILE_NAMES and len(components := self.components) > 1:
            return sum(
                (to_arb(weight) * term.enclose_function(name, point) for weight, term in components), ZERO
            )
        if name == "pdf" and not point and self.law.vanishes_at_zero:
            return ZERO
        return getattr(self.ball_functions, name)(to_arb(point))

    def enclose_log_formula(self, name: str, point: Fraction) -> arb:
        lower, upper = self.ball_functions.enclose_support()
        ball = to_arb(point)
        return arb(self.ball_functions.bind_formula(f"log{name}")(ball)) if lower < ball < upper else NAN

    def has_exact_value(self, name: str, point: Fraction, value: Fraction) -> bool:
        if self.max_shape > limits.MAX_DEGREE:
            return False
        return bool(sympy.expand(self.evaluate_exactly(name, sympy.Rational(point)) - value) == 0)

    def truncate(self, lower: NumberLike | None = None, upper: NumberLike | None = None) -> Distribution:
        """Return the distribution conditioned on `lower` <= X <= `upper`.

        Parameters
        ----------
        lower, upper : number or str, optional
            The bounds. None or an infinity leaves that side unbounded.

        Returns
        -------
        Distribution

        Raises
        ------
        InputError
            If a bound is not a number, or the bounds leave no part of the support.

        Examples
        --------
        >>> import verify
        >>> verify.distribution("uniform").truncate(upper=0.5).cdf(0.125)
        0.25
        """
        bounds = {"lower": self.support[0], "upper": self.support[1]}
        keywords = []
        for name, value, direction in (("lower", lower, 1), ("upper", upper, -1)):
            bound = direction * -math.inf if value is None else parse_point(value, name)
            if isinstance(bound, float) and not direction * bound < 0:
                raise InputError(f"{name} must be a number or {direction * -math.inf}, but is {bound}.")
            if isinstance(bound, Fraction) and direction * sympy.Rational(bound) > direction * bounds[name]:
                bounds[name] = sympy.Rational(bound)
                keywords.append(f"{name}={format_rational(bound)}")
        if not keywords:
            return self
        text = f"truncated({self.text}, {', '.join(keywords)})"
        return self.restrict_support(text, (bounds["lower"], bounds["upper"]))

    def restrict_support(self, text: str, support: Support) -> Distribution:
        """Return the distribution conditioned on `support`, a proper subset of its own."""
        lower, upper = support
        if lower >= upper:
            raise InputError(
                f"The bounds leave no part of the support of {self}; lower must be below upper, and the "
                f"range between them must overlap [{self.support[0]}, {self.support[1]}]."
            )
        bounds = [None if new == old else new for new, old in zip(support, self.support, strict=True)]
        symbols = (
            None if bound is None else sympy.Symbol(f"{name}{len(self.values)}", real=True)
            for name, bound in zip("lu", bounds, strict=True)
        )
        return RestrictedDistribution(
            text,
            build_truncated_law(self.law, *symbols),
            (*self.values, *(Fraction(bound.p, bound.q) for bound in bounds if bound is not None)),
            support,
            self.centre if self.centre is not None and lower + upper == 2 * self.centre else None,
            tuple(kink for kink in self.kinks if lower < kink < upper),
            factory=Distribution.restrict_support,
            arguments=(self, text, support),
            base=self,
        )

    def apply_transform(self, transform: MonotoneTransform) -> Distribution:
        """Return the distribution of `transform`(X)."""
        if self.centre == 0 and isinstance(transform, Reflection):
            return self
        points = [transform.map_point(point) for point in (self.support[0], *self.kinks, self.support[1])]
        lower, *kinks, upper = points if transform.is_increasing else reversed(points)
        return TransformedDistribution(
            transform.format_text(self.text),
            transform.transform_law(self.law),
            self.values + transform.values,
            (lower, upper),
            None if self.centre is None else transform.map_centre(self.centre),
            tuple(kinks),
            base=self,
            transform=transform,
        )

    def reflect(self) -> Distribution:
        """Return the distribution of -X."""
        return self.apply_transform(Reflection())

    def apply_negative_log(self) -> Distribution:
        """Return the distribution of -log X, for positive X."""
        return self.apply_transform(NegativeLog())


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TransformedDistribution(Distribution):
    """The distribution of `transform`(X), where X has the distribution `base`."""

    base: Distribution
    transform: MonotoneTransform

    @cached_property
    def _equality_key(self) -> tuple[object, ...]:
        return self.text, self.base, self.transform

    def __reduce__(self) -> PickleReduction[Distribution]:
        return Distribution.apply_transform, (self.base, self.transform)

    @property
    def components(self) -> Components:
        components = self.base.components
        if components[0][1] is self.base:
            return [(Fraction(1), self)]
        return [(weight, component.apply_transform(self.transform)) for weight, component in components]

    @property
    def transforms(self) -> tuple[MonotoneTransform, ...]:
        return (*self.base.transforms, self.transform)

    @property
    def untransformed(self) -> Distribution:
        return self.base.untransformed

    @property
    def max_shape(self) -> Fraction:
        return self.base.max_shape

    def enclose_in_support(self, name: str, point: Fraction) -> arb:
        transform = self.transform
        if not isinstance(transform, ShiftScale):
            return super().enclose_in_support(name, point)
        if name in QUANTILE_NAMES:
            return transform.map_ball(self.base.enclose_function(name, point))
        # Standardising in rationals keeps an endpoint of the support exact.
        value = self.base.enclose_function(name, (point - transform.loc) / transform.scale)
        return value / to_arb(transform.scale) if name == "pdf" and value.is_finite() else value


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class DerivedDistribution(Distribution):
    """The result of `factory(*arguments)`, compared and pickled as that call.

    Its law may contain computed nodes, which are closures and cannot be pickled.
    """

    factory: Callable[..., Distribution]
    arguments: tuple[object, ...]

    @cached_property
    def _equality_key(self) -> tuple[object, ...]:
        return self.text, self.factory, self.arguments

    def __reduce__(self) -> PickleReduction[Distribution]:
        return self.factory, self.arguments


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class RestrictedDistribution(DerivedDistribution):
    """The result of `base.truncate`."""

    base: Distribution

    @property
    def max_shape(self) -> Fraction:
        return self.base.max_shape

    def get_functions(self, backend: NumericBackend) -> object:
        if self.law.turn is None:  # the search for its modes needs the components or the panels of `base`
            raise InputError(
                f"{self.text} has only the methods from pdf to isf. For a credible set, pass "
                "lower and upper to posterior."
            )
        return super().get_functions(backend)

    def enclose_in_support(self, name: str, point: Fraction) -> arb:
        lower, upper = self.rational_support
        if name in QUANTILE_NAMES:
            below = point if name == "ppf" else 1 - point
            return TruncatedDistribution(self.base, lower, upper).invert_tails(
                to_arb(below), to_arb(1 - below)
            )
        left: Point = -math.inf if lower is None else lower
        right: Point = math.inf if upper is None else upper
        enclose = self.base.enclose_function
        total = enclose_mass(enclose, left, right)
        if total.is_zero():
            raise InputError(f"{self.base} has no mass between the bounds; widen them.")
        if name == "pdf":
            density = enclose(name, point)
            return density / total if density.is_finite() else density
        return enclose_mass(enclose, *((left, point) if name == "cdf" else (point, right))) / total

    def enclose_log_formula(self, name: str, point: Fraction) -> arb:
        return NAN if self.law.turn is None else super().enclose_log_formula(name, point)

    def evaluate_exactly(self, name: str, point: sympy.Expr) -> sympy.Expr:
        lower, upper = self.support
        if not lower <= point <= upper:
            return sympy.S.One if name == "cdf" and point > upper else sympy.S.Zero
        below = self.base.evaluate_exactly("cdf", lower)
        value = self.base.evaluate_exactly(name, point)
        return (value - below if name == "cdf" else value) / (
            self.base.evaluate_exactly("cdf", upper) - below
        )


def _evaluate_component(distribution: Distribution, name: str, point: sympy.Expr) -> sympy.Expr:
    lower, upper = distribution.support
    centre = distribution.centre
    if name == "cdf":
        if point <= lower:
            return sympy.S.Zero
        if point >= upper:
            return sympy.S.One
        if point == centre:
            return sympy.S.Half
        if centre is not None and point > centre:
            return 1 - _evaluate_component(distribution, name, 2 * centre - point)
    if not lower <= point <= upper:
        return sympy.S.Zero
    return to_closed_form(substituted(distribution.get_formula(name), {x: point}))


def format_call(name: str, *values: Fraction) -> str:
    """Return the text of a call, such as `f(3, 12)`."""
    return f"{name}({', '.join(map(format_rational, values))})"


def parse_count(value: NumberLike, name: str, maximum: int) -> Fraction:
    """Parse an integer from 0 to `maximum`."""
    count = parse_rational(value, name)
    if count.denominator != 1 or not 0 <= count <= maximum:
        raise InputError(
            f"{name} must be a whole number from 0 to {maximum:,}, but is {format_rational(count)}."
        )
    return count


def parse_shape(value: NumberLike, name: str, maximum: int = limits.MAX_SHAPE) -> Fraction:
    """Parse a shape parameter or degrees of freedom, from 1 / `MAX_SHAPE` to `maximum`."""
    number = parse_positive(value, name)
    if (
        number.numerator > maximum * number.denominator
        or number.denominator > limits.MAX_SHAPE * number.numerator
    ):
        raise InputError(f"{name} is past the limit: it must lie from 1/{limits.MAX_SHAPE:,} to {maximum:,}.")
    return number

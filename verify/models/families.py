"""Families: each fixes the cdf G of the pivot Z = (tau - a1) / a2."""

from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from sympy import Symbol, Tuple, sqrt

from verify import limits
from verify.errors import InputError
from verify.mathematics.nodes import NoncentralCdf, NoncentralPdf, NoncentralQuantile
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.models.distribution import DerivedDistribution, Distribution, format_call, parse_shape
from verify.models.distributions.student_t import student_t
from verify.models.law import Law, w, x


@dataclass(frozen=True)
class StandardError:
    """A random a2 is its true value times S, where df S^2 is chi-squared.

    The pivot is then Z = (shift + N / sqrt(size)) / S, with N standard normal and independent of S.
    """

    df: Fraction
    shift: Fraction = Fraction(0)
    size: Fraction = Fraction(1)


@dataclass(frozen=True, repr=False)
class Family:
    """A model, identified by the distribution of its pivot Z = (tau - a1) / a2.

    Attributes
    ----------
    text : str
        The text that `verify.family` parses, such as ``"scale(gamma(2))"``.
    kind : str
        The constructor: ``"location"``, ``"scale"``, ``"student"``, ``"normal_quantile"``,
        ``"poisson_count"`` or ``"binomial_count"``.
    pivot : Distribution
        The distribution of Z, whose cdf is G. A family of counts has none, and raises InputError.
    base : Distribution or None
        The distribution of X - theta in a location family, or of X / theta in a scale family.
    standard_error : StandardError or None
        The distribution of a2, or None if a2 is constant.
    default_spending : str
        The spending function that is used if none is given.

    Examples
    --------
    >>> import verify
    >>> verify.family("scale(gamma(2))").base
    gamma(2)
    """

    text: str
    kind: str
    pivot: Distribution
    base: Distribution | None = None
    standard_error: StandardError | None = None

    default_spending: ClassVar[str] = "equal-tails"

    def __repr__(self) -> str:
        return self.text


def location(noise: Distribution) -> Family:
    """X - theta has the law `noise`; a1 = x and tau = theta."""
    _validate_shapes(noise)
    return Family(f"location({noise.text})", "location", noise.reflect(), noise)


def scale(noise: Distribution) -> Family:
    """X / theta has the law `noise`; for theta >= a, a1 = log(x / a) and tau = log(theta / a)."""
    _validate_shapes(noise)
    if noise.support[0].is_extended_negative:
        raise InputError(
            f"scale needs a distribution of positive values; use location({noise.text}) instead."
        )
    return Family(f"scale({noise.text})", "scale", noise.apply_negative_log(), noise)


def _validate_shapes(noise: Distribution) -> None:
    """Coverage and arrays use SciPy's special functions, which are not tested beyond this limit."""
    if noise.max_shape > limits.MAX_SHAPE:
        raise InputError(
            f"A shape of {noise.text} is past the limit: in a family it must be at most {limits.MAX_SHAPE:,}."
        )


def student(df: NumberLike) -> Family:
    """Return the family of a normal estimate a1 with an estimated standard error a2.

    Parameters
    ----------
    df : number or str
        The degrees of freedom of a2. From 1e-7 to 1e7.

    Returns
    -------
    Family
        Its pivot has Student's t distribution.

    Raises
    ------
    InputError
        If `df` is not a number in that range.

    Examples
    --------
    >>> student(5).pivot
    student_t(5)
    """
    pivot = student_t(parse_shape(df, "df"))
    return Family(format_call("student", *pivot.values), "student", pivot, None, StandardError(*pivot.values))


_n, _eta = Symbol("n", positive=True), Symbol("eta", real=True)
_df = _n - 1
_delta = _eta * sqrt(_n)
_QUANTILE_PIVOT_LAW = Law(  # sqrt(n) Z is noncentral Student
    (_n, _eta),
    pdf=sqrt(_n) * NoncentralPdf(_df, _delta, sqrt(_n) * x),
    cdf=NoncentralCdf(_df, _delta, sqrt(_n) * x),
    sf=NoncentralCdf(_df, -_delta, -sqrt(_n) * x),
    ppf=NoncentralQuantile(_df, _delta, w) / sqrt(_n),
    isf=-NoncentralQuantile(_df, -_delta, w) / sqrt(_n),
    turn=Tuple(_eta * sqrt(_df / (_df + 3)), _eta),
)


def normal_quantile(n: NumberLike, eta: NumberLike) -> Family:
    """Return the family for the quantile tau = mu + eta sigma of a normal population.

    a1 is the mean of `n` observations, and a2 their standard deviation.

    Parameters
    ----------
    n : int
        The sample size, from 2 to 1e7.
    eta : number or str
        The standard normal quantile that defines tau.

    Returns
    -------
    Family
        sqrt(n) times its pivot has a noncentral t distribution.

    Raises
    ------
    InputError
        If `n` is not an integer in that range, or abs(eta) * sqrt(n) exceeds the limit on noncentrality.

    Examples
    --------
    >>> normal_quantile(10, 1.2)
    normal_quantile(10, 1.2)
    """
    n, eta = parse_rational(n, "n"), parse_rational(eta, "eta")
    if n.denominator != 1 or not 2 <= n <= limits.MAX_SHAPE:
        raise InputError(
            f"n must be a whole number from 2 to {limits.MAX_SHAPE:,}, but is {format_rational(n)}."
        )
    if eta * eta * n > limits.MAX_NONCENTRALITY**2:
        raise InputError(
            f"eta * sqrt(n) is past the limit: its absolute value must be at most {limits.MAX_NONCENTRALITY}."
        )
    text = format_call("normal_quantile", n, eta)
    return Family(text, "normal_quantile", _build_quantile_pivot(n, eta), None, StandardError(n - 1, eta, n))


def _build_quantile_pivot(n: Fraction, eta: Fraction) -> Distribution:
    text = f"the pivot of {format_call('normal_quantile', n, eta)}"
    centre = None if eta else Fraction(0)
    return DerivedDistribution(
        text, _QUANTILE_PIVOT_LAW, (n, eta), centre=centre, factory=_build_quantile_pivot, arguments=(n, eta)
    )

"""The credible sets of Lock's lecture: highest density, equal-tail and centred."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import mpmath
from flint import arb

from verify.errors import InputError, make_unknown_name_error
from verify.mathematics.arithmetic.balls import ZERO, to_arb
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.latex.notebook import format_interval_latex, format_notebook_latex
from verify.mathematics.numbers import (
    NumberLike,
    format_rational,
    parse_bound,
    parse_positive,
    parse_probability,
    parse_rational,
    validate_digits,
)
from verify.mathematics.precision import compute_to_digits
from verify.models import catalog
from verify.models.catalog import DistributionLike
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import TruncatedDistribution
from verify.statistics.credible_sets.central import enclose_centred_interval, enclose_equal_tail_interval
from verify.statistics.credible_sets.components import has_known_shape
from verify.statistics.credible_sets.hpd import enclose_hpd_set
from verify.statistics.credible_sets.level_sets import LevelSet, enclose_level_set
from verify.verdict import Verdict

type _ResultNumber = float | mpmath.mpf
type _Solver = Callable[[TruncatedDistribution[Distribution]], LevelSet]

METHODS = ("hpd", "equal-tail", "centered")
SPARE_BITS = 8_000  # extra precision allowed for cancellation, before the allowance for long inputs
_METHOD_ALIASES = {"equal-tails": "equal-tail", "equal-tailed": "equal-tail", "centred": "centered"}
_DOUBLE_DIGITS = 17
_UNDERFLOW = arb((1, -1100))


@dataclass(frozen=True, repr=False)
class CredibleSet:
    """The result of `posterior`.

    Numbers are `mpmath.mpf` with `digits` correct significant digits, or floats if `digits` is None.

    Attributes
    ----------
    intervals : tuple of (lower, upper) pairs
        The disjoint intervals of the set, in increasing order.
    mass : number
        The posterior probability of the set.
    volume : number
        The total length of `intervals`.
    level : number or None
        For an HPD set, the density threshold K.
    risk : number or None
        For an HPD set, the posterior risk under the loss 1{outside} + K * volume.
    unique : bool
        False if the density is flat at K: other sets then have the same mass and volume, or the same risk.
    digits : int or None
        The requested number of significant digits.
    verdict : Verdict
        ``certified``, or ``checked`` if the result depends on quadrature or on sampling the density.
    method : str
        ``"hpd"``, ``"equal-tail"`` or ``"centered"``.
    distribution : Distribution
        The distribution before truncation.
    lower, upper : Fraction or None
        The truncation bounds.

    Examples
    --------
    >>> result = posterior("beta(1, 2)", alpha=0.04)
    >>> result.intervals, result.verdict
    (((0.0, 0.8),), 'certified')
    """

    intervals: tuple[tuple[_ResultNumber, _ResultNumber], ...]
    mass: _ResultNumber
    volume: _ResultNumber
    level: _ResultNumber | None
    risk: _ResultNumber | None
    unique: bool
    digits: int | None
    verdict: Verdict
    method: str
    distribution: Distribution
    lower: Fraction | None
    upper: Fraction | None

    @property
    def certified(self) -> bool:
        """Whether `verdict` is ``certified``."""
        return self.verdict is Verdict.CERTIFIED

    def __repr__(self) -> str:
        intervals_text = " and ".join(
            f"[{', '.join(map(self.format_number, interval))}]" for interval in self.intervals
        )
        fields = [intervals_text or "empty", f"mass={self.format_number(self.mass)}", *self._list_notes()]
        return f"CredibleSet({', '.join(fields)})"

    def _repr_latex_(self) -> str:
        intervals_text = r" \cup ".join(
            format_interval_latex(*map(self.format_number, interval)) for interval in self.intervals
        )
        notes = [f"mass {self.format_number(self.mass)}", *self._list_notes()]
        return format_notebook_latex(intervals_text or r"\emptyset", note=", ".join(notes))

    def _list_notes(self) -> list[str]:
        notes = []
        if not self.unique:
            notes.append("not unique")
        if not self.certified:
            notes.append("not certified")
        return notes

    def format_number(self, number: _ResultNumber) -> str:
        """Format a number of this result as a decimal, correct to one unit in the last place.

        Parameters
        ----------
        number : float or mpmath.mpf
            An endpoint, or `mass`, `volume`, `level` or `risk`.

        Returns
        -------
        str
            `digits` significant digits, or 12 if `digits` is None.

        Examples
        --------
        >>> result = posterior("normal", alpha=0.05, digits=4)
        >>> result.format_number(result.volume)
        '3.920'
        """
        return format_decimal(number, self.digits or 12)


def posterior(
    dist: DistributionLike,
    *,
    alpha: NumberLike | None = None,
    method: str = "hpd",
    center: NumberLike | None = None,
    lower: NumberLike | None = None,
    upper: NumberLike | None = None,
    level: NumberLike | None = None,
    digits: int | None = None,
) -> CredibleSet:
    """Compute a credible set of the distribution `dist`, truncated to [`lower`, `upper`].

    Parameters
    ----------
    dist : str or Distribution
        The posterior distribution, such as ``"gamma(4.5)"``.
    alpha : number or str, optional
        The set has mass 1 - `alpha`, with 0 < `alpha` < 1. Give exactly one of `alpha` and `level`.
    method : {"hpd", "equal-tail", "centered"}, default "hpd"
        The highest density set, the equal-tail interval, or the interval symmetric about `center`.
    center : number or str, optional
        The midpoint, for ``method="centered"`` only.
    lower, upper : number or str, optional
        The truncation bounds. Unbounded by default.
    level : number or str, optional
        Return the set where the truncated density is at least `level`, which minimises the risk.
    digits : int, optional
        The number of significant digits. By default the results are floats.

    Returns
    -------
    CredibleSet
        Its `intervals`, `mass` and `volume`; for an HPD set, also its `level` and `risk`.

    Raises
    ------
    InputError
        If an argument is invalid, two arguments conflict, or there is no mass between the bounds.
    UndecidedError
        If the digits cannot be established within the limits on precision and on subdivision.

    Examples
    --------
    >>> posterior("gamma(4.5)", alpha=0.1, digits=8)
    CredibleSet([1.2156307, 7.6567808], mass=0.90000000)
    """
    distribution = catalog.distribution(dist)
    method = _parse_method(method)
    lower = parse_bound(lower, "lower", "-")
    upper = parse_bound(upper, "upper", "")
    if lower is not None and upper is not None and lower >= upper:
        raise InputError(
            f"lower must be below upper, but they are {format_rational(lower)} and {format_rational(upper)}."
        )
    if (alpha is None) == (level is None):
        raise InputError("Give either alpha, for a set of mass 1 - alpha, or the level K, but not both.")
    if level is not None and method != "hpd":
        raise InputError(f"A level gives an HPD set; for the method {method}, give alpha instead.")
    if (center is None) == (method == "centered"):
        raise InputError("The method centered needs a center, and no other method takes one.")
    alpha = None if alpha is None else parse_probability(alpha)
    level = None if level is None else parse_positive(level, "level")
    center = None if center is None else parse_rational(center, "center")
    target_digits = _DOUBLE_DIGITS if digits is None else validate_digits(digits)
    certified = distribution.certified and (method != "hpd" or has_known_shape(distribution))
    verdict = Verdict.CERTIFIED if certified else Verdict.CHECKED
    enclose_set = _select_solver(method, alpha, level, center)
    unique = True

    def enclose_results() -> list[arb]:
        nonlocal unique
        truncated = TruncatedDistribution(distribution, lower, upper, certified=certified)
        endpoints, set_level, unique = enclose_set(truncated)
        volume = sum(endpoints[1::2], ZERO) - sum(endpoints[::2], ZERO)
        if not certified:  # no symbolic test can show that such an endpoint is exactly 0
            endpoints = [
                ZERO if endpoint.contains(0) and abs(endpoint) * 100**target_digits < volume else endpoint
                for endpoint in endpoints
            ]
        if alpha is None:
            inside, outside = (mass / truncated.total_mass for mass in truncated.split_mass(endpoints))
        else:
            inside, outside = to_arb(1 - alpha), to_arb(alpha)
        set_level = ZERO if set_level is None else set_level / truncated.total_mass
        balls = [inside, volume, set_level, outside + set_level * volume, *endpoints]
        return [ZERO if digits is None and abs(ball) < _UNDERFLOW else ball for ball in balls]

    inputs = (number for number in (alpha, lower, upper, center, level, *distribution.values) if number)
    input_bits = max(max(number.numerator.bit_length(), number.denominator.bit_length()) for number in inputs)
    balls = compute_to_digits(enclose_results, target_digits, SPARE_BITS + 3 * input_bits)
    numbers: list[_ResultNumber] = [to_mpf(ball) if digits else float(ball) for ball in balls]
    mass, volume, set_level, risk, *endpoints = numbers
    if method != "hpd":
        set_level = risk = None
    intervals = tuple(zip(endpoints[::2], endpoints[1::2], strict=True))
    return CredibleSet(
        intervals, mass, volume, set_level, risk, unique, digits, verdict, method, distribution, lower, upper
    )


def _select_solver(
    method: str, alpha: Fraction | None, level: Fraction | None, center: Fraction | None
) -> _Solver:
    if level is not None:
        return lambda truncated: enclose_level_set(truncated, level)
    assert alpha is not None
    if center is not None:
        return lambda truncated: LevelSet(enclose_centred_interval(truncated, alpha, center))
    if method == "equal-tail":
        return lambda truncated: LevelSet(enclose_equal_tail_interval(truncated, alpha))
    return lambda truncated: enclose_hpd_set(truncated, alpha)


def _parse_method(value: str) -> str:
    name = str(value).strip().lower().replace("_", "-").replace(" ", "-")
    if _METHOD_ALIASES.get(name, name) not in METHODS:
        raise make_unknown_name_error("method", str(value), METHODS)
    return _METHOD_ALIASES.get(name, name)

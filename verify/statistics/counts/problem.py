"""A family of counts, with an interval for each count."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Self

from flint import arb, ctx

from verify.errors import InputError, format_value
from verify.mathematics.arithmetic.balls import ZERO
from verify.mathematics.numbers import NumberLike, format_rational, parse_probability, parse_rational
from verify.models.counts import CountFamily
from verify.statistics.counts.user_intervals import IntervalsLike, UserIntervals, parse_intervals
from verify.statistics.intervals.counts import CredibleIntervals, parse_family_spending
from verify.statistics.intervals.spending import SpendingFunction, SpendingLike, parse_tau_max

type TauRange = tuple[Fraction, Fraction]

MAX_INTERVAL_COUNT = 30_000  # examined for one result


@dataclass(frozen=True)
class CountProblem:
    """The interval procedure whose coverage is computed, for a family of counts.

    Attributes
    ----------
    family : CountFamily
        The sampling model.
    intervals : CredibleIntervals or UserIntervals
        The interval for each count.
    spending : SpendingFunction or None
        None for a user's intervals.
    alpha : Fraction or None
        One minus the credibility. For a user's intervals it is optional, and only labels the results.
    tau_max : Fraction or None
        The upper bound of the prior, if there is one.
    tau_range : pair of Fraction, or None
        The range on which the coverage is minimised, if the user chose one.
    """

    family: CountFamily
    intervals: CredibleIntervals | UserIntervals
    spending: SpendingFunction | None
    alpha: Fraction | None
    tau_max: Fraction | None = None
    tau_range: TauRange | None = None

    has_minimum: ClassVar[bool] = True

    @classmethod
    def parse(
        cls,
        family: CountFamily,
        spending: SpendingLike | None,
        alpha: NumberLike | None,
        tau_max: NumberLike | None = None,
        intervals: IntervalsLike | None = None,
        tau_range: Sequence[NumberLike] | None = None,
    ) -> Self:
        exact_alpha = None if alpha is None else parse_probability(alpha)
        function = parse_family_spending(family, spending)
        bound = parse_tau_max(tau_max, function)
        if intervals is None:
            assert exact_alpha is not None
            credible_intervals = CredibleIntervals(family, function, exact_alpha, bound)
            return cls(
                family,
                credible_intervals,
                function,
                exact_alpha,
                bound,
                _parse_range(tau_range, family, bound),
            )
        if spending is not None or bound is not None:
            raise InputError("spending and tau_max define credible intervals; leave them out with your own.")
        user_intervals = parse_intervals(intervals, family)
        return cls(family, user_intervals, None, exact_alpha, None, _parse_range(tau_range, family, None))

    def parse_tau(self, value: NumberLike) -> Fraction:
        """Return `value` as an exact rational, or raise InputError if it is outside the bounds."""
        return _parse_tau(value, self.family, self.tau_max)

    @property
    def label(self) -> str:
        """The name of the spending function, or of the user's intervals."""
        return (
            self.intervals.name if isinstance(self.intervals, UserIntervals) else self.intervals.spending.text
        )

    def describe_settings(self) -> dict[str, str]:
        """Return the text of each setting that has a value."""
        settings = {
            "family": self.family.text,
            "alpha": self.alpha and format_rational(self.alpha),
            "spending": self.spending and self.spending.text,
            "intervals": isinstance(self.intervals, UserIntervals) and self.intervals.name,
            "tau_max": self.tau_max and format_rational(self.tau_max),
        }
        return {name: text for name, text in settings.items() if isinstance(text, str)}

    def is_covered(self, count: int, tau: Fraction) -> bool:
        compare_endpoint = self.intervals.compare_endpoint
        return compare_endpoint(count, 0, tau) <= 0 <= compare_endpoint(count, 1, tau)

    def select_counts(self, low: Fraction, high: Fraction) -> range:
        """Return the counts that affect the coverage on [`low`, `high`] at the working precision."""
        counts = self.family.estimate_probable_counts(float(low), float(high), ctx.prec)
        if self.family.trial_count and self.family.trial_count < 200:  # then a coverage of 0 is exact
            counts = range(self.family.trial_count + 1)
        if (last_count := self.intervals.last_count) is not None:
            counts = range(last_count + 1) if last_count < MAX_INTERVAL_COUNT else counts
            counts = range(min(counts.start, last_count), min(counts.stop, last_count + 1))
        if len(counts) > MAX_INTERVAL_COUNT:
            raise InputError(
                f"This needs the intervals of {len(counts):,} counts, past the limit of "
                f"{MAX_INTERVAL_COUNT:,}; use a smaller family or a narrower range of tau."
            )
        return counts

    def enclose_omitted_mass(self, counts: range, tau: arb) -> arb:
        """Enclose what the counts outside `counts` add to the coverage, whatever their intervals."""
        mass = self.family.enclose_tail(counts.start, tau, False) + self.family.enclose_tail(
            counts.stop, tau, True
        )
        return ZERO.union(mass)

    def make_short_table_error(self, tau: Fraction) -> InputError:
        assert isinstance(self.intervals, UserIntervals)
        return InputError(
            f"{format_value(self.intervals.name)} omits the counts above {self.intervals.last_count}, which "
            f"affect the coverage at tau = {format_rational(tau)}; "
            "add rows, or use a smaller tau or fewer digits."
        )


def _parse_tau(value: NumberLike, family: CountFamily, tau_max: Fraction | None) -> Fraction:
    tau = parse_rational(value, "tau")
    maximum = tau_max or Fraction(family.max_tau)
    if not 0 <= tau <= maximum:
        raise InputError(
            f"tau must lie from 0 to {format_rational(maximum)} for {family}, but is {format_rational(tau)}."
        )
    return tau


def _parse_range(
    value: Sequence[NumberLike] | None, family: CountFamily, tau_max: Fraction | None
) -> TauRange | None:
    if value is None:
        return None
    if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != 2:
        raise InputError(f"tau_range must be a pair (from, to), but is {format_value(value)}.")
    low, high = (_parse_tau(tau, family, tau_max) for tau in value)
    if low >= high:
        raise InputError(
            f"The range of tau must be increasing, "
            f"but is from {format_rational(low)} to {format_rational(high)}."
        )
    return low, high

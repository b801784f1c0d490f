"""The miss probability for any pivot and spending function, by partitioning the support of Z."""

from contextlib import suppress
from fractions import Fraction

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.numbers import parse_rational
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.statistics.coverage import events
from verify.statistics.coverage.branch_and_bound import RangeBound, compute_lipschitz_bound
from verify.statistics.coverage.budget import BUDGET, BudgetExhaustedError
from verify.statistics.coverage.densities import MantissaExponent
from verify.statistics.coverage.partition import EventPartitioner, Partition
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.endpoints import enclose_endpoints

_MAX_POINT_SPLITS = 5000  # of cells, at one tau
_MAX_RANGE_SPLITS = 150  # of cells, for one range of tau


def enclose_coverage(problem: CoverageProblem, tau: Fraction, budget: int = BUDGET) -> arb:
    """Enclose the coverage at `tau` for a constant a2, at the current precision."""
    partitioner = EventPartitioner(problem, events.build_miss_event(problem, tau))
    split_count = budget * (_MAX_POINT_SPLITS + 8 * ctx.prec) // BUDGET
    partition = partitioner.refine_partition(
        partitioner.create_partition(), RealInterval(to_arb(tau)), arb((1, 20 - ctx.prec)), split_count
    )
    coverage = partition.false_mass + partitioner.enclose_undecided_mass(partition)
    if partition.budget_exhausted:
        raise BudgetExhaustedError(coverage)
    return coverage


def check_spending_range(problem: CoverageProblem, taus: list[Fraction]) -> None:
    """Raise InputError if the spending leaves [0, alpha] with positive probability at one of `taus`."""
    spending = problem.spending
    if spending.is_named:
        return
    with arb_precision(256):
        partitioner = EventPartitioner(problem, events.build_out_of_range_condition(spending))
        for tau in taus:
            partition = partitioner.refine_partition(
                partitioner.create_partition(), RealInterval(to_arb(tau)), arb(1e-15), _MAX_RANGE_SPLITS
            )
            if partition.true_cell:
                cells = [partition.true_cell]
            else:  # an undefined value leaves its cell undecided
                cells = [cell for cell in partition.undecided_cells if partitioner.compute_mass(cell) > 1e-12]
            for cell in cells:
                with suppress(InsufficientPrecisionError):
                    t = tau - parse_rational(to_mpf(partitioner.choose_split_point(cell)), "t")
                    # Its error reports p and t.
                    enclose_endpoints(problem.family.pivot, spending, problem.alpha, t, Fraction(1))


class GeneralMissEvaluator:
    """A MissEvaluator whose state is the partition for a range of tau, which its subranges refine."""

    def __init__(self, problem: CoverageProblem, tolerance: arb) -> None:
        self.problem = problem
        self.partitioner = EventPartitioner(problem, events.build_miss_event(problem))
        self.min_mass = tolerance / 100
        self.point_values: dict[MantissaExponent, arb] = {}

    @property
    def split_count(self) -> int:
        return self.partitioner.split_count

    def enclose_point(self, tau: arb, state: Partition | None = None, min_mass: arb = ZERO) -> arb:
        partitioner = self.partitioner
        tau_max = self.problem.tau_max
        if tau.is_zero() or not (tau_max is None or tau < to_arb(tau_max)):
            # The coverage may jump on a bound, so this value is not kept for the mean value theorem.
            try:
                return ONE - enclose_coverage(self.problem, tau_max if tau > 0 and tau_max else Fraction(0))
            except BudgetExhaustedError as exhausted:
                return ONE - exhausted.enclosure
        partition = partitioner.refine_partition(
            state or partitioner.create_partition(),
            RealInterval(tau),
            self.min_mass.max(min_mass),
            _MAX_POINT_SPLITS,
        )
        value = partition.true_mass + partitioner.enclose_undecided_mass(partition)
        self.point_values[tau.man_exp()] = value
        return value

    def bound_range(
        self, low: arb, split_point: arb, high: arb, state: Partition | None, threshold: arb
    ) -> RangeBound[Partition]:
        tau = RealInterval(low, high)
        partition = self.partitioner.refine_partition(
            state or self.partitioner.create_partition(), tau, self.min_mass, _MAX_RANGE_SPLITS
        )
        bound = (ONE - partition.false_mass).upper()
        if bound <= threshold:
            return RangeBound(bound, None, partition)
        # The error of the bounds below is about the square of the undecided mass, so this suffices.
        min_mass = (bound - partition.true_mass) ** 2 / 16
        if not high.is_finite():
            return RangeBound(bound, self.enclose_point(split_point, partition, min_mass), partition)
        # Bounds from the mean value theorem converge quadratically at a smooth extremum.
        slope, nonsmooth_mass = self._enclose_slope(partition, tau)
        endpoint_bound = (self._compute_lipschitz_bound(low, high, slope) + nonsmooth_mass).upper()
        if endpoint_bound <= threshold:
            return RangeBound(endpoint_bound, None, partition)
        value = self.enclose_point(split_point, partition, min_mass)
        centred_bound = value + (slope * (tau - RealInterval(split_point))).high
        left_bound = self._compute_lipschitz_bound(low, split_point, slope)
        right_bound = self._compute_lipschitz_bound(split_point, high, slope)
        for smooth_bound in (centred_bound, left_bound.max(right_bound)):
            bound = min(bound, (smooth_bound + nonsmooth_mass).upper())
        return RangeBound(bound, value, partition)

    def _enclose_slope(self, partition: Partition, tau: RealInterval) -> tuple[RealInterval, arb]:
        """Return the miss mass's derivative in tau over smooth undecided cells, and the mass of the rest."""
        slope = RealInterval(ZERO)
        nonsmooth_mass = ZERO
        for cell in partition.undecided_cells:
            mass = self.partitioner.compute_mass(cell)
            derivative = self.partitioner.enclose_mass_derivative(cell, tau)
            if derivative and abs(derivative).high * (tau.high - tau.low) < 4 * mass:
                slope += derivative
            else:
                nonsmooth_mass += mass
        return slope, nonsmooth_mass

    def _compute_lipschitz_bound(self, low: arb, high: arb, slope: RealInterval) -> arb:
        """Bound the miss probability on [`low`, `high`] by its endpoint values and its derivative `slope`."""
        low_value, high_value = (self.point_values.get(tau.man_exp(), ONE).upper() for tau in (low, high))
        return compute_lipschitz_bound(high - low, low_value, high_value, slope)

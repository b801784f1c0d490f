"""Intervals and coverage for the families of counts, whose inputs cannot be drawn from a pivot."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from verify.mathematics.numbers import FloatArray
from verify.models.counts import CountFamily
from verify.models.families import Family
from verify.statistics.intervals.counts import parse_family_spending
from verify.testing import sampling
from verify.testing.positions import Resolution
from verify.testing.problems.base import ArgumentRule, Inputs, Mistake, Problem
from verify.testing.problems.coverage import PointwiseCoverageProblem
from verify.testing.problems.interval import FamilyProblem, IntervalProblem
from verify.testing.sampling import InputSampler


@dataclass(frozen=True)
class CountFamilyProblem(FamilyProblem):
    """Overrides the methods of a problem that need a pivot."""

    spending: str = CountFamily.default_spending

    def parse_model(self, text: str) -> Family:
        family = super().parse_model(text)
        parse_family_spending(family, self.spending)
        return family

    def _draw_within_depth(self, suite: str, sampler: InputSampler, model: Family) -> Inputs:
        return self.draw_arguments(suite, sampler, model)

    def list_grid_suites(self) -> list[str]:
        return ["special"] if self.model_parameters else []

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Family]]:
        return Problem.list_argument_rules(self, resolution, generator)

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        if self.spending != "posterior-equal-tails":
            yield "posterior-equal-tails", partial(self.compute_with_equal_posterior_tails, inputs)
        yield "credibility-as-alpha", partial(self.compute_with_complementary_alpha, inputs)


class CountIntervalProblem(CountFamilyProblem, IntervalProblem):
    """a1 is the count, and a2 is always 1."""

    argument_suites = ("boundary", "tails", "tiny-alpha")

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Family) -> Inputs:
        assert isinstance(model, CountFamily)
        alpha = sampler.draw_small_probability(4, 12) if suite == "tiny-alpha" else sampler.draw_alpha(suite)
        offset = sampler.draw_choice((0, 0, 1, 2))
        if suite == "boundary" or (suite == "tails" and model.trial_count):
            offset = min(offset if suite == "boundary" else offset + 3, model.trial_count or offset)
            count = sampler.draw_choice((offset, model.trial_count - offset)) if model.trial_count else offset
        elif model.trial_count:
            count = round(sampler.draw_uniform(0, model.trial_count))
        else:
            signal = (
                sampler.draw_log_uniform(100, 10_000) if suite == "tails" else sampler.draw_uniform(0, 20)
            )
            count = round(model.compute_mean(signal))
        return float(count), 1.0, alpha

    def get_shift_scales(self, inputs: Inputs, written: bool) -> list[float]:
        return [0, 0, *super().get_shift_scales(inputs, written)[2:]]

    def enclose_references(self, inputs: FloatArray) -> None:
        return None

    def get_abscissa(self, inputs: Inputs) -> tuple[str, float]:
        return "count", inputs[0]

    def compute_tail_masses(self, inputs: Inputs, value: float) -> None:  # type: ignore[override]
        return None

    def compute_retained_mass(self, inputs: Inputs) -> float:
        return 1.0


class CountCoverageProblem(CountFamilyProblem, PointwiseCoverageProblem):
    argument_suites = ("boundary",)

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Family) -> Inputs:
        assert isinstance(model, CountFamily)
        alpha = sampler.draw_alpha(suite)
        if suite == "boundary":
            tau = sampler.draw_choice((0, 1, 1)) * sampler.draw_small_probability(1, 6)
        else:
            tau = sampler.draw_uniform(0.01, 0.99) * (1 if model.trial_count else 20)
        return sampling.round_to_digits(tau, 3), alpha


COUNT_PROBLEMS: dict[str, type[Problem]] = {
    problem.kind: problem for problem in (CountIntervalProblem, CountCoverageProblem)
}

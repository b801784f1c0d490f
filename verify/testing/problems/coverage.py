"""Frequentist coverage, as a function of tau and alpha."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import ClassVar

from verify.errors import UndecidedError
from verify.models.families import Family
from verify.statistics.coverage.pointwise import coverage
from verify.testing import sampling
from verify.testing.problems.base import Inputs, Mistake, Reference
from verify.testing.problems.interval import FamilyProblem, compute_y0
from verify.testing.sampling import InputSampler
from verify.verdict import Verdict

MIN_DIGITS = 10


class PointwiseCoverageProblem(FamilyProblem):
    kind = "coverage"
    arguments = ("tau", "alpha")
    argument_suites: ClassVar[tuple[str, ...]] = ("tails", "threshold", "tiny-alpha", "boundary")

    def evaluate_model(self, model: Family, arguments: Sequence[Fraction], digits: int) -> Reference:
        tau, alpha = arguments
        result = coverage(model, tau, alpha=alpha, spending=self.spending, digits=digits)
        if result.digits < min(digits, MIN_DIGITS):
            raise UndecidedError(
                f"Quadrature gives only {result.digits} digits here, "
                f"but a reference needs {min(digits, MIN_DIGITS)}."
            )
        return Reference((result.value,), result.digits, Verdict(result.verdict))

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Family) -> Inputs:
        # A smaller alpha would make the coverage, about 1 - alpha, round to 1.
        alpha = sampler.draw_small_probability(4, 12) if suite == "tiny-alpha" else sampler.draw_alpha(suite)
        kink = compute_y0(model.pivot, alpha) + compute_y0(
            model.pivot.reflect(), alpha
        )  # Ginv(1 - c) - Ginv(c)
        if suite == "threshold":
            offset = sampler.draw_choice((1, -1)) * 10 ** -sampler.draw_uniform(2, 14)
            return sampling.round_to_digits(kink * (1 + offset), sampling.WRITTEN_DIGITS), alpha
        if suite == "boundary":
            multiple = sampler.draw_choice((0, 1, 1)) * sampler.draw_small_probability(2, 15)
        else:
            multiple = sampler.draw_log_uniform(3, 100) if suite == "tails" else sampler.draw_uniform(0.05, 2)
        return sampling.round_to_digits(kink * multiple, 3), alpha

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        yield "no-truncation", lambda: (1 - inputs[1],)
        yield "posterior-equal-tails", partial(self.compute_with_equal_posterior_tails, inputs)
        yield "credibility-as-alpha", partial(self.compute_with_complementary_alpha, inputs)

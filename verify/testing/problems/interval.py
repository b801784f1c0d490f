"""The paper's interval, as a function of a1, a2 and alpha."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb

from verify import formulas
from verify.errors import InputError, UndecidedError
from verify.mathematics.arithmetic.balls import BALLS, NAN
from verify.mathematics.numbers import FloatArray
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.models import catalog
from verify.models.distribution import Distribution
from verify.models.families import Family
from verify.statistics.intervals.endpoints import enclose_endpoints
from verify.statistics.intervals.interval import interval
from verify.statistics.intervals.spending import parse_spending
from verify.testing import sampling
from verify.testing.positions import Resolution
from verify.testing.problems.base import (
    ArgumentRule,
    Inputs,
    Mistake,
    Problem,
    Reference,
    Values,
    make_constant_rule,
)
from verify.testing.sampling import InputSampler

_SCREENING_BITS = 64  # one limb in Arb
_compute_threshold = BALLS.compile(formulas.threshold, (formulas.alpha,))


def compute_y0(pivot: Distribution, alpha: float) -> float:
    return -sampling.compute_quantile(pivot, lambda: _compute_threshold(arb(alpha)))


@dataclass(frozen=True)
class FamilyProblem(Problem[Family]):
    """A problem about a family and a spending function."""

    spending: str = "equal-tails"

    def parse_model(self, text: str) -> Family:
        return catalog.family(text)

    def validate_settings(self) -> None:
        super().validate_settings()
        parse_spending(self.spending)

    def compute_with_equal_posterior_tails(self, inputs: Inputs) -> Values:
        return replace(self, spending="posterior-equal-tails").compute_values(inputs)


class IntervalProblem(FamilyProblem):
    kind = "interval"
    arguments = ("a1", "a2", "alpha")
    argument_suites = ("tails", "threshold", "tiny-alpha")

    def get_output_names(self, count: int = 2) -> tuple[str, ...]:
        return ("lower", "upper")

    def evaluate_model(self, model: Family, arguments: Sequence[Fraction], digits: int) -> Reference:
        a1, a2, alpha = arguments
        result = interval(model, a1, a2, alpha=alpha, spending=self.spending, digits=digits)
        return Reference(tuple(result), digits, result.verdict)

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Family) -> Inputs:
        alpha = sampler.draw_alpha(suite)
        a2 = 1.0 if model.kind == "scale" else sampler.draw_choice((1.0, 0.25, 2.5, 1.7))
        if suite == "tails":
            a1 = sampling.draw_tail_point(model.pivot, sampler, max_depth=1e6, max_magnitude=1e8, scale=-a2)
        elif suite == "threshold":
            y0 = compute_y0(model.pivot, alpha)
            offset = sampler.draw_choice((1, 1, -1)) * 10 ** -sampler.draw_uniform(2, 15)
            a1 = sampling.round_to_digits(a2 * (y0 + offset * (abs(y0) or 1)), sampling.WRITTEN_DIGITS)
        else:  # half on either side of y0
            below = (
                sampler.draw_uniform(alpha, 0.9)
                if sampler.draw_choice((True, False))
                else alpha * sampler.draw_log_uniform(0.01, 0.8)
            )
            a1 = sampling.compute_central_point(model.pivot, below, scale=-a2)
        return a1, a2, alpha

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Family]]:
        near_zero = [sign * 10.0**-decades for decades in (4, 8, 12) for sign in (-1, 1)]
        a1_values = (0.0, 1e-8) if resolution == "coarse" else (0.0, *near_zero)
        rules = super().list_argument_rules(resolution, generator)
        return rules + [make_constant_rule(a1, 1.0, 0.05) for a1 in a1_values]

    def enclose_references(self, inputs: FloatArray) -> tuple[FloatArray, FloatArray] | None:
        if self.parameters or sampling.needs_quadrature(pivot := self.parse_model(self.family).pivot):
            return None
        spending = parse_spending(self.spending)
        a1, a2, alpha = inputs.T
        valid = np.isfinite(a1) & (a2 > 0) & (a2 < np.inf) & (alpha > 0) & (alpha < 1)
        rows = []
        with arb_precision(_SCREENING_BITS):
            for a1, a2, alpha in inputs[valid].tolist():
                try:
                    lower, upper = enclose_endpoints(
                        pivot, spending, Fraction(alpha), Fraction(a1), Fraction(a2)
                    )
                except InsufficientPrecisionError, InputError, UndecidedError:
                    lower = upper = NAN  # retried at higher precision, which also reports any error
                rows.append(
                    (float(lower), float(upper), float(lower.rad()), float(upper.rad()), lower.is_zero())
                )
        table = np.full((len(inputs), 5), np.nan)
        table[valid] = np.reshape(rows, (-1, 5))
        midpoints = table[:, :2]
        # Doubling the radius and adding an ulp covers the rounding of both to doubles.
        error_bounds = 2 * table[:, 2:4] + np.spacing(abs(midpoints))
        error_bounds[table[:, 4] == 1, 0] = 0
        return midpoints, error_bounds

    def get_abscissa(self, inputs: Inputs) -> tuple[str, float]:
        return "t = a1 / a2", inputs[0] / inputs[1]

    def generate_equivalent_inputs(self, inputs: Inputs) -> Iterator[Inputs]:
        yield (inputs[0] / inputs[1], 1.0, *inputs[2:])

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float]:
        below, above = self.build_model(inputs).pivot.ball_functions.compute_tails(
            (arb(value) - inputs[0]) / inputs[1]
        )
        return float(below), float(above)

    def compute_retained_mass(self, inputs: Inputs) -> float:
        return self.compute_tail_masses(inputs, 0)[1]

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        G = self.build_model(inputs).pivot.ball_functions
        a1, a2, alpha = map(arb, inputs[:3])
        correct_q = G.sf(-a1 / a2)
        misprinted_q = G.cdf(a1 / a2)

        def evaluate_definition2(q: arb, choose: Callable[[Iterable[float]], float]) -> tuple[float, float]:
            outside = (1 - q + alpha * q) / 2
            upper = choose(float(a1 + a2 * G.isf(mass)) for mass in (alpha * q, outside))
            return max(0, float(a1 + a2 * G.ppf(outside))), upper

        def evaluate_misprinted_lemma2() -> tuple[float, float]:
            t = -float(G.isf(misprinted_q))  # the t at which the correct q equals `misprinted_q`
            lower, upper = self.compute_values((t, 1.0, *inputs[2:]))
            return float(a1 + a2 * (float(lower) - t)) if lower else 0, float(a1 + a2 * (float(upper) - t))

        def evaluate_untruncated(min_lower: float, min_upper: float) -> tuple[float, float]:
            lower, upper = (float(a1 + a2 * quantile(alpha / 2)) for quantile in (G.ppf, G.isf))
            return max(min_lower, lower), max(min_upper, upper)

        yield "min-for-max", partial(evaluate_definition2, correct_q, min)
        yield "reflected-cdf", partial(evaluate_definition2, misprinted_q, max)
        yield "reflected-cdf", evaluate_misprinted_lemma2
        if self.build_model(inputs).pivot.centre != 0:
            yield "min-for-max reflected-cdf", partial(evaluate_definition2, misprinted_q, min)
        for minimums in ((-math.inf, -math.inf), (0, -math.inf), (0, 0)):
            yield "no-truncation", partial(evaluate_untruncated, *minimums)
        yield "posterior-equal-tails", partial(self.compute_with_equal_posterior_tails, inputs)
        yield "credibility-as-alpha", partial(self.compute_with_complementary_alpha, inputs)

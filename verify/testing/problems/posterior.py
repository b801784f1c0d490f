"""A posterior's credible set, as a function of alpha."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from flint import arb

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import parse_rational
from verify.models import catalog
from verify.models.distribution import Distribution
from verify.statistics.credible_sets.posterior import posterior
from verify.testing.problems.base import Inputs, Mistake, Problem, Reference, Value
from verify.testing.sampling import InputSampler


@dataclass(frozen=True)
class PosteriorProblem(Problem[Distribution]):
    method: str = "hpd"
    center: str = ""
    lower_bound: str = ""
    upper_bound: str = ""

    kind = "posterior"
    arguments = ("alpha",)
    argument_suites = ("tiny-alpha",)

    def get_output_names(self, count: int = 2) -> tuple[str, ...]:
        """Return lower and upper, then lower2 and upper2 for a second interval, and so on."""
        return tuple(f"{('lower', 'upper')[i % 2]}{i // 2 + 1 if i > 1 else ''}" for i in range(count))

    def parse_model(self, text: str) -> Distribution:
        return catalog.distribution(text)

    def varies_parameters(self, suite: str) -> bool:
        return suite != "tails" or bool(self.lower_bound) or "background" in self.parameters

    def evaluate_model(self, model: Distribution, arguments: Sequence[Fraction], digits: int) -> Reference:
        result = posterior(
            model,
            alpha=arguments[0],
            method=self.method,
            center=self.center or None,
            lower=self.lower_bound or None,
            upper=self.upper_bound or None,
            digits=digits,
        )
        if not result.unique:
            raise InputError(f"The set is not unique for {model}, so it has no reference value.")
        return Reference(tuple(*piece for piece in result.intervals), digits, result.verdict)

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Distribution) -> Inputs:
        if suite == "tiny-alpha" or self.parameters:
            return (sampler.draw_alpha(suite),)
        return (sampler.draw_uniform(0.01, 0.5),)  # alpha is the only input, so it must vary continuously

    def get_abscissa(self, inputs: Inputs) -> tuple[str, float]:
        index = 1 if self.parameters else 0
        return self.inputs[index], inputs[index]

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float]:
        below, above = self.build_model(inputs).ball_functions.compute_tails(arb(value))
        return float(below), float(above)

    def compute_retained_mass(self, inputs: Inputs) -> float:
        functions = self.build_model(inputs).ball_functions
        sides = ((functions.sf, self.lower_bound), (functions.cdf, self.upper_bound))
        return min(
            (float(tail(to_arb(parse_rational(bound, "A bound")))) for tail, bound in sides if bound),
            default=1.0,
        )

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        def compute_clipped() -> list[Value]:
            minimum = parse_rational(self.lower_bound, "A bound") if self.lower_bound else -math.inf
            maximum = parse_rational(self.upper_bound, "A bound") if self.upper_bound else math.inf
            return [min(max(end, minimum), maximum) for end in compute_untruncated()]

        compute_untruncated = partial(replace(self, lower_bound="", upper_bound="").compute_values, inputs)
        yield "no-truncation", compute_untruncated
        yield "no-truncation", compute_clipped
        yield (
            "posterior-equal-tails",
            partial(replace(self, method="equal-tail", center="").compute_values, inputs),
        )
        yield "credibility-as-alpha", partial(self.compute_with_complementary_alpha, inputs)

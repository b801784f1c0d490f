"""A distribution's functions: the density, both tails, their logarithms and their inverses."""

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import ClassVar

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.numbers import parse_rational
from verify.mathematics.precision import arb_precision, digits_to_bits
from verify.models import catalog
from verify.models.distribution import Distribution
from verify.models.evaluation import Point
from verify.testing import sampling
from verify.testing.positions import MAX_DOUBLE_DEPTH, Position, Resolution, list_positions
from verify.testing.problems.base import ArgumentRule, Inputs, Mistake, Problem, Reference, make_constant_rule
from verify.testing.sampling import InputSampler

_SPECIAL_POINTS = (0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 1e300, -1e300)
_SPECIAL_PROBABILITIES = (0.25, 0.75, 1 - 2**-53, 0.5 + 2**-53, 0.5 - 2**-54)
_MIN_LOGARITHM = -87  # below this, the exponential underflows in float32


class DistributionFunctionProblem(Problem[Distribution]):
    argument_suites = ("tails",)
    accepts_nonfinite = True
    function_name: ClassVar[str]
    complement_name: ClassVar[str] = ""  # the same function of the other tail
    max_depth: ClassVar[float] = MAX_DOUBLE_DEPTH  # decades of tail mass in the grid suites

    def parse_model(self, text: str) -> Distribution:
        """Parse a distribution; for a family, return its pivot, whose cdf is G."""
        is_family = text.partition("(")[0].strip().lower() in catalog.FAMILIES
        return catalog.family(text).pivot if is_family else catalog.distribution(text)

    def evaluate_model(self, model: Distribution, arguments: Sequence[Point], digits: int) -> Reference:
        value = model.enclose_to_digits(self.function_name, arguments[0], digits)
        return Reference((to_mpf(value),), digits, model.verdict)

    def list_grid_suites(self) -> list[str]:
        return ["decades", "special", *super().list_grid_suites(), "argument-types"]

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Distribution]]:
        return [
            partial(self._locate_within_depth, position)
            for position in list_positions(resolution, generator)
            if position.region == "centre" or position.decades <= self.max_depth
        ]

    def _locate_within_depth(self, position: Position, model: Distribution) -> Inputs:
        is_deep = position.region == "tail" and position.decades > sampling.MAX_QUADRATURE_DEPTH
        if is_deep and sampling.needs_quadrature(model):
            raise InputError(f"A tail mass of 10^-{position.decades:g} is past the limit for quadrature.")
        return (self.locate_position(position, model),)

    def locate_position(self, position: Position, model: Distribution) -> float:
        raise NotImplementedError

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        if self.complement_name and math.isfinite(inputs[0]):
            enclose = partial(self.build_model(inputs).enclose_function, self.complement_name)
            yield "other-tail", lambda: [enclose(Fraction(inputs[0]))]


class PointFunctionProblem(DistributionFunctionProblem):
    """A function of a point x."""

    arguments = ("x",)

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Distribution) -> Inputs:
        if suite == "tails":
            return (sampling.draw_tail_point(model, sampler, max_depth=300, max_magnitude=1e150),)
        if suite == "ordinary":
            return (sampling.compute_central_point(model, sampler.draw_uniform(0.01, 0.99)),)
        return (
            sampling.compute_tail_point(
                model, sampler.draw_log_uniform(1, 30), sampler.draw_choice((False, True))
            ),
        )

    def locate_position(self, position: Position, model: Distribution) -> float:
        return position.to_point(model)

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Distribution]]:
        rules = super().list_argument_rules(resolution, generator)
        offsets = (0,) if resolution == "coarse" else (0, -1e-9, 1e-9, 1e-300)
        rules += [partial(_locate_support_end, index, offset) for index in (0, 1) for offset in offsets]
        return rules if resolution == "coarse" else [*rules, *map(make_constant_rule, _SPECIAL_POINTS)]

    def get_shift_scales(self, inputs: Inputs, written: bool) -> list[float]:
        scales = super().get_shift_scales(inputs, written)
        if self.build_model(inputs).is_discrete or not math.isfinite(inputs[0]):
            scales[0] = 0  # a shift would cross a jump
        return scales


class PdfProblem(PointFunctionProblem):
    kind = "pdf"
    function_name = "pdf"


class LogPdfProblem(PointFunctionProblem):
    kind = "logpdf"
    function_name = "logpdf"
    max_depth = math.inf
    min_error_scale = 1.0  # an absolute error in the logarithm is a relative error in the density

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float] | None:
        return (math.exp(value), 1.0) if -math.inf < value < _MIN_LOGARITHM else None


class CdfProblem(PointFunctionProblem):
    kind = "cdf"
    function_name = "cdf"
    complement_name = "sf"

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float]:
        return value, 1.0


class SurvivalProblem(CdfProblem):
    kind = "sf"
    function_name = "sf"
    complement_name = "cdf"


class LogCdfProblem(PointFunctionProblem):
    kind = "logcdf"
    function_name = "logcdf"
    complement_name = "logsf"
    max_depth = math.inf

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float] | None:
        return (math.exp(value), -math.expm1(value)) if value <= 0 else None


class LogSurvivalProblem(LogCdfProblem):
    kind = "logsf"
    function_name = "logsf"
    complement_name = "logcdf"


class QuantileProblem(DistributionFunctionProblem):
    kind = "quantile"
    function_name = "ppf"
    complement_name = "isf"
    arguments = ("probability",)

    def evaluate_model(self, model: Distribution, arguments: Sequence[Point], digits: int) -> Reference:
        (probability,) = arguments
        above = probability if self.function_name == "isf" else 1 - probability
        is_degenerate = model.support[0] == model.support[1]
        if model.is_discrete and (above == 1 or (is_degenerate and not above)):
            raise InputError(
                f"The {self.kind} of {model} at {probability} is a matter of convention; remove the case."
            )
        if (edge := model.support[1]).is_Rational and edge and 0 < above < 1 and not model.is_discrete:
            # Root finding is slow for a quantile that equals the upper support end to `digits` digits.
            end = parse_rational(edge, "The support's end")
            with arb_precision(2 * digits_to_bits(digits)):
                if model.enclose_function("sf", end - abs(end) / 10 ** (digits + 1)) > to_arb(
                    Fraction(above)
                ):
                    return Reference((end,), digits, model.verdict)
        return super().evaluate_model(model, arguments, digits)

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Distribution) -> Inputs:
        if suite == "ordinary":
            return (sampler.draw_uniform(0.01, 0.99),)
        if sampler.draw_choice((True, False, False, False)):
            return (
                sampling.round_to_digits(1 - sampler.draw_small_probability(1, 13), sampling.WRITTEN_DIGITS),
            )
        if suite == "shapes":
            return (sampler.draw_small_probability(0.35, 30),)
        return (
            sampler.draw_choice(
                (sampler.draw_small_probability(3, 100), sampler.draw_small_probability(100, 300))
            ),
        )

    def locate_position(self, position: Position, model: Distribution) -> float:
        return position.to_probability()

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Distribution]]:
        probabilities = (0.0, 1.0) if resolution == "coarse" else (0.0, 1.0, *_SPECIAL_PROBABILITIES)
        return [*super().list_argument_rules(resolution, generator), *map(make_constant_rule, probabilities)]

    def get_shift_scales(self, inputs: Inputs, written: bool) -> list[float]:
        scales = super().get_shift_scales(inputs, written)
        # 1 - p is exact, so p is measured from the nearer of 0 and 1, unless a program had to parse it.
        if not written or inputs[0] == 1:
            scales[0] = min(inputs[0], 1 - inputs[0])
        return scales

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float] | None:
        if not math.isfinite(value):
            return None
        model = self.build_model(inputs)
        below, above = (float(model.enclose_function(name, Fraction(value))) for name in ("cdf", "sf"))
        return below, above


class PpfProblem(QuantileProblem):
    kind = "ppf"


class InverseSurvivalProblem(QuantileProblem):
    kind = "isf"
    function_name = "isf"
    complement_name = "ppf"


FUNCTION_PROBLEMS = (
    PdfProblem,
    LogPdfProblem,
    CdfProblem,
    LogCdfProblem,
    SurvivalProblem,
    LogSurvivalProblem,
    QuantileProblem,
    PpfProblem,
    InverseSurvivalProblem,
)


def _locate_support_end(index: int, relative_offset: float, model: Distribution) -> Inputs:
    """Return a point at or next to the lower (`index` 0) or the upper end of the support."""
    end = float(model.support[index])
    if math.isinf(end):
        raise InputError(f"The support of {model} has no such end.")
    if model.is_discrete:  # R treats a number within 1e-7 of an integer as that integer
        return (end + math.copysign(1, relative_offset) if relative_offset else end,)
    offset = relative_offset * (abs(end) or 1)
    return (sampling.round_to_digits(end + offset, sampling.WRITTEN_DIGITS) if offset else end,)

"""The base class of problems: free parameters, suites and reference values."""

import math
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar, NamedTuple, SupportsFloat, cast

from verify.errors import InputError, format_value
from verify.mathematics.numbers import FloatArray, format_rational, parse_rational
from verify.models.distribution import Distribution, RestrictedDistribution
from verify.models.families import Family
from verify.testing.float_formats import FLOAT64, FloatFormat
from verify.testing.parameters import BOUND_PARAMETERS, INTEGER_PARAMETERS, PARAMETERS
from verify.testing.positions import Resolution, Window, make_central_window
from verify.testing.sampling import (
    MAX_QUADRATURE_DEPTH,
    InputSampler,
    Point,
    draw_point,
    generate_points,
    needs_quadrature,
)
from verify.verdict import Verdict

type Inputs = tuple[float, ...]
type Value = Fraction | float  # a float only for an infinity, NaN or the midpoint of an enclosure
type Values = tuple[Value, ...]
type Mistake = tuple[str, Callable[[], Iterable[SupportsFloat]]]  # a name, and its erroneous output
type Implementation = Callable[..., object]  # the function under test
type ArgumentRule[Model] = Callable[[Model], Inputs]  # computes the arguments of a case from its model
REFERENCE_DIGITS = 22  # resolves errors of a small fraction of an ulp

_FREE_PARAMETER = re.compile(rf"(?<![\w.])({'|'.join([*PARAMETERS, *BOUND_PARAMETERS])})\b(?!\s*[=(])", re.I)
_DISTANT_BOUNDS = {"low": Fraction(-(10**400)), "high": Fraction(10**400)}


class Reference(NamedTuple):
    """The expected output of one case."""

    values: Values
    digits: int  # may be below the requested number for a result of quadrature
    verdict: Verdict


@dataclass(frozen=True)
class Problem[Model: Distribution | Family = Any]:
    """A function of doubles: first its `arguments`, then the free parameters of `family`.

    The additional fields of a subclass are its settings, which are all strings.
    """

    family: str
    kind: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]
    argument_suites: ClassVar[tuple[str, ...]]
    accepts_nonfinite: ClassVar[bool] = False  # whether an argument may be infinite or NaN
    min_error_scale: ClassVar[float] = 0.0  # the default tolerance is relative to at least this size

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.lower() for name in _FREE_PARAMETER.findall(self.family)))

    @cached_property
    def model_parameters(self) -> tuple[str, ...]:
        """The free parameters other than truncation bounds."""
        return tuple(name for name in self.parameters if name not in BOUND_PARAMETERS)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return self.arguments + self.parameters

    @cached_property
    def suites(self) -> tuple[str, ...]:
        varied = (
            suite
            for name in self.model_parameters
            for suite in PARAMETERS[name].samplers
            if self.varies_parameters(suite)
        )
        return tuple(dict.fromkeys(("ordinary", *self.argument_suites, *varied, *self.list_grid_suites())))

    def list_grid_suites(self) -> list[str]:
        suites = ["decades", "extremes", "special"] if self.model_parameters else []
        return suites if self.parameters == self.model_parameters else [*suites, "truncation"]

    @property
    def settings(self) -> dict[str, str]:
        return {field.name: value for field in fields(self)[1:] if (value := getattr(self, field.name))}

    def get_output_names(self, count: int = 1) -> tuple[str, ...]:
        return (self.kind,)

    def varies_parameters(self, suite: str) -> bool:
        """Return whether `suite` uses its own ranges for the free parameters, not the ordinary ones."""
        return suite != "tails"

    def parse_model(self, text: str) -> Model:
        raise NotImplementedError

    def build_model(self, inputs: Sequence[float]) -> Model:
        """Build the family or distribution, with the last elements of `inputs` as its free parameters."""
        return _build_cached_model(self, tuple(inputs[len(inputs) - len(self.parameters) :]))

    def substitute_parameters(self, values: Mapping[str, float | Fraction]) -> str:
        """Return `family` with `values` in place of its free parameters."""
        return _FREE_PARAMETER.sub(
            lambda name: format_rational(Fraction(values[name[1].lower()])), self.family
        )

    def validate_settings(self) -> None:
        if self.parameters != self.model_parameters and not self.family.lower().startswith("truncated"):
            raise InputError(
                f"low and high can be free only in the outermost call, as in truncated(normal, low, high), "
                f"but the model is {format_value(self.family)}."
            )
        parameters = self.draw_model_parameters("ordinary", InputSampler(next(generate_points(""))))
        self._build_untruncated(parameters)

    def draw_case(self, suite: str, point: Point, float_format: FloatFormat = FLOAT64) -> Inputs:
        """Return the inputs at `point`. Raises InputError or UndecidedError if they have no reference."""
        sampler = InputSampler(point)
        if float_format != FLOAT64:
            sampler.max_depth = int(-math.log10(float_format.min_normal))
        parameters = self.draw_model_parameters(suite, sampler)
        window = None
        if self.parameters != self.model_parameters:
            window = make_central_window(sampler.draw_uniform(0.5, 2), sampler.draw_uniform(0.5, 2))
        parameters = self.complete_parameters(parameters, window, float_format)
        return self.build_case(partial(self._draw_within_depth, suite, sampler), parameters, float_format)

    def _draw_within_depth(self, suite: str, sampler: InputSampler, model: Model) -> Inputs:
        if needs_quadrature(model.pivot if isinstance(model, Family) else cast(Distribution, model)):
            sampler.max_depth = MAX_QUADRATURE_DEPTH
        return self.draw_arguments(suite, sampler, model)

    def draw_model_parameters(self, suite: str, sampler: InputSampler) -> Inputs:
        suite = suite if self.varies_parameters(suite) else "ordinary"
        ranges = (PARAMETERS[name].samplers for name in self.model_parameters)
        return tuple(by_suite.get(suite, by_suite["ordinary"])(sampler) for by_suite in ranges)

    def complete_parameters(
        self, model_parameters: Inputs, window: Window | None, float_format: FloatFormat
    ) -> Inputs:
        """Add the free bounds at `window` to `model_parameters`, and round all to `float_format`."""
        values = dict(zip(self.model_parameters, model_parameters, strict=True))
        if self.parameters != self.model_parameters:
            distribution = cast(Distribution, self._build_untruncated(model_parameters))
            for name, position in zip(BOUND_PARAMETERS, window or make_central_window(1, 1), strict=True):
                if name in self.parameters:
                    values[name] = position.to_point(distribution)
        return _round_inputs([values[name] for name in self.parameters], float_format)

    def _build_untruncated(self, model_parameters: Inputs) -> Model | Distribution:
        values = dict(zip(self.model_parameters, model_parameters, strict=True))
        model = self.parse_model(self.substitute_parameters({**values, **_DISTANT_BOUNDS}))
        return model.base if isinstance(model, RestrictedDistribution) else model

    def build_case(self, rule: ArgumentRule[Model], parameters: Inputs, float_format: FloatFormat) -> Inputs:
        """Return the inputs of a case. Raises InputError or UndecidedError if they have no reference."""
        inputs = (*_round_inputs(rule(self.build_model(parameters)), float_format), *parameters)
        self.compute_values(inputs)
        return inputs

    def list_argument_rules(
        self, resolution: Resolution, generator: random.Random
    ) -> list[ArgumentRule[Model]]:
        """List the arguments that a grid suite crosses with one set of parameters."""
        return [
            partial(self._draw_within_depth, suite, InputSampler(draw_point(generator)))
            for suite in ("ordinary", *self.argument_suites)
            for _ in range(1 if resolution == "coarse" else 2)
        ]

    def get_shift_scales(self, inputs: Inputs, written: bool) -> list[float]:
        """Return the size of each input, of which the default tolerance allows a relative change."""
        return [
            0 if name in INTEGER_PARAMETERS else value
            for name, value in zip(self.inputs, inputs, strict=True)
        ]

    def compute_reference(self, inputs: Inputs, digits: int = REFERENCE_DIGITS) -> Reference:
        """Compute the reference at the exact values of the doubles in `inputs`."""
        return _compute_cached_reference(self, inputs, digits)

    def compute_values(self, inputs: Inputs) -> Values:
        return self.compute_reference(inputs).values

    def draw_arguments(self, suite: str, sampler: InputSampler, model: Model) -> Inputs:
        raise NotImplementedError

    def evaluate_model(self, model: Model, arguments: Sequence[Fraction], digits: int) -> Reference:
        """Compute the reference, with mpmath numbers as values."""
        raise NotImplementedError

    def enclose_references(self, inputs: FloatArray) -> tuple[FloatArray, FloatArray] | None:
        """Return midpoints and proved error bounds for each row of `inputs`, or None if unsupported."""
        return None

    def generate_mistakes(self, inputs: Inputs) -> Iterator[Mistake]:
        """Yield the name of each known mistake, with a function that computes the output it causes."""
        return iter(())

    def compute_tail_masses(self, inputs: Inputs, value: float) -> tuple[float, float] | None:
        """Return the probabilities below and above the output `value`, or None if not applicable."""
        return None

    def compute_retained_mass(self, inputs: Inputs) -> float:
        """Return the probability of the truncated support."""
        return 1.0

    def get_abscissa(self, inputs: Inputs) -> tuple[str, float]:
        """Return the label and value of the x coordinate in an error plot."""
        return self.inputs[0], inputs[0]

    def generate_equivalent_inputs(self, inputs: Inputs) -> Iterator[Inputs]:
        """Yield simpler inputs of the same numerical difficulty."""
        return iter(())

    def compute_with_complementary_alpha(self, inputs: Inputs) -> Values:
        """Compute the reference values with 1 - alpha in place of alpha."""
        index = self.arguments.index("alpha")
        return self.compute_values((*inputs[:index], 1 - inputs[index], *inputs[index + 1 :]))


def make_constant_rule(*arguments: float) -> ArgumentRule[object]:
    return lambda _: arguments


def _round_inputs(values: Sequence[float], float_format: FloatFormat) -> Inputs:
    if not all(map(float_format.is_normal_or_special, values)):
        raise InputError(f"The inputs {tuple(values)} are outside the normal range of {float_format.name}.")
    return tuple(map(float_format.round_value, values))


@lru_cache(maxsize=512)
def _build_cached_model[Model: Distribution | Family](problem: Problem[Model], parameters: Inputs) -> Model:
    return problem.parse_model(
        problem.substitute_parameters(dict(zip(problem.parameters, parameters, strict=True)))
    )


@lru_cache(maxsize=8192)  # above the size of a problem's suites, whose cases are drawn before they are run
def _compute_cached_reference(problem: Problem, inputs: Inputs, digits: int) -> Reference:
    for name, value in zip(problem.inputs, inputs, strict=True):
        if not (math.isfinite(value) or (problem.accepts_nonfinite and name in problem.arguments)):
            raise InputError(f"{name} must be a finite double, but is {value}.")
    arguments = [
        Fraction(value) if math.isfinite(value) else value for value in inputs[: len(problem.arguments)]
    ]
    reference = problem.evaluate_model(problem.build_model(inputs), cast(list[Fraction], arguments), digits)
    return reference._replace(values=tuple(map(_convert_value, reference.values)))


def _convert_value(value: Value) -> Value:
    is_finite = value == value and abs(value) != math.inf
    return parse_rational(value, "The reference") if is_finite else float(value)

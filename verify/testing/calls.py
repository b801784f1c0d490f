"""Call the implementation under test, and record each output or the reason that there is none."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self, SupportsFloat, cast

import numpy as np

from verify.errors import InputError, format_value
from verify.testing.float_formats import FLOAT64, FloatFormat
from verify.testing.problems.base import Implementation, Inputs, Problem
lazy from verify.testing.worker import Worker, WorkerError

MAX_TIMEOUT = 86_400  # seconds
MAX_CONSECUTIVE_TIMEOUTS = 10  # after which the remaining cases fail without a call
_MAX_OUTPUT_COUNT = 1000


class Output(NamedTuple):
    """The result of one case."""

    values: tuple[float, ...] = ()
    error_message: str = ""
    is_domain_error: bool = False  # a ValueError, which is a valid response to a NaN argument


@dataclass(frozen=True)
class CallOptions:
    vectorized: bool = False
    timeout: float | None = None

    def __post_init__(self) -> None:
        timeout = self.timeout
        if timeout is not None and not (isinstance(timeout, Real) and 0 < float(timeout) <= MAX_TIMEOUT):
            raise InputError(
                f"timeout must be a number of seconds, above 0 and at most {MAX_TIMEOUT:,}, but is "
                f"{format_value(timeout)}."
            )


class Caller:
    """Calls `function` with the inputs of `problem`, as scalars or arrays of `float_format`."""

    def __init__(
        self,
        function: Implementation,
        problem: Problem,
        float_format: FloatFormat,
        options: CallOptions,
    ) -> None:
        if not callable(function):
            raise InputError(
                f"Expected the function to check, but got {format_value(function)}; pass it first."
            )
        self._function = function
        self._keywords = problem.inputs if _accepts_keywords(function, problem.inputs) else None
        self._output_count = len(problem.get_output_names())
        self._float_format = float_format
        self._options = options
        self._worker = Worker(self._call_directly, float(options.timeout)) if options.timeout else None
        self._consecutive_timeouts = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker:
            self._worker.stop_child()

    def compute_outputs(self, cases: Sequence[Inputs]) -> list[Output]:
        """Return one output for each of `cases`."""
        if not self._options.vectorized:
            return [*self._call_once([inputs]) for inputs in cases]
        # An array has one dtype, so each combination of argument types is a batch.
        batches: dict[tuple[type, ...], list[int]] = {}
        for index, inputs in enumerate(cases):
            batches.setdefault(tuple(map(type, inputs)), []).append(index)
        outputs: dict[int, Output] = {}
        for indices in batches.values():
            outputs.update(zip(indices, self._call_batch([cases[index] for index in indices]), strict=True))
        return [outputs[index] for index in range(len(cases))]

    def _call_batch(self, batch: list[Inputs]) -> list[Output]:
        """Call with arrays. On an error, remove the cases that also fail alone, and call again."""
        outputs = self._call_once(batch)
        if len(batch) == 1 or not outputs[0].error_message:
            return outputs
        outputs = [*self._call_once([inputs]) for inputs in batch]
        if indices := [index for index, output in enumerate(outputs) if not output.error_message]:
            self._consecutive_timeouts = 0
            for index, output in zip(indices, self._call_once([batch[i] for i in indices]), strict=True):
                outputs[index] = output._replace(is_domain_error=False)
        return outputs

    def _call_once(self, batch: list[Inputs]) -> list[Output]:
        if not self._worker:
            return self._call_directly(batch)
        if self._consecutive_timeouts >= MAX_CONSECUTIVE_TIMEOUTS:
            message = f"was not called, after {MAX_CONSECUTIVE_TIMEOUTS} consecutive timeouts or crashes"
            return [Output(error_message=message)] * len(batch)
        try:
            outputs = self._worker(batch)
        except WorkerError as error:
            self._consecutive_timeouts += 1
            return [Output(error_message=str(error))] * len(batch)
        self._consecutive_timeouts = 0
        return outputs

    def _call_directly(self, batch: list[Inputs]) -> list[Output]:
        arguments = [self._convert_argument(values) for values in zip(*batch, strict=True)]
        try:
            with np.errstate(all="ignore"):  # the suites overflow and underflow on purpose
                if self._keywords:
                    returned = self._function(**dict(zip(self._keywords, arguments, strict=True)))
                else:
                    returned = self._function(*arguments)
        except (Exception, SystemExit) as error:
            message = f"raised {type(error).__name__}: {str(error)[:200]!r}"
            return [Output((), message, isinstance(error, ValueError))] * len(batch)
        try:
            if self._options.vectorized:
                return self._split_arrays(returned, len(batch))
            return [Output(tuple(_flatten_output(returned)))]
        except TypeError, ValueError, OverflowError, RuntimeError:
            message = f"returned {format_value(returned)}, which is not made of real numbers"
            return [Output(error_message=message)] * len(batch)

    def _convert_argument(self, values: Sequence[float]) -> object:
        is_integer = isinstance(values[0], int)
        if self._options.vectorized:
            return np.array(values, dtype=np.int64 if is_integer else self._float_format.name)
        return values[0] if is_integer or self._float_format == FLOAT64 else np.float32(values[0])

    def _split_arrays(self, returned: object, case_count: int) -> list[Output]:
        """Split an array with one element for each case, or a sequence of such arrays, one for each end."""
        array = np.asarray(_get_endpoints(returned))
        if array.dtype.kind not in "fiubO":
            raise TypeError
        if self._output_count == 1:
            expected_shape: tuple[int, ...] = (case_count,)
        else:
            expected_shape = (self._output_count, case_count)
        if array.shape != expected_shape:
            message = f"returned an array of shape {array.shape}, but the expected shape is {expected_shape}"
            return [Output(error_message=message)] * case_count
        return [Output(tuple(map(float, row))) for row in array.reshape(-1, case_count).T.tolist()]


def _accepts_keywords(function: Implementation, names: tuple[str, ...]) -> bool:
    try:
        parameters = inspect.signature(function).parameters.values()
    except TypeError, ValueError:  # compiled functions often have no signature
        return False
    return set(names) <= {
        parameter.name for parameter in parameters if parameter.kind is not parameter.POSITIONAL_ONLY
    }


def _get_endpoints(output: object) -> object:
    if isinstance(output, str | bytes | complex | np.complexfloating):
        raise TypeError
    if hasattr(output, "intervals"):
        return output.intervals
    if hasattr(output, "lower") and hasattr(output, "upper"):
        return [output.lower, output.upper]
    return output


def _flatten_output(output: object) -> list[float]:
    output = _get_endpoints(output)
    if isinstance(output, Iterable) and getattr(output, "ndim", None) != 0:
        return [*_flatten_output(part) for _, part in zip(range(_MAX_OUTPUT_COUNT), output, strict=False)]
    return [float(cast(SupportsFloat, output))]

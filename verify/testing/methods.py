"""Find the methods of another library's distribution, under SciPy's or PyTorch's names."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import cast

import numpy as np

from verify.errors import InputError, format_value

# For each of our methods, its names in the order of preference.
METHOD_NAMES = {
    "pdf": ("pdf",),
    "logpdf": ("logpdf", "log_prob"),
    "cdf": ("cdf",),
    "logcdf": ("logcdf", "log_cdf"),
    "sf": ("sf", "ccdf"),
    "logsf": ("logsf", "logccdf"),
    "ppf": ("ppf", "icdf", "inv_cdf"),
    "isf": ("isf", "iccdf"),
}
_DISCRETE_NAMES = {"pdf": ("pmf",), "logpdf": ("logpmf",)}
_KEYWORD_PARAMETERS = ("loc", "scale")  # by position, SciPy would take a scale for a location


@dataclass(frozen=True)
class BoundMethod:
    """Method `name` of `implementation`, as a function of its argument and the free parameters."""

    implementation: object
    name: str
    is_factory: bool  # whether the parameters go to `implementation`, which returns the distribution
    keywords: tuple[str, ...]  # the names under which the last parameters are passed
    uses_tensors: bool

    def __call__(self, *inputs: object) -> object:
        if self.uses_tensors:
            inputs = tuple(sys.modules["torch"].as_tensor(np.asarray(value)) for value in inputs)
        argument, *values = inputs
        if self.is_factory:
            distribution = _call_with_keywords(
                cast(Callable[..., object], self.implementation), values, self.keywords
            )
            return getattr(distribution, self.name)(argument)
        return _call_with_keywords(getattr(self.implementation, self.name), inputs, self.keywords)


def find_methods(
    implementation: object, parameters: dict[str, float], is_discrete: bool
) -> dict[str, BoundMethod]:
    """Return the methods of `implementation`, by our names. `parameters` are ordinary values."""
    all_names = [*names for names in (*METHOD_NAMES.values(), *_DISCRETE_NAMES.values())]
    has_methods = any(hasattr(implementation, name) for name in all_names)
    is_factory = inspect.isclass(implementation) or (callable(implementation) and not has_methods)
    instance = _build_instance(implementation, parameters) if is_factory else implementation
    uses_tensors = any(base.__module__.partition(".")[0] == "torch" for base in type(instance).__mro__)
    methods = {}
    for kind, names in METHOD_NAMES.items():
        for name in (*_DISCRETE_NAMES.get(kind, ()), *names) if is_discrete else names:
            if callable(method := getattr(instance, name, None)):
                receiver = (
                    cast(Callable[..., object], implementation) if is_factory else partial(method, None)
                )
                keywords = _choose_keywords(receiver, tuple(parameters))
                methods[kind] = BoundMethod(implementation, name, is_factory, keywords, uses_tensors)
                break
    if not methods:
        raise InputError(
            f"{format_value(instance)} has none of the methods {', '.join(all_names)}; pass a distribution, "
            "its class, or a function that builds it from the free parameters."
        )
    return methods


def _build_instance(factory: object, parameters: dict[str, float]) -> object:
    function = cast(Callable[..., object], factory)
    try:
        return _call_with_keywords(
            function, [*parameters.values()], _choose_keywords(function, (*parameters,))
        )
    except Exception as error:
        raise InputError(
            f"Cannot build a distribution from {parameters or 'no parameters'}: {format_value(factory)} "
            f"raised {type(error).__name__}: {str(error)[:200]!r}; pass a function that takes the free "
            "parameters and returns the distribution."
        ) from None


def _choose_keywords(function: Callable[..., object], names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the keywords under which `function` takes the last of the parameters `names`."""
    try:
        declared = list(inspect.signature(function).parameters.values())
        if inspect.isclass(function) and "__init__" in vars(function):  # `__new__` may accept more
            declared = list(inspect.signature(function.__init__).parameters.values())[1:]
    except TypeError, ValueError:  # compiled functions often have no signature
        return ()
    if set(names) <= {item.name for item in declared if item.kind is not item.POSITIONAL_ONLY}:
        return names
    if declared and declared[0].kind is declared[0].KEYWORD_ONLY and len(declared) >= len(names):
        return tuple(item.name for item in declared[: len(names)])  # as in scipy.stats.Normal(mu=, sigma=)
    if any(item.kind is item.VAR_KEYWORD for item in declared):
        return tuple(reversed([*takewhile(_KEYWORD_PARAMETERS.__contains__, reversed(names))]))
    return ()


def _call_with_keywords(
    function: Callable[..., object], values: Sequence[object], keywords: tuple[str, ...]
) -> object:
    positional_count = len(values) - len(keywords)
    return function(*values[:positional_count], **dict(zip(keywords, values[positional_count:], strict=True)))

"""A model from text, which is its Python call without the data: `location(laplace, sigma=2)`."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

from verify.data import combinations, linear, samples, unknown_scale
from verify.data.observations import MatrixLike, SampleLike
from verify.data.reduction import DataInterval, IntervalOptions
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.expressions import syntax
from verify.mathematics.numbers import NumberLike
from verify.models import catalog

_ONE_SAMPLE_MODELS = (
    samples.location,
    samples.scale,
    samples.pareto_shape,
    unknown_scale.normal_mean,
    unknown_scale.normal_variance,
    unknown_scale.normal_quantile,
    unknown_scale.location_scale,
)
_GROUPED_MODELS = (
    unknown_scale.variance_ratio,
    combinations.location_combination,
    combinations.common_scale_combination,
    combinations.scale_product,
)
_MATRIX_MODELS = (linear.contrast, linear.dependent_location)
MODELS: dict[str, Callable[..., DataInterval]] = {
    model.__name__: model for model in (*_ONE_SAMPLE_MODELS, *_GROUPED_MODELS, *_MATRIX_MODELS)
}


def compute_model_interval(
    text: str, columns: Sequence[Sequence[NumberLike]], **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Run the model `text` with each column as a sample, or those after the first as its matrix."""
    tree = syntax.parse_syntax_tree(text)
    name = tree.text.lower()
    if tree.kind not in ("name", "call"):
        raise InputError(f"{format_value(text)} is not a model; write one of {', '.join(MODELS)}.")
    if name in catalog.DISTRIBUTIONS:
        raise InputError(
            f"{format_value(text)} is a distribution; write location(...) or scale(...) around it."
        )
    if name not in MODELS:
        raise make_unknown_name_error("model", tree.text, MODELS)
    model = MODELS[name]
    data_arguments = _arrange_columns(name, columns)
    signature = inspect.Signature(
        list(inspect.signature(model).parameters.values())[len(data_arguments) : -1]
    )
    return catalog.call_with_parsed_arguments(
        partial(model, *data_arguments, **options), signature, tree, text, accepts_distributions=True
    )


def _arrange_columns(name: str, columns: Sequence[Sequence[NumberLike]]) -> list[SampleLike | MatrixLike]:
    first, *others = columns
    if MODELS[name] in _GROUPED_MODELS:
        return [columns if others else first]  # one list holds one number for each parameter
    if MODELS[name] in _ONE_SAMPLE_MODELS:
        if others:
            raise InputError(f"{name} takes one sample, but {len(columns)} are given.")
        return [first]
    if not others or any(len(column) != len(first) for column in others):
        raise InputError(
            f"{name} takes the observations and then each column of its matrix, all of one length."
        )
    matrix = list(zip(*others, strict=True))
    return [matrix, first] if MODELS[name] is linear.contrast else [first, matrix]

"""The paper's models, from observations and a bound to an interval in the user's own units.

Each function takes `alpha`, `at_least` or `at_most` or both, and optionally `spending` and `digits`.

>>> normal_mean([0.4, -0.3, 0.9, 0.2], at_least=0, alpha=0.05, digits=6)
Interval(lower=0, upper=0.931955)
"""

from verify.data.combinations import common_scale_combination, location_combination, scale_product
from verify.data.linear import contrast, dependent_location
from verify.data.observations import BadObservation
from verify.data.reduction import DataInterval
from verify.data.samples import location, pareto_shape, scale
from verify.data.unknown_scale import (
    location_scale,
    normal_mean,
    normal_quantile,
    normal_variance,
    variance_ratio,
)

__all__ = [
    "BadObservation",
    "DataInterval",
    "common_scale_combination",
    "contrast",
    "dependent_location",
    "location",
    "location_combination",
    "location_scale",
    "normal_mean",
    "normal_quantile",
    "normal_variance",
    "pareto_shape",
    "scale",
    "scale_product",
    "variance_ratio",
]

"""A function for each distribution, such as `verify.distributions.gamma(2)`.

Each is imported on first use, from the module of the same name in `verify.models.distributions`.
"""

from collections.abc import Callable

from verify.errors import make_unknown_name_error
from verify.models.catalog import DISTRIBUTIONS, load_constructor
from verify.models.distribution import Distribution

__all__ = list(DISTRIBUTIONS)


def __getattr__(name: str) -> Callable[..., Distribution]:
    if name not in DISTRIBUTIONS:
        raise AttributeError(str(make_unknown_name_error("distribution", name, DISTRIBUTIONS)))
    return load_constructor(name)


def __dir__() -> list[str]:
    return __all__

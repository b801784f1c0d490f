"""The names that stand for free parameters, and the values that the suites give them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from verify.testing.sampling import InputSampler

type ParameterSampler = Callable[[InputSampler], float]


class ParameterRange(NamedTuple):
    """The values of one parameter. The suites omit those that a particular distribution rejects."""

    domain: Literal["positive", "real", "integer", "probability"]
    min_exponent: int  # magnitudes run from 10^min_exponent to 10^max_exponent
    max_exponent: int
    special_values: tuple[float, ...]  # where implementations branch, the most common first
    samplers: dict[str, ParameterSampler]  # by random suite; an unlisted suite uses "ordinary"


def _make_extreme_sampler(minimum: float) -> ParameterSampler:
    return lambda sampler: sampler.draw_choice(
        (minimum, sampler.draw_log_uniform(minimum, 0.9), sampler.draw_log_uniform(1e3, 1e6), 1e6)
    )


_SHAPE = ParameterRange(
    "positive",
    -3,
    12,
    (1, 2, 0.5, 1.5, 2.5, 3, 4, 10),
    {
        "ordinary": lambda sampler: sampler.draw_log_uniform(2, 30),
        "shapes": _make_extreme_sampler(0.01),
        "boundary": lambda sampler: sampler.draw_choice((0.5, 1.0, 1.0, 1.05, 2.0)),
    },
)
_DF = ParameterRange(
    "positive",
    -2,
    12,
    (1, 2, 3, 4, 5, 6, 0.5, 1.5, 2.5, 30),
    {
        "ordinary": lambda sampler: sampler.draw_integer(3, 60),
        "shapes": _make_extreme_sampler(0.3),
        "boundary": lambda sampler: sampler.draw_choice((1.0, 2.0, 3.0)),
    },
)
_SCALE = ParameterRange(
    "positive", -6, 6, (1, 2, 0.5), {"ordinary": lambda sampler: sampler.draw_log_uniform(0.5, 2)}
)
_LOCATION = ParameterRange(
    "real", -3, 6, (0, 1, -1), {"ordinary": lambda sampler: sampler.draw_uniform(-2, 2)}
)

PARAMETERS: dict[str, ParameterRange] = {
    "shape": _SHAPE._replace(
        domain="real", special_values=(*_SHAPE.special_values, 0, -1)
    ),  # for skew_normal
    **dict.fromkeys(("a", "b"), _SHAPE),
    **dict.fromkeys(("df", "df1", "df2"), _DF),
    **dict.fromkeys(("sd", "rate", "scale"), _SCALE),
    "sdlog": _SCALE._replace(max_exponent=2),
    "loc": _LOCATION,
    **dict.fromkeys(("meanlog", "noncentrality"), _LOCATION._replace(max_exponent=2)),
    "mean": _LOCATION._replace(
        samplers={
            "ordinary": lambda sampler: sampler.draw_log_uniform(0.1, 5),
            "tails": lambda sampler: -sampler.draw_log_uniform(4, 1000),
            "boundary": lambda sampler: sampler.draw_choice((0.0, -0.001, -0.5, -1.0, -2.0)),
        }
    ),
    "count": ParameterRange(
        "integer",
        0,
        6,
        (0, 1, 2, 3),
        {
            "ordinary": lambda sampler: sampler.draw_integer(2, 30),
            "shapes": lambda sampler: sampler.draw_integer(50, 100_000),
            "boundary": lambda sampler: sampler.draw_choice((0.0, 0.0, 1.0, 2.0, 5.0)),
        },
    ),
    "background": ParameterRange(
        "positive",
        -3,
        6,
        (0, 1, 0.5, 2),
        {
            "ordinary": lambda sampler: sampler.draw_log_uniform(0.2, 4),
            "tails": lambda sampler: sampler.draw_log_uniform(30, 3000),
            "boundary": lambda sampler: sampler.draw_choice((0.0, 0.0, 0.5, 1.0, 2.0, 5.0)),
        },
    ),
    "n": ParameterRange(
        "integer",
        0,
        6,
        (1, 2, 3),
        {
            "ordinary": lambda sampler: sampler.draw_integer(5, 40),
            "shapes": lambda sampler: sampler.draw_choice((2.0, 3.0, 1000.0)),
        },
    ),
    "p": ParameterRange(
        "probability", -10, 0, (0.5, 0, 1), {"ordinary": lambda sampler: sampler.draw_uniform(0.05, 0.95)}
    ),
    "eta": ParameterRange(
        "real", -2, 1, (0, 1, -1), {"ordinary": lambda sampler: sampler.draw_uniform(-1.7, 1.7)}
    ),
}
INTEGER_PARAMETERS = tuple(name for name, parameter in PARAMETERS.items() if parameter.domain == "integer")
BOUND_PARAMETERS = (
    "low",
    "high",
)  # of `truncated`; their values are positions in the untruncated distribution

"""The secant method in doubles. Heuristic: the caller must verify the result."""

from collections.abc import Callable


def estimate_root_by_secant(
    function: Callable[[float], float],
    previous: float,
    previous_value: float,
    point: float,
    *,
    value_tolerance: float = 0.0,
    step_tolerance: float = 0.0,
    max_iterations: int = 24,
) -> float:
    """Estimate a root of `function` from two starting points, without a bracket.

    Parameters
    ----------
    function : callable
        Returns NaN where it cannot be evaluated.
    previous, previous_value : float
        The first starting point, and the value of `function` there.
    point : float
        The second starting point.
    value_tolerance : float
        Stop at a point x with |function(x)| <= `value_tolerance`.
    step_tolerance : float
        Stop at a point x that is within `step_tolerance` * |x| of the previous one.
    max_iterations : int
        The maximum number of calls of `function`.

    Returns
    -------
    float
        The last iterate, even if no tolerance was met. It is NaN if `function` returned NaN.

    Examples
    --------
    >>> round(estimate_root_by_secant(lambda x: x * x - 2, 1.0, -1.0, 2.0, step_tolerance=1e-9), 10)
    1.4142135624
    """
    if abs(previous_value) <= value_tolerance:
        return previous
    for _ in range(max_iterations):
        step = point - previous
        if not abs(step) > step_tolerance * abs(point):
            break
        value = function(point)
        if abs(value) <= value_tolerance or value == previous_value:
            break
        previous, previous_value, point = point, value, point - value * step / (value - previous_value)
    return point

"""A posterior density with its set shaded, beside volume against credibility."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
from flint import arb
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from verify.errors import InputError, UndecidedError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import FloatArray
from verify.mathematics.precision import compute_to_digits
from verify.models.transforms.truncation import TruncatedDistribution
from verify.outputs.plots import create_figure
from verify.statistics.credible_sets.posterior import CredibleSet, posterior

_METHOD_LABELS = {"hpd": "HPD", "equal-tail": "equal-tail", "centered": "centred"}
_CREDIBILITIES = [Fraction(percent, 100) for percent in (1, *range(5, 90, 5), 88, 90, 92, 94, 96, 98, 99)]


def plot_posterior(credible_set: CredibleSet, path: str | Path | None = None) -> Figure:
    """Plot a posterior density with its credible set shaded, beside volume against credibility.

    Parameters
    ----------
    credible_set : CredibleSet
        A result of `verify.posterior`.
    path : str or Path, optional
        A .png, .pdf or .svg file to save the figure to.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If doubles cannot resolve the set, or `path` has another suffix or cannot be written.

    Examples
    --------
    >>> import verify
    >>> verify.plot_posterior(verify.posterior("normal", alpha=0.1)).axes[1].get_ylabel()
    'volume'
    """
    with create_figure(path, (10, 4)) as figure:
        density_axes, volume_axes = figure.subplots(1, 2, width_ratios=(3, 2))
        _draw_density(density_axes, credible_set)
        _draw_volumes(volume_axes, credible_set)
        bounds = (("from", credible_set.lower), ("to", credible_set.upper))
        title = f"{credible_set.distribution}" + "".join(
            f" {preposition} {float(b):g}" for preposition, b in bounds if b is not None
        )
        figure.suptitle(title if len(title) < 110 else title[:107] + "...", parse_math=False)
        for axes in (density_axes, volume_axes):
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False)
    return figure


def _recompute_set(credible_set: CredibleSet, credibility: Fraction, method: str) -> CredibleSet:
    return posterior(
        credible_set.distribution,
        alpha=1 - credibility,
        method=method,
        lower=credible_set.lower,
        upper=credible_set.upper,
    )


def _draw_density(axes: Axes, credible_set: CredibleSet) -> None:
    intervals = [(float(a), float(b)) for a, b in credible_set.intervals]
    grid = _choose_grid(credible_set, intervals)
    densities = _evaluate_density(credible_set, grid)
    axes.plot(grid, densities, color="black", linewidth=1.2, label="density")
    inside = np.any([(a <= grid) & (grid <= b) for a, b in intervals] or [np.zeros(len(grid), bool)], axis=0)
    label = f"{_METHOD_LABELS[credible_set.method]} set, mass {float(credible_set.mass):.4g}"
    if not credible_set.unique:
        label += ", not unique"
    axes.fill_between(grid, densities, where=inside, color="C0", alpha=0.35, linewidth=0, label=label)
    # A pole or a narrow spike would flatten the rest, so the scale follows the median density.
    typical_density = np.median(densities[inside]) if intervals else densities.max()
    y_limit = float(min(densities.max(), 5 * typical_density))
    if credible_set.level is not None:
        axes.axhline(
            float(credible_set.level),
            color="C3",
            linestyle="--",
            label=f"K = {float(credible_set.level):.4g}",
        )
        y_limit = max(y_limit, float(credible_set.level))
    axes.set(
        xlim=(grid[0], grid[-1]), ylim=(0, 1.08 * y_limit), xlabel=r"$\theta$", ylabel="posterior density"
    )
    axes.locator_params(axis="x", nbins=6)


def _choose_grid(credible_set: CredibleSet, intervals: list[tuple[float, float]]) -> FloatArray:
    """Return points that span `intervals` and the central 80% of the mass, refined around each interval."""
    central_interval = _recompute_set(credible_set, Fraction(4, 5), "equal-tail").intervals[0]
    endpoints = [*central_interval, *(end for interval in intervals for end in interval)]
    margin = 0.3 * (max(endpoints) - min(endpoints))
    start, end = map(float, credible_set.distribution.support)
    start = max(
        start, min(endpoints) - margin, -np.inf if credible_set.lower is None else float(credible_set.lower)
    )
    end = min(
        end, max(endpoints) + margin, np.inf if credible_set.upper is None else float(credible_set.upper)
    )
    if not 1e-12 * max(abs(start), abs(end), 1e-288) < end - start < 1e300:
        raise InputError(
            "The set is too narrow or too large in magnitude to plot in doubles; shift or rescale it."
        )
    local_grids = [np.linspace(2 * a - b, 2 * b - a, 181) for a, b in intervals]
    grid = np.unique(np.concatenate([np.linspace(start, end, 400), endpoints, *local_grids]))
    return grid[(start <= grid) & (grid <= end)]


def _evaluate_density(credible_set: CredibleSet, grid: FloatArray) -> FloatArray:
    """Evaluate the density on `grid` in ball arithmetic: doubles underflow if truncated far in a tail."""
    densities: list[float] = []

    def evaluate_at_precision() -> list[arb]:
        truncated = TruncatedDistribution(credible_set.distribution, credible_set.lower, credible_set.upper)
        densities[:] = [
            float(truncated.functions.pdf(to_arb(Fraction(x))) / truncated.total_mass) for x in grid
        ]
        return [truncated.total_mass / truncated.total_mass.mid()]

    compute_to_digits(evaluate_at_precision, 17)
    values = np.array(densities)
    return np.nan_to_num(values, nan=0, posinf=100 * values[np.isfinite(values)].max())


def _draw_volumes(axes: Axes, credible_set: CredibleSet) -> None:
    for method, style in (("hpd", "C0-"), ("equal-tail", "C1--")):
        volumes = np.full(len(_CREDIBILITIES), np.nan)
        for index, credibility in enumerate(_CREDIBILITIES):
            with suppress(UndecidedError):  # a gap in the curve
                volumes[index] = _recompute_set(credible_set, credibility, method).volume
        axes.plot(np.array(_CREDIBILITIES, float), volumes, style, label=_METHOD_LABELS[method])
    axes.plot(
        float(credible_set.mass),
        float(credible_set.volume),
        "ko",
        markersize=5,
        label="this set",
        clip_on=False,
    )
    axes.set(xlim=(0, 1), xlabel="credibility", ylabel="volume")
    axes.set_ylim(bottom=0)

"""Another implementation's error, case by case."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from verify.outputs.plots import create_figure

# Errors are clipped to this range.
MIN_ERROR = 1e-17
MAX_ERROR = 1.0
_MAX_INPUT = 1e150  # matplotlib's logarithmic axes overflow near the largest doubles


def plot_errors(
    path: str | Path | None,
    name: str,
    inputs: Sequence[float],
    errors: Sequence[float],
    passed: Sequence[bool],
) -> Figure:
    """Plot relative `errors` against the input `name`. An infinite error means no finite result."""
    x = np.clip(inputs, -_MAX_INPUT, _MAX_INPUT)
    y = np.asarray(errors)
    is_passed = np.asarray(passed)
    groups = (
        ("passed", is_passed, "o", "tab:blue"),
        ("failed", ~is_passed & np.isfinite(y), "x", "tab:red"),
        ("no finite result", ~is_passed & ~np.isfinite(y), "^", "black"),
    )
    with create_figure(path) as figure, np.errstate(all="ignore"):
        axes = figure.subplots()
        if x.min() > 0 and x.max() > 100 * x.min():
            axes.set_xscale("log")
        elif np.abs(x).max() > 50:
            axes.set_xscale("symlog")
        for label, mask, marker, color in groups:
            if count := int(mask.sum()):
                clipped_errors = np.clip(y[mask], MIN_ERROR, MAX_ERROR)
                (line,) = axes.plot(
                    x[mask], clipped_errors, marker, color=color, label=f"{label} ({count:,})"
                )
                line.set(markersize=4, rasterized=count > 5000)
        axes.set(xlabel=name, ylabel="relative error", yscale="log", ylim=(MIN_ERROR / 3, MAX_ERROR * 3))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure

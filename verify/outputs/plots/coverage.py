"""Coverage against tau, and beneath it the expected length."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import sympy
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from verify import formulas
from verify.errors import InputError
from verify.mathematics.numbers import format_rational
from verify.outputs.plots import MAX_COORDINATE, create_figure
from verify.outputs.plots.counts import draw_jumps
from verify.statistics.counts.problem import CountProblem
from verify.statistics.coverage.minimum import Minimum
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.coverage.sweeps import CoverageCurve


def check_tau_axis(taus: Iterable[Fraction]) -> None:
    """Raise InputError if one of `taus` is too large for the axis of a plot."""
    if any(tau > MAX_COORDINATE for tau in taus):
        raise InputError("Cannot plot a tau above 1e300; use a smaller range, or write a table instead.")


def plot_coverage(
    curves: Sequence[CoverageCurve], path: str | Path | None = None, *, minima: Sequence[Minimum] = ()
) -> Figure:
    """Plot coverage against tau, with the expected length beneath it if a curve has one.

    Parameters
    ----------
    curves : sequence of CoverageCurve
        Results of `verify.coverage_curve`.
    path : str or Path, optional
        A .png, .pdf or .svg file to save the figure to.
    minima : sequence of Minimum, optional
        A result of `verify.minimum_coverage` for each curve, drawn as a horizontal line.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    InputError
        If a tau exceeds 1e300, or `path` has another suffix or cannot be written.

    Examples
    --------
    >>> import verify
    >>> curve = verify.coverage_curve("location(normal)", [0, 1, 2], alpha=0.05)
    >>> verify.plot_coverage([curve]).axes[0].get_ylabel()
    'coverage'
    """
    check_tau_axis(point.tau for curve in curves for point in curve.points)
    settings = [
        (
            curve.problem.family.text,
            f"alpha = {format_rational(curve.problem.alpha)}" if curve.problem.alpha else "",
            f"tau <= {format_rational(curve.problem.tau_max)}" if curve.problem.tau_max else "",
            curve.problem.label if isinstance(curve.problem, CountProblem) else curve.problem.spending.text,
        )
        for curve in curves
    ]
    shared = [len(set(column)) == 1 for column in zip(*settings, strict=True)]
    shared[-1] = shared[-1] and not all(shared)  # a lone curve is labelled with its spending function
    with_length = any(curve.lengths for curve in curves)
    with create_figure(path, (8, 6.4 if with_length else 4.6)) as figure:
        height_ratios = [3, 2] if with_length else [3]
        panels = figure.subplots(len(height_ratios), sharex=True, squeeze=False, height_ratios=height_ratios)
        coverage_axes = panels[0, 0]
        length_axes = panels[-1, 0]
        for index, (curve, setting) in enumerate(zip(curves, settings, strict=True)):
            label = _format_label(setting, [not is_shared for is_shared in shared])
            color = f"C{index}"
            lengths = [float(length) for length in curve.lengths or ()]
            if not np.isfinite(lengths).all():
                label += " (infinite length)"
            taus = {point.tau for point in curve.points}
            if isinstance(curve.problem, CountProblem) and len(taus) > 1:
                draw_jumps(coverage_axes, curve.problem, min(taus), max(taus), color=color, label=label)
            else:
                marker = "o" if len(taus) == 1 else ""
                coverage_axes.plot(curve.taus, curve.values, color=color, label=label, marker=marker)
            if curve.lengths:
                length_axes.plot(curve.taus, lengths, color=color)
            if minima:
                minimum = float(minima[index].lower)
                minimum_label = f"minimum {minimum:.5f}"
                if tau_range := minima[index].tau_range:
                    minimum_label += f" on [{', '.join(map(format_rational, tau_range))}]"
                coverage_axes.axhline(minimum, color=color, linestyle=":", linewidth=1, label=minimum_label)
        _draw_reference_lines(coverage_axes, curves)
        coverage_axes.set_title(_format_label(settings[0], shared), parse_math=False)
        coverage_axes.set_ylabel("coverage")
        length_axes.set_xlabel(r"$\tau$")
        if with_length:
            length_axes.set_ylabel("expected length")
        for axes in panels.flat:
            axes.spines[["top", "right"]].set_visible(False)
        legend = figure.legend(loc="outside lower center", ncols=min(len(curves) + 1, 4), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _format_label(setting: tuple[str, ...], mask: list[bool]) -> str:
    text = ", ".join(part for part, is_included in zip(setting, mask, strict=True) if is_included and part)
    return text if len(text) <= 70 else text[:67] + "..."


def _draw_reference_lines(axes: Axes, curves: Sequence[CoverageCurve]) -> None:
    problems = [curve.problem for curve in curves]
    credibilities = {float(1 - problem.alpha) for problem in problems if problem.alpha}
    # Theorem 1 is for a pivot and one bound.
    bounds = {
        float(formulas.bound.subs(formulas.alpha, sympy.Rational(problem.alpha)))
        for problem in problems
        if isinstance(problem, CoverageProblem) and problem.tau_max is None
    }
    for levels, style, name in (
        (credibilities, "-", "1 - alpha"),
        (bounds, "--", "(1 - alpha) / (1 + alpha)"),
    ):
        for index, level in enumerate(levels):
            axes.axhline(level, color="0.45", linestyle=style, linewidth=0.9, label=None if index else name)

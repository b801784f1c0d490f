"""The coverage of a family of counts, with every jump."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes

from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.segments import sample_segments


def draw_jumps(
    axes: Axes, problem: CountProblem, low: Fraction, high: Fraction, *, color: str, label: str
) -> None:
    """Draw each continuous segment of [`low`, `high`], and a faint vertical line at each jump."""
    segments = sample_segments(problem, low, high)
    taus, values = np.array([*(*segment, (np.nan, np.nan)) for segment in segments]).T
    axes.plot(taus, values, color=color, label=label, linewidth=1.2)
    if jumps := [(*left[-1], right[0][1]) for left, right in pairwise(segments)]:
        positions, left_limits, right_limits = np.array(jumps).T
        axes.vlines(positions, left_limits, right_limits, color=color, linewidth=0.5, alpha=0.35)

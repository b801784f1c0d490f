"""Locations and widths of rapid changes in a density, which quadrature must sample."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from verify.mathematics.numbers import FloatArray

MAX_GRID_EXTENT = 1e21  # beyond it, even a product of two of the heaviest tails is negligible


@dataclass(frozen=True, eq=False)
class Features:
    """At a distance d from a centre, the density is smooth on the scale of width + d."""

    centres: FloatArray
    widths: FloatArray

    @staticmethod
    def select(centres: ArrayLike, widths: ArrayLike) -> Features:
        """Return the features that are not covered by a narrower neighbour."""
        selected: list[tuple[float, float]] = []
        for width, centre in sorted(zip(np.ravel(widths), np.ravel(centres), strict=True)):
            is_usable = 0 < width < np.inf and np.isfinite(centre)
            if is_usable and all(
                other_width + abs(other - centre) > 2 * width for other, other_width in selected
            ):
                selected.append((centre, width))
        return Features(*np.array(selected).reshape(-1, 2).T)

    def __or__(self, other: Features) -> Features:
        return Features.select(np.append(self.centres, other.centres), np.append(self.widths, other.widths))

    @property
    def core_points(self) -> FloatArray:
        return np.concatenate([self.centres - self.widths, self.centres + self.widths])

    def map_affine(self, factor: float, shift: float = 0) -> Features:
        return Features(shift + factor * self.centres, abs(factor) * self.widths)

    def is_resolved(self, left: float, right: float) -> bool:
        """Return whether the quadrature's samples on [`left`, `right`] resolve every feature."""
        distances = np.maximum(0, np.maximum(left - self.centres, self.centres - right))
        return bool(right - left <= 8 * (self.widths + distances).min())

    def build_grid(
        self, lower: float, upper: float, kinks: ArrayLike = (), extent: float = MAX_GRID_EXTENT
    ) -> FloatArray:
        """Return points with no feature between neighbours, out to `extent` times the features' span."""
        step_count = (np.log2(extent) + np.log2(np.ptp(self.core_points) / self.widths[0] + 1)) / 2
        multipliers = 4.0 ** np.arange(min(step_count, 511))
        steps = self.widths[:, None] * np.concatenate([-multipliers, [0], multipliers])
        is_near = np.abs(steps) <= 4 * np.ptp(self.core_points)
        is_near[0] = True  # far from the centres, the geometric sequence of the narrowest feature suffices
        points = np.unique((self.centres[:, None] + steps)[is_near])
        length_scales = (self.widths + np.abs(points[:, None] - self.centres)).min(axis=1)
        # Where the sequences overlap, keep one point for every two local length scales.
        relative_steps = np.diff(points) / np.minimum(length_scales[1:], length_scales[:-1])
        group_indices = np.append(0, np.cumsum(np.minimum(relative_steps, 2))) // 2
        grid = np.concatenate([points[np.diff(group_indices, prepend=-1) > 0], kinks, [lower, upper]])
        return np.unique(grid[np.isfinite(grid) & (lower <= grid) & (grid <= upper)])

    def get_exponent_range(self, breakpoints: FloatArray) -> tuple[int, int]:
        """Return the binary exponents that bound the distance from a breakpoint to a feature."""
        finite_breakpoints = breakpoints[np.isfinite(breakpoints)]
        gaps = np.diff(finite_breakpoints)
        nearest = min(self.widths.min(), gaps[gaps > 0].min(initial=np.inf))
        farthest = (np.abs(self.centres) + self.widths).max() + np.abs(finite_breakpoints).max(initial=0)
        return int(np.log2(nearest)) - 2, int(np.log2(farthest)) + 5

"""Plots, one module for each. They use no pyplot, so they need no display and keep no global state."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import BytesIO
from pathlib import Path

lazy from matplotlib.figure import Figure  # resolved after _import_matplotlib

from verify.errors import InputError, format_value
from verify.io.atomic import write_atomically

FILE_TYPES = (".png", ".pdf", ".svg")
MAX_COORDINATE = 10**300  # matplotlib's axis arithmetic overflows near the largest doubles


def _import_matplotlib() -> None:
    """Import matplotlib, which raises on an invalid MPLBACKEND although these plots use no backend."""
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        matplotlib = import_module("matplotlib")
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):  # a valid backend still applies to the caller's own plots
        matplotlib.rcParams["backend"] = backend


_import_matplotlib()


def check_file_type(path: str | Path) -> None:
    """Raise InputError unless `path` ends in one of FILE_TYPES. Call it before a long computation."""
    if Path(path).suffix.lower() not in FILE_TYPES:
        raise InputError(
            f"Cannot plot to {format_value(path)}; end its name with one of {', '.join(FILE_TYPES)}."
        )


@contextmanager
def create_figure(path: str | Path | None, size: tuple[float, float] = (7, 4.2)) -> Iterator[Figure]:
    """Yield a figure of `size` inches. If the block succeeds and `path` is given, save it there.

    Pass `parse_math=False` with any text that a user wrote.
    """
    if path is not None:
        check_file_type(path)
    figure = _NotebookFigure(figsize=size, dpi=150, layout="constrained")
    yield figure
    if path is not None:
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path)


class _NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter draws a plain Figure only once pyplot has been used."""
        image = BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()

"""Atomic file writes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from verify.errors import InputError, format_value


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same file name, which replaces `path` only if the block succeeds."""
    requested_path = Path(path)
    try:
        if (
            requested_path.is_char_device() or requested_path.is_fifo()
        ):  # such as standard output: nothing to replace
            yield requested_path
            return
        target = requested_path.resolve()
        with TemporaryDirectory(dir=target.parent, prefix=".verify-") as temporary_directory:
            temporary_path = Path(temporary_directory, requested_path.name)
            yield temporary_path
            if target.is_file():
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {format_value(path)}: {error.strerror}; choose another path."
        ) from None

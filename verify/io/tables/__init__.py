"""Read CSV files and Excel workbooks, keeping every number as exact decimal text."""

from verify.io.tables.options import TableOptions

__all__ = ["TableOptions"]

"""Find rows that hold statistics of the other rows, such as a closing `Total`."""

import math
import re
from collections.abc import Sequence

from verify.io.tables.cells import is_label, is_number, parse_number
from verify.io.tables.records import Cells

_TOTAL = r"(?:sub-?)?totals?"
_SUM_OR_MEAN = rf"(?:{_TOTAL}|sum|mean|average|avg|summe|gesamt|mittelwert|somme|moyenne|totale|promedio)"
_AGGREGATE = re.compile(rf"\W*(?:{_SUM_OR_MEAN}|\w+ {_TOTAL})\W*(?:\(.*\))?", re.I)
# These are also ordinary labels (Max, SD, Total protein), so they count only in the closing rows.
_STATISTIC = re.compile(
    rf"(?:(?:(?:grand|overall|sample|weighted) )?{_SUM_OR_MEAN}\b.*|median|min(?:imum)?|max(?:imum)?|"
    r"s\.?d|sem?|std?\.? ?(?:dev|err(?:or)?)?|standard \w+|var(?:iance)?|"
    r"count|range|overall|all|n|\u03a3)[.:]?",
    re.I,
)


def find_summary_rows(columns: Sequence[Cells]) -> dict[int, str]:
    """Return the label of each summary row, by row index."""
    row_count = len(columns[0]) if columns else 0

    def get_label(row_index: int) -> str:
        return next(filter(is_label, (column[row_index] for column in columns)), "")

    labels: dict[int, str] = {}
    for column in columns:
        if matches := set(filter(_AGGREGATE.fullmatch, {cell for cell in column if not cell[-1:].isdigit()})):
            labels |= {
                index: cell
                for index, cell in enumerate(column)
                if cell in matches and cell == get_label(index)
            }

    closing: dict[int, str] = {}
    for index in reversed(range(1, row_count)):
        label = get_label(index)
        is_unique_statistic = _STATISTIC.fullmatch(label) and sum(col.count(label) for col in columns) == 1
        if index not in labels and not is_unique_statistic:
            break
        closing[index] = label
    if any(label.casefold() != "n" for label in closing.values()):  # alone, n is a letter in a series
        labels |= closing

    has_unlabelled_end = row_count > 2 and any(not column[-1] and all(column[:-1]) for column in columns)
    if has_unlabelled_end and not get_label(-1) and any(map(_ends_with_aggregate, columns)):
        labels[row_count - 1] = ""
    return labels


def _ends_with_aggregate(column: Cells) -> bool:
    """Return whether the last cell of a non-constant `column` is the sum or the mean of the others."""
    if len(set(column)) == 1 or not all(map(is_number, column)):
        return False
    *values, last = (float(parse_number(cell, ".") or parse_number(cell, ",") or 0) for cell in column)
    return any(math.isclose(last, sum(values) / divisor, rel_tol=1e-3) for divisor in (1, len(values)))

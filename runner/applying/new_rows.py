"""New rows, from a file or a frame, as the columns that a stored model takes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.dataset import RowNames
from ..core.errors import UserError
from ..core.names import Name, find_names, listing, suggest
from ..core.notices import replay
from ..data.columns.dates import DateReader, as_datetimes
from ..data.columns.headings import distinctly_named, match_columns, row_labels
from ..data.columns.matrix import fill_matrix
from ..data.columns.numbers import is_numeric_dtype, to_numbers
from ..data.columns.usable_rows import name_rows
from ..data.source import RawTable


@dataclass(frozen=True)
class RequiredColumns:
    """The raw columns that a model takes. Those of no other kind are numbers."""

    names: Sequence[str]
    categories: Collection[str] = ()
    dates: Collection[str] = ()

    @property
    def numbers(self) -> list[str]:
        others = {*self.categories, *self.dates}
        return [name for name in self.names if name not in others]


def model_columns(
    raw: RawTable, what: str, needs: RequiredColumns, dates: DateReader, index: Name | None
) -> tuple[pd.DataFrame, RowNames]:
    """Floats, text spelled like levels, and datetimes. No row is dropped for its gaps."""
    if not len(raw.frame):
        raise UserError("There are no rows to predict.")
    table, repeats = distinctly_named(raw)
    names = table.names
    found, absent = match_columns(needs.names, names)
    used = set(found.values())
    if absent:
        others = [name for name in names if name not in used]
        hint = suggest(absent[0], others) if others else ""
        raise UserError(f"{what} has no column {listing(map(repr, absent))}. {hint}".strip())
    for new, old in repeats.items():
        if old in used and new not in used:
            twice = f"{what} has more than one column '{old}'."
            if not table.source.place:
                raise UserError(f"{twice} Rename one.")
            replay([f"{twice} The first was used."])
    replay(table.source.warnings)

    labels = ([] if index is None else find_names(index, names)) or row_labels(table)
    rows = name_rows(table, next(iter(labels), None), np.arange(len(table.frame)))
    table = table.renaming({old: new for new, old in found.items()})
    dtypes = dict(zip(table.names, table.frame.dtypes.tolist(), strict=True))
    numbers = needs.numbers
    ready = {n: to_numbers(table.column(n)) for n in numbers if not is_numeric_dtype(dtypes[n])}
    parts = [pd.DataFrame(fill_matrix(table, rows.numbers, numbers, ready), columns=numbers)]
    for name in needs.categories:
        parts.append(pd.Series(table.column(name).coded.texts(), dtype=object, name=name))
    for name in needs.dates:
        parts.append(as_datetimes(dates.seconds(table.column(name))).rename(name))
    return pd.concat(parts, axis=1)[list(needs.names)], rows

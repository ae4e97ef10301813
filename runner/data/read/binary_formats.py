"""Excel, Parquet, Stata and SPSS files, each through its library."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pandas as pd

from ...core.errors import UserError
from ...core.names import Name, find_names, listing, match_name
from ..columns.spelling import spell, tidy
from ..limits import check_size
from .delimited import TextRow

SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_BATCH_CELLS = 5_000_000

# Column -> code -> label.
Labels = Mapping[str, Mapping[Any, str]]


class Typed(NamedTuple):
    frame: pd.DataFrame
    labels: Labels
    # The columns that name the rows.
    row_labels: tuple[str, ...] = ()


def read_sheet(
    path: Path, wanted: Name | None, decimal: str, max_cells: int | None
) -> tuple[list[TextRow], list[str]]:
    """A sheet's rows as text, and a note if there was a choice of sheets."""
    calamine = _require("python_calamine", "python-calamine", path)
    with calamine.CalamineWorkbook.from_path(str(path)) as book:
        names = book.sheet_names
        notes = []
        if wanted is None:
            visible = calamine.SheetVisibleEnum.Visible
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
            sheets = (book.get_sheet_by_name(name) for name in shown)
            sheet = next((sheet for sheet in sheets if sheet.height), None)
            if sheet is None:
                return [], []
            if len(names) > 1:
                notes = [f"{path.name}: read '{sheet.name}' of {listing(names)} (dataset.sheet)."]
        elif type(wanted) is int and 1 <= wanted <= len(names) and not find_names(wanted, names):
            sheet = book.get_sheet_by_index(wanted - 1)
        else:
            sheet = book.get_sheet_by_name(match_name(wanted, names, "dataset.sheet", "sheet"))
        check_size(path.name, sheet.height - 1, sheet.width, max_cells)
        first_row = (sheet.start or (0, 0))[0] + 1
        rows = enumerate(sheet.to_python(), start=first_row)
        return [TextRow(line, [_text(cell, decimal) for cell in row]) for line, row in rows], notes


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return spell(cell).replace(".", decimal)
    return cell if isinstance(cell, str) else spell(cell)


def read_parquet(path: Path, max_cells: int | None) -> Typed:
    parquet = _require("pyarrow.parquet", "pyarrow", path)
    with parquet.ParquetFile(path) as file:
        rows, schema = file.metadata.num_rows, file.schema_arrow
        names = schema.names
        check_size(path.name, rows, len(names), max_cells)
        # A few columns at a time and out of Arrow's memory pool, or the table is held twice.
        step = max(1, _BATCH_CELLS // max(rows, 1))
        parts = [
            file.read(names[start : start + step]).to_pandas(ignore_metadata=True).copy()
            for start in range(0, len(names), step)
        ]
    importlib.import_module("pyarrow").default_memory_pool().release_unused()
    frame = pd.concat(parts, axis=1) if parts else pd.DataFrame()
    about = schema.pandas_metadata or {}
    for column in about.get("columns", ()):
        name, kind = column.get("field_name"), str(column["numpy_type"])
        if kind.startswith("period[") and name in names and frame[name].dtype.kind in "if":
            ordinals = frame[name].fillna(pd.NaT.value).to_numpy("int64")
            frame[name] = pd.arrays.PeriodArray(ordinals, dtype=pd.api.types.pandas_dtype(kind))
    # Where pandas keeps an index that has no name.
    if unnamed := [frame.pop(name) for name in names if name.startswith("__index_level_")]:
        frame = pd.concat([unnamed[-1].rename(""), frame], axis=1)
    index = [tidy(name) for name in about.get("index_columns", ()) if isinstance(name, str)]
    return Typed(frame, {}, tuple(index))


def read_stata(path: Path, max_cells: int | None) -> Typed:
    parts: list[pd.DataFrame] = []
    # pandas tells a file's length only by reading it, and refuses two codes with one label.
    with pd.read_stata(path, chunksize=10_000, convert_categoricals=False) as reader:
        for part in reader:
            parts.append(part)
            check_size(f"The start of {path.name}", sum(map(len, parts)), part.shape[1], max_cells)
        sets = reader.value_labels()
        # Nothing public says which set of labels a column has.
        owners = zip(reader.variable_labels(), reader._lbllist, strict=True)
    labels = {name: sets[own] for name, own in owners if own in sets}
    return Typed(pd.concat(parts) if parts else pd.DataFrame(), labels)


def read_spss(path: Path, max_cells: int | None) -> Typed:
    pyreadstat = _require("pyreadstat", "pyreadstat", path)
    _, about = pyreadstat.read_sav(str(path), metadataonly=True)
    check_size(path.name, about.number_rows or 0, about.number_columns, max_cells)
    return Typed(pyreadstat.read_sav(str(path))[0], about.variable_value_labels)


def apply_labels(
    frame: pd.DataFrame, labels: Labels, missing: frozenset[str]
) -> dict[str, dict[str, float]]:
    """Put the labels in place of their codes, and tell the number behind each."""
    codes = {}
    for name, given in labels.items():
        own = {code: text for code, label in given.items() if (text := spell(label))}
        blank = [code for code, text in own.items() if {text, spell(code)} & missing]
        # Two codes stay two levels, even under one label.
        times = Counter(own.values())
        own = {c: text if times[text] == 1 else f"{text} ({spell(c)})" for c, text in own.items()}
        cells = frame[name].mask(frame[name].isin(blank))
        texts = cells.map(own).astype(object)
        if texts.count() == cells.count():
            frame[name] = texts.astype("category")
        else:
            frame[name] = texts.where(texts.notna(), cells) if texts.count() else cells
        if cells.dtype.kind in "iuf":
            codes[name] = {text: float(code) for code, text in own.items() if code not in blank}
    return codes


def _require(module: str, package: str, path: Path) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UserError(
            f"Reading {path.name} needs one more library: pip install {package}"
        ) from None


TYPED_READERS = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".dta": read_stata,
    ".sav": read_spss,
    ".zsav": read_spss,
}

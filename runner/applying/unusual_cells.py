"""What a model does with cells unlike those that it was trained on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..core.dataset import RowNames
from ..core.names import count, listing
from ..core.notices import warn
from ..data.columns.spelling import quoted
from ..design.coding import Coding
from ..design.export import MISSING_LEVEL
from ..design.numbers import require_above


def check_cells(model: Any, frame: pd.DataFrame, rows: RowNames) -> None:
    """A model from release 1.0 has only `levels`."""
    for name in getattr(model, "logged", ()):
        require_above(
            0, frame[name].to_numpy(), f"'{name}'", rows.place, "Correct it, or empty it."
        )
    helpers = list(getattr(model, "helpers", ()))
    gaps = frame.drop(columns=[*model.levels, *helpers]).isna().sum()
    by_model = gaps.index.isin(getattr(model, "predicted_gaps", ()))
    for own, what in (
        (gaps[~by_model], "the training median"),
        (gaps[by_model], "a prediction from the other features"),
    ):
        if own.any() and not getattr(model, "keeps_gaps", False):
            missing = count(own.sum(), "missing number")
            finding = f"{what} stands in for {missing}, in {_where(own)}."
            warn("Imputed", finding, about=own.index[own > 0])
    blank = frame[helpers].isna() | (frame[helpers] == MISSING_LEVEL)
    if gaps[by_model].any() and (absent := blank.columns[blank.all()].tolist()):
        warn(
            "Fewer clues",
            f"these rows have no {listing(absent)}",
            so="their gaps are predicted less well than the run's scores assume",
            advice="Add those columns if you have them.",
        )
    outside = {
        name: ((values < low) | (values > high)).sum()
        for name, (low, high) in getattr(model, "ranges", {}).items()
        for values in [_as_numbers(frame[name])]
    }
    if any(outside.values()):
        warn("Clipped", f"values were held to the training range, in {_where(outside)}.")
    taken_as = getattr(model, "unseen", {})
    unseen = [
        f"{name} {'missing' if level == MISSING_LEVEL else quoted(level)} "
        f"({count(times, 'row')}, as {taken_as.get(name, Coding.unseen)})"
        for name, known in model.levels.items()
        if name not in helpers
        for level, times in frame[name].value_counts().drop(known, errors="ignore").items()
    ]
    if unseen:
        warn("Unseen levels", f"these were not in the training rows: {listing(unseen)}.")


def _as_numbers(column: pd.Series) -> pd.Series:
    return (
        (column - pd.Timestamp(0, unit="s")).dt.total_seconds()
        if column.dtype.kind == "M"
        else column
    )


def _where(times: Mapping[str, int]) -> str:
    return listing(f"{name} ({each:,})" for name, each in times.items() if each)

"""What a data set plugin returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .notices import Notice
from .targets import Task

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """Features and target in one frame. The user's `dataset` keys override these defaults.

    Args:
        frame: The rows, with the features and the target as columns.
        target: The name of the column to predict.
        task: "regression" or "classification". By default, it follows from the target.
        positive: Of two classes, the one that counts as positive.
        true_features: The features that drive the target, where known, as in a simulation.
        test: An external test set with the same columns.
        notes: Sentences on how the table was made, which the report repeats.
        warnings: Sentences that the run gives as warnings.
    """

    frame: pd.DataFrame
    target: str | None = None
    task: Task | None = None
    positive: str | None = None
    true_features: Sequence[str] | None = None
    test: pd.DataFrame | None = None
    notes: Sequence[str] = ()
    warnings: Sequence[Notice | str] = ()

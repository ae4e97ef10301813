"""The stored predictions of jobs that share their folds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import UserError
from ..core.metric import Metric, Truth
from ..core.survival import risk_column
from ..evaluation.held_rows import HeldRows
from ..evaluation.scores import Scored, usual_features
from ..store.schema import RunResult

if TYPE_CHECKING:
    import pandas as pd

    Predictions = Callable[[int], pd.DataFrame | None]

Jobs = Mapping[int, RunResult]

# Beyond this many, predictions are read again, so that memory does not grow with the sweep.
_KEPT_CELLS = 20_000_000


class CannotScoreError(Exception):
    """The message says why."""


class JobPredictions:
    def __init__(self, jobs: Jobs, top: int, metric: Metric, predictions_of: Predictions) -> None:
        self.metric, self.jobs, self.top, self._predictions_of = metric, jobs, top, predictions_of
        data, evaluation = jobs[top].data, jobs[top].evaluation
        assert data and evaluation
        self._labels, self._scheme, self._all_rows = (
            list(data.classes),
            evaluation.scheme,
            data.rows,
        )
        self._columns = ["predicted"]
        if metric.needs == "probabilities":
            scored = self._labels[1:] if len(self._labels) == 2 else self._labels
            self._columns = [f"probability_{label}" for label in scored]
        self._outcome, horizon = ["truth"], None
        if data.follow_up:
            self._outcome, horizon = ["truth", "event"], data.follow_up.horizon
        if horizon is not None and metric.needs == "probabilities":
            self._columns = [risk_column(horizon)]
        table = self._table(top)
        weights = table["weight"].to_numpy(dtype=float) if "weight" in table else None
        outcome = [self._values(table, column, top) for column in self._outcome]
        values = np.column_stack(outcome) if len(outcome) > 1 else outcome[0]
        self.truth = Truth(values, weights, len(self._labels), horizon)
        self._rows = table["row"].to_numpy()
        self.repeats, self._folds = table["repeat"].nunique(), table["fold"].nunique()
        # A row's repeats, and a group's rows, stay together.
        self.units = table["group" if "group" in table else "row"].to_numpy()
        self._kept = {top: self._scored(top, table)}

    def of(self, job: int) -> Scored:
        scored = self._kept.get(job) or self._scored(job, self._table(job))
        if len(self._kept) * scored.values.size < _KEPT_CELLS:
            self._kept[job] = scored
        return scored

    @cached_property
    def rows(self) -> HeldRows:
        return HeldRows(
            self.truth,
            self._rows,
            self.units,
            scheme=self._scheme,
            folds=self._folds,
            repeats=self.repeats,
            all_rows=self._all_rows,
        )

    def _table(self, job: int) -> pd.DataFrame:
        try:
            table = self._predictions_of(job)
        except UserError:
            raise CannotScoreError(f"job {job}'s stored predictions are damaged") from None
        if table is None or table.empty:
            raise CannotScoreError(f"job {job} has no stored predictions")
        needed = ["row", "repeat", "fold", *self._outcome, *self._columns]
        if absent := [name for name in needed if name not in table]:
            raise CannotScoreError(f"job {job}'s stored predictions lack the column {absent[0]}")
        in_time = self._scheme == "time_series"
        return table if in_time else table.sort_values(["repeat", "row"], kind="stable")

    def _scored(self, job: int, table: pd.DataFrame) -> Scored:
        if not np.array_equal(table["row"].to_numpy(), self._rows):
            raise CannotScoreError(f"the stored predictions of job {job} are for other rows")
        size = np.array([_mean_columns(self.jobs[job])])
        chosen = [usual_features(self.jobs[job].stability.folds)]
        if self.metric.needs == "predictions":
            return Scored(
                self.truth, self._values(table, "predicted", job)[None], None, size, chosen
            )
        chances = table[self._columns].squeeze(axis=1).to_numpy(dtype=float)[None]
        return Scored(self.truth, chances, chances, size, chosen)

    def _values(self, table: pd.DataFrame, column: str, job: int) -> NDArray[Any]:
        if not self._labels:
            return np.asarray(table[column], dtype=float)
        codes, found = table[column].factorize(use_na_sentinel=False)
        if strange := [label for label in map(str, found) if label not in self._labels]:
            raise CannotScoreError(f"job {job}'s predictions have the unknown class '{strange[0]}'")
        return np.asarray(np.array([self._labels.index(str(label)) for label in found])[codes])


def _mean_columns(result: RunResult) -> float:
    levels = result.data.categorical if result.data else {}
    selections = result.stability.folds or [result.selected]
    return float(np.mean([sum(levels.get(name, 2) - 1 for name in each) for each in selections]))

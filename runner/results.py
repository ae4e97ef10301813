"""Results as Python sees them. Every table is a DataFrame."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pandas as pd

from .core.errors import UserError
from .core.selection import SizeScore, Step
from .report.sentences import run_answer
from .report.sweep_sentences import sweep_answer
from .store import schema
from .store.coefficient_schema import Coefficient
from .store.runs import MODEL, PREDICTIONS, load_predictions, load_result
from .store.sweeps import leaderboard
from .sweeps.summary import current

_FIGURES = ["value", "low", "high", "mean", "pooled", "standard_error"]


class Run:
    """One experiment's result. Get one from `run` or `load`."""

    def __init__(
        self, result: schema.RunResult, folder: Path | None, files: Mapping[str, bytes] | None
    ) -> None:
        self._result, self._files = result, files
        self.folder = folder

    @property
    def selected(self) -> list[str]:
        return list(self._result.selected)

    @property
    def warnings(self) -> list[str]:
        return list(self._result.warnings)

    @property
    def metrics(self) -> pd.DataFrame:
        """A row per metric, on held-out rows."""
        return _estimates(self._result.metrics)

    @property
    def baselines(self) -> pd.DataFrame:
        """Like `metrics`, indexed by baseline and metric."""
        tables = {name: _estimates(each) for name, each in self._result.baselines.items()}
        return pd.concat(tables, names=["baseline"]) if tables else _estimates({})

    @property
    def steps(self) -> pd.DataFrame:
        return _records(self._result.steps, Step)

    @property
    def sizes(self) -> pd.DataFrame:
        """The best subset at each size. Its scores served the choice, and are no performance."""
        return _records(self._result.sizes, SizeScore)

    @property
    def stability(self) -> pd.DataFrame:
        """The share of the training parts that chose each feature."""
        frequency = pd.Series(self._result.stability.frequency, dtype=float, name="frequency")
        return frequency.rename_axis("feature").to_frame()

    @property
    def coefficients(self) -> pd.DataFrame:
        """The unpenalised fit on all rows. Its p-values ignore the selection."""
        rows = self._result.coefficients.rows if self._result.coefficients else []
        columns = list(Coefficient.model_fields)
        return pd.DataFrame([row.model_dump() for row in rows], columns=columns)

    @property
    def equation(self) -> list[str]:
        """The final model as lines of arithmetic in your units, if it is linear."""
        return list(self._result.equation)

    @property
    def predictions(self) -> pd.DataFrame:
        """The held-out rows."""
        with self._on_disk(PREDICTIONS) as folder:
            table = load_predictions(folder, self._result)
        empty = ["row", "repeat", "fold", "truth", "predicted"]
        return pd.DataFrame(columns=empty) if table is None else table

    def predict(self, X: Any) -> pd.DataFrame:
        """Apply the final model. A stored model is code: do this only for a folder you trust."""
        from .applying.predict import predict_frame

        with self._on_disk(MODEL) as folder:
            return predict_frame(folder, self._result, X)

    def to_dict(self) -> dict[str, Any]:
        """All of result.json."""
        return self._result.model_dump(mode="json")

    def __repr__(self) -> str:
        return "\n".join(run_answer(self._result))

    @contextmanager
    def _on_disk(self, name: str) -> Iterator[Path]:
        """A result in memory is read just as a stored one is."""
        if self._files is None and self.folder is not None:
            yield self.folder
            return
        with tempfile.TemporaryDirectory() as folder:
            if self._files and name in self._files:
                Path(folder, name).write_bytes(self._files[name])
            yield Path(folder)


class Sweep:
    """A sweep's results. Get one from `load`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sweep = current(folder)
        self._with_results = {job.job for job in self._sweep.jobs if job.status != "missing"}

    @property
    def leaderboard(self) -> pd.DataFrame:
        return leaderboard(self._sweep)

    def job(self, number: int) -> Run:
        if number not in self._with_results:
            raise UserError(f"The sweep has no result for job {number}. See its leaderboard.")
        folder = self.folder / str(number)
        return Run(load_result(folder), folder, None)

    def to_dict(self) -> dict[str, Any]:
        """All of sweep.json."""
        return self._sweep.model_dump(mode="json")

    def __repr__(self) -> str:
        answers = (sweep_answer(self._sweep, each) for each in self._sweep.datasets)
        return "\n\n".join(map("\n".join, answers)) or "No job of this sweep has finished."


def _estimates(estimates: Mapping[str, schema.Estimate]) -> pd.DataFrame:
    rows = [[getattr(each, name) for name in _FIGURES] for each in estimates.values()]
    return pd.DataFrame(rows, pd.Index(list(estimates), name="metric"), _FIGURES, dtype=float)


def _records(items: Iterable[Any], kind: Any) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, items), columns=[field.name for field in fields(kind)])

"""The time to an event, which some rows were not followed long enough to show."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints
from .risk_sets import RiskSets
from .targets import Classes, Numbers, Target


def risk_column(horizon: float) -> str:
    return f"risk_by_{horizon:.10g}"


@dataclass(frozen=True, eq=False)
class Survival(Target):
    """Its values have two columns: the follow-up time, and 1 for an event or 0 if censored.

    A prediction is a risk score, the log of a hazard ratio. A probability is the risk by `horizon`.
    """

    task = "survival"
    wording = "times to an event"
    primary_metric = "c_index"

    # The column that tells events from censoring, and how it spells each.
    event: str = "event"
    event_code: str = "1"
    censored_codes: tuple[str, ...] = ("0",)

    @property
    def times(self) -> Floats:
        return self.values[:, 0]

    @property
    def events(self) -> Ints:
        return self.values[:, 1].astype(np.intp)

    @property
    def split_classes(self) -> Ints:
        return self.events

    @property
    def is_constant(self) -> bool:
        """Whether no row is known to have outlasted another."""
        return not RiskSets(self.values).has_pairs

    @property
    def usual_metrics(self) -> tuple[str, ...]:
        of_risks = ("roc_auc", "brier", "calibration_slope", "calibration_intercept")
        return ("c_index", *(() if self.horizon is None else of_risks))

    @property
    def n_events(self) -> int:
        return int(self.events.sum())

    def rates(self) -> dict[str, float]:
        return {"rate of events per unit of time": self.n_events / (self.times.sum() or 1.0)}

    def parts(self) -> tuple[Target, ...]:
        return Numbers(self.times), Classes(self.events, ("censored", "event"))

    def responses(self) -> Floats:
        """Comparing their means is the log-rank test."""
        return self.residuals(np.zeros(len(self)))

    def residuals(self, output: Floats) -> Floats:
        """Martingale residuals."""
        sets, residuals = RiskSets(self.values), np.empty(len(self))
        residuals[sets.order] = sets.observed - sets.evaluate(output[sets.order]).expected
        return residuals[:, None]

    def summary(self) -> dict[str, Any]:
        follow_up = {
            "event": self.event,
            "event_code": self.event_code,
            "events": int(self.events.sum()),
            "longest": float(self.times.max()),
            "horizon": self.horizon,
        }
        return {"follow_up": follow_up}

    def baseline(self) -> Any:
        from sklearn.dummy import DummyRegressor

        return DummyRegressor(strategy="constant", constant=0.0)

    def for_fitting(self) -> Floats:
        """As xgboost takes it, negative where censored. Ranks keep a time of 0 its sign."""
        ranks = np.unique(self.times, return_inverse=True)[1] + 1.0
        return np.where(self.events, ranks, -ranks)

    def predicted(self, answer: NDArray[Any]) -> Floats:
        # Rows with the same features must tie, whatever the rounding of their sums.
        return answer.astype(float).round(12)

    def probabilities(self, predict_proba: Callable[[], Floats]) -> Floats | None:
        return None if self.horizon is None else predict_proba()[:, 1]

    def columns(self, predicted: NDArray[Any], probabilities: Floats | None) -> dict[str, Any]:
        columns = {"truth": self.times, "event": self.events, "predicted": predicted}
        if self.horizon is not None and probabilities is not None:
            columns[risk_column(self.horizon)] = probabilities
        return columns

    def read_probabilities(self, table: Mapping[str, Any]) -> Floats | None:
        if self.horizon is None:
            return None
        return np.asarray(table[risk_column(self.horizon)], dtype=float)

    def _read_values(self, table: Mapping[str, Any]) -> Floats:
        return np.array([table["truth"], table["event"]], dtype=float).T

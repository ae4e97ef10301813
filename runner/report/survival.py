"""What a report says of times to an event: the follow-up, and groups of held-out rows by risk."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats
from ..core.names import count
from ..core.risk_sets import kaplan_meier
from ..core.survival import risk_column
from ..store.schema import RunResult
from ..store.survival_schema import FollowUp

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {1: ["All rows"], 2: ["Lower risk", "Higher risk"], 3: ["Low risk", "Middle", "High risk"]}
_Z = 1.959964


@dataclass(frozen=True, eq=False)
class RiskGroup:
    name: str
    # Each row's time and event.
    values: Floats
    weights: Floats
    # The mean predicted risk by the horizon.
    predicted: float | None

    @property
    def events(self) -> int:
        return int(self.values[:, 1].sum())

    def observed(self, horizon: float) -> tuple[float, float, float] | None:
        """Kaplan-Meier's risk by then, with its 95% interval. None if the curve ends sooner.

        The interval is Wilson's, on the number of rows that Greenwood's variance implies.
        """
        times, left = kaplan_meier(self.values, self.weights)
        passed = int(np.searchsorted(times, horizon, side="right"))
        if horizon > times[-1] and left[-1] > 0:
            return None
        weights = self.weights[np.argsort(-self.values[:, 0])]
        # Unequal weights make the rows at risk count as fewer.
        at_risk = (weights.cumsum() ** 2 / (weights**2).cumsum())[
            len(weights) - 1 - np.searchsorted(np.sort(self.values[:, 0]), times[:passed])
        ]
        free = float(left[passed])
        rows = float(at_risk[-1 if free else 0]) if passed else float(len(weights))
        if 0 < free < 1:
            greenwood = ((left[:passed] / left[1 : passed + 1] - 1) / at_risk).sum()
            rows = (1 - free) / (free * greenwood)
        elif not free:
            rows = float(self.events)
        middle = (1 - free + _Z**2 / (2 * rows)) / (1 + _Z**2 / rows)
        reach = _Z * np.sqrt(free * (1 - free) / rows + (_Z / 2 / rows) ** 2) / (1 + _Z**2 / rows)
        return 1 - free, max(middle - reach, 0.0), min(middle + reach, 1.0)


@dataclass(frozen=True, eq=False)
class SurvivalSection:
    follow_up: str
    horizon: float | None
    groups: list[RiskGroup]


def survival_section(result: RunResult, rows: pd.DataFrame | None) -> SurvivalSection | None:
    if not (result.data and (follow_up := result.data.follow_up)):
        return None
    groups = risk_groups(rows, follow_up.horizon, "predicted", 3)
    return SurvivalSection(follow_up_words(follow_up, result.data.rows), follow_up.horizon, groups)


def risk_groups(
    rows: pd.DataFrame | None, horizon: float | None, by: str, most: int
) -> list[RiskGroup]:
    """The first repeat's rows in groups of equal size, as far as ties in the column `by` allow."""
    if rows is None or rows.empty:
        return []
    rows = rows[rows["repeat"] == rows["repeat"].min()]
    # Within its own fold, since each fold has its own model. A constant then makes one group.
    places = rows.groupby("fold")[by].rank() - 0.5
    shares = places / rows.groupby("fold")[by].transform("size")
    parts = [part for _, part in rows.groupby((shares * most).astype(int).to_numpy())]
    groups = []
    for name, part in zip(_NAMES.get(len(parts), [""] * len(parts)), parts, strict=True):
        weights = part["weight"].to_numpy(float) if "weight" in part else np.ones(len(part))
        risks = None if horizon is None else part[risk_column(horizon)]
        predicted = None if risks is None else float(np.average(risks, weights=weights))
        groups.append(RiskGroup(name, part[["truth", "event"]].to_numpy(float), weights, predicted))
    return groups


def follow_up_words(follow_up: FollowUp, rows: int) -> str:
    words = (
        f"{count(follow_up.events, 'event')}, where {follow_up.event} is {follow_up.event_code}; "
        f"{rows - follow_up.events:,} censored; followed up to {follow_up.longest:.10g}"
    )
    return words if follow_up.horizon is None else f"{words}; risks are by {follow_up.horizon:.10g}"


def survival_methods(result: RunResult) -> str:
    if not (result.data and (follow_up := result.data.follow_up)):
        return ""
    text = (
        f"The outcome was the time to an event ({follow_up.event} = {follow_up.event_code}), with "
        f"{count(follow_up.events, 'event')}; the other rows were right-censored."
    )
    if result.coefficients:
        text += " Cox models handled tied times by Efron's method."
    if "c_index" in result.metrics:
        text += " The C-index is Harrell's."
    if follow_up.horizon is not None:
        text += (
            f" Risks by {result.data.target} = {follow_up.horizon:.10g} came from the baseline "
            "hazard of the training rows."
        )
    if follow_up.horizon is not None and result.metrics:
        text += (
            " Metrics of these risks were weighted by the inverse of the Kaplan-Meier probability "
            "of remaining uncensored (Graf and others, 1999), which takes censoring to be "
            "independent of the features."
        )
    if result.proportional_hazards:
        text += (
            " Proportional hazards were checked by score tests of a trend in each effect "
            "(Grambsch and Therneau, 1994)."
        )
    return text

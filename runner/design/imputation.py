"""`preprocess.impute=model`: a missing number is predicted from the row's other features."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np

from ..core.dataset import Features
from .categories import Slots
from .coding import Step, chained, filling, side_by_side, taking
from .numbers import extremes

# The regressions take time as the cube of the width.
MOST_COLUMNS = 300
_RARE, _MOST_LEVELS = 10, 30


def indicator_steps(features: Features) -> dict[str, tuple[Step, int]]:
    """For each category that can help to predict a gap, its indicators and their number."""
    found = {}
    for name, levels in features.levels.items():
        slots = Slots(features.column(name), levels, _RARE)
        if 1 < len(slots.names) <= _MOST_LEVELS:
            step = chained(taking([features.position_of[name]]), *slots.indicators(name).steps)
            found[name] = step, len(slots.names) - 1
    return found


class GapFiller:
    """scikit-learn's IterativeImputer on the training rows. It never sees the target."""

    def __init__(self, training: Features, logged: Collection[str]) -> None:
        self.training, self._logged = training, logged
        gaps = np.isnan(training.values)
        partly = np.ravel(gaps.any(axis=0) & ~gaps.all(axis=0))
        # The numbers that it fills. A number that training always saw gets its median.
        self.gappy = [
            name
            for name, is_partly in zip(training.names, partly, strict=True)
            if is_partly and name not in training.levels
        ]

    @cached_property
    def filled(self) -> Features:
        """The training rows, filled."""
        return self.fill(self.training)

    def fill(self, features: Features) -> Features:
        place = features.position_of
        gappy = [place[name] for name in self.gappy]
        rows = np.flatnonzero(np.isnan(features.values[:, gappy]).any(axis=1))
        if not len(rows):
            return features
        values, columns = features.values.copy(), [place[name] for name in self.training.names]
        values[rows[:, None], gappy] = self.step(values[rows[:, None], columns])
        return replace(features, values=values)

    @cached_property
    def step(self) -> Step:
        """From all the features' values to those of `gappy`, with predictions in the gaps."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer
        from sklearn.preprocessing import StandardScaler

        known, place = self.training, self.training.position_of
        # A feature whose logarithm is modelled is predicted on that scale.
        logged = [name for name in place if name in self._logged]
        plain = [name for name in place if name not in {*logged, *known.levels}]
        inputs = side_by_side(
            taking([place[name] for name in plain]),
            chained(taking([place[name] for name in logged]), np.log),
            *(step for step, _ in indicator_steps(known).values()),
        )
        table = inputs(known.values)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            scaler = StandardScaler().fit(np.where(np.isnan(table).all(axis=0), 0, table))
        imputer = IterativeImputer(
            initial_strategy="median",
            max_iter=5,
            tol=0.01,
            skip_complete=True,
            keep_empty_features=True,
            random_state=0,
        )
        # A few rounds are enough to predict well, though the gaps may still move a little.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            imputer.fit(scaler.transform(table))
        own = taking([place[name] for name in self.gappy])
        order = [[*plain, *logged].index(name) for name in self.gappy]
        low, high = extremes(own(known.values))
        guessed = chained(
            inputs,
            scaler.transform,
            imputer.transform,
            scaler.inverse_transform,
            side_by_side(
                taking(range(len(plain))),
                chained(taking(range(len(plain), len(plain) + len(logged))), np.exp),
            ),
            taking(order),
            partial(np.clip, a_min=low, a_max=high),
        )
        # The known cells come through to the last digit.
        in_gaps = side_by_side(chained(own, np.isnan), guessed, join=partial(reduce, np.multiply))
        return side_by_side(chained(own, filling(0)), in_gaps, join=partial(reduce, np.add))

"""The final model's predictions along a spline or an interaction, with the rest held typical."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.dataset import Features
from ..design.typical import typical_row
from ..models.training import Model
from ..store.coefficient_schema import Effect

_POINTS, _MOST_LEVELS, _MOST_CURVES, _MOST_EFFECTS = 40, 8, 4, 12


def effects_of(model: Model) -> list[Effect]:
    design = model.design
    features = design.sample.features
    wanted: list[tuple[str, ...]] = [
        (name,)
        for name in design.sources
        if name in design.codings and name in design.recipe.splines
    ]
    # A curve runs along the part that has the more values.
    for pair in (piece for piece in design.pieces if len(piece) > 1):
        wanted.append(tuple(sorted(pair, key=lambda part: -len(_grid(features, part)))))
    if not wanted:
        return []
    typical = typical_row(features)
    return [_effect(model, typical, *names) for names in wanted[:_MOST_EFFECTS]]


def _effect(model: Model, typical: Floats, along: str, by: str | None = None) -> Effect:
    features, labels = model.design.sample.features, model.fitted.target.labels
    grid, curves = _grid(features, along), {}
    for value in [np.nan] if by is None else _few_values(features, by):
        rows = np.tile(typical, (len(grid), 1))
        rows[:, features.position_of[along]] = grid
        if by is not None:
            rows[:, features.position_of[by]] = value
        predicted, chances = model.predict(replace(features, values=rows))
        shown = predicted if chances is None else chances.reshape(len(grid), -1)[:, -1]
        curves["" if by is None else _spelled(features, by, value)] = shown.tolist()
    is_number = along not in features.levels and along not in features.dates
    return Effect(
        feature=along,
        by=by,
        x=grid.tolist() if is_number else [_spelled(features, along, each) for each in grid],
        curves=curves,
        label=labels[-1] if labels else None,
    )


def _known(features: Features, name: str) -> Floats:
    column = features.values[:, features.position_of[name]]
    return np.asarray(column[~np.isnan(column)])


def _commonest(features: Features, name: str, most: int) -> Floats:
    values, sizes = np.unique(_known(features, name), return_counts=True)
    return np.sort(values[np.argsort(-sizes, kind="stable")[:most]])


def _grid(features: Features, name: str) -> Floats:
    known = _known(features, name)
    if name in features.levels or len(np.unique(known)) <= _MOST_LEVELS:
        return _commonest(features, name, _MOST_LEVELS)
    return np.linspace(
        known.min(), known.max(), _MOST_LEVELS if name in features.dates else _POINTS
    )


def _few_values(features: Features, name: str) -> Floats:
    known = _known(features, name)
    if name in features.levels or len(np.unique(known)) <= _MOST_CURVES:
        return _commonest(features, name, _MOST_CURVES)
    values = np.unique(np.quantile(known, [0.1, 0.5, 0.9], method="nearest"))
    return values if len(values) > 1 else np.array([known.min(), known.max()])


def _spelled(features: Features, name: str, value: float) -> str:
    if name in features.dates:
        return str(np.datetime64(int(value), "s").astype("datetime64[D]"))
    return features.levels[name][int(value)] if name in features.levels else f"{value:.6g}"

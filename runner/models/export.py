"""The final model, made of library objects so that it loads without featsweep."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..design.coding import chained
from ..design.design import Design
from ..design.export import as_transformer, seen_levels
from ..design.numbers import extremes
from .boosters import is_booster, library_of
from .training import Model

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def as_pipeline(model: Model) -> Pipeline:
    """It takes a DataFrame, and finds its columns by name. docs/predicting.md lists its members."""
    from sklearn.pipeline import Pipeline

    design, names = model.design, column_names(model.design)
    named = bool(names) and is_booster(model.fitted.model) and len(model.fitted.steps) == 1
    if named:
        model, names = (
            replace(model, fitted=copy.deepcopy(model.fitted)),
            _fit_for_boosters(names, design.sources),
        )
        hazards = model.fitted.hazards
        for booster in hazards.estimators if hazards else [model.fitted.model]:
            _name_features(booster, names)
    fitted = model.fitted
    encoding = [("encode", as_transformer(design, names, as_frame=named))] if design.names else []
    estimator = _in_own_units(_deciding(model), model)
    pipeline = Pipeline([*encoding, *fitted.steps[:-1], ("model", estimator)])
    pipeline.get_feature_names_out = partial({0: np.array(names, dtype=object)}.get, 0)
    # Our own Cox estimator would need featsweep to load.
    pipeline.bare_estimator = fitted.model if named or not fitted.hazards else estimator
    target, sources = fitted.target, design.sources
    labels = np.array(target.labels, dtype=object)
    pipeline.labels = labels[np.unique(target.values)] if target.labels else None
    pipeline.selected = list(design.names)
    pipeline.horizon = target.horizon
    pipeline.levels = seen_levels(design)
    features, recipe = design.sample.features, design.recipe
    pipeline.dates = [name for name in design.inputs if name in features.dates]
    pipeline.helpers = design.helpers
    # The rest lets `featsweep predict` say what becomes of unusual cells.
    pipeline.unseen = {name: design.codings[name].unseen for name in pipeline.levels}
    pipeline.logged = [name for name in design.inputs if name in recipe.log]
    pipeline.predicted_gaps = design.filler.gappy if design.filler else []
    pipeline.keeps_gaps = design.keeps_gaps
    pipeline.ranges = {}
    if recipe.clip and not design.keeps_gaps:
        ranges = np.transpose(extremes(features.values)).tolist()
        others = (name for name in sources if name not in features.levels)
        pipeline.ranges = {name: ranges[features.position_of[name]] for name in others}
    if fitted.hazards:
        fitted.hazards.add_risks(pipeline)
    return pipeline


def column_names(design: Design) -> list[str]:
    return _distinct([term for name in design.names for term in design.terms(name)])


def _fit_for_boosters(names: list[str], sources: Sequence[str]) -> list[str]:
    """Such as town=York for town[York]. xgboost refuses some signs, and LightGBM others."""
    own = set(sources)
    plain = (name if name in own else re.sub(r"\[(.*?)\]", r"=\1", name) for name in names)
    legal = [re.sub(r'[\s\[\]{}<",]+', "_", name.replace(":", "*")) for name in plain]
    # A name that needed no change stays with its column.
    order = sorted(range(len(names)), key=lambda at: legal[at] != names[at])
    given = dict(zip(order, _distinct([legal[at] for at in order]), strict=True))
    return [given[at] for at in range(len(names))]


def _distinct(names: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for name in names:
        own = name
        while own in found:
            own += "_"
        found[own] = None
    return list(found)


def _name_features(model: Any, names: list[str]) -> None:
    """Tell a booster that was fitted on an array what its columns are called."""
    if library_of(model) == "xgboost":
        model.get_booster().feature_names = names
        return
    # LightGBM takes names only at a fit, or from a model's text.
    before, _, rest = model.booster_.model_to_string().partition("\nfeature_names=")
    after = rest.partition("\n")[2]
    model.booster_.model_from_string(f"{before}\nfeature_names={' '.join(names)}\n{after}")
    model._fitted_with_feature_names = True


def _deciding(model: Model) -> Any:
    """The fitted estimator, with a `predict` that calls the class as `Fitted.predict` does."""
    if model.fitted.hazards:
        return model.fitted.hazards.exported()
    estimator, uncalibrated = model.fitted.model, model.fitted.uncalibrated
    if model.threshold is None:
        if uncalibrated is not estimator:
            estimator.predict = uncalibrated.predict
        return estimator
    from sklearn.frozen import FrozenEstimator
    from sklearn.model_selection import FixedThresholdClassifier

    # A Python float would be rounded to the float32 of xgboost's probabilities.
    decided = FixedThresholdClassifier(
        FrozenEstimator(estimator),
        threshold=np.float64(model.threshold),
        response_method="predict_proba",
    )
    # Fitting a frozen estimator learns nothing, so any two rows will do.
    decided.fit(np.zeros((2, 1)), [0, 1])
    # A frozen estimator copies its tags at every call, which is slow for single rows.
    decided.estimator = decided.estimator_ = estimator
    return decided


def _in_own_units(estimator: Any, model: Model) -> Any:
    if not (steps := model.design.scale.restoring):
        return estimator
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.preprocessing import FunctionTransformer

    # xgboost predicts in single precision, which would round a large offset.
    back = FunctionTransformer(inverse_func=chained(np.float64, *steps), check_inverse=False)
    restored = TransformedTargetRegressor(
        FrozenEstimator(estimator), transformer=back, check_inverse=False
    )
    restored.fit(np.zeros((2, 1)), [0.0, 1.0])
    restored.regressor = restored.regressor_ = estimator
    return restored

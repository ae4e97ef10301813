"""The final model, made of library objects so that it loads without featsweep."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..design.export import as_transformer, seen_levels
from ..design.numbers import extremes
from .training import Model

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline


def as_pipeline(model: Model) -> Pipeline:
    """It takes a DataFrame, and finds its columns by name. docs/predicting.md lists its members."""
    from sklearn.pipeline import Pipeline

    design, fitted = model.design, model.fitted
    encoding = [("encode", as_transformer(design))] if design.names else []
    estimator = _in_own_units(_deciding(model), model)
    pipeline = Pipeline([*encoding, *fitted.steps[:-1], ("model", estimator)])
    target, sources = fitted.target, design.sources
    labels = np.array(target.labels, dtype=object)
    pipeline.labels = labels[np.unique(target.values)] if target.labels else None
    pipeline.selected = list(design.names)
    pipeline.horizon = target.horizon
    pipeline.levels = seen_levels(design)
    features, recipe = design.sample.features, design.recipe
    pipeline.dates = [name for name in sources if name in features.dates]
    # The rest lets `featsweep predict` say what becomes of unusual cells.
    pipeline.unseen = {name: design.codings[name].unseen for name in pipeline.levels}
    pipeline.logged = [name for name in sources if name in recipe.log]
    pipeline.keeps_gaps = design.keeps_gaps
    pipeline.ranges = {}
    if recipe.clip and not design.keeps_gaps:
        ranges = np.transpose(extremes(features.values)).tolist()
        others = (name for name in sources if name not in features.levels)
        pipeline.ranges = {name: ranges[features.position_of[name]] for name in others}
    return pipeline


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
    return decided.fit(np.zeros((2, 1)), [0, 1])


def _in_own_units(estimator: Any, model: Model) -> Any:
    if not (steps := model.design.scale.restoring):
        return estimator
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    # xgboost predicts in single precision, which would round a large offset.
    steps = (np.float64, *steps)
    back = [FunctionTransformer(inverse_func=step, check_inverse=False) for step in steps[::-1]]
    restored = TransformedTargetRegressor(
        FrozenEstimator(estimator), transformer=make_pipeline(*back), check_inverse=False
    )
    return restored.fit(np.zeros((2, 1)), [0.0, 1.0])

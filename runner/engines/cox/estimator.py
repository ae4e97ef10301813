"""Cox regression as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from ...core.arrays import Floats
from ...core.notices import warn
from ...core.risk_sets import RiskSets
from ...design.blocks import Blocks
from .model import CoxModel


class CoxRegression(BaseEstimator):  # type: ignore[misc]
    """Unpenalised, with Efron's ties. It predicts the log of the hazard ratio to the mean row."""

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        """`y` has a column of times and one of events, or times that are negative if censored."""
        matrix, values = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
        if values.ndim == 1:
            values = np.c_[np.abs(values), values > 0]
        self.n_features_in_ = width = matrix.shape[1]
        model = CoxModel(
            matrix, RiskSets(values, sample_weight), Blocks(np.arange(width + 1)), precise=True
        )
        self.coef_ = np.zeros(width)
        if len(model.sets.events):
            model.span.add_all()
            self.coef_[model.span.basis] = model.coefficients
            if model.optimum.separated:
                warn(
                    "Diverging coefficient",
                    "a Cox model has no finite estimate, so some of its risks are near 0 or 1. "
                    "That comes of a level without events, of too few events for so many "
                    "features, or of a leak. Set preprocess.rare_levels, or use fewer features.",
                )
        self.intercept_ = -float(matrix.mean(axis=0) @ self.coef_)
        return self

    def predict(self, X: Any) -> Floats:
        return np.asarray(np.asarray(X, dtype=float) @ self.coef_ + self.intercept_)

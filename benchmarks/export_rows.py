"""What the exported model adds to the time that its booster takes for one row."""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

import featsweep
from benchmarks.row import Line, Settings, SkippedError, costs_at_most, seconds
from benchmarks.timing import best_of

_CALLS = 50
_TWENTY = (
    "OverallQual,GrLivArea,Neighborhood,TotalBsmtSF,GarageCars,YearBuilt,BsmtFinSF1,OverallCond,"
    "LotArea,KitchenQual,CentralAir,MSZoning,Fireplaces,YearRemodAdd,GarageType,BsmtQual,"
    "LotFrontage,SaleCondition,GarageArea,ExterQual"
)


def one_row(settings: Settings) -> list[Line]:
    """model.joblib on one row of Ames, against its bare booster"""
    if not (settings.ames.is_file() and find_spec("lightgbm")):
        raise SkippedError("needs LightGBM and the Ames table")
    table, lines = pd.read_csv(settings.ames, index_col="Id"), []
    chosen = "selector=fixed", f"selector.features=[{_TWENTY}]", "evaluation=none"
    for estimator, preprocess in (("lightgbm", "auto"), ("lightgbm", "plain"), ("xgboost", "auto")):
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            keys = f"estimator={estimator}", f"preprocess={preprocess}"
            featsweep.run(*chosen, *keys, X=table, y="SalePrice", output=Path(folder, "run"))
            model = joblib.load(Path(folder, "run", "model.joblib"))
        row = table.iloc[:1]
        ours, bare = (
            best_of(partial(_repeated, each.predict, given), settings).seconds / _CALLS
            for each, given in ((model, row), (model.bare_estimator, model[:-1].transform(row)))
        )
        work = f"`model.joblib`, one row of 20 features: {estimator} under `{preprocess}`"
        lines.append(costs_at_most(5, work, ours, "the bare booster", bare, seconds))
    return lines


def _repeated(predict: Callable[[Any], Any], row: Any) -> None:
    for _ in range(_CALLS):
        predict(row)


ROWS = (one_row,)

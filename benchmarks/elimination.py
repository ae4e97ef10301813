"""`python -m benchmarks.elimination FOLDER`: how few features `eliminate` keeps, and how soon.

The folder holds ames_train.csv and madelon_train.data with its labels. The rows take a quarter of
an hour, so `make bench` leaves them out. Name some after the folder to run only those.
"""

import math
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from lightgbm import LGBMRegressor
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.feature_selection import RFECV
from sklearn.model_selection import KFold

import featsweep
from benchmarks import output, tables
from benchmarks.commands import workplace
from benchmarks.contest import select
from benchmarks.row import Line, Settings, costs_at_most, seconds
from benchmarks.tables import Table
from benchmarks.timing import once

_TREES = {"num_leaves": 15, "n_jobs": 1, "verbose": -1, "importance_type": "gain"}
_LIGHTGBM = "estimator=lightgbm", "estimator.params.num_leaves=15"
_ELIMINATE = *_LIGHTGBM, "selector=eliminate", "selector.max_loss=0.005"


def ames_nested(settings: Settings) -> list[Line]:
    work, table = "Ames, log price, `auto`: nested R²", _log_ames(settings)
    line, size, ours, theirs = _nested(work, table, "r2", "preprocess=auto")
    met = size <= 20 and ours >= theirs - 0.01
    return [replace(line, target="≤ 20 features, within 0.01", met=met)]


def madelon_nested(settings: Settings) -> list[Line]:
    work, table = "Madelon: nested AUC", tables.madelon(settings.ames.parent)
    line, size, ours, _ = _nested(work, table, "roc_auc", "metrics.primary=roc_auc")
    return [replace(line, target="≤ 15 features, ≥ 0.90", met=size <= 15 and ours >= 0.9)]


def against_peers(settings: Settings) -> list[Line]:
    """Both peers get each category as one column of codes, which is quickest for them."""
    whole = _log_ames(settings)
    codes = whole.X.apply(lambda each: each if each.dtype.kind in "if" else each.factorize()[0])
    training, held = next(KFold(5, shuffle=True, random_state=0).split(codes))
    X, y = codes.iloc[training], whole.y.iloc[training]
    trees, folds = LGBMRegressor(**_TREES), KFold(5, shuffle=True, random_state=0)

    def error(features: list[str]) -> float:
        predicted = trees.fit(X[features], y).predict(codes.iloc[held][features])
        return float(np.sqrt(np.mean((predicted - whole.y.iloc[held]) ** 2)))

    select(Table(X, y).corner(), "eliminate", {"cv": 2}, estimator=trees)
    ours = once(
        lambda: select(Table(X, y), "eliminate", {"max_loss": 0.005}, estimator=trees), settings
    )
    chosen, n_sizes = list(ours.answer.features), len(ours.answer.sizes)
    step = math.ceil((X.shape[1] - 1) / (n_sizes - 1))
    rfecv = once(lambda: RFECV(trees, step=step, cv=folds).fit(X, y), settings)
    forward = SequentialFeatureSelector(trees, k_features=len(chosen), cv=folds, scoring="r2")
    mlxtend = once(lambda: list(forward.fit(X, y).k_feature_names_), settings)
    work = f"One selection on Ames, {n_sizes} sizes, 5 folds"
    own, theirs, peer = error(chosen), error(mlxtend.answer), f"mlxtend forward to {len(chosen)}"
    return [
        costs_at_most(1, work, ours.seconds, f"RFECV, `step={step}`", rfecv.seconds, seconds),
        costs_at_most(1 / 30, work, ours.seconds, peer, mlxtend.seconds, seconds),
        costs_at_most(1.03, "Its test RMSE", own, peer, theirs, "{:.4f}".format),
    ]


def ten_sizes(settings: Settings) -> list[Line]:
    data = "dataset=file", f"dataset.path={settings.ames.resolve()}", "dataset.target=SalePrice"
    study = *data, "dataset.drop=[Id]", "preprocess=auto", *_LIGHTGBM, "selector=rfe"
    with workplace(settings) as place:
        alone = place.featsweep(*study, "selector.k_features=5", cache=True)
        sweep = place.featsweep("-m", *study, "selector.k_features=range(5,55,5)", cache=True)
        same = all(sweep.result(0)[key] == alone.result()[key] for key in ("selected", "metrics"))
    work, peer = "Ten sizes of `rfe` on Ames, cold cache", "the smallest alone"
    line = costs_at_most(2, work, sweep.seconds, peer, alone.seconds, seconds)
    return [replace(line, fault="" if same else "the job differs from the run alone")]


def _log_ames(settings: Settings) -> Table:
    table = tables.ames(settings.ames)
    return replace(table, y=np.log(table.y))


def _nested(work: str, table: Table, metric: str, key: str) -> tuple[Line, int, float, float]:
    """A line without a target, the number of features kept, their score, and that of all."""
    done = featsweep.run(*_ELIMINATE, key, X=table.X, y=table.y).to_dict()
    ours, theirs = (
        each[metric]["value"] for each in (done["metrics"], done["baselines"]["all_features"])
    )
    size, sizes = len(done["selected"]), [*map(len, done["stability"]["folds"])]
    kept = f"{ours:.3f} with {size} features ({min(sizes)} to {max(sizes)} in the folds)"
    return Line(work, kept, f"all {table.X.shape[1]}", f"{theirs:.3f}"), size, ours, theirs


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, *wanted = sys.argv[1:]
    given = Settings(True, 1, 1, True, Path(folder, "ames_train.csv"))
    for row in (ames_nested, madelon_nested, against_peers, ten_sizes):
        if row.__name__ in wanted or not wanted:
            print(output.markdown([(row.__name__, line) for line in row(given)], given), flush=True)

"""One selection by featsweep against the same selection by another tool."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from joblib import cpu_count
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import featsweep
from benchmarks import tables
from benchmarks.contest import contest, difference, in_python, select_by_cox, time_featsweep
from benchmarks.peers import r, refitting
from benchmarks.peers.wrappers import Search
from benchmarks.row import Line, Settings, SkippedError, costs_at_most, seconds, times
from benchmarks.timing import best_of

_PER_CANDIDATE = "statsmodels, a refit per candidate"


def forward(settings: Settings) -> list[Line]:
    """Forward by p-value"""
    table = tables.simulated(5000, 100, 20)
    ours = time_featsweep(table, settings, "forward", {})
    peers = {_PER_CANDIDATE: in_python(refitting.forward)}
    return contest("Forward by p-value", table, settings, ours, peers, 400)


def stepwise(settings: Settings) -> list[Line]:
    """Stepwise by p-value"""
    table = tables.simulated(5000, 100, 20)
    ours = time_featsweep(table, settings, "stepwise", {})
    peers = {_PER_CANDIDATE: in_python(refitting.stepwise)}
    return contest("Stepwise by p-value", table, settings, ours, peers, 400)


def backward(settings: Settings) -> list[Line]:
    """Backward by p-value"""
    table = tables.simulated(5000, 100, 20)
    ours = time_featsweep(table, settings, "backward", {})
    peers = {"statsmodels, a refit per step": in_python(refitting.backward)}
    return contest("Backward by p-value", table, settings, ours, peers, 80)


def stepwise_aic(settings: Settings) -> list[Line]:
    """Stepwise by AIC from empty"""
    table = tables.simulated(5000, 100, 20)
    ours = time_featsweep(table, settings, "stepwise", {"criterion": "aic"})
    peers = {"R's `step`": partial(r.select, "step")}
    return contest("Stepwise by AIC from empty", table, settings, ours, peers, 150)


def sequential(settings: Settings) -> list[Line]:
    """Sequential forward to 20, linear"""
    return _linear_search("Sequential forward", settings)


def sequential_floating(settings: Settings) -> list[Line]:
    """Sequential floating to 20, linear"""
    return _linear_search("Sequential floating", settings, floating=True)


def sequential_backward(settings: Settings) -> list[Line]:
    """Sequential backward to 20, linear"""
    return _linear_search("Sequential backward", settings, direction="backward")


def _linear_search(work: str, settings: Settings, **options: Any) -> list[Line]:
    table = tables.simulated(2000, 60, 15)
    ours = time_featsweep(table, settings, "sequential", {"k_features": 20, **options})
    # Scaling would slow the peers down and change nothing.
    search = Search(LinearRegression(), 20, **options)
    peers = {"mlxtend": in_python(search.by_mlxtend)}
    if not search.floating:
        peers["scikit-learn"] = in_python(search.by_sklearn)
    return contest(f"{work} to 20, linear", table, settings, ours, peers, 250)


def logistic_backward(settings: Settings) -> list[Line]:
    """Logistic backward by AIC"""
    table = tables.simulated(5000, 100, 20, classes=True)
    ours = time_featsweep(table, settings, "backward", {"criterion": "aic"})
    steps, peer = ours.answer.steps, "only the first 2 steps of R's `step` on `glm`"
    work = f"Logistic backward by AIC, all {len(steps)} steps, {table.shape}"
    if not settings.peers:
        return [Line(work, seconds(ours.seconds))]
    theirs, left = (
        r.select("logistic", table, settings),
        {*table.X} - {s.feature for s in steps[:2]},
    )
    line = costs_at_most(1 / 100, work, ours.seconds, peer, theirs.seconds, seconds)
    return [replace(line, fault=difference([frozenset(left)], theirs.answer, "R"))]


def logistic_sequential(settings: Settings) -> list[Line]:
    """Sequential to 8 by log loss, breast cancer"""
    table = tables.breast_cancer()
    ours = time_featsweep(table, settings, "sequential", {"k_features": 8, "scoring": "log_loss"})
    # The peer keeps scikit-learn's loose default tolerance, which is quicker than featsweep's.
    search = Search(make_pipeline(StandardScaler(), LogisticRegression()), 8, "neg_log_loss")
    peers = {"mlxtend": in_python(search.by_mlxtend)}
    return contest("Sequential to 8 by log loss, breast cancer", table, settings, ours, peers, 10)


def cox_forward(settings: Settings) -> list[Line]:
    """Cox forward by AIC"""
    table = tables.censored(2000, 40, 10)
    forward = {"name": "forward", "criterion": "aic"}
    select_by_cox(table.corner(), forward)
    ours = best_of(lambda: select_by_cox(table, forward), settings)
    peers = {"R's `step` on `coxph`": partial(r.select, "cox")}
    return contest("Cox forward by AIC", table, settings, ours, peers, 25, every_size=True)


def best_subset(settings: Settings) -> list[Line]:
    """Best subset of every size"""
    table = tables.simulated(1000, 40, 10)
    ours = time_featsweep(table, settings, "best_subset", {})
    peers = {"R's leaps": partial(r.select, "leaps")}
    return contest("Best subset of every size", table, settings, ours, peers, 15, every_size=True)


def xgboost(settings: Settings) -> list[Line]:
    """Sequential to 7, 50-tree xgboost with its defaults, Boston"""
    return _boosted_search("with its defaults", settings)


def xgboost_shallow(settings: Settings) -> list[Line]:
    """Sequential to 7, 50-tree xgboost as in the Boston experiments"""
    tutorial = {"max_depth": 3, "learning_rate": 0.1, "base_score": 0.5, "tree_method": "exact"}
    return _boosted_search("of depth 3 with exact splits", settings, **tutorial)


def _boosted_search(kind: str, settings: Settings, **params: Any) -> list[Line]:
    table, trees = (
        tables.boston(),
        XGBRegressor(n_estimators=50, n_jobs=1, random_state=0, **params),
    )
    ours = time_featsweep(table, settings, "sequential", {"k_features": 7}, estimator=trees)
    peers = {"mlxtend": in_python(Search(trees, 7).by_mlxtend)}
    work = f"Sequential to 7, 50-tree xgboost {kind}, Boston"
    return contest(work, table, settings, ours, peers, 2.5)


def xgboost_two_jobs(settings: Settings) -> list[Line]:
    """The xgboost search with n_jobs=2 against n_jobs=1, always by the wall clock"""
    if cpu_count() < 2:
        raise SkippedError("there is only one core")
    table, wall = tables.boston(), replace(settings, cpu_time=False)

    # FeatureSelector has no n_jobs.
    def search(k_features: int, n_jobs: int) -> list[frozenset[str]]:
        selector = "selector=sequential", f"selector.k_features={k_features}"
        estimator = "estimator=xgboost", "estimator.params.n_estimators=50"
        rest = "evaluation=none", "cache=false", f"n_jobs={n_jobs}"
        return [
            frozenset(featsweep.run(*selector, *estimator, *rest, X=table.X, y=table.y).selected)
        ]

    search(1, 2)
    one, two = (best_of(partial(search, 7, n_jobs), wall) for n_jobs in (1, 2))
    return [
        Line(
            "The search with xgboost's defaults and `n_jobs=2`",
            seconds(two.seconds),
            "`n_jobs=1`",
            seconds(one.seconds),
            times(two.seconds / one.seconds),
            "≤ 0.59×",
            met=two.seconds / one.seconds <= 0.59,
            fault=difference(two.answer, one.answer, "n_jobs=1"),
        )
    ]


def ames_stepwise(settings: Settings) -> list[Line]:
    """Stepwise by p-value, Ames"""
    table = tables.ames(settings.ames)
    ours = time_featsweep(table, settings, "stepwise", {})
    peers = {_PER_CANDIDATE: in_python(refitting.stepwise)}
    return contest("Stepwise by p-value, Ames", table, settings, ours, peers, "qr")


def ames_sequential(settings: Settings) -> list[Line]:
    """Sequential to 10, linear, Ames"""
    table = tables.ames(settings.ames)
    ours = time_featsweep(table, settings, "sequential", {"k_features": 10})
    # Where columns are aliased, the least-norm fit depends on their scale.
    search = Search(make_pipeline(StandardScaler(), LinearRegression()), 10)
    peers = {"mlxtend": in_python(search.by_mlxtend)}
    return contest("Sequential to 10, linear, Ames", table, settings, ours, peers, "closed_form")


def ames_shortlist(settings: Settings) -> list[Line]:
    """Sequential to 10 with a shortlist of 5, 50-tree xgboost, Ames"""
    table = tables.ames(settings.ames)
    table, trees = replace(table, y=np.log(table.y)), XGBRegressor(n_estimators=50, n_jobs=1)
    options = {"k_features": 10, "shortlist": 5}
    ours = time_featsweep(table, settings, "sequential", options, estimator=trees)
    peers = {"mlxtend": in_python(Search(trees, 10).by_mlxtend)}
    work = "Sequential to 10, `shortlist=5`, 50-tree xgboost, Ames"
    # It is approximate, so the subsets may differ.
    return [replace(contest(work, table, settings, ours, peers, 15)[0], fault="")]


def ames_logistic_backward(settings: Settings) -> list[Line]:
    """Logistic backward on whether a price is above the median, Ames"""
    table = tables.ames(settings.ames)
    ours = time_featsweep(replace(table, y=table.y > table.y.median()), settings, "backward", {})
    work = f"Logistic backward by p-value, Ames, {table.shape}"
    return [Line(work, seconds(ours.seconds), target="≤ 2 s", met=ours.seconds <= 2)]


ROWS = (
    forward,
    stepwise,
    backward,
    stepwise_aic,
    sequential,
    sequential_floating,
    sequential_backward,
    logistic_backward,
    logistic_sequential,
    cox_forward,
    best_subset,
    xgboost,
    xgboost_shallow,
    xgboost_two_jobs,
    ames_stepwise,
    ames_sequential,
    ames_shortlist,
    ames_logistic_backward,
)

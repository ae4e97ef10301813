"""No run fits its estimator more often than limits.max_fits allows."""

import numpy as np
import pandas as pd
import pytest
from building import run
from sklearn.tree import DecisionTreeRegressor

from featsweep import UserError
from featsweep.models.learner import Learner

pytestmark = pytest.mark.filterwarnings("ignore::featsweep.core.errors.FeatsweepWarning")

SEARCH = {"name": "sequential", "k_features": 3, "cv": 2}


def library(name, **params):
    return {"name": "sklearn", "path": f"sklearn.feature_selection.{name}", "params": params}


class Counting(DecisionTreeRegressor):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


def fits_of(selector, most, **scheme):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(60, 6))).add_prefix("x")
    Counting.fits = 0
    run(
        X,
        X["x0"] + random.normal(size=60),
        selector,
        estimator=Learner(Counting(max_depth=2, random_state=0), "counting"),
        scheme={"folds": 2, **scheme},
        max_fits=most,
    )
    return Counting.fits


@pytest.mark.slow
@pytest.mark.parametrize(
    ("selector", "scheme"),
    [
        (SEARCH, {}),
        (SEARCH, {"split_p_values": 2}),
        (SEARCH | {"floating": True, "k_features": 5}, {}),
        (SEARCH | {"floating": True, "k_features": 5, "name": "mlxtend_sfs"}, {}),
        (SEARCH | {"shortlist": 2}, {}),
        ({"name": "chain", "steps": [SEARCH | {"k_features": 4}, SEARCH]}, {}),
        ({"name": "chain", "steps": [{"name": "importance", "k_features": 4}, SEARCH]}, {}),
        ({"name": "vote", "base": "rfe", "repeats": 3, "rule": "best_score"}, {}),
        (library("RFE", n_features_to_select=2), {}),
        (library("RFECV"), {}),
        (library("SequentialFeatureSelector", n_features_to_select=2), {}),
        (library("SequentialFeatureSelector", direction="backward"), {}),
    ],
)
def test_a_limit_below_the_true_count_refuses_and_twice_that_count_passes(selector, scheme):
    needed = fits_of(selector, 10**6, **scheme)
    with pytest.raises(UserError, match=r"above limits\.max_fits"):
        fits_of(selector, needed - 1, **scheme)
    assert Counting.fits < needed
    assert fits_of(selector, 2 * needed, **scheme) == needed

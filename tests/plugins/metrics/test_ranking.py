import numpy as np
import pytest
from scipy.stats import ks_2samp, somersd

import featsweep
from featsweep.core.metric import Truth
from featsweep.registry.catalogue import find_metric
from featsweep.registry.discovery import discover

RANDOM = np.random.default_rng(0)
TRUTH = (RANDOM.random(200) < 0.3).astype(int)
SCORES = RANDOM.random(200) * 0.7 + 0.3 * TRUTH


def score(name, scores, truth=TRUTH, weights=None, **options):
    discover()
    metric = find_metric(name, "", {name: options})
    return metric.score(Truth(truth, weights, 2), np.array([scores]), np.ones(1), [[]])[0]


@pytest.mark.parametrize("scores", [SCORES, SCORES.round(1)], ids=["distinct", "tied"])
def test_ks_and_gini_are_scipy_s(scores):
    assert score("ks", scores) == pytest.approx(ks_2samp(scores[TRUTH == 1], scores[TRUTH == 0])[0])
    assert score("gini", scores) == pytest.approx(somersd(TRUTH, scores).statistic)


@pytest.mark.parametrize(("options", "top"), [({}, 20), ({"share": 0.45}, 90), ({"share": 1}, 200)])
def test_lift_is_the_top_rows_rate_over_that_of_all(options, top):
    expected = TRUTH[np.argsort(-SCORES)[:top]].mean() / TRUTH.mean()
    assert score("lift", SCORES, **options) == pytest.approx(expected)


def test_rows_that_tie_at_the_cut_share_it():
    truth = np.array([1, 1, 0, 0, 0, 0, 0, 1])
    # The top 2 are the first row, and a quarter of each of the next four.
    assert score("lift", [9, 5, 5, 5, 5, 1, 1, 1], truth, share=0.25) == pytest.approx(
        1.25 / 2 / (3 / 8)
    )
    assert score("lift", np.full(200, 0.3)) == pytest.approx(1)


@pytest.mark.parametrize("name", ["ks", "gini", "lift"])
def test_a_weight_counts_as_repeated_rows(name):
    times = np.arange(200) % 3 + 1
    repeated = score(name, SCORES.repeat(times), TRUTH.repeat(times))
    assert score(name, SCORES, weights=times.astype(float)) == pytest.approx(repeated)


def test_an_impossible_share_is_refused():
    with pytest.raises(featsweep.UserError, match="above 0 and at most 1"):
        score("lift", SCORES, share=10)


def test_the_ks_of_noise_is_not_called_better_than_no_features():
    noise = np.random.default_rng(1).normal(size=(200, 3))
    run = featsweep.run(
        "selector=none", "metrics.names=[ks]", "metrics.primary=ks", X=noise, y=TRUTH
    )
    ks = run.metrics.loc["ks"]
    assert ks.low == 0 < ks.value == ks.pooled
    assert run.to_dict()["differences"]["no_features"]["ks"]["low"] <= 0


def test_ks_gives_no_credit_to_scores_that_rank_the_wrong_way_round():
    assert score("ks", 1.0 - TRUTH) == 0

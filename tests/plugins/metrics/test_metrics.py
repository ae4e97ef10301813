"""Every built-in metric against scikit-learn, R and published examples."""

import json
from functools import partial
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from featsweep.core.errors import UserError
from featsweep.core.metric import Metric, Truth, classes_from
from featsweep.registry import catalogue
from featsweep.registry.discovery import discover

seeds = st.integers(0, 10_000)
few = settings(max_examples=10)


def find(name):
    discover()
    return catalogue.find_metric(name, "metrics.names")


def score(name, truth, output, n_classes=0, weights=None, n_parameters=0):
    rows = Truth(np.asarray(truth), weights, n_classes)
    return find(name).score(rows, np.asarray(output)[None], np.array([n_parameters]))[0]


def assert_equals(name, peer, truth, outputs, n_classes, weights):
    """Several models are scored at once, as a search does."""
    ours = find(name).score(Truth(truth, weights, n_classes), outputs, np.full(len(outputs), 3))
    theirs = [peer(truth, output, sample_weight=weights) for output in outputs]
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-12)


def draw_classes(rng, n_classes, weighted):
    truth = rng.permutation(np.r_[np.arange(n_classes), rng.integers(0, n_classes, 30)])
    return truth, rng.uniform(0.1, 3, len(truth)) if weighted else None


REGRESSION = {
    "r2": sk.r2_score,
    "adjusted_r2": lambda *pair, **more: 1 - (1 - sk.r2_score(*pair, **more)) * 19 / 16,
    "mae": sk.mean_absolute_error,
    "mse": sk.mean_squared_error,
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "poisson_deviance": sk.mean_poisson_deviance,
    "log_rmse": lambda *pair, **more: np.log(sk.root_mean_squared_error(*pair, **more)),
}


@pytest.mark.parametrize("name", REGRESSION)
@few
@given(seeds, st.booleans(), st.sampled_from([0, 1e9]))
def test_regression_metrics(name, seed, weighted, offset):
    rng = np.random.default_rng(seed)
    offset *= name != "poisson_deviance"
    truth, *outputs = offset + rng.uniform(0, 9, (3, 20))
    weights = rng.uniform(0.1, 3, 20) if weighted else None
    assert_equals(name, REGRESSION[name], truth, np.array(outputs), 0, weights)


def of_positive(function, n_classes):
    return partial(function, average="binary" if n_classes == 2 else "macro", zero_division=0)


def of_negative(function, n_classes):
    def peer(truth, predicted, **more):
        labels = [1] if n_classes == 2 else range(n_classes)
        return np.mean([function(truth != each, predicted != each, **more) for each in labels])

    return peer


CLASSES = {
    "accuracy": lambda _: sk.accuracy_score,
    "balanced_accuracy": lambda _: sk.balanced_accuracy_score,
    "mcc": lambda _: sk.matthews_corrcoef,
    "precision": partial(of_positive, sk.precision_score),
    "recall": partial(of_positive, sk.recall_score),
    "sensitivity": partial(of_positive, sk.recall_score),
    "f1": partial(of_positive, sk.f1_score),
    "specificity": partial(of_negative, sk.recall_score),
    "npv": partial(of_negative, sk.precision_score),
    "f1_negative": partial(of_negative, sk.f1_score),
}


@pytest.mark.parametrize("name", CLASSES)
@few
@given(seeds, st.booleans(), st.integers(2, 4))
def test_metrics_of_classes(name, seed, weighted, n_classes):
    rng = np.random.default_rng(seed)
    truth, weights = draw_classes(rng, n_classes, weighted)
    outputs = rng.integers(0, n_classes, (2, len(truth)))
    assert_equals(name, CLASSES[name](n_classes), truth, outputs, n_classes, weights)


def each_against_rest(function):
    def peer(truth, probabilities, **more):
        if probabilities.ndim == 1:
            return function(truth, probabilities, **more)
        return function(np.eye(probabilities.shape[1])[truth], probabilities, **more)

    return peer


PROBABILITIES = {
    "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
    "pr_auc": each_against_rest(sk.average_precision_score),
    "log_loss": sk.log_loss,
    "brier": sk.brier_score_loss,
}


@pytest.mark.parametrize("name", PROBABILITIES)
@given(seeds, st.booleans(), st.integers(2, 4), st.sampled_from([1, 3, 10**6]))
def test_metrics_of_probabilities_with_ties_and_certainties(name, seed, weighted, n_classes, grain):
    rng = np.random.default_rng(seed)
    truth, weights = draw_classes(rng, n_classes, weighted)
    outputs = rng.multinomial(grain, [1 / n_classes] * n_classes, (2, len(truth))) / grain
    outputs = outputs[..., 1] if n_classes == 2 else outputs
    # Before 1.7, scikit-learn has a Brier score for two classes only.
    assume(
        name != "brier" or n_classes == 2 or "labels" in signature(sk.brier_score_loss).parameters
    )
    assert_equals(name, PROBABILITIES[name], truth, outputs, n_classes, weights)


def test_every_built_in_metric_is_compared():
    discover()
    built_in = {
        each.name for each in catalogue.plugins() if each.kind == "metric" and each.built_in
    }
    recovery = {"feature_recall", "false_discovery_rate"}
    built_in -= {"calibration_slope", "calibration_intercept"}  # In test_calibration.py.
    built_in -= {"ks", "gini", "lift"}  # In test_ranking.py.
    built_in -= {"cox_slope"}  # In survival/test_designs.py.
    assert built_in - {"c_index", "feature_cost"} == {
        *REGRESSION,
        *CLASSES,
        *PROBABILITIES,
        *recovery,
    }


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("name", ["precision", "recall", "f1", "balanced_accuracy", "mcc"])
def test_macro_averages_when_classes_are_never_met_or_never_predicted(name):
    truth, predicted = np.array([0, 0, 1, 1, 2, 2]), np.array([[0, 3, 1, 0, 1, 1]])
    assert_equals(name, CLASSES[name](5), truth, predicted, 5, None)


def test_auc_of_several_classes_averages_those_that_are_held_out():
    probabilities = np.array([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5], [0.3, 0.1, 0.6], [0.5, 0.3, 0.2]])
    assert score("roc_auc", [0, 0, 2, 2], probabilities, 3) == (0.5 + 0.75) / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "truth", "output", "n_classes", "reason"),
    [
        ("r2", [0.1, 0.1, 0.1], [1.0, 2, 3], 0, "all the same"),
        ("adjusted_r2", [1.0, 2, 3], [1.0, 2, 4], 0, "no more held-out rows"),
        ("rmsle", [-0.5, 2], [1.0, 2], 0, "negative"),
        ("rmsle", [1.0, 2], [-0.5, 2], 0, "negative"),
        ("precision", [0, 1], [0, 0], 2, "no row was predicted positive"),
        ("npv", [0, 1], [1, 1], 2, "no row was predicted negative"),
        ("recall", [0, 0], [0, 1], 2, "no held-out row is positive"),
        ("specificity", [1, 1], [0, 1], 2, "no held-out row is negative"),
        ("f1", [0, 0], [0, 0], 2, "no held-out row is positive"),
        ("f1_negative", [1, 1], [1, 1], 2, "no held-out row is negative"),
        ("mcc", [0, 1], [1, 1], 2, "only one class"),
        ("balanced_accuracy", [1, 1], [0, 1], 2, "only one class"),
        ("roc_auc", [1, 1], [0.2, 0.9], 2, "only one class"),
        ("roc_auc", [0, 0], [0.2, 0.9], 2, "only one class"),
        ("roc_auc", [1, 1], [[0.2, 0.7, 0.1]] * 2, 3, "only one class"),
        ("pr_auc", [0, 0], [0.2, 0.9], 2, "no held-out row is positive"),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_an_undefined_metric_is_nan_with_its_reason(
    name, truth, output, n_classes, reason, weighted
):
    weights = np.linspace(0.1, 0.7, len(truth)) if weighted else None
    assert np.isnan(score(name, truth, output, n_classes, weights, n_parameters=2))
    assert reason in find(name).undefined


@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "log_loss", "brier"])
def test_a_missing_probability_gives_no_figure(name):
    assert np.isnan(score(name, [0, 1, 1], [0.2, np.nan, 0.9], 2))


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (
            [1, 1, 1, 0, 0, 1],
            {"accuracy": 5 / 6, "recall": 1, "precision": 0.75, "f1": 6 / 7, "specificity": 2 / 3},
        ),
        ([0, 1, 1, 0, 0, 0], {"accuracy": 0.5, "recall": 1 / 3, "precision": 0.5, "f1": 0.4}),
    ],
)
def test_the_six_row_example(predicted, expected):
    rate = partial(score, truth=[1, 0, 1, 0, 0, 1], output=predicted, n_classes=2)
    assert {name: rate(name) for name in expected} == pytest.approx(expected)
    assert rate("roc_auc") == pytest.approx((rate("recall") + rate("specificity")) / 2)


def test_the_twelve_row_auc():
    scores = [0.1, 0.2, 0.5, 0.4, 0.7, 0.35, 0.8, 0.65, 1.0, 0.4, 0.75, 0.1]
    assert score("roc_auc", [0] * 6 + [1] * 6, scores, 2) == 0.75


def test_the_breast_cancer_confusion_matrix():
    truth, predicted = np.repeat([[0, 1, 1], [0, 0, 1]], [72, 5, 37], axis=1)
    expected = {"accuracy": 0.95614, "precision": 1, "npv": 0.93506, "sensitivity": 0.88095}
    expected |= {"specificity": 1, "f1": 0.93671, "f1_negative": 0.96644}
    found = {name: score(name, truth, predicted, 2) for name in expected}
    assert found == pytest.approx(expected, abs=5e-6)


@pytest.mark.parametrize("model", ["full", "reduced", "age_only"])
def test_auc_equals_rs_proc(shared, model):
    reference = json.loads((shared / "reference" / "saheart.json").read_text())["auc"][model]
    truth = pd.read_csv(shared / "data" / "saheart.csv")["chd"]
    assert score("roc_auc", truth, reference["fitted"], 2) == pytest.approx(reference["auc"], 1e-14)


def test_recovery_of_the_true_features():
    recall, false_rate = find("feature_recall").function, find("false_discovery_rate").function
    true, selected = {"a", "b", "c", "d"}, {"a", "b", "z"}
    assert (recall(true, selected), false_rate(true, selected)) == (0.5, 1 / 3)
    assert (recall(true, set()), false_rate(true, set())) == (0, 0)
    assert np.isnan(recall(set(), selected))


def test_a_plugins_metric_gets_one_model_at_a_time_and_what_it_names():
    calls = []

    def mine(truth, predicted, *, labels, n_parameters):
        calls.append((predicted.tolist(), labels.tolist(), n_parameters))
        truth.sort()
        predicted.sort()
        return n_parameters

    truth, outputs = Truth(np.array([1, 0]), None, 3), np.array([[2, 1], [1, 0]])
    assert Metric("mine", mine).score(truth, outputs, np.array([4, 5])).tolist() == [4, 5]
    assert calls == [([2, 1], [0, 1, 2], 4), ([1, 0], [0, 1, 2], 5)]
    assert (truth.values.tolist(), outputs.tolist()) == ([1, 0], [[2, 1], [1, 0]])


def test_a_metric_refuses_the_wrong_task():
    with pytest.raises(UserError, match="roc_auc is a classification and survival metric"):
        find("roc_auc").require_task("regression", "metrics.names")


def test_a_threshold_includes_its_own_value_and_an_even_chance_is_negative():
    probabilities = np.array([0.3, 0.5, 0.6])
    assert classes_from(probabilities, 2).tolist() == [0, 0, 1]
    assert classes_from(probabilities, 2, 0.3).tolist() == [1, 1, 1]

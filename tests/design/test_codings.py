"""Each key of `preprocess`, on its own."""

import numpy as np
import pandas as pd
import pytest
from building import problem, sample
from scipy import stats
from sklearn.preprocessing import QuantileTransformer

from featsweep.core.candidates import Candidates
from featsweep.design.design import Design
from featsweep.design.recipe import ColumnNeeds, Recipe

BOOSTER = ColumnNeeds(tree=True, native=True, any_units=True)


def learned(columns, training=None, y=None, needs=None, interactions=None, **recipe):
    """The design of the first rows, and every row's matrix."""
    frame = pd.DataFrame(columns)
    rows = sample(frame, np.arange(len(frame)) if y is None else y)
    recipe["candidates"] = Candidates.of(rows.features, interactions)
    design = Design(rows.take_rows(np.arange(training or len(frame))), Recipe(**recipe))
    design = design.suited_to(needs or ColumnNeeds())
    return design, design.encode(rows.features)


def test_rare_levels_are_pooled_with_unseen_ones():
    design, matrix = learned({"x": [*"aaaabbbcde", "new", None]}, 10, rare_levels=3)
    assert design.terms("x") == ["x[b]", "x[(other)]"]
    assert matrix[[0, 4, 7, 8, 10, 11]].tolist() == [[0, 0], [1, 0], *[[0, 1]] * 4]


def test_a_pool_that_is_itself_rare_joins_the_commonest_level():
    design, matrix = learned({"x": [*"a" * 8, *"b" * 6, "c"]}, rare_levels=6)
    assert design.terms("x") == ["x[b]"]
    assert matrix[-1] == 0


def test_a_gap_is_flagged_only_where_training_had_gaps():
    columns = {"a": [1, np.nan, 3, np.nan], "b": [1, 2, 3, np.nan]}
    design, matrix = learned(columns, 3, missing_flags=True)
    assert design.terms("a") == ["a", "a[(missing)]"]
    assert matrix.tolist() == [[1, 0, 1], [2, 1, 2], [3, 0, 3], [2, 1, 2]]


def test_only_skewed_numbers_get_the_likeliest_power_and_never_for_a_tree():
    random = np.random.default_rng(0)
    columns = {
        "long": random.gamma(2, 30, 500),
        "even": random.normal(size=500),
        "flag": random.random(500) < 0.05,
    }
    design, matrix = learned(columns, skew="power")
    unit = np.median(columns["long"]) / 10
    power = round(4 * stats.yeojohnson_normmax(columns["long"] / unit)) / 4
    assert design.terms("long") == ["long", f"yeo_johnson(long / {unit:.6g}, {power:g})"]
    np.testing.assert_allclose(matrix[:, 1], stats.yeojohnson(columns["long"] / unit, power))
    np.testing.assert_allclose(np.delete(matrix, 1, axis=1), pd.DataFrame(columns).astype(float))
    np.testing.assert_array_equal(
        learned(columns, needs=BOOSTER, skew="power")[1][:, 0], columns["long"]
    )


def test_new_numbers_and_restored_predictions_stay_in_the_training_range():
    columns, y = {"a": [1, 2, 4, 90, -5], "b": [1, 2, 4, 90, -5]}, [10, 20, 30, 1e6, 1]
    design, matrix = learned(columns, 3, y, clip=True, log=frozenset("b"), target="log")
    np.testing.assert_allclose(matrix[3:], [[4, np.log(4)], [1, 0]])
    np.testing.assert_allclose(design.rows.target.values, np.log(y[:3]))
    np.testing.assert_allclose(design.scale.restore(np.log([5, 15, 99])), [10, 15, 30])


@pytest.mark.parametrize(("shift", "spread", "scale"), [(0, 1, "log"), (-1, 1, ""), (0, 0.1, "")])
def test_a_target_is_logged_if_positive_and_strongly_skewed(shift, spread, scale):
    y = np.random.default_rng(0).lognormal(0, spread, 500) + shift
    assert learned({"x": y}, y=y, target="auto")[0].scale.name == scale


def test_a_date_becomes_the_parts_that_vary():
    days = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-02", "2025-03-03", None])})
    plain = problem(days, [1, 2, 3, 4], preprocess={"dates": "parts", "missing_flags": True}).design
    terms = ["years(day)", "month(day)[Mar]", "weekday(day)[Tue]", "day[(missing)]"]
    assert plain.terms("day") == terms
    np.testing.assert_allclose(plain.matrix[2], [427 / 365.25, 1, 0, 0])
    np.testing.assert_allclose(
        plain.suited_to(BOOSTER).matrix[:, 1:3], [[1, 0], [1, 1], [3, 0], [1, 1]]
    )
    hours = days.assign(day=days["day"] + pd.to_timedelta([3, 23, 3, 3], "h"))
    assert "hour(day)[23]" in problem(
        hours, [1, 2, 3, 4], preprocess={"dates": "parts"}
    ).design.terms("day")


def test_a_booster_gets_gaps_and_codes_as_they_are():
    columns = {"x": [1, np.nan, 3, 4], "town": ["b", "a", None, "b"]}
    design, matrix = learned(columns, needs=BOOSTER, native=True, missing_flags=True)
    np.testing.assert_array_equal(matrix, [[1, 1], [np.nan, 0], [3, 2], [4, 1]])
    assert design.categorical.tolist() == [False, True]


def test_a_spline_is_natural_and_its_coefficients_are_effects_at_the_knots():
    x = np.r_[np.linspace(0, 9, 31), 12, 15, 18, -3, -6]
    design, matrix = learned({"x": x}, 31, splines=frozenset("x"))
    assert design.terms("x") == ["spline(x)[3]", "spline(x)[6]", "spline(x)[9]"]
    np.testing.assert_allclose(matrix[[0, 10, 20, 30]], np.eye(4)[:, 1:], atol=1e-12)
    for straight in ([30, 31, 32, 33], [0, 34, 35]):
        np.testing.assert_allclose(np.diff(matrix[straight], 2, axis=0), 0, atol=1e-12)


def test_a_number_of_two_values_needs_no_spline():
    assert learned({"x": [0, 1, 1, 0, 1]}, splines=frozenset("x"))[0].terms("x") == ["x"]


def test_a_reference_changes_the_table_and_not_the_models_columns():
    columns = {"arm": list("ppddddc"), "age": [1.0, 2, 3, 4, 5, 6, 7]}
    pairs = {"arm:age": ("arm", "age")}
    design, matrix = learned(columns, reference={"arm": "p"}, interactions=pairs)
    assert design.readable().terms("arm:age") == ["arm[c]:age", "arm[d]:age"]
    np.testing.assert_array_equal(design.readable().matrix[:, -1], [0, 0, 3, 4, 5, 6, 0])
    np.testing.assert_array_equal(matrix, learned(columns, interactions=pairs)[1])


def test_a_custom_transformer_learns_from_the_training_rows_alone():
    x = np.r_[np.arange(20.0) ** 2, 1e6]
    own = QuantileTransformer(n_quantiles=10)
    design, matrix = learned({"x": x}, 20, custom={"x": [own]})
    assert design.terms("x") == ["QuantileTransformer(x)"]
    np.testing.assert_allclose(matrix, own.fit(x[:20, None]).transform(x[:, None]))

import os
from pathlib import Path

import pytest
from commands import featsweep, read_json, spawn, write

import featsweep as library

EXAMPLES = '''
import numpy as np
from featsweep import Problem, Selection, metric, selector

@selector("spearman")
def top_spearman(problem: Problem, *, k_features: int = 5) -> Selection:
    """Keep the features with the strongest rank correlation."""
    strength = problem.X.corrwith(problem.y, method="spearman").abs()
    return Selection(features=tuple(strength.nlargest(k_features).index))

@metric("p80_error", task="regression", better="lower", range=(0, None))
def p80_error(truth, predicted) -> float:
    return float(np.quantile(np.abs(truth - predicted), 0.8))
'''

pytestmark = pytest.mark.filterwarnings("ignore::featsweep.FeatsweepWarning")


@pytest.fixture
def study():
    assert featsweep("init").status == 0
    write("plugins/mine.py", EXAMPLES)


def selector_file(body):
    head = "from featsweep import Selection, selector\n@selector('odd')\ndef odd(problem):\n"
    write("plugins/odd.py", f"{head}    {body}\n")


@pytest.mark.slow
def test_a_new_study_runs_as_it_is(study):
    done = featsweep("experiment=my_sweep", "evaluation.folds=2")
    assert (done.status, len(done.leaderboard)) == (0, 6)
    assert len(library.run("selector=top_spearman", "metrics.primary=p90_error").selected) == 5
    write("data.csv", "a,b\n" + "".join(f"{i * i % 17},{i * i % 17 + i % 3}\n" for i in range(40)))
    assert library.run("dataset=my_data").selected == ["a"]


def test_init_never_overwrites(study):
    write("conf/featsweep.yaml", "mine")
    Path("plugins/my_metric.py").unlink()
    assert featsweep("init").out.count("created") == 1
    assert Path("conf/featsweep.yaml").read_text() == "mine"


@pytest.mark.slow
def test_a_plugin_needs_no_yaml_and_its_options_are_checked_and_swept(study):
    done = featsweep(
        "-m", "selector=spearman", "selector.k_features=1,3", "metrics.primary=p80_error"
    )
    assert done.leaderboard.n_selected.tolist() == [1, 3]
    assert read_json(done.folder / "sweep.json")["datasets"][0]["better"] == "lower"
    assert "whole number" in featsweep("selector=spearman", "selector.k_features=a").err
    assert "k_features" in featsweep("selector=spearman", "selector.k=1").err


def test_a_plugin_works_inside_chain_and_vote(study):
    steps = ("selector.steps=[spearman,forward]", "selector.steps.0.k_features=2")
    base = ("selector@selector.base=spearman", "selector.base.k_features=2")
    for overrides in (("selector=chain", *steps), ("selector=vote", *base)):
        assert library.run(*overrides, "evaluation=none").selected == ["bmi", "s5"]


def test_list_shows_summary_options_and_origin(study):
    shown = featsweep("list").out
    for words in ("strongest rank correlation", "k_features=5", "plugins/mine.py", "p80_error"):
        assert words in shown
    for words in ("conf/dataset/my_data.yaml", "params.n_estimators=100", "voted_forward"):
        assert words in shown


def test_list_shows_a_replaced_option_once(study):
    write("conf/selector/forward.yaml", "name: forward\nalpha: 0.25\n")
    shown = featsweep("list", "selectors", "forward").out
    assert shown.count("alpha=") == 1
    assert "alpha=0.25" in shown


def test_a_broken_plugin_names_its_line_and_spares_the_others(study):
    write("plugins/broken.py", "x = 1\nimport no_such_library\n")
    done = featsweep("-m", "selector=spearman", "evaluation=none")
    assert done.status == 0
    assert "broken.py, line 2" in done.err


def test_a_duplicate_name_names_both_sources(study):
    write("plugins/twin.py", EXAMPLES)
    done = featsweep("selector=spearman")
    assert done.status == 2
    assert "mine.py" in done.err
    assert "twin.py" in done.err


def test_an_unknown_feature_is_caught(study):
    selector_file("return Selection(['height'])")
    done = featsweep("selector=odd")
    assert done.status == 2
    assert "'height', which is not a feature" in done.err


def test_a_crash_is_recorded_with_the_plugins_line(study):
    selector_file("return 1 / 0")
    done = featsweep("selector=odd", "hydra.run.dir=out")
    assert done.status == 1
    assert "odd.py, line 4" in done.err
    assert "Traceback" not in done.err
    assert read_json("out/result.json")["status"] == "failed"
    assert "ZeroDivisionError" in Path("out/traceback.txt").read_text()


def test_a_data_set_can_be_a_plugin(study):
    write(
        "plugins/squares.py",
        "import pandas as pd\nfrom featsweep import Table, dataset\n@dataset('squares')\n"
        "def squares(*, rows: int = 30):\n    x = pd.Series(range(rows)) * 7 % 11\n"
        "    return Table(pd.DataFrame({'x': x, 'y': x**2}), target='y')\n",
    )
    assert library.run("dataset=squares", "dataset.rows=44").to_dict()["data"]["rows"] == 44


def test_any_estimator_is_one_yaml_away():
    write("conf/estimator/ridge.yaml", "name: ridge\nregression: sklearn.linear_model.Ridge\n")
    flat = library.run("estimator=ridge", "estimator.params.alpha=1e9", "evaluation=holdout")
    assert flat.predictions.predicted.std() < 1e-3


def test_a_folder_that_is_no_study_has_no_code_imported():
    write("plugins/mine.py", "open('imported', 'w').close()")
    assert featsweep("list", "metrics").status == 0
    assert not Path("imported").exists()


@pytest.mark.slow
def test_plugins_come_from_an_entry_point(tmp_path):
    write("site/lab_plugins.py", EXAMPLES)
    write("site/lab-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
    write("site/lab-1.0.dist-info/entry_points.txt", "[featsweep.plugins]\nlab = lab_plugins\n")
    settings = ("selector=spearman", "selector.k_features=2", "evaluation=none")
    done = spawn("-m", *settings, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert done.leaderboard.selected.tolist() == ["s5, bmi"]

"""Results that release 1.0 stored must open, whole, in every release. Never regenerate them."""

import shutil
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
import yaml
from commands import featsweep, read_json, write
from helpers import assert_holds

from featsweep import UserError, load

STORED = Path(__file__).with_name("format_1")


@pytest.fixture(autouse=True)
def _copies(_in_an_empty_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def test_a_run_opens_whole():
    run = load("run")
    assert_holds(run.to_dict(), read_json("run/result.json"))
    assert len(run.predictions) == 60
    assert run.metrics.value["accuracy"] == pytest.approx(
        (run.predictions.truth == run.predictions.predicted).mean()
    )


def test_a_sweep_opens_whole():
    sweep = load("sweep")
    assert_holds(sweep.to_dict(), read_json("sweep/sweep.json"))
    assert sweep.leaderboard.status.tolist() == pd.read_csv("sweep/leaderboard.csv").status.tolist()
    for job in range(3):
        assert_holds(sweep.job(job).to_dict(), read_json(f"sweep/{job}/result.json"))


@pytest.mark.parametrize("folder", ["run", "sweep", "sweep/2"])
def test_a_report_is_built(folder):
    assert featsweep("report", folder).status == 0
    assert "k_features" in Path(folder, "report.html").read_text(encoding="utf-8")


def test_a_stored_config_still_runs():
    done = featsweep("--config-dir", "run", "--config-name", "config")
    assert done.result["selected"] == load("run").selected
    assert_holds(done.result["config"], yaml.safe_load(Path("run/config.yaml").read_text()))


def test_a_stored_model_predicts():
    run = load("run")
    if run.to_dict()["versions"]["scikit-learn"] != version("scikit-learn"):
        pytest.skip("a model file depends on scikit-learn's version")
    rows = pd.DataFrame({name: [-5.0, 5.0] for name in run.selected})
    assert run.predict(rows).predicted.tolist() == ["0", "1"]


@pytest.mark.parametrize(("text", "cure"), [('{"format": 99}', "Upgrade"), ('{"for', "damaged")])
def test_what_cannot_be_opened_is_explained(text, cure):
    write("run/result.json", text)
    with pytest.raises(UserError, match=cure):
        load("run")

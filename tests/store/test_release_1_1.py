"""Results that release 1.1.0 stored must open, whole, in every release. Never regenerate them."""

import shutil
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from commands import featsweep, read_json
from helpers import assert_holds

from featsweep import load

STORED = Path(__file__).with_name("release_1_1")


@pytest.fixture(autouse=True)
def _copies(_in_an_empty_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def test_a_run_and_a_sweep_open_whole():
    assert_holds(load("run").to_dict(), read_json("run/result.json"))
    assert len(load("run").predictions) == 90
    sweep = load("sweep")
    assert_holds(sweep.to_dict(), read_json("sweep/sweep.json"))
    for job in range(2):
        assert_holds(sweep.job(job).to_dict(), read_json(f"sweep/{job}/result.json"))


@pytest.mark.figures
@pytest.mark.parametrize("folder", ["run", "sweep"])
def test_a_report_is_built(folder):
    assert featsweep("report", folder).status == 0
    assert "<svg" in Path(folder, "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("folder", ["run", "sweep/1"])
def test_a_stored_config_gives_its_result_again(folder):
    done = featsweep("--config-dir", folder, "--config-name", "config")
    now, then = done.result, read_json(f"{folder}/result.json")
    assert now["selected"] == then["selected"]
    assert now["model"]["is_table_fit"]
    # The run has a Yeo-Johnson column, which the upgrade notes correct.
    close = 0.01 if folder == "run" else 1e-8
    value = then["metrics"][then["primary"]]["value"]
    assert now["metrics"][then["primary"]]["value"] == pytest.approx(value, abs=close)
    assert "Other data" not in done.err


def test_a_stored_model_predicts():
    run = load("run")
    if run.to_dict()["versions"]["scikit-learn"] != version("scikit-learn"):
        pytest.skip("a model file depends on scikit-learn's version")
    rows = pd.DataFrame({"age": [50, 70], "marker": 1.0, "stage": "II", "noise": 0.0})
    young, old = run.predict(rows)["risk_by_200"]
    assert 0 < young < old < 1

"""A new built-in must not break a plugin that had its name first."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import featsweep

from featsweep.core.metric import Truth
from featsweep.registry import catalogue
from featsweep.registry.discovery import discover

PLUGINS = """
from featsweep import Selection, metric, selector

@selector("boruta")
def boruta(problem, *, first: int = 2):
    return Selection(problem.features[:first])

@metric("c_index", task="regression")
def c_index(truth, predicted):
    return 0.123
"""


@pytest.mark.slow
def test_a_plugin_keeps_a_name_that_a_later_built_in_took(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    featsweep("init")
    Path("plugins/own.py").write_text(PLUGINS)
    keys = "selector=boruta", "metrics.names=[c_index]", "evaluation=holdout"
    done = subprocess.run(
        [sys.executable, "-m", "featsweep", *keys], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "age, sex" in done.stdout
    assert "0.123" in done.stdout
    assert "Rename" not in done.stderr


def test_a_metric_keeps_an_option_whose_name_became_a_role():
    def fee(truth, predicted, *, entry: float = 2.0):
        return entry

    discover()
    rows = Truth(np.zeros(3)), np.zeros((1, 3)), np.zeros(1)
    plugin = replace(catalogue.find("metric", "mae", "metrics"), function=fee)
    plugin = replace(plugin, traits={**plugin.traits, "batched": False})
    assert catalogue.as_metric(plugin, {}).score(*rows) == 2
    assert catalogue.as_metric(plugin, {"entry": 5}).score(*rows) == 5

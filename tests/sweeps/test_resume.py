"""Real sweeps, killed at known points and run again."""

import os
import signal
from pathlib import Path

import pytest
from commands import featsweep
from studies import JOBLIB, SWEEP, answers, ended, fits_since_asked, statuses, stopped_at

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("study"),
    pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals"),
]

# The search on all rows is fits 1 to 18 of a job: 5 and then 4 subsets, on 2 inner folds.
IN_THE_SEARCH = "fit 30 #13"


def test_kill_9_inside_a_search_loses_only_the_subset_being_scored(uninterrupted):
    with stopped_at(IN_THE_SEARCH) as (process, _):
        process.kill()
        ended(process)
    assert not Path("stopped/1/result.json").exists()
    assert featsweep("report", "stopped").status == 0
    assert statuses("stopped") == ["ok", "missing", "missing"]

    fits_since_asked()
    again = featsweep(*SWEEP)
    assert again.status == 0
    assert answers(again.folder) == uninterrupted.answers
    fits = fits_since_asked()
    assert fits.count(1) == 0
    assert fits.count(30) == uninterrupted.fits.count(30) - 12
    assert "(reused the whole result)" in again.err
    assert "(reused 6 subset scores)" in again.err
    assert "Reused from the cache: 1 of 3 jobs." in again.out


@pytest.mark.parametrize("strike", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
@pytest.mark.parametrize(
    ("point", "finished"), [("fit 1 #1", 0), ("fit 900 #45", 2), ("summary #1", 3)]
)
def test_the_same_command_gives_the_uninterrupted_answers(uninterrupted, strike, point, finished):
    with stopped_at(point) as (process, _):
        os.killpg(process.pid, strike)
        first = ended(process)
    assert first.status == (-9 if strike == signal.SIGKILL else 130)
    assert "Traceback" not in first.err
    if strike == signal.SIGKILL or finished == 3:
        assert featsweep("report", "stopped").status == 0
    assert statuses("stopped") == ["ok"] * finished + ["missing"] * (3 - finished)

    fits_since_asked()
    again = featsweep(*SWEEP, "hydra.sweep.dir=stopped")
    assert answers(again.folder) == uninterrupted.answers
    assert set(fits_since_asked()) == {*(1, 30, 900)[finished:]}


@pytest.mark.parametrize("cache", ["true", "false"])
def test_a_fit_that_swallows_ctrl_c_is_not_taken_for_finished(uninterrupted, cache):
    with stopped_at(IN_THE_SEARCH, f"cache={cache}", SWALLOW="1") as (process, _):
        process.send_signal(signal.SIGINT)
        assert ended(process).status == 130
    assert statuses("stopped") == ["ok", "missing", "missing"]
    again = featsweep(*SWEEP)
    assert answers(again.folder) == uninterrupted.answers
    assert ("(reused 6 subset scores)" in again.err) == (cache == "true")


@pytest.mark.parametrize(
    ("strike", "status"),
    [
        pytest.param(lambda main, _: os.killpg(main, signal.SIGINT), 130, id="Ctrl-C"),
        pytest.param(lambda main, _: os.kill(main, signal.SIGTERM), 130, id="kill"),
        pytest.param(lambda main, _: os.kill(main, signal.SIGKILL), -9, id="kill -9"),
        pytest.param(lambda _, worker: os.kill(worker, signal.SIGKILL), 1, id="a dead worker"),
    ],
)
def test_a_joblib_sweep_leaves_no_worker_behind_and_continues(uninterrupted, strike, status):
    with stopped_at(IN_THE_SEARCH, *JOBLIB) as (process, worker):
        assert worker != process.pid
        strike(process.pid, worker)
        first = ended(process)
    assert first.status == status
    assert "Traceback" not in first.err
    if status == -9:
        featsweep("report", "stopped")
    else:
        assert "did not finish" in first.err
    assert statuses("stopped")[1] == "missing"

    again = featsweep(*SWEEP)
    assert answers(again.folder) == uninterrupted.answers
    assert "(reused 6 subset scores)" in again.err


def test_an_added_value_computes_only_the_new_job(uninterrupted):
    featsweep("-m", "experiment=search", "estimator.params.penalty=900,1")
    fits_since_asked()
    wider = featsweep(*SWEEP)
    assert set(fits_since_asked()) == {30}
    assert answers(wider.folder) == uninterrupted.answers
    assert "Reused from the cache: 2 of 3 jobs." in wider.out

from unittest.mock import Mock, create_autospec

import pytest
from commands import featsweep, read_json, write

import featsweep as library
from featsweep.assemble.datasets import DataSource


@pytest.mark.slow
def test_a_sweep_ends_with_a_leaderboard():
    done = featsweep("-m", "selector=forward,backward", "selector.alpha=0.001,0.002")
    assert done.status == 0
    assert "Leaderboard" in done.out
    board = done.leaderboard
    assert list(board.columns[:7]) == [
        *("job", "status", "selector", "selector.alpha", "n_selected", "selected", "r2")
    ]
    assert board["selector.alpha"].tolist() == [0.001, 0.002] * 2
    alone = library.run("selector=backward", "selector.alpha=0.002")
    assert board.r2[3] == pytest.approx(alone.metrics.loc["r2", "value"], rel=1e-12)
    assert read_json(done.folder / "3/result.json")["selected"] == alone.selected
    (summary,) = read_json(done.folder / "sweep.json")["datasets"]
    assert summary["best"]["score"] == pytest.approx(board.r2.max())
    assert board.versus_best.tolist() == pytest.approx((board.r2 - board.r2.max()).tolist())
    assert (board.versus_best_low <= board.versus_best_high).all()
    pick = summary["recommended"]
    assert pick["low"] < pick["score"] < pick["high"]
    assert (done.folder / "report.html").is_file()


@pytest.mark.slow
def test_a_sweep_reads_a_shared_file_once_and_the_next_sweep_reads_it_again(monkeypatch):
    write("table.csv", "x,y\n" + "".join(f"{n},{n * n % 17}\n" for n in range(40)))
    monkeypatch.setattr(
        DataSource, "load", load := create_autospec(DataSource.load, side_effect=DataSource.load)
    )
    table = ("dataset=file", "dataset.path=table.csv", "dataset.target=y", "evaluation=none")
    for reads in (1, 2):
        assert featsweep("-m", *table, "selector=none,forward,backward").status == 0
        assert load.call_count == reads


def test_failed_jobs_are_listed_and_the_others_finish():
    done = featsweep("-m", "selector=forward", "selector.k_features=1,11,2,12,3", "evaluation=none")
    assert done.status == 1
    assert done.leaderboard.status.tolist() == ["ok", "failed", "ok", "failed", "ok"]
    assert "k_features is 11" in done.leaderboard.error[1]
    assert "k_features is 11" in done.err
    assert "k_features is 12" in done.err


def test_a_sweep_whose_every_job_is_refused_is_a_mistake():
    done = featsweep("-m", "dataset.target=nope", "seed=1,2")
    assert done.status == 2
    assert done.err.count("no column 'nope'") == 1


def test_the_command_line_replaces_a_key_that_an_experiment_sweeps():
    sweep = "{selector: 'forward,backward', selector.alpha: '0.01,0.05'}"
    hydra = f"hydra: {{mode: MULTIRUN, sweeper: {{params: {sweep}}}}}"
    write("conf/experiment/mine.yaml", f"# @package _global_\n{hydra}\n")
    done = featsweep("experiment=mine", "selector.alpha=0.2", "evaluation=none")
    assert done.leaderboard.selector.tolist() == ["forward", "backward"]
    assert read_json(done.folder / "1/result.json")["config"]["selector"]["alpha"] == 0.2


@pytest.mark.slow
def test_an_inner_selector_and_its_keys_are_swept():
    inner = ("selector@selector.base=forward,backward", "selector.base.alpha=0.1,1e-9")
    done = featsweep("-m", "selector=vote", *inner, "evaluation=none")
    bases = [
        read_json(done.folder / f"{job}/result.json")["config"]["selector"]["base"]
        for job in range(4)
    ]
    assert [(base["name"], base["alpha"]) for base in bases] == [
        *(("forward", 0.1), ("forward", 1e-9), ("backward", 0.1), ("backward", 1e-9))
    ]


def test_files_with_the_same_target_are_ranked_apart_but_columns_of_one_file_together():
    for step in (3, 5):
        rows = "".join(f"{i * step % 11},{i * i % 7},{i * 0.37}\n" for i in range(30))
        write(f"{step}/data.csv", f"a,b,y\n{rows}")
    files = ("dataset=file", "dataset.path=3/data.csv,5/data.csv", "dataset.target=y")
    done = featsweep("-m", *files, "dataset.drop=[a],[b]", "evaluation=none")
    summary = read_json(done.folder / "sweep.json")["datasets"]
    assert [each["jobs"] for each in summary] == [[0, 1], [2, 3]]


def test_a_sweep_that_was_killed_before_its_summary_loads_with_its_jobs(monkeypatch):
    monkeypatch.setattr("featsweep.sweeps.summary.sum_up", Mock(side_effect=KeyboardInterrupt))
    featsweep("-m", "selector=none,forward", "evaluation=holdout", "hydra.sweep.dir=killed")
    assert read_json("killed/sweep.json")["datasets"] == []
    assert library.load("killed").leaderboard["rank"].tolist() == [1, 2]


def test_data_sets_are_ranked_apart():
    done = featsweep("-m", "dataset=diabetes,synthetic", "selector=none", "evaluation=holdout")
    summary = read_json(done.folder / "sweep.json")["datasets"]
    assert [each["jobs"] for each in summary] == [[0], [1]]

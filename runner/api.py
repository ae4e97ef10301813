"""Running experiments from Python, and finding, opening and comparing stored ones."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from .assemble.blueprint import check_config
from .assemble.estimators import task_of
from .config.compose import compose, naming_origins, plain_config
from .config.overrides import for_hydra, key_of
from .config.sources import offer_plugins
from .core.errors import UserError
from .core.notices import distinct, replay
from .history.listing import COLUMNS, as_row, list_runs
from .registry import catalogue
from .registry.discovery import discover
from .results import Run, Sweep
from .store.files import require_writable
from .store.naming import new_folder
from .store.runs import load_result
from .store.sweeps import is_sweep

if TYPE_CHECKING:
    from .assemble.datasets import DataSource


def run(
    *overrides: str,
    X: Any = None,
    y: Any = None,
    event: Any = None,
    groups: Any = None,
    weights: Any = None,
    estimator: Any = None,
    output: str | os.PathLike[str] | None = None,
) -> Run:
    """Run one experiment. Each override is one word of the command line: "selector=forward".

    `X` replaces the config's data set. `y`, `event`, `groups` and `weights` are values, or names of
    columns in `X`. With `event`, `y` is the follow-up time.
    `estimator` is a scikit-learn object, which gets imputed and encoded columns, unscaled.

    Nothing is written unless `output` names a folder, or an override sets `cache`.
    """
    from .jobs.recording import record
    from .jobs.running import compute

    discover()
    offer_plugins()
    replay(catalogue.problems())
    if isinstance(estimator, str):
        overrides, estimator = (*overrides, f"estimator={estimator}"), None
    columns = {"target": y, "event": event, "groups": groups, "weights": weights}
    keys = _check_arguments(overrides, X, columns)
    config = compose(["++cache=false", *map(for_hydra, overrides)])
    if config.hydra.sweeper.get("params"):
        raise UserError("This experiment is a sweep. Run it with the featsweep command.")
    with naming_origins(config.hydra):
        plain = plain_config(config, config.hydra)
        if estimator is not None:
            plain["estimator"] = _own_node(estimator, plain["estimator"], keys)
        blueprint = check_config(plain, _source(X, columns, plain["dataset"], keys))
        blueprint = replace(blueprint, own_estimator=estimator)
    if output is None and "hydra.run.dir" in keys:
        output = config.hydra.run.dir
    folder = None if output is None else Path(output).expanduser().absolute()
    if folder is not None:
        require_writable(folder)

    job = compute(blueprint)
    replay(job.result.warnings)
    if folder is not None and (moved := record(folder, job)):
        replay([f"The folder held earlier results. They are now in {moved}"])
    return Run(job.result, folder, job.files)


def load(folder: str | os.PathLike[str]) -> Run | Sweep:
    """Open the folder of a run or of a sweep. It needs neither the data nor the cache."""
    path = Path(folder).expanduser().absolute()
    if not is_sweep(path):
        return Run(load_result(path), path, None)
    # A killed sweep is summed up now, which takes its metrics.
    discover()
    return Sweep(path)


def runs(
    folder: str | os.PathLike[str] | None = None,
    *,
    dataset: str | None = None,
    sort: Literal["when", "score"] = "when",
) -> pd.DataFrame:
    """A row for each run and sweep under `folder`, by default outputs, newest first.

    `sort="score"` puts the best first among those with the same data, target and metric.
    """
    entries = list_runs(None if folder is None else Path(folder).expanduser(), dataset, sort)
    kinds = dict.fromkeys(["rows", "n_selected", "job"], "Int64")
    kinds |= dict.fromkeys(["score", "low", "high"], "float64")
    return pd.DataFrame(map(as_row, entries), columns=COLUMNS).astype(kinds)


def compare(
    *runs: str | os.PathLike[str] | Run | Sweep, output: str | os.PathLike[str] | None = None
) -> Sweep:
    """Pair runs as the jobs of a sweep, and recommend one. A sweep stands for all its jobs.

    Nothing is fitted. The report goes to `output`, by default a new folder in outputs.
    """
    from .history.comparison import compare_runs
    from .history.members import Member

    given: list[Path | Member] = []
    for each in runs:
        if isinstance(each, Run) and each.folder is None:
            given.append(Member(each._result, None, each._files or {}))
        elif isinstance(each, Run | Sweep) and each.folder:
            given.append(each.folder)
        elif isinstance(each, str | os.PathLike):
            given.append(Path(each).expanduser())
        else:
            raise UserError("compare takes folders or runs, one by one. Unpack a list with a *.")
    folder = new_folder("compare") if output is None else Path(output).expanduser()
    sweep = compare_runs(given, folder)
    replay(distinct(notice for job in sweep.jobs for notice in job.said))
    return Sweep(folder.absolute())


def _check_arguments(overrides: tuple[str, ...], X: Any, columns: dict[str, Any]) -> list[str]:
    if not all(isinstance(each, str) for each in overrides):
        raise UserError('Overrides are text, and data is named: run("selector=forward", X=X, y=y).')
    keys = [key_of(each) for each in overrides]
    if X is None and any(values is not None for values in columns.values()):
        raise UserError("y, event, groups and weights go with X. Pass X too.")
    if X is not None and "dataset" in keys:
        raise UserError("Both X and dataset=NAME give the data. Remove one.")
    return keys


def _own_node(estimator: Any, node: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    """What the result records of an estimator object."""
    task_of(estimator)
    for key in keys:
        if key == "estimator" or key.startswith("estimator.params"):
            raise UserError(
                f"Both estimator=OBJECT and the override {key} set the model. Remove one."
            )
        if key == "cache":
            raise UserError(
                "The cache cannot tell one estimator object from another. Remove cache."
            )
    typed = {key.split(".")[1] for key in keys if key.startswith("estimator.")}
    return {"name": " ".join(repr(estimator).split())} | {key: node[key] for key in typed & {*node}}


def _source(
    X: Any, columns: dict[str, Any], node: dict[str, Any], keys: list[str]
) -> DataSource | None:
    if X is None:
        return None
    from .assemble.frames import frame_source

    # The config's other keys describe another table.
    return frame_source(X, columns, {key: node[key] for key in node if f"dataset.{key}" in keys})

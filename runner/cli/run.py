"""A single run on the command line."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from ..assemble.blueprint import check_config
from ..config.compose import naming_origins, plain_config, stored_run
from ..core.dataset import Dataset
from ..core.errors import UserError
from ..store.files import require_writable
from ..store.runs import TRACEBACK
from . import terminal
from .answers import tell_data, tell_run
from .progress import showing_progress
from .terminal import shown_path, tell_moved


class JobFailedError(Exception):
    """The job crashed, and the user has been told."""


def run_alone(config: DictConfig, hydra: DictConfig, folder: Path) -> None:
    try:
        _run(config, hydra, folder)
    finally:
        # Hydra made the folder. A refused run leaves nothing in it.
        if hydra.run.dir.startswith("outputs/"):
            with suppress(OSError):
                folder.rmdir()


def _run(config: DictConfig, hydra: DictConfig, folder: Path) -> None:
    with naming_origins(hydra):
        plain: dict[str, Any] = plain_config(config, hydra)
        blueprint = check_config(plain)
    require_writable(folder)

    from ..evaluation.summaries import summarise_data
    from ..jobs.recording import failure, record
    from ..jobs.running import compute

    said: list[str] = []

    def describe(dataset: Dataset) -> None:
        """Now, so that a wrong target or a leak does not cost a long run."""
        tell_data(summarise_data(dataset))
        said.extend(map(str, dataset.warnings))
        for warning in said:
            terminal.warn(warning)

    try:
        with showing_progress():
            job = compute(blueprint, earlier=stored_run(hydra), before_fitting=describe)
    except UserError:
        raise
    except Exception as error:
        job = failure(error, plain)
        tell_moved(record(folder, job))
        terminal.complain(
            f"{job.result.error}\nThe details are in {shown_path(folder / TRACEBACK)}"
        )
        raise JobFailedError from error
    with terminal.showing_warnings():
        moved = record(folder, job)
    tell_run(job.result, said)
    terminal.tell_files(folder)
    tell_moved(moved)

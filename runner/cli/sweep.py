"""A sweep on the command line. The jobs only write files; this process watches and sums up."""

import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from ..assemble.blueprint import check_config
from ..config.compose import naming_origins, plain_config, stored_run
from ..config.errors import in_plain_words
from ..config.sweeps import check_keys_first, plan, settings_of
from ..core import progress
from ..core.errors import UserError
from ..core.names import count
from ..jobs.reading import Reader
from ..report.sweep_sentences import job_line
from ..store.files import require_writable
from ..store.runs import RESULT, load_result
from ..store.schema import WHOLE_RESULT, Job, RunResult
from ..store.sweep_schema import JobSummary
from . import terminal, workers
from .pace import Pace
from .progress import showing_progress
from .sweep_answer import tell_sweep
from .terminal import shown_path, tell_moved

_POLL_SECONDS = 0.25
_FILES_A_SECOND = 1000


class _Stop(BaseException):
    """Carries an error past Hydra, which would warn of an Exception and carry on."""


@dataclass
class Shared:
    """What the jobs of a sweep have in common."""

    keys: list[str] = field(default_factory=list)
    total: int = 0
    reader: Reader = field(default_factory=Reader)


class Supervisor:
    def __init__(self, claim: ExitStack, launching: ExitStack) -> None:
        """What enters `claim` lasts until the summary is written; `launching`, while jobs run."""
        self.status = 0
        self.shared = Shared()
        self.folder: Path | None = None
        self._claim, self._launching = claim, launching
        self._waiting: dict[int, dict[str, str]] = {}
        self._reused = self._refused = 0
        self._over = threading.Event()

    def begin(self, config: DictConfig) -> None:
        jobs, launcher = plan(config.hydra), config.hydra.launcher
        check_keys_first(jobs, config.hydra, check_config)
        on_slurm = launcher._target_.endswith(".SlurmLauncher")
        if on_slurm:
            from . import slurm

            slurm.require_slurm()
        elif workers.is_joblib(launcher):
            workers.prepare(launcher, len(jobs))

        from ..sweeps import summary

        with in_plain_words():
            folder = Path(config.hydra.sweep.dir).absolute()
        self._claim.enter_context(summary.claiming(folder))
        self._waiting = {number: job.settings for number, job in enumerate(jobs)}
        to_do = self._waiting.items()
        missing = [JobSummary(job=at, status="missing", settings=each) for at, each in to_do]
        tell_moved(summary.begin(folder, missing))
        self.folder, self.shared.keys, self.shared.total = folder, list(jobs[0].settings), len(jobs)
        terminal.say(f"Sweeping {count(len(jobs), 'job')} into {shown_path(folder)}")
        self._start_watching(folder)
        if on_slurm:
            self._launching.enter_context(slurm.watching_queue())

    def finish(self, folder: Path) -> None:
        from ..sweeps import summary

        with terminal.showing_warnings():
            sweep = summary.finish(folder)
        tell_sweep(sweep, self._reused)
        terminal.tell_files(folder)
        unfinished = sum(job.status != "ok" for job in sweep.jobs)
        # If every job is refused, the mistake is the sweep's own, such as a misspelt column.
        self.status = 2 if self._refused == self.shared.total else min(unfinished, 1)

    def _start_watching(self, folder: Path) -> None:
        self._launching.enter_context(showing_progress())
        self._bar = self._launching.enter_context(ExitStack())
        self._restart_bar()
        # Each look asks the file system about every waiting job.
        self._between_looks = max(_POLL_SECONDS, self.shared.total / _FILES_A_SECOND)
        self._started, self._pace = time.monotonic(), Pace(self._between_looks)
        watcher = threading.Thread(
            target=copy_context().run, args=[self._watch, folder], daemon=True
        )
        watcher.start()
        self._launching.callback(watcher.join)
        self._launching.callback(self._over.set)

    def _restart_bar(self) -> None:
        """The bar counts only jobs to compute: reused ones would make its estimate too short."""
        self._bar.close()
        self._advance: progress.Advance = lambda: None
        if terminal.err.is_terminal:
            self._advance = self._bar.enter_context(progress.task("Jobs", len(self._waiting)))

    def _watch(self, folder: Path) -> None:
        last_look = False
        while not last_look:
            last_look = self._over.wait(self._between_looks)
            for number in [n for n in self._waiting if (folder / str(n) / RESULT).is_file()]:
                # A network file system may list a file before it can be read.
                with suppress(UserError):
                    self._announce(number, load_result(folder / str(number)))

    def _announce(self, number: int, result: RunResult) -> None:
        settings, now = self._waiting.pop(number), time.monotonic() - self._started
        self._refused += result.refused
        if result.reused == WHOLE_RESULT:
            self._reused += 1
            self._restart_bar()
        else:
            self._advance()
            if result.seconds is not None:
                self._pace.add(now, result.seconds)
        left = len(self._waiting)
        line = (
            f"[{self.shared.total - left}/{self.shared.total}] {job_line(number, settings, result)}"
        )
        if not terminal.err.is_terminal and (estimate := self._pace.estimate(now, left)):
            line += f"; {estimate}"
        terminal.say(line, "dim" if result.status == "ok" else "red", console=terminal.err)


# Hydra builds its callback from the config, so no argument can lead it to the supervisor.
_supervisor: ContextVar[Supervisor] = ContextVar("supervisor")


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """If the block starts a sweep, sum it up from disk however the block ends."""
    with ExitStack() as claim:
        token = _supervisor.set(supervisor := Supervisor(claim, launching := ExitStack()))
        try:
            with launching:
                yield supervisor
        except _Stop as stop:
            raise stop.args[0] from None
        except Exception as error:
            if supervisor.folder is None or isinstance(error, UserError):
                raise
            # A job records its own failure, so this is the launcher's: a dead worker, for one.
            cause = " ".join(str(error).split())[:400]
            terminal.complain(f"The launcher stopped. {type(error).__name__}: {cause}")
        finally:
            _supervisor.reset(token)
            if supervisor.folder is not None:
                supervisor.finish(supervisor.folder)


class BeforeSweep(Callback):
    """Named in conf/hydra/output. It holds nothing, since Hydra sends it to every worker."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            _supervisor.get().begin(config)
        except Exception as error:
            raise _Stop(error) from error


def run_in_sweep(config: DictConfig, hydra: DictConfig, folder: Path, shared: Shared) -> None:
    try:
        _run(config, hydra, folder, shared)
    except UserError as error:
        # A job records its own mistakes, so this is a disk that would refuse every later job too.
        raise _Stop(error) from error


def _run(config: DictConfig, hydra: DictConfig, folder: Path, shared: Shared) -> None:
    from ..jobs.finished import Finished
    from ..jobs.recording import failure, record
    from ..jobs.running import compute

    require_writable(folder)
    plain = {}
    place = Job(
        number=int(hydra.job.num), of=shared.total, settings=settings_of(hydra, shared.keys)
    )
    try:
        with naming_origins(hydra):
            plain = plain_config(config, hydra)
            blueprint = check_config(plain)
        cores = workers.share_of_cores(blueprint.root.n_jobs, hydra.launcher, shared.total)
        blueprint = replace(blueprint, root=blueprint.root.model_copy(update={"n_jobs": cores}))
        job = compute(blueprint, shared.reader, stored_run(hydra))
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and _raised_in(error) == "submitit":
            # Slurm has taken the node back, and will start this job again.
            raise
        job = failure(error, plain)
    record(folder, Finished(job.result.model_copy(update={"job": place}), job.files), figures=False)


def _raised_in(error: BaseException) -> str:
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    return str(frame.f_globals.get("__name__")).partition(".")[0]

"""The fields of sweep.json."""

from typing import Literal

from pydantic import Field

from .records import FORMAT, Interval, Record, Warned


class JobSummary(Warned):
    job: int
    # "missing" is a job that left no result: it was interrupted, or never started.
    status: Literal["ok", "failed", "missing"]
    # A job lacks the keys that its selector or estimator does not have.
    settings: dict[str, str] = {}
    # Relative to the sweep's folder. None stands for the job's number.
    folder: str | None = None
    # As in Job.
    origin: str | None = None
    error: str | None = None
    selected: list[str] = []
    # Of `selected`, under dataset.costs.
    cost: float | None = None
    # How many of the table's columns `selected` stands for, with those inside bundles.
    n_columns: int | None = None
    metrics: dict[str, Interval] = {}
    stability: float | None = None
    # Its primary metric minus that of the best job of its comparison, paired.
    versus_best: Interval | None = None
    # The first-ranked job whose held-out predictions are exactly this one's.
    same_as: int | None = None
    # Of a compared run: the keys in which its chosen options differ from the other runs'.
    implied: dict[str, str] = {}


class Best(Record):
    """The top job. `score` and `corrected` are pooled, except over stretches of time."""

    job: int
    score: float | None
    # Corrected for having been picked as the best; `reason` says why it is missing.
    corrected: float | None = None
    reason: str | None = None
    # The job's own 95% interval, moved by the correction.
    low: float | None = None
    high: float | None = None


class Recommended(Record):
    """The smallest or cheapest model that is within the allowed loss of the best."""

    job: int
    # The figure to quote. Sweeps of 1.0.0 have none, and went by the best job's own error.
    score: float | None = None
    low: float | None = None
    high: float | None = None
    # Baseline -> this job's figure minus its own baseline's, paired.
    differences: dict[str, Interval] = {}


class Comparison(Record):
    """Jobs that share their rows, target, folds and primary metric, so that they can be ranked."""

    name: str
    # Such as "5-fold cross-validation".
    evaluation: str = ""
    # None under evaluation=none, where nothing can be ranked.
    metric: str | None = None
    better: Literal["higher", "lower"] | None = None
    # Best first.
    jobs: list[int] = []
    best: Best | None = None
    recommended: Recommended | None = None
    # What the recommended job may lose against the best. None stands for one standard error.
    max_loss: float | None = None
    # Whether only some jobs set it, so that it was not used.
    lacks_max_loss: bool = False
    # Whether the recommendation went by cost before size.
    by_cost: bool = False
    # Whether sizes count columns, as the jobs bundle them differently.
    by_columns: bool = False
    # The best job's baselines on `metric`.
    baselines: dict[str, Interval] = {}
    # By job, on its way to that job's summary, where it is stored.
    versus_best: dict[int, Interval] = Field(default={}, exclude=True)

    def titles(self, job: int) -> tuple[str, ...]:
        """Whether the job is "best", "recommended" or both. A lone job is neither."""
        if self.best is None or len(self.jobs) == 1:
            return ()
        # What 1.0.0 recommended has no score, and may be clearly worse.
        pick = self.recommended
        is_recommended = pick is not None and pick.score is not None and pick.job == job
        return ("best",) * (self.best.job == job) + ("recommended",) * is_recommended


class SweepResult(Record):
    format: int = FORMAT
    # The swept keys.
    keys: list[str] = []
    # Key -> the swept options that do not have it, such as "selector=lasso".
    lacking: dict[str, list[str]] = {}
    # How many combinations of values became equal to an earlier job without those keys.
    merged: int = 0
    datasets: list[Comparison] = []
    # In order of job number.
    jobs: list[JobSummary] = []
    versions: dict[str, str] = {}

    @property
    def of_separate_runs(self) -> bool:
        """Whether `featsweep compare` made it."""
        return any(job.origin for job in self.jobs[:1])

    def job(self, number: int) -> JobSummary:
        """Jobs are numbered from 0, without gaps."""
        return self.jobs[number]

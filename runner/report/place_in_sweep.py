"""What a job's page says of its place in its sweep."""

import hashlib
from dataclasses import dataclass

from ..store.records import Interval
from ..store.sweep_schema import Comparison, SweepResult
from .sweep_sentences import lead_of


@dataclass(frozen=True)
class PlaceInSweep:
    """As it is made, that of any job: its page only links back."""

    # "best", "recommended" or both.
    titles: tuple[str, ...] = ()
    among: int = 0
    # Its score, corrected for its having been picked.
    quoted: Interval | None = None

    @property
    def seal(self) -> str:
        """The page carries this, which tells whether it is out of date."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def standings(sweep: SweepResult) -> dict[int, PlaceInSweep]:
    """Of the jobs that the sweep picks, those that it puts forward first."""
    found = {}
    for comparison in sweep.datasets:
        best, among = comparison.best, len(comparison.jobs)
        if best is None or among == 1:
            continue
        lead, quoted = lead_of(comparison)
        of_best = Interval(value=best.corrected, low=best.low, high=best.high)
        for job in dict.fromkeys((lead, best.job)):
            figure = None if best.corrected is None else quoted if job == lead else of_best
            found[job] = PlaceInSweep(titles(comparison, job), among, figure)
    return found


def titles(comparison: Comparison, job: int) -> tuple[str, ...]:
    best, pick = comparison.best, comparison.recommended
    if best is None or len(comparison.jobs) == 1:
        return ()
    # What 1.0.0 recommended has no score, and may be clearly worse.
    is_recommended = pick is not None and pick.score is not None and pick.job == job
    return ("best",) * (best.job == job) + ("recommended",) * is_recommended

"""What the terminal says of a sweep or a comparison."""

from collections.abc import Sequence
from pathlib import Path

from ..core.names import count, listing
from ..core.notices import Notice, distinct
from ..report.labels import metric_label, settings_label
from ..report.numbers import difference, figure, span
from ..report.sweep_sentences import sweep_answer
from ..store.records import Interval
from ..store.sweep_schema import Comparison, SweepResult
from . import terminal
from .terminal import say, say_path, table

_MOST_ROWS, _MOST_MEMBERS = 20, 50


def tell_sweep(sweep: SweepResult, folder: Path, reused: int = 0) -> None:
    for comparison in sweep.datasets[:_MOST_ROWS]:
        _tell_comparison(sweep, comparison)
    if (more := len(sweep.datasets) - _MOST_ROWS) > 0:
        say(f"\nThe report has {count(more, 'more comparison')}.", "dim")
    # One of each kind for each data set.
    data_of = {job: each.name for each in sweep.datasets for job in each.jobs}
    said: dict[str | None, list[Notice]] = {}
    for job in sweep.jobs:
        said.setdefault(data_of.get(job.job), []).extend(job.said)
    for warning in dict.fromkeys(each.text for own in said.values() for each in distinct(own)):
        terminal.warn(warning)
    say()
    failed: dict[str, list[int]] = {}
    for job in sweep.jobs:
        if job.status == "failed":
            failed.setdefault(job.error or "", []).append(job.job)
    for error, numbers in failed.items():
        terminal.complain(error, f"{_jobs(numbers)} failed: ")
    if missing := [job.job for job in sweep.jobs if job.status == "missing"]:
        terminal.complain("Run the same command to continue.", f"{_jobs(missing)} did not finish. ")
    if reused:
        say(f"Reused from the cache: {reused:,} of {count(len(sweep.jobs), 'job')}.", "dim")
    terminal.tell_files(folder)


def tell_members(sweep: SweepResult, folders: Sequence[str]) -> None:
    """Which run each job of a comparison is."""
    for job, folder in zip(sweep.jobs[:_MOST_MEMBERS], folders, strict=False):
        say_path(f"Job {job.job}: ", f"{folder}  {settings_label(job.settings)}".rstrip())
    if len(folders) > _MOST_MEMBERS:
        say(f"leaderboard.csv has the origin and settings of all {len(folders):,}.", "dim")


def _tell_comparison(sweep: SweepResult, comparison: Comparison) -> None:
    jobs, metric = [sweep.job(number) for number in comparison.jobs], comparison.metric
    say()
    direction = metric and f"{comparison.better} {metric_label(metric)} is better"
    heading = [comparison.name, comparison.evaluation, direction]
    say(", ".join(filter(None, heading)), label="Leaderboard: ")
    picks = {"recommended": comparison.recommended, "best": comparison.best}
    marks: dict[int, str] = {}
    for word, pick in picks.items():
        if pick and len(jobs) > 1:
            marks[pick.job] = word if pick.job not in marks else f"{word}, {marks[pick.job]}"
    paired = len(jobs) > 1 and any(job.versus_best for job in jobs)
    shown = [job for at, job in enumerate(jobs) if at < _MOST_ROWS or job.job in marks]
    # Separate runs may differ in many keys, which `tell_members` has given.
    keys = [] if sweep.of_separate_runs else sweep.keys
    rows = []
    for job in shown:
        score = job.metrics.get(metric or "", Interval())
        rows.append(
            [str(job.job), *(job.settings[key] for key in keys), str(len(job.selected))]
            + ([figure(score.value, score), span(score)] if metric else [])
            + [difference(job.versus_best)] * paired
            + [marks.get(job.job, "") if metric else listing(job.selected)]
        )
    scores = (
        [metric_label(metric), "95% interval", *["minus the best"] * paired, ""]
        if metric
        else ["selected"]
    )
    align = "r" + "l" * len(keys) + "r" * len(scores) + "l"
    table(["job", *keys, "features", *scores], rows, align)
    if len(jobs) > len(rows):
        say(f"leaderboard.csv has {count(len(jobs) - len(rows), 'more job')}.", "dim")
    say()
    for text in sweep_answer(sweep, comparison):
        say(text)


def _jobs(numbers: list[int]) -> str:
    return f"Job{'s' if len(numbers) > 1 else ''} {listing(numbers, _MOST_ROWS)}"

"""A sweep's answer in a few plain sentences, for its report and for the terminal."""

from collections.abc import Callable, Mapping, Sequence

from ..core.names import count, listing
from ..store.records import Interval
from ..store.schema import RunResult
from ..store.sweep_schema import Comparison, JobSummary, SweepResult
from .labels import joined, metric_label, sentence, settings_label
from .numbers import difference, figure, signed, span, value_and_span, with_span
from .sentences import verdict

_MOST_NAMES = 15
_INTERVAL = "95% interval "
# Writes a job's number.
Cite = Callable[[int], str]


def sweep_answer(sweep: SweepResult, comparison: Comparison, cite: Cite = str) -> list[str]:
    """The job to prefer in one comparison, the figure to quote for it, and why."""
    jobs = {job.job: job for job in sweep.jobs}
    total = count(len(comparison.jobs), "job")
    best = comparison.best
    if comparison.metric is None:
        return [f"{total} selected features without holding out any rows, so nothing is ranked."]
    metric = metric_label(comparison.metric)
    if best is None:
        return [f"Nothing is ranked: {metric} is undefined in {total}."]

    top, pick = jobs[best.job], comparison.recommended
    headline = top.metrics.get(comparison.metric, Interval())
    if len(comparison.jobs) == 1:
        score = f"{metric} {with_span(headline, _INTERVAL)} with {_size(top)}"
        return [f"Job {_named(top, cite)} is the only one on these rows and folds: {score}."]
    number, quoted = lead_of(comparison)
    job = jobs[number]
    names = f": {_names(job.selected)}" if job.selected else ""
    lead = "is recommended" if job.versus_best else f"is the best of {total}"
    answer = [f"Job {_named(job, cite)} {lead}. It uses {_size(job)}{names}."]
    score = f"{metric} is {with_span(quoted, _INTERVAL)}"
    if best.corrected is not None:
        answer.append(
            f"On unseen rows, its {score}. That is the figure to quote: "
            f"it allows for the job's having been picked among {total}."
        )
    else:
        answer.append(
            f"Its {score}. Picking among {total} flatters that, and it could not be corrected"
            + (f": {sentence(best.reason)}" if best.reason else ".")
        )
    if pick and job.versus_best:
        answer.append(
            _why_recommended(
                job, top, [jobs[at] for at in comparison.jobs], comparison.metric, cite
            )
        )
        answer += _cautions(pick.differences, comparison.better or "higher")
    elif pick and pick.job != top.job:
        answer.append(
            f"An earlier release recommended job {cite(pick.job)}, by a rule that can favour a "
            "clearly worse model. Run the sweep again for paired differences."
        )
    baselines = [
        f"{value_and_span(baseline, headline)[0]} with {name.replace('_', ' ')}"
        for name, baseline in comparison.baselines.items()
        if baseline.value is not None
    ]
    if baselines:
        answer.append(
            f"On the same folds, job {cite(top.job)}'s estimator has {metric} {joined(baselines)}."
        )
    return answer


def lead_of(comparison: Comparison) -> tuple[int, Interval]:
    """The job to put forward, and the figure to quote for it."""
    best, pick = comparison.best, comparison.recommended
    if pick and pick.score is not None:
        return pick.job, Interval(value=pick.score, low=pick.low, high=pick.high)
    if best is None:
        return comparison.jobs[0], Interval()
    # A sweep of 1.0.0 has no paired differences, and its recommendation may be clearly worse.
    return best.job, Interval(value=best.score if best.corrected is None else best.corrected)


def job_line(number: int, settings: Mapping[str, str], result: RunResult) -> str:
    named = f"job {number} {settings_label(settings)}".strip()
    if result.status == "failed":
        return f"{named}: failed"
    parts = [count(len(result.selected), "feature")]
    if estimate := result.metrics.get(result.primary or ""):
        parts.append(f"{result.primary} {figure(estimate.value)}")
    return f"{named}: {', '.join(parts)}" + (f" (reused {result.reused})" if result.reused else "")


def _why_recommended(
    job: JobSummary, top: JobSummary, rivals: list[JobSummary], name: str, cite: Cite
) -> str:
    smaller = [
        each for each in rivals if len(each.selected) < len(job.selected) and each.versus_best
    ]
    unpaired = [each.job for each in smaller if each.versus_best and each.versus_best.low is None]
    aside = (
        f" Smaller models that could not be paired with the best: {listing(map(cite, unpaired))}."
    )
    if job is top:
        others = "no smaller model is shown to be within one standard error of it"
        text = f"It has the best score, and {others if smaller else 'no job has a smaller model'}."
    else:
        gap, score = job.versus_best or Interval(), top.metrics[name]
        text = (
            "It is the smallest model within one standard error of the best, job "
            f"{_named(top, cite)}, which has {_size(top)} and scores {figure(score.value, score)}. "
        ) + (
            "Their held-out scores are the same."
            if gap.low == gap.high
            else f"On the same rows, the difference is {difference(gap, _INTERVAL)}. "
            f"If size does not matter, take job {cite(top.job)}."
        )
    return text + (aside if unpaired else "")


def _cautions(differences: Mapping[str, Interval], better: str) -> list[str]:
    """The pick of a poor lot is still poor."""
    judged = {name: verdict(each, better) for name, each in differences.items()}
    cautions = []
    if judged.get("no_features") in ("worse", "unclear"):
        cautions.append("It is not shown to predict better than using no features.")
    if judged.get("all_features") == "worse":
        gap = differences["all_features"]
        cautions.append(
            f"It is worse than using all features (difference {signed(gap.value, gap)}, interval "
            f"{span(gap)}), so try jobs that keep more."
        )
    return cautions


def _size(job: JobSummary) -> str:
    return count(len(job.selected), "feature")


def _named(job: JobSummary, cite: Cite) -> str:
    return cite(job.job) + (f" ({settings_label(job.settings)})" if job.settings else "")


def _names(features: Sequence[str]) -> str:
    """In quotes, where a comma in a name would pass for the end of it."""
    if any("," in name for name in features[:_MOST_NAMES]):
        features = [f"“{name}”" for name in features]
    return listing(features, _MOST_NAMES)

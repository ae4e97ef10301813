"""The answer in a few plain sentences, for a report's first screen and for the terminal."""

from collections.abc import Callable, Mapping, Sequence

from ..core.names import count, listing
from ..store.records import Interval
from ..store.schema import RunResult
from ..store.sweep_schema import Comparison, JobSummary, SweepResult
from .diagnosis import diagnosis_sentences
from .labels import joined, metric_label, sentence, settings_label
from .numbers import beside, difference, figure, index, signed, span, value_and_span, with_span

_MOST_NAMES = 15
_INTERVAL = "95% interval "
# Nogueira, Sechidis and Brown's scale.
_STABLE, _UNSTABLE = 0.75, 0.4
_NEARLY_ALL = 0.75

# Writes a job's number.
Cite = Callable[[int], str]


def run_answer(result: RunResult) -> list[str]:
    """Which features, how well they predict, against what, how stably, and the optimism."""
    if result.status == "failed":
        return [f"The run failed: {sentence(result.error or 'no cause was stored')}"]
    if is_given(result):
        return [_performance(result)]
    parts = (
        diagnosis_sentences,
        _features,
        _performance,
        _against_baselines,
        _stability,
        _optimism,
        _significant,
    )
    return [text for part in parts if (text := part(result))]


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


def is_given(result: RunResult) -> bool:
    """Whether the predictions came from the user, so that nothing was fitted or selected."""
    return result.evaluation is not None and result.evaluation.scheme == "given"


def verdict(gap: Interval, better: str) -> str | None:
    """How the selection compares with a baseline, by their paired interval. None without one."""
    if gap.low is None or gap.high is None:
        return None
    if gap.low <= 0 <= gap.high:
        return "unclear"
    return "better" if (gap.low > 0) == (better == "higher") else "worse"


def _kept_everything(result: RunResult) -> bool:
    return result.data is not None and len(result.selected) == result.n_candidates


def _features(result: RunResult) -> str:
    total = f" of {result.n_candidates:,}" if result.data else ""
    size = len(result.selected)
    if not size:
        return f"No feature{total} was selected, so the model predicts the same for every row."
    names = _names(result.selected)
    verb = ("was " if size == 1 else "were ") + ("selected" if result.searched else "used")
    if size > 1 and _kept_everything(result):
        return f"All {size:,} features {verb}: {names}."
    return f"{size:,}{total} features {verb}: {names}."


def _performance(result: RunResult) -> str:
    if not result.metrics:
        return "No rows were held out, so this run does not say how well the model predicts."
    name = result.primary if result.primary in result.metrics else next(iter(result.metrics))
    estimate, metric = result.metrics[name], metric_label(name)
    rows = "On unseen rows"
    if is_given(result):
        rows = f"On the {count(result.data.rows, 'given row')}" if result.data else "As given"
    if estimate.value is None:
        return f"{rows}, {metric} is undefined" + (
            f": {sentence(estimate.reason)}" if estimate.reason else "."
        )
    positive = result.data.positive if result.data else None
    return (
        f"{rows}, {metric} is {with_span(estimate, _INTERVAL)}"
        + (f", with “{positive}” as the positive class" if positive is not None else "")
        + "."
        + (f" Note that {sentence(estimate.reason)}" if estimate.reason else "")
    )


def _against_baselines(result: RunResult) -> str:
    primary = result.primary or ""
    info = result.metric_info.get(primary)
    wording = {
        "better": "better than",
        "worse": "worse than",
        "unclear": "not clearly different from",
    }
    clauses = []
    for name in ("no_features", "all_features"):
        baseline = result.baselines.get(name, {}).get(primary)
        gap = result.differences.get(name, {}).get(primary)
        if info is None or baseline is None or gap is None or gap.value is None:
            continue
        using = f"using {name.replace('_', ' ')}"
        theirs = value_and_span(baseline, result.metrics.get(primary))[0]
        judged = verdict(gap, info.better)
        if gap.value == gap.low == gap.high == 0:
            if not (name == "all_features" and _kept_everything(result)):
                clauses.append(f"the same as {using}")
        elif judged is None:
            clauses.append(f"{signed(gap.value)} from {using}, with no interval to judge by")
        elif judged == "better" and name == "no_features":
            clauses.append(f"better than {using} ({theirs})")
        else:
            clauses.append(
                f"{wording[judged]} {using} ({theirs}; "
                f"difference {signed(gap.value, gap)}, interval {span(gap)})"
            )
    return f"That is {', and '.join(clauses)}." if clauses else ""


def _stability(result: RunResult) -> str:
    stability = result.stability
    if not result.searched or not stability.folds:
        return ""
    if stability.index is None:
        reason = f": {sentence(stability.reason)}" if stability.reason else "."
        return f"The stability of the choice is undefined{reason}"
    word = (
        "stable"
        if stability.index > _STABLE
        else "unstable"
        if stability.index < _UNSTABLE
        else "moderately stable"
    )
    halves = result.evaluation is not None and result.evaluation.scheme == "kfold"
    disjoint = halves and len(stability.folds) == 2
    always = sum(share == 1 for share in stability.frequency.values()) - len(stability.forced)
    besides = f" beyond the {count(len(stability.forced), 'forced feature')}"
    parts = f"all {len(stability.folds):,}" if len(stability.folds) > 2 else "both"
    kind = "unforced feature" if stability.forced else "feature"
    free = result.data.features - len(stability.forced) if result.data else 0
    if word != "stable" and free and always >= _NEARLY_ALL * free:
        # Chance would agree about as well, so a low index is no sign of trouble.
        return (
            f"{always:,} of {count(free, kind)} were chosen in {parts} training parts. With so "
            f"few left out, the stability index ({index(stability.index)}) says little."
        )
    return (
        f"The choice{besides if stability.forced else ''} is {word} "
        f"(index {index(stability.index)}, where 1 is identical and 0 is chance): "
        f"{count(always, kind) if always else f'no {kind}'} "
        f"{'were' if always > 1 else 'was'} chosen in {parts} training parts."
        + ("" if disjoint else " Those parts overlap, which flatters the index.")
    )


def _optimism(result: RunResult) -> str:
    optimism = result.optimism.get(result.primary or "")
    if optimism is None or not result.searched:
        return ""
    metric = metric_label(result.primary or "")
    gain = beside(optimism, result.metrics.get(result.primary or ""))
    if optimism <= 0 or not gain.strip("0."):
        return f"Selecting before splitting would not have flattered {metric} here."
    return (
        f"Selecting before splitting would have flattered {metric} by {gain}; "
        "the figures here are free of that."
    )


def _significant(result: RunResult) -> str:
    if result.split_p_values is None:
        return ""
    p_values = result.split_p_values.p_values
    names = sorted((name for name in p_values if p_values[name] < 0.05), key=p_values.__getitem__)
    opening = "Allowing for the selection and for multiplicity,"
    if not names:
        return f"{opening} no feature has p < 0.05."
    return f"{opening} p < 0.05 for {count(len(names), 'feature')}: {_names(names)}."


def _names(features: Sequence[str]) -> str:
    """In quotes, where a comma in a name would pass for the end of it."""
    if any("," in name for name in features[:_MOST_NAMES]):
        features = [f"“{name}”" for name in features]
    return listing(features, _MOST_NAMES)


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

"""The answer in a few plain sentences, for a report's first screen and for the terminal."""

from collections.abc import Sequence

from ..core.names import count, listing
from ..store.records import Interval
from ..store.schema import RunResult
from .diagnosis import diagnosis_sentences
from .labels import metric_label, sentence
from .numbers import beside, index, signed, span, value_and_span, with_span

_MOST_NAMES = 15
_INTERVAL = "95% interval "
# Nogueira, Sechidis and Brown's scale.
_STABLE, _UNSTABLE = 0.75, 0.4
_NEARLY_ALL = 0.75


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

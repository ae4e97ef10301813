"""What the terminal says of a run or a sweep."""

from collections.abc import Container

from ..core.names import count, listing
from ..report.labels import BASELINES, sentence
from ..report.numbers import apart, beside, figure, p_value, span
from ..report.preprocessing import preprocessing_sentences
from ..report.sentences import is_given, run_answer
from ..report.survival import follow_up_words
from ..store.records import Interval
from ..store.schema import DataSummary, RunResult
from . import terminal
from .terminal import say, table

_MOST_ROWS, _MOST_MEMBERS = 20, 50


def tell_run(result: RunResult, said: Container[str] = ()) -> None:
    """What follows `tell_data`. `said` are the warnings that have been given already."""
    for text in preprocessing_sentences(result.preprocessing):
        say(text, label="Preprocessing: ")
    _tell_steps(result)
    _tell_metrics(result)
    _tell_classes(result)
    if result.split_p_values:
        say()
        rows = sorted(result.split_p_values.p_values.items(), key=lambda item: item[1])
        shown = [(name, p_value(p)) for name, p in rows[:_MOST_ROWS]]
        table(["feature", "p, valid after selection"], shown, "lr")
    say()
    for at, text in enumerate(run_answer(result)):
        say(text, "" if at else "bold")
    for warning in result.warnings:
        if warning not in said:
            terminal.warn(warning)
    say()
    if result.reused:
        say(f"Reused from the cache: {result.reused}.", "dim")


def tell_data(data: DataSummary, *, given: bool = False) -> None:
    text = count(data.rows, "row")
    if data.groups:
        text += f" in {count(data.groups, 'group')}"
    if not given:
        kinds = f"{len(data.numeric):,} numeric, {len(data.categorical):,} categorical"
        text += f", {count(data.features, 'feature')} ({kinds})"
    if data.test_rows:
        text += f"; a test set of {count(data.test_rows, 'row')}"
    if data.missing_cells:
        text += f"; {count(data.missing_cells, 'missing cell')}, handled inside each fold"
    say(f"{data.name}: {text}", label="Data: ")
    task = "regression"
    if data.classes:
        classes = listing((f"{label} {rows:,}" for label, rows in data.classes.items()), 12)
        task = f"classification: {classes}"
    if follow_up := data.follow_up:
        task = f"survival: {follow_up_words(follow_up, data.rows)}"
    if data.positive is not None:
        task += f"; the positive class is {data.positive}"
    say(f"{data.target} ({task})", label="Target: ")
    left_out = [
        f"{listing(name for name in data.left_out if data.left_out[name] == why)} ({why})"
        for why in dict.fromkeys(data.left_out.values())
    ]
    left_out += [f"{count(rows, 'row')} ({why})" for why, rows in data.dropped_rows.items()]
    if left_out:
        say("; ".join(left_out), label="Left out: ")
    for note in data.notes:
        say(note, label="Note: ")


def _tell_steps(result: RunResult) -> None:
    if is_given(result):
        return
    say()
    say(f"{result.config['selector']['name']}, on all rows", label="Selection: ")
    steps = result.steps
    tested = any(step.p_value is not None for step in steps)
    scores = apart([step.score for step in steps])
    scored = any(step.score is not None for step in steps)
    headings = ["step", "move", "feature", *["p"] * tested]
    headings += [f"{result.criterion or 'score'}, used to choose"] * scored
    rows = [
        [str(number), step.action, step.feature]
        + [p_value(step.p_value)] * tested
        + [scores[number - 1]] * scored
        for number, step in enumerate(steps[:_MOST_ROWS], 1)
    ]
    if rows:
        table(headings, rows, "rll" + "r" * (tested + scored))
    if len(steps) > _MOST_ROWS:
        say(f"The report has {count(len(steps) - _MOST_ROWS, 'more step')}.", "dim")
    if result.stop_reason:
        say(sentence(result.stop_reason))
    if result.tuned and result.tuned.value:
        chosen = result.tuned.value.items()
        shown = [
            f"{key}={each:.4g}" if isinstance(each, float) else f"{key}={each}"
            for key, each in chosen
        ]
        say(f"{', '.join(shown)}, on all rows", label="Tuned: ")


def _tell_metrics(result: RunResult) -> None:
    if not result.metrics or result.evaluation is None:
        return
    say()
    if is_given(result):
        say(result.evaluation.description, label="Scored: ")
    else:
        estimator = result.config["estimator"]["name"]
        say(f"{result.evaluation.description}, estimator {estimator}", label="Held-out rows: ")
    baselines = [name for name in BASELINES if result.baselines.get(name)]
    rows = [
        [name, figure(estimate.value, estimate), span(estimate)]
        + [beside(result.baselines[b].get(name, Interval()).value, estimate) for b in baselines]
        for name, estimate in result.metrics.items()
    ]
    headings = ["metric", "value", "95% interval", *(BASELINES[each].lower() for each in baselines)]
    table(headings, rows, "l" + "r" * (len(headings) - 1))
    reasons: dict[str, list[str]] = {}
    for name, estimate in result.metrics.items():
        if estimate.reason:
            lead = "undefined: " if estimate.value is None else ""
            reasons.setdefault(lead + sentence(estimate.reason), []).append(name)
    for reason, names in reasons.items():
        say(f"{listing(names, _MOST_ROWS)}: {reason}", "dim")


def _tell_classes(result: RunResult) -> None:
    if not result.per_class or not result.confusion or len(result.per_class) > _MOST_ROWS:
        return
    say()
    called = result.confusion.labels if len(result.per_class) <= 3 else []
    rows = [
        [row.label, f"{row.support:,}", *map(figure, (row.precision, row.recall, row.f1))]
        + [f"{cell:,}" for cell in cells[: len(called)]]
        for row, cells in zip(result.per_class, result.confusion.matrix, strict=True)
    ]
    headings = ["class", "rows", "precision", "recall", "f1", *(f"called {it}" for it in called)]
    table(headings, rows, "l" + "r" * (len(headings) - 1))

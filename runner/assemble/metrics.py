"""The `metrics` group becomes a list of metrics that fit the task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from ..core.dataset import Dataset, Sample
from ..core.errors import UserError
from ..core.metric import Metric
from ..core.notices import warn
from ..core.survival import Survival
from ..core.targets import USUAL_TASKS, Target
from ..models.threshold import CutRule
from ..registry.catalogue import find_metric
from .settings import MetricSettings

_RECOVERY = ("feature_recall", "false_discovery_rate")
_COST = "feature_cost"
_TOO_FEW = "too few held-out rows had the event by the horizon or were followed that long"
_NO_LINE = ", or the risks are constant, separate the rows, or are certain and wrong"
_FEWEST_FOLLOWED = 20


def named_metrics(settings: MetricSettings) -> list[tuple[str, Metric]]:
    """The metrics that the config names, each with its key."""
    names = [settings.names] if isinstance(settings.names, str) else settings.names or []
    keyed = [("metrics.names", name) for name in names]
    if settings.primary is not None:
        keyed.append(("metrics.primary", settings.primary))
        primary = find_metric(settings.primary, "metrics.primary", settings.options)
        primary.require_direction("metrics.primary")
    for name in settings.options:
        find_metric(name, "metrics.options", settings.options)
    return [(key, find_metric(name, key, settings.options)) for key, name in keyed]


def threshold_rule(settings: MetricSettings) -> float | CutRule | None:
    name, key = settings.threshold, "metrics.threshold"
    if not isinstance(name, str):
        return name
    if name in ("youden", "f1"):
        return cast(CutRule, name)
    metric = find_metric(name, key, settings.options)
    metric.require_task("classification", key)
    metric.require_direction(key)
    if metric.needs != "predictions":
        raise UserError(
            f"{key}: {name} does not score predicted classes, so no threshold changes it. Give a "
            "probability, youden, or a metric such as f1 or balanced_accuracy."
        )
    return metric


def choose_metrics(
    settings: MetricSettings,
    target: Target,
    knows_true_features: bool,
    costs: Mapping[str, float] | None = None,
) -> list[Metric]:
    """The metrics, the primary one first."""
    task = target.task
    if settings.name in ("regression", "classification") and settings.name != task:
        cure = f" or metrics={task}, or set dataset.task" if task in USUAL_TASKS else ""
        raise UserError(
            f"metrics={settings.name} does not fit: the task is {task}. Use metrics=auto{cure}."
        )
    if settings.threshold is not None and len(target.labels) != 2:
        raise UserError(
            f"metrics.threshold is for two classes, but this is a target of {target.wording}. "
            "Remove it."
        )
    usual = [*target.usual_metrics, *(_RECOVERY if knows_true_features else ())]
    if costs:
        options = {**settings.options, _COST: {"costs": dict(costs)}}
        settings = settings.model_copy(update={"options": options})
    named = named_metrics(settings)
    for key, metric in named:
        metric.require_target(target, key, f"Choose from: {', '.join(usual)}; or set dataset.task.")
        if metric.name == _COST and not costs:
            raise UserError(f"{key}: {_COST} needs dataset.costs, as in {{age: 1}}. Set that.")
        if metric.needs_true_features and not knows_true_features:
            raise UserError(
                f"{key}: {metric.name} needs the true features, which this data set does not "
                "know. Remove it, or use dataset=synthetic."
            )
    primary = settings.primary or target.primary_metric
    listed = [metric.name for _, metric in named] if settings.names else usual
    names = dict.fromkeys([primary, *listed, *[_COST] * bool(costs)])
    metrics = [find_metric(name, "metrics.names", settings.options) for name in names]
    if target.horizon is None:
        return metrics
    return [
        replace(each, undefined=_TOO_FEW + _NO_LINE * (each.ideal is not None))
        if each.needs == "probabilities"
        else each
        for each in metrics
    ]


def with_horizon(dataset: Dataset, horizon: float | None) -> Dataset:
    """Refuse a time that the rows can say nothing about."""
    if horizon is None:
        return dataset

    def timed(sample: Sample, rows: str) -> Sample:
        target = sample.target
        if not isinstance(target, Survival):
            raise UserError(
                f"metrics.horizon is for times to an event, but this is a target of "
                f"{target.wording}. Remove it, or set dataset.event."
            )
        first, last = target.times[target.events == 1].min(), target.times.max()
        if not first <= horizon < last:
            raise UserError(
                f"metrics.horizon is {horizon:g}, but {rows} have their first event at {first:g} "
                f"and their last follow-up at {last:g}. Choose a time between the two, in the "
                f"units of '{dataset.target_name}'."
            )
        if (followed := int((target.times >= horizon).sum())) < _FEWEST_FOLLOWED:
            warn(
                "Late horizon",
                f"of {rows}, only {followed} reached metrics.horizon={horizon:g} without the "
                "event, so the risks and their scores are unsure. Choose an earlier time.",
            )
        return replace(sample, target=replace(target, horizon=horizon))

    sample = timed(dataset.sample, "the rows")
    test = None if dataset.test is None else timed(dataset.test, "the test set's rows")
    return replace(dataset, sample=sample, test=test)

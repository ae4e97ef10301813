"""Nested evaluation: one selection on all rows to report, and one per fold to judge it by."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core import notices, progress
from ..core.dataset import Dataset, RowNames, Sample
from ..core.metric import Truth
from ..core.parallel import one_blas_thread
from ..inference.proportional_hazards import check_hazards
from ..selection.budget import Budget
from ..selection.problem import Problem
from ..store.records import Interval
from ..store.schema import Estimate, RunResult
from .confusion import confusion_of, per_class
from .diagnosis import diagnose, warn_of_diagnosis
from .estimates import Estimates, HeldOutSplit
from .experiment import Experiment, Outcome
from .final_model import fit_final_model, select_on_all_rows
from .fitting import ALL_FEATURES, NO_FEATURES, PRESELECTED, SELECTED, ModelTrainer
from .folds import FoldResult, run_folds, run_test_set
from .gathered_warnings import failure_of, gather_warnings
from .outer_splits import Plan, plan_splits
from .predictions_table import predictions_table
from .small_folds import warn_of_small_folds
from .stability import stability_of
from .summaries import describe_metrics, summarise_data
from .tuning import Tuner


def evaluate(experiment: Experiment) -> Outcome:
    dataset, context, seed = experiment.dataset, experiment.context, experiment.seed
    plan = plan_splits(dataset, experiment.scheme, seed)
    passes = 1 + (0 if plan.is_external else len(plan.folds)) + experiment.scheme.split_p_values
    budget = Budget(passes, experiment.other_fits)
    tuner = Tuner(experiment.candidates, context, experiment.identity)
    fitter = ModelTrainer(
        context.learner, experiment.threshold, tuner if tuner.candidates else None
    )
    result = RunResult(
        task=dataset.sample.task,
        data=summarise_data(dataset),
        evaluation=plan.summary,
        model=experiment.model,
        primary=context.primary,
        metric_info=describe_metrics(experiment.metrics),
    )
    with one_blas_thread(), notices.collect() as said:
        problem = Problem(
            dataset.sample, context, seed, budget=budget, identity=experiment.identity
        )
        with progress.task("Selection on all rows", 1):
            select_on_all_rows(result, experiment, problem)
            result.proportional_hazards = check_hazards(
                problem, result.selected, result.coefficients
            )
            model = fit_final_model(result, fitter, problem)
        if plan.is_external:
            test, _ = _held_out_source(dataset)
            folds = [run_test_set(problem, result.selected, fitter, plan.folds[0], test)]
        else:
            # Its encoded matrix may be a second copy of the table.
            del problem
            folds = run_folds(experiment, plan, fitter, result.selected, budget)
        if folds:
            _add_performance(result, experiment, plan, folds)
            result.diagnostics = diagnose(experiment, fitter, folds, *_held_out_source(dataset))
        warn_of_diagnosis(result.diagnostics, experiment)
    names = tuple(context.recipe.candidates)
    forced = sorted(experiment.selector.forced_anywhere(names))
    forced += context.recipe.candidates.required(forced)
    result.stability = stability_of([each.selected for each in folds], names, set(forced))
    result.add_warnings(gather_warnings([*dataset.warnings, *said], folds))
    if not folds:
        return Outcome(result, None, model)
    predictions = [each.fits.predictions[SELECTED] for each in folds]
    table = predictions_table(*_held_out_source(dataset), plan.folds, predictions)
    return Outcome(result, table, model)


def _held_out_source(dataset: Dataset) -> tuple[Sample, RowNames]:
    if dataset.test is None:
        return dataset.sample, dataset.rows
    return dataset.test, dataset.test_rows or RowNames(np.arange(len(dataset.test)))


def _add_performance(
    result: RunResult, experiment: Experiment, plan: Plan, folds: Sequence[FoldResult]
) -> None:
    source = _held_out_source(experiment.dataset)[0].without_features()
    splits = []
    for each in folds:
        rows = source.take_rows(each.fold.held)
        held, repeat = each.fold.held, each.fold.repeat
        splits.append(
            HeldOutSplit(Truth.of(rows), each.fits.predictions, held, rows.groups, repeat)
        )
    estimates = Estimates(
        splits,
        experiment.metrics,
        scheme=plan.summary.scheme,
        all_rows=len(experiment.dataset.sample),
        true_features=experiment.dataset.true_features,
    )
    result.metrics = estimates.of(SELECTED)
    if plan.summary.scheme in ("kfold", "time_series"):
        warn_of_small_folds([split.truth for split in splits], result.metrics)
    for baseline in (ALL_FEATURES, NO_FEATURES):
        if cause := failure_of(baseline, folds):
            result.baselines[baseline] = {name: Estimate(reason=cause) for name in result.metrics}
            result.differences[baseline] = {name: Interval() for name in result.metrics}
        else:
            result.baselines[baseline] = estimates.of(baseline)
            result.differences[baseline] = estimates.differences_from(baseline)
    measured = PRESELECTED in estimates.models
    result.optimism = estimates.gains_of(PRESELECTED) if measured else dict.fromkeys(result.metrics)

    own = [split.predictions[SELECTED] for split in splits]
    result.fold_columns = [each.n_parameters for each in own]
    if source.target.labels:
        actual = np.concatenate([split.truth.values for split in splits])
        predicted = np.concatenate([each.values for each in own])
        result.confusion = confusion_of(actual, predicted, source.target.labels)
        result.per_class = per_class(result.confusion)
    if result.tuned:
        result.tuned.folds = [dict(each.tuned or {}) for each in own]
    if result.threshold:
        result.threshold.folds = [each.threshold for each in own if each.threshold is not None]

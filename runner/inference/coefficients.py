"""The textbook coefficient table of the selected features, which ignores their selection."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..core.names import count, listing
from ..design.design import Design
from ..families.family import Family
from ..families.regression import MOST_COEFFICIENTS
from ..selection.problem import Problem
from ..selection.selector import Selector
from ..store.coefficient_schema import Coefficient, CoefficientTable

if TYPE_CHECKING:
    from ..engines.unpenalised import CoefficientFit

_CAUTION = (
    "This table ignores the selection. Where the same rows chose the features, its estimates are "
    "too large, its intervals too narrow and its p-values too small."
)

# Rows times coefficients squared, which is a few seconds of work, and the cells that a fit copies.
# Each is for least squares, then for an iterative fit.
_MOST_WORK, _MOST_CELLS = (3e10, 2e9), (1e8, 1e7)


def coefficient_table(
    problem: Problem, selected: Sequence[str], selector: Selector, *, splits: int = 0
) -> CoefficientTable | None:
    """None if the run has no linear model. A table that cannot be fitted has only its notes.

    `splits` is the run's evaluation.split_p_values.
    """
    family = problem.context.families.of_table
    if family is None:
        return None
    caution = _caution(splits, problem.ordered)
    table = CoefficientTable(
        family=family.name, model=family.label, ratio=family.ratio, caution=caution
    )
    design = problem.design.only(problem.positions(selected)).readable()
    n_rows, width = len(design.rows), int(design.blocks.starts[-1]) + 1
    labels = family.contrasts(design.rows.target)
    if reason := _too_large(n_rows, width, len(labels), family):
        table.notes = [reason]
    elif (fit := family.fit(design)) is None:
        table.notes = [_no_rows_left(n_rows)]
    else:
        terms = _terms(design)
        table.rows = _rows(fit, [terms[at] for at in fit.kept], labels, family)
        table.notes = [*_lost_terms(terms, fit, table.rows), *fit.notes, *_reading_notes(design)]
    return table


def _caution(splits: int, ordered: bool) -> str:
    if splits:
        return f"{_CAUTION} This run's split p-values allow for the selection."
    if ordered:
        # evaluation=time_series has no split p-values.
        return _CAUTION
    cure = "For p-values that allow for the selection, set evaluation.split_p_values=50."
    return f"{_CAUTION} {cure}"


def _too_large(n_rows: int, width: int, outputs: int, family: Family) -> str | None:
    size, method = width * outputs, int(family.iterative)
    if (
        size <= MOST_COEFFICIENTS
        and n_rows * size**2 <= _MOST_WORK[method]
        and n_rows * size <= _MOST_CELLS[method]
    ):
        return None
    if width >= n_rows:
        return _no_rows_left(n_rows)
    return (
        f"No table was fitted: {count(size, 'coefficient')} on {count(n_rows, 'row')} would take "
        "too long. Select fewer features to get one."
    )


def _no_rows_left(n_rows: int) -> str:
    return (
        f"No table was fitted: it needs more rows than coefficients, and there are only "
        f"{n_rows:,}. Select fewer features to get one."
    )


def _terms(design: Design) -> list[str]:
    """As in R, backticks mark a column whose own name would pass for another's term."""
    named = [(name, term) for name in design.names for term in design.terms(name)]
    times = Counter(["(intercept)", *(term for _, term in named)])
    return [
        f"`{term}`" if times[term] > 1 and term in design.candidates[name].sources else term
        for name, term in named
    ]


def _rows(
    fit: CoefficientFit, terms: Sequence[str], labels: Sequence[str | None], family: Family
) -> list[Coefficient]:
    from scipy import special

    estimates, first = fit.estimates, int(family.has_intercept)
    terms = [*["(intercept)"] * first, *terms]
    with np.errstate(all="ignore"):
        errors = np.where(np.isnan(estimates), np.nan, np.sqrt(fit.covariance.diagonal()))
        statistics = estimates / errors
    if fit.residual_df is None:
        tails, reach = special.ndtr(-np.abs(statistics)), special.ndtri(0.975)
    else:
        tails = special.stdtr(fit.residual_df, -np.abs(statistics))
        reach = special.stdtrit(fit.residual_df, 0.975)
    figures = {
        "estimate": estimates,
        "standard_error": errors,
        "statistic": statistics,
        "p_value": 2 * tails,
        "low": estimates - reach * errors,
        "high": estimates + reach * errors,
        "vif": np.tile(np.r_[[np.nan] * first, fit.inflation], len(labels)),
    }
    if family.ratio:
        with np.errstate(over="ignore"):
            ratios = np.exp([figures[key] for key in ("estimate", "low", "high")])
        figures |= zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True)
    return [
        Coefficient(
            term=terms[at % len(terms)],
            label=labels[at // len(terms)],
            **{
                key: float(all_[at]) if np.isfinite(all_[at]) else None
                for key, all_ in figures.items()
            },
        )
        for at in range(len(estimates))
    ]


def _lost_terms(
    terms: Sequence[str], fit: CoefficientFit, rows: Sequence[Coefficient]
) -> list[str]:
    notes = []
    if aliased := [terms[at] for at in sorted(set(range(len(terms))) - set(fit.kept))]:
        notes.append(
            f"Left out as constant or as a linear combination of earlier terms: {listing(aliased)}."
        )
    if infinite := dict.fromkeys(row.term for row in rows if row.estimate is None):
        notes.append(
            "Separation: the model predicts some rows perfectly, so there is no finite estimate "
            f"for {listing(infinite)}."
        )
    return notes


def _reading_notes(design: Design) -> list[str]:
    notes, rows, features = [], design.rows, design.sample.features
    coded = [name for name in design.sources if name in design.codings]
    if baselines := [
        part.baseline for name in coded for part in design.parts(name) if part.baseline
    ]:
        notes.append(f"Each level is set against its baseline: {listing(baselines, 100)}.")
    if any(len(piece) > 1 for piece in design.pieces):
        notes.append("A part of an interaction has its effect where the other is 0 or at baseline.")
    numbers = [name for name in design.sources if name not in features.levels]
    if gaps := sum(
        np.isnan(features.values[:, features.position_of[name]]).sum() for name in numbers
    ):
        notes.append(
            f"Medians stand in for {count(gaps, 'missing number')}, and the standard errors take "
            "them as observed."
        )
    if design.scale.name:
        notes.append(f"The model is of {design.scale.name}(target).")
    if rows.target.labels:
        first, *others = rows.target.labels
        modelled = f"'{others[0]}'" if len(others) == 1 else "each class"
        notes.append(f"The model sets {modelled} against '{first}'.")
    if rows.target.exposure is not None:
        notes.append("The logarithm of the exposure is the offset, so the model is of a rate.")
    if design.sample.weights is not None:
        notes.append("The rows are weighted. The weights leave the degrees of freedom alone.")
    return notes

"""Warnings about estimates that the data supports less than the table suggests."""

from __future__ import annotations

import numpy as np

from ..core.names import count, listing
from ..core.notices import warn
from ..design.design import Design

# A term is thin if fewer rows than both of these set it apart.
_HANDFUL, _HANDFUL_SHARE = 10, 0.05
# The median is taken to bias a table from this share of gaps, and this correlation.
_REAL_SHARE, _RELATED = 0.05, 0.2
_MOST_ROWS = 20_000


def warn_of_thin_terms(design: Design) -> None:
    """Of columns that have the same value in all rows but a handful."""
    matrix = design.matrix
    usual = np.median(matrix[:: max(len(matrix) // 200, 1)], axis=0)
    apart = (matrix != usual).sum(axis=0)
    thin = np.flatnonzero((apart > 0) & (apart < min(_HANDFUL, _HANDFUL_SHARE * len(matrix))))
    if not len(thin):
        return
    terms = [term for name in design.names for term in design.terms(name)]
    owners = [design.names[at] for at in design.blocks.owners[thin]]
    # A number's columns all rest on the same rows.
    shown = {
        name if design.candidates[name].kind == "number" else terms[at]: int(apart[at])
        for at, name in zip(thin, owners, strict=True)
    }
    has_levels = any(
        name in design.sample.features.levels for name in design.candidates.sources(owners)
    )
    pooling = "Pool rare levels with preprocess.rare_levels=10. " * (
        has_levels and design.recipe.rare_levels < _HANDFUL
    )
    warn(
        "Few rows behind a term",
        "only a handful of rows differ from the rest in "
        + listing((f"{term} ({count(rows, 'row')})" for term, rows in shown.items()), 5),
        so="those rows alone decide such an estimate, and its interval and p-value are unreliable",
        advice=f"{pooling}Look at those rows, or leave the feature out with dataset.drop.",
        about=dict.fromkeys(owners),
    )


def warn_of_medians(design: Design) -> None:
    """Where the median stands in for much of a feature that others in the table go with."""
    features, step = design.sample.features, max(len(design.matrix) // _MOST_ROWS, 1)
    matrix, found = design.matrix[::step], {}
    pieces = [design.pieces[at] for at in design.spans.owners]
    for name in (name for name in design.sources if name not in features.levels):
        column = features.column(name)[:, 0]
        known, share = ~np.isnan(column[::step]), np.isnan(column).mean()
        others = (
            [at for at, piece in enumerate(pieces) if name not in piece]
            if share >= _REAL_SHARE
            else []
        )
        if not others or known.sum() < _HANDFUL:
            continue
        both = np.c_[column[::step][known], matrix[known][:, others]]
        both -= both.mean(axis=0)
        with np.errstate(all="ignore"):
            both /= np.linalg.norm(both, axis=0)
        correlations = np.nan_to_num(np.abs(both[:, 0] @ both[:, 1:]))
        by_chance = np.sqrt(2 * np.log(20 * len(others)) / known.sum())
        if correlations.max() > max(_RELATED, by_chance):
            partner = ":".join(pieces[others[correlations.argmax()]])
            found[name] = f"{share:.0%} of {name} (which goes with {partner})"
    if found:
        warn(
            "Medians in the table",
            f"the median stands in for {listing(found.values(), 3)}",
            so="the estimates are biased, also those of the related features",
            advice="Set evaluation.imputations=20 for the coefficient table, and "
            "preprocess.impute=model for the selection and the predictions.",
            about=found,
        )

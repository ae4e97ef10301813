"""Warnings about tables that look like times to an event of a kind that the config does not say."""

import re
from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.notices import Notice
from ...core.survival import Survival
from ...core.targets import Numbers, Target
from ..columns.numbers import is_numeric_dtype
from ..columns.usable_rows import Rows

_TIME = re.compile(
    r"time|surv|follow|duration|tenure|(^|_)(days?|weeks?|months?|years?|tte|os|pfs|dfs|rfs)($|_)"
)
_STATUS = re.compile(r"status|fustat|(?<!pr)event|cens(?!us)|cnsr|dead|death|died|relapse|recur")
_ENTRY = re.compile(r"(^|_)(t?start|entry|enter(ed)?|truncation)($|_)")
# Rows are taken as parts of a subject's follow-up if this many, and this share, carry on another.
_FEWEST_PARTS, _SHARE_OF_PARTS = 5, 0.1


def ignored_censoring(rows: Rows, target: Target) -> Iterator[Notice]:
    time = rows.roles.target
    if not isinstance(target, Numbers) or not _TIME.search(_plain(time)) or target.values.min() < 0:
        return
    for name in rows.table.names:
        if _STATUS.search(_plain(name)) and len(rows.column(name).coded.levels) == 2:
            yield Notice.made(
                "Censored times",
                f"'{time}' was taken as an ordinary number",
                so=f"if '{name}' says whether each row's event was seen, the regression is biased",
                advice=f"Set dataset.event={_typed(name)} for a survival model.",
            )
            return


def ignored_entry(rows: Rows, target: Survival) -> Iterator[Notice]:
    """About a column that is always before the time, and looks like each row's start."""
    if target.entry is not None:
        return
    for name, dtype in rows.table.frame.dtypes.items():
        if name in (rows.roles.target, rows.roles.event) or not is_numeric_dtype(dtype):
            continue
        starts = rows.column(name).cells.to_numpy(float, na_value=np.nan)
        if not ((starts < target.times).mean() > 0.95 and starts.max() > starts.min() >= 0):
            continue
        if (parts := _carry_on(starts, target)) or _ENTRY.search(_plain(name)):
            what = "the start of one part of a subject's follow-up" if parts else "a time of entry"
            groups = ", and dataset.groups to the subject's column" * (
                parts and not rows.roles.groups
            )
            yield Notice.made(
                "Start times ignored",
                f"'{name}' looks like {what}, but every row was taken as at risk from time 0",
                so="if it is, the hazard ratios are biased",
                advice=f"Set dataset.entry={_typed(name)}{groups}.",
            )
            return


def is_start_stop(target: Survival, groups: Ints | None) -> bool:
    """Whether the rows are parts of their subjects' follow-up, rather than subjects."""
    if target.entry is None:
        return False
    if groups is None:
        return _carry_on(target.entry, target)
    # The rows of a family or a hospital overlap in time. Those of one subject cannot.
    order = np.lexsort((target.entry, groups))
    gaps = (target.entry[order[1:]] - target.times[order[:-1]])[np.diff(groups[order]) == 0]
    return bool(len(gaps) and gaps.min() >= 0) or _carry_on(target.entry, target, sure=True)


def _carry_on(starts: Floats, target: Survival, *, sure: bool = False) -> bool:
    """Whether many rows start just when another stops. If `sure`, it must be the row above."""
    enough = max(_FEWEST_PARTS, _SHARE_OF_PARTS * len(starts))
    # Where times are few, some neighbours match by chance, as often as distant rows do.
    near, far = ((starts == np.roll(target.times, lag)).sum() for lag in (1, len(starts) // 2))
    if near >= enough + 2 * far or sure:
        return bool(near >= enough + 2 * far)
    # In any order: each later start has a stop of its own, and the times are too many for chance.
    later, needed = np.unique(starts[starts > starts.min()], return_counts=True)
    stops = np.sort(target.times)
    found = np.searchsorted(stops, later, side="right") - np.searchsorted(stops, later)
    return bool(
        needed.sum() >= enough and (found >= needed).all() and found.sum() < 3 * needed.sum()
    )


def _typed(name: str) -> str:
    return name if name.isidentifier() else repr(name)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z]+", "_", name.lower())

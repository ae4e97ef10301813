"""The follow-up time and the event, which together are a survival target."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ...core.arrays import Floats
from ...core.errors import UserError
from ...core.names import Name, listing, match_name
from ...core.survival import Survival
from ...core.targets import Target
from ..roles import Roles
from ..source import Column
from .dates import holds_dates_or_times
from .numbers import holds_numbers, to_numbers
from .spelling import FEW, quoted
from .targets import by_code, respelled
from .usable_rows import Rows

# (Censored, event). A column of nothing but 1 has only events.
_CODINGS = (("0", "1"), ("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"), ("1", "2"))
_FEW_EVENTS = 20
_CENSORED = re.compile("cens|cnsr", re.IGNORECASE)


def read_survival(rows: Rows, roles: Roles) -> tuple[Survival, list[str]]:
    """The target and its warnings. Neither its time nor its event has a gap."""
    time, event = rows.column(rows.roles.target), rows.column(rows.roles.event or "")
    positive = roles.positive
    event = respelled(event) if holds_numbers(event) else event
    levels = event.coded.levels
    if len(levels) > FEW:
        raise UserError(
            f"dataset.event: '{event.name}' has {len(levels):,} values ({listing(levels, 3)}). "
            "Name the column that says whether the event happened, and give the time as "
            "dataset.target."
        )
    code = _event_code(event, positive)
    others = tuple(level for level in levels if level != code)
    target = Survival(_values(time, event, code), (), event.name, code, others)
    if target.is_constant:
        raise UserError(
            f"No row outlasts an event in '{time.name}', so there is no order to learn. Check "
            "dataset.target and dataset.event."
        )
    warnings = few_events(target, "the rows have")
    if len(others) > 1:
        warnings.append(
            f"Several outcomes: in '{event.name}', {listing(map(quoted, others))} all count as "
            "censored. If one of them rules the event out, the hazard ratios are cause-specific "
            "and the risks are too high."
        )
    if positive is None and others and _CENSORED.search(event.name):
        warnings.append(
            f"Event or censoring: {quoted(code)} in '{event.name}' was taken as the event. If it "
            f"marks a censored row, set dataset.positive={others[0]}. dataset.positive={code} "
            "silences this."
        )
    return target, warnings


def few_events(target: Target, whose: str) -> list[str]:
    if not isinstance(target, Survival) or (events := int(target.events.sum())) >= _FEW_EVENTS:
        return []
    return [
        f"Few events: {whose} only {events}. Events, not rows, are what a model and its scores "
        "rest on, so take the figures and their intervals as rough."
    ]


def read_test_survival(rows: Rows, training: Survival) -> Survival:
    time, event = rows.column(rows.roles.target), rows.column(rows.roles.event or "")
    event = respelled(event) if holds_numbers(event) else event
    code = training.event_code
    usual = [censored for censored, own in _CODINGS if own == code.lower()]
    for level in event.coded.levels:
        known = level in (code, *training.censored_codes)
        if not known and (training.censored_codes or level.lower() not in usual):
            raise UserError(
                f"The test set has {quoted(level)} in '{event.name}' at {event.place_of(level)}, "
                f"but the training rows have only {listing((*training.censored_codes, code))}. "
                "Code the event alike in both files."
            )
    return replace(training, values=_values(time, event, code, " of the test set"))


def _event_code(event: Column, positive: Name | None) -> str:
    levels = event.coded.levels
    if (named := by_code(event, positive)) is not None:
        return match_name(named, levels, "dataset.positive", f"value of '{event.name}' called")
    spelled = {level.lower(): level for level in levels}
    for censored, code in _CODINGS:
        if {*spelled} <= {censored, code} and len(spelled) == len(levels):
            return spelled.get(code, code)
    raise UserError(
        f"dataset.event: it is unclear which value of '{event.name}' is the event: "
        f"{listing(map(quoted, levels))}. Name it with dataset.positive; every other value then "
        "counts as censored."
    )


def _values(time: Column, event: Column, code: str, where: str = "") -> Floats:
    cure = "With dataset.event, the target is the time from the start to the event or last contact."
    if holds_dates_or_times(time):
        raise UserError(
            f"The target '{time.name}' holds dates or times. {cure} Give it as numbers."
        )
    times = to_numbers(time, cure)
    time.refuse(times < 0, "is negative", f"{cure} Correct it, or take the row out.", "The time")
    if code not in event.coded.levels:
        raise UserError(
            f"dataset.event: no row{where} has an event, as '{event.name}' holds only "
            f"{listing(map(quoted, event.coded.levels))}. Check the column, or name the event's "
            "value with dataset.positive."
        )
    return np.column_stack([times, event.coded.codes == event.coded.levels.index(code)])

"""Finding the columns that the config names."""

from dataclasses import dataclass

from ...core.errors import UserError
from ...core.names import suggest
from ..roles import Roles, as_list
from ..source import RawTable
from .headings import ROW_LABELS, find_column, no_header_hint, row_labels

_OF_OUTCOME = ("event", "exposure", "strata", "entry")


@dataclass(frozen=True)
class RoleColumns:
    """`Roles`, in the table's own spelling."""

    target: str
    index: str | None
    groups: str | None
    weights: str | None
    time: str | None
    drop: frozenset[str]
    categorical: frozenset[str]
    # The file's own row labels, where the config makes no other use of them.
    labels: tuple[str, ...]
    event: str | None = None
    exposure: str | None = None
    strata: str | None = None
    entry: str | None = None

    @property
    def of_outcome(self) -> dict[str, str]:
        """The columns that belong to the target, beside its own, by role."""
        return {role: name for role in _OF_OUTCOME if (name := getattr(self, role)) is not None}

    def left_out(self) -> dict[str, str]:
        reasons = dict.fromkeys(self.labels, "the file's index")
        reasons |= dict.fromkeys(sorted(self.drop), "dataset.drop")
        for key in (*_OF_OUTCOME, "index", "groups", "weights"):
            if (name := getattr(self, key)) is not None:
                reasons[name] = f"dataset.{key}"
        return reasons | ({ROW_LABELS: "unnamed first column"} if ROW_LABELS in reasons else {})


def find_roles(table: RawTable, roles: Roles, default_target: str | None) -> RoleColumns:
    wanted = default_target if roles.target is None else roles.target
    if wanted is None:
        names = table.names
        choices = suggest("", names) if table.source.has_header else no_header_hint(names)
        raise UserError(f"Set dataset.target to the column to predict, or to `last`. {choices}")
    target = find_column(wanted, table, "dataset.target")

    def find(key: str) -> list[str]:
        found = [find_column(one, table, f"dataset.{key}") for one in as_list(getattr(roles, key))]
        if target in found and key != "categorical":
            raise UserError(f"dataset.{key} names '{target}', which is the target.")
        return found

    index, groups, weights, time = (
        next(iter(find(key)), None) for key in ("index", "groups", "weights", "time")
    )
    drop, categorical = frozenset(find("drop")), frozenset(find("categorical"))
    outcome = {role: next(iter(find(role)), None) for role in _OF_OUTCOME}
    event, exposure = outcome["event"], outcome["exposure"]
    for role in ("strata", "entry"):
        if event is not None and outcome[role] == event:
            raise UserError(
                f"dataset.{role} names '{event}', which is the event. Name another column."
            )
    for key in ("strata", "entry", "competing"):
        if event is None and as_list(getattr(roles, key)):
            raise UserError(
                f"dataset.{key} is for times to an event. Remove it, or set dataset.event."
            )
    if exposure is not None and (event is not None or roles.task == "classification"):
        raise UserError("dataset.exposure is for a target of counts. Remove it, or the other task.")
    if event is None and roles.task == "survival":
        raise UserError(
            "dataset.task=survival needs dataset.event, the column that says whether each row had "
            "the event. dataset.target is then the follow-up time."
        )
    if event is not None and roles.task not in ("auto", "survival"):
        raise UserError(
            f"dataset.event makes the task survival, but dataset.task is {roles.task}. Remove one."
        )
    used = (target, *outcome.values(), *categorical)
    labels = tuple(name for name in row_labels(table) if name not in used)
    index = index or next(iter(labels), None)
    return RoleColumns(target, index, groups, weights, time, drop, categorical, labels, **outcome)

from featsweep import Problem, Selection, selector
from featsweep.toolkit import ALL_TASKS, FamilyName

from ._shared import with_any_family


@selector("none", task=ALL_TASKS, describe=with_any_family("keeping every feature"), searches=False)
def none(problem: Problem, *, family: FamilyName | None = None) -> Selection:
    """Keep every feature."""
    return Selection(problem.features, stop_reason="No selection was asked for.")

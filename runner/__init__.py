"""Feature selection from YAML, scored on rows that took no part in the choice."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import compare, load, run, runs, sweep
    from .core.errors import FeatsweepWarning, UserError
    from .core.selection import Selection, Step
    from .core.table import Table
    from .registry.decorators import dataset, metric, selector
    from .results import Run, Sweep
    from .selection.problem import Problem
    from .selection.selector import Selector
    from .transformer import FeatureSelector

__all__ = [
    "FeatsweepWarning",
    "FeatureSelector",
    "Problem",
    "Run",
    "Selection",
    "Selector",
    "Step",
    "Sweep",
    "Table",
    "UserError",
    "compare",
    "dataset",
    "load",
    "metric",
    "run",
    "runs",
    "selector",
    "sweep",
]

# Imported on first use, so that the command starts without the numerical stack.
_HOMES = {
    "FeatsweepWarning": "core.errors",
    "FeatureSelector": "transformer",
    "Problem": "selection.problem",
    "Run": "results",
    "Selection": "core.selection",
    "Selector": "selection.selector",
    "Step": "core.selection",
    "Sweep": "results",
    "Table": "core.table",
    "UserError": "core.errors",
    "compare": "api",
    "dataset": "registry.decorators",
    "load": "api",
    "metric": "registry.decorators",
    "run": "api",
    "runs": "api",
    "selector": "registry.decorators",
    "sweep": "api",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""The `dataset` keys that every data set takes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from ..core.dataset import WeightsKind
from ..core.names import Name

Names = Name | list[Name] | None


class Roles(BaseModel):
    """What each column is for. A column that is named nowhere is a feature."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    target: Name | None = None
    event: Name | None = None
    exposure: Name | None = None
    strata: Name | None = None
    entry: Name | None = None
    competing: Names = []
    task: Literal["auto", "regression", "classification", "survival"] = "auto"
    positive: Name | None = None
    drop: Names = []
    index: Name | None = None
    categorical: Names = []
    groups: Name | None = None
    weights: Name | None = None
    weights_kind: WeightsKind = "precision"
    time: Name | None = None
    day_first: bool | None = None
    missing: Literal["impute", "drop", "refuse"] = "impute"
    bundles: dict[Name, Names] | None = {}
    costs: dict[Name, float] | None = {}


def as_list(names: Names | tuple[Name, ...]) -> list[Name]:
    """A list key's items, whether it was given as a list, as one item or not at all."""
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple) else [names]

"""What is to be done to the columns. It has learned nothing: a `Design` does that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

TargetRule = Literal["none", "log", "log1p", "auto"]


@dataclass(frozen=True, eq=False)
class Recipe:
    """The `preprocess` group, with names as the table spells them. The defaults are `plain`."""

    rare_levels: int = 0
    many_levels: int | None = None
    missing_flags: bool = False
    skew: bool = False
    clip: bool = False
    native: bool = False
    target: TargetRule = "none"
    log: frozenset[str] = frozenset()
    splines: frozenset[str] = frozenset()
    spline_df: int = 3
    # An interaction's name -> its parts.
    interactions: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Whether those are all pairs, which are too many for the model of all features to hold.
    all_pairs: bool = False
    reference: Mapping[str, str] = field(default_factory=dict)
    # Feature -> unfitted scikit-learn transformers, in order.
    custom: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    max_cells: int | None = None

    def candidates(self, features: Sequence[str]) -> tuple[str, ...]:
        return (*features, *self.interactions)

    def all_features(self, features: Sequence[str]) -> tuple[str, ...]:
        return tuple(features) if self.all_pairs else self.candidates(features)

    def sources(self, candidates: Sequence[str]) -> Sequence[str]:
        """The table's columns that these candidates are made from."""
        if not self.interactions:
            return candidates
        parts = (self.interactions.get(name, (name,)) for name in candidates)
        return list(dict.fromkeys(part for own in parts for part in own))


@dataclass(frozen=True)
class ColumnNeeds:
    """How a model wants its columns. The defaults are those of a linear model."""

    # A tree ignores skew, splits a month as a number, and works in single precision.
    tree: bool = False
    # It can take gaps and categories as they are.
    native: bool = False
    # Its fit follows a shift and a rescaling of the target.
    any_units: bool = False

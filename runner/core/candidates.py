"""What a selector chooses among: single columns, bundles of columns, and interactions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .dataset import Features
from .hierarchy import Hierarchy

Kind = Literal["number", "category", "date", "interaction", "bundle"]
# One column of the table, or two whose encoded columns are multiplied.
Piece = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Candidate:
    """Something that enters a model whole, or not at all."""

    name: str
    kind: Kind
    # The table's columns that it is made from.
    sources: tuple[str, ...]
    # The candidates that a model must hold beside it.
    requires: tuple[str, ...] = ()
    cost: float = 0.0

    @property
    def pieces(self) -> list[Piece]:
        """What it adds to a model's matrix, in order."""
        return [self.sources] if self.kind == "interaction" else [(each,) for each in self.sources]


class Candidates(Mapping[str, Candidate]):
    """All the candidates of a run, by name."""

    def __init__(self, candidates: Iterable[Candidate] = (), *, has_costs: bool = False) -> None:
        self._by_name = {each.name: each for each in candidates}
        # Whether dataset.costs was given, even if every cost is 0.
        self.has_costs = has_costs

    @classmethod
    def of(cls, features: Features, interactions: Mapping[str, Piece] | None = None) -> Candidates:
        """The columns in order, each bundle in its first column's place, then the interactions."""
        bundle_of = {column: name for name, own in features.bundles.items() for column in own}
        found = []
        for name in dict.fromkeys(bundle_of.get(column, column) for column in features.names):
            kind: Kind = "bundle" if name in features.bundles else features.kind_of(name)
            sources = features.bundles.get(name, (name,))
            found.append(Candidate(name, kind, sources, cost=features.costs.get(name, 0.0)))
        for name, pair in (interactions or {}).items():
            owners = tuple(dict.fromkeys(bundle_of.get(column, column) for column in pair))
            found.append(Candidate(name, "interaction", pair, owners))
        return cls(found, has_costs=bool(features.costs))

    def __getitem__(self, name: str) -> Candidate:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def among(self, columns: Iterable[str]) -> tuple[str, ...]:
        """The candidates that can be made from these columns."""
        present = set(columns)
        return tuple(name for name, own in self._by_name.items() if present.issuperset(own.sources))

    def of_kind(self, kind: Kind) -> list[Candidate]:
        return [each for each in self._by_name.values() if each.kind == kind]

    @cached_property
    def bundle_of(self) -> dict[str, str]:
        """For each column that is in a bundle, the bundle's name."""
        return {column: each.name for each in self.of_kind("bundle") for column in each.sources}

    def sources(self, names: Iterable[str]) -> list[str]:
        """The table's columns that these candidates are made from."""
        return list(dict.fromkeys(column for name in names for column in self[name].sources))

    def required(self, names: Iterable[str]) -> list[str]:
        """The candidates that a model must hold beside these."""
        return list(dict.fromkeys(other for name in names for other in self[name].requires))

    def cost(self, names: Iterable[str]) -> float:
        return math.fsum(self[name].cost for name in set(names))

    def hierarchy(self, names: Sequence[str]) -> Hierarchy:
        """The requirements among these candidates, by their positions in `names`."""
        position = {name: at for at, name in enumerate(names)}
        parts = {
            at: tuple(position[other] for other in requires)
            for at, name in enumerate(names)
            if (requires := self[name].requires)
        }
        return Hierarchy(len(names), parts)

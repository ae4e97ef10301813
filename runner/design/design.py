"""The columns of some features, learned once from training rows.

The scorers, the coefficient table and the exported model all take their columns from here.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Split
from ..core.dataset import Features, Sample
from ..core.errors import UserError
from .blocks import Blocks
from .coding import CodedColumns, Coding, apply, filling
from .learning import learn_codings
from .numbers import awkward_units, clipping, medians, number_coding
from .recipe import ColumnNeeds, Recipe
from .target_scale import TargetScale

_LINEAR = ColumnNeeds()
_PLAIN = Recipe()


@dataclass(frozen=True, eq=False)
class InnerFold:
    """Training rows with the target on its fitted scale, their matrix, and the held-out one."""

    rows: Sample
    training: Floats
    held: Floats
    scale: TargetScale


class Design:
    def __init__(
        self,
        sample: Sample,
        recipe: Recipe = _PLAIN,
        seed: int = 0,
        names: tuple[str, ...] | None = None,
        needs: ColumnNeeds = _LINEAR,
    ) -> None:
        """`names` are features of `sample`, in its order, then interactions. By default, all."""
        self.sample, self.recipe, self.seed, self._needs = sample, recipe, seed, needs
        self.names = recipe.candidates(sample.features.names) if names is None else names
        self.scale = TargetScale.learn(sample.target, recipe, needs)
        # What a fit needs beside the matrix.
        self.rows = self.scale.applied_to(sample.without_features())
        self.codings = learn_codings(sample.features, self.rows, recipe, needs, seed)
        self.keeps_gaps = recipe.native and needs.native
        self._readable = False
        self._views: dict[ColumnNeeds, Design] = {}

    def only(self, positions: Sequence[int]) -> Design:
        if len(positions) == len(self.names):
            return self
        narrow = self._twin(tuple(self.names[at] for at in positions))
        if "matrix" in vars(self):
            narrow.matrix = _read_only(self.matrix[:, self.blocks.columns(positions)])
        return narrow

    def readable(self) -> Design:
        """The same space, with each category set against the level that a reader expects."""
        if not any(part.readable for each in self.codings.values() for part in each.parts):
            return self
        twin = self._twin(self.names)
        twin._readable = True
        return twin

    def suited_to(self, needs: ColumnNeeds) -> Design:
        """The same features, as an estimator with these needs takes them."""
        if needs == self._needs:
            return self
        if needs not in self._views:
            recipe, own = self.recipe, self._sources(self.sample.features)
            if recipe.skew or recipe.native or own.dates or self.has_awkward_units:
                sample = self.sample.take_columns(_positions(self.sample.features, own.names))
                self._views[needs] = Design(sample, recipe, self.seed, self.names, needs)
        return self._views.get(needs, self)

    @cached_property
    def has_awkward_units(self) -> bool:
        tables = self._sources(self.sample.features).values, self.sample.target.responses()
        return any(map(awkward_units, tables))

    def coding(self, feature: str) -> Coding:
        """That of any column of the table, even of a number that needs none."""
        if feature in self.codings:
            return self.codings[feature]
        column = _column(self.sample.features, feature).copy()  # Read across the rows only once.
        return number_coding(feature, column, self.recipe, keep_gaps=self.keeps_gaps)

    def parts(self, feature: str, *, flagged: bool = True) -> list[CodedColumns]:
        return self.coding(feature).columns(flagged=flagged, readable=self._readable)

    def terms(self, name: str, *, flagged: bool = True) -> list[str]:
        """The names of a candidate's columns."""
        if pair := self.recipe.interactions.get(name):
            return [
                ":".join(each) for each in product(*(self.terms(p, flagged=False) for p in pair))
            ]
        if name not in self.codings:
            return [name]
        return [term for part in self.parts(name, flagged=flagged) for term in part.terms]

    @property
    def is_plain(self) -> bool:
        """Whether every candidate is one column of the table's numbers."""
        return not self._coded

    @cached_property
    def memo(self) -> dict[str, Any]:
        """For what engines compute from the matrix and would share."""
        return {}

    @cached_property
    def blocks(self) -> Blocks:
        widths = np.ones(len(self.names), dtype=np.intp)
        for at in self._coded:
            widths[at] = len(self.terms(self.names[at]))
        return Blocks.sized(widths)

    @cached_property
    def categorical(self) -> Bools:
        """Which columns hold category codes."""
        native = [name in self.codings and self.codings[name].native for name in self.names]
        return np.repeat(np.array(native, dtype=bool), self.blocks.widths)

    @cached_property
    def matrix(self) -> Floats:
        """That of the training rows. Read-only."""
        return _read_only(self._encode(self.sample.features, training=True))

    def encode(self, features: Features) -> Floats:
        """The matrix of other rows."""
        return self._encode(features, training=False)

    def fold(self, split: Split) -> InnerFold:
        """Whatever was learned from the target is learned again, without the held-out rows."""
        training, held = split
        rows = self.rows.take_rows(training)
        scale = self.scale.within(rows.target.values).over(self.rows.target.take(held).exposure)
        fold = InnerFold(rows, self.matrix[training], self.matrix[held], scale)
        relearned = {
            name: relearn(training)
            for name in self._supervised
            if (relearn := self.codings[name].relearn)
        }
        for at in self._coded if relearned else ():
            name, block = self.names[at], self.blocks.of(at)
            if relearned.keys() & self.recipe.sources([name]):
                own = self._twin((name,), self.codings | relearned)
                features = own._sources(self.sample.features)
                fold.training[:, block] = own._block(name, features.take_rows(training), True)
                # Without folds, rows are scored on their own fit, and must not see their target.
                inside = np.array_equal(training, held)
                fold.held[:, block] = own._block(name, features.take_rows(held), inside)
        return fold

    def single_column(self, name: str) -> tuple[Floats, tuple[str, ...]]:
        """A candidate's training rows as one column, and its levels if that holds categories."""
        if coding := self.codings.get(name):
            column = coding.in_training
            if column is None:
                column = apply(coding.single, _column(self.sample.features, name))
            levels = coding.levels
        else:
            column, levels = self._block(name, self.sample.features, True), ()
        return column[:, 0] if column.shape[1] else np.zeros(len(column)), levels

    @cached_property
    def _coded(self) -> list[int]:
        """The positions of the candidates that are more than a column of the table."""
        codings, pairs = self.codings, self.recipe.interactions
        if not (codings or pairs):
            return []
        return [at for at, name in enumerate(self.names) if name in codings or name in pairs]

    @cached_property
    def _supervised(self) -> list[str]:
        sources = self.recipe.sources([self.names[at] for at in self._coded])
        return [name for name in sources if name in self.codings and self.codings[name].relearn]

    def _encode(self, features: Features, *, training: bool) -> Floats:
        self._check_size(len(features.values))
        if not self._coded:
            return self._numbers(features, self.names, training)
        matrix = np.empty((len(features.values), self.blocks.starts[-1]))
        plain = np.delete(np.arange(len(self.names)), self._coded)
        names = tuple(self.names[at] for at in plain.tolist())
        matrix[:, self.blocks.starts[plain]] = self._numbers(features, names, training)
        for at in self._coded:
            block = self.blocks.of(at)
            matrix[:, block.start : block.stop] = self._block(self.names[at], features, training)
        return matrix

    def _check_size(self, n_rows: int) -> None:
        widths, most = self.blocks.widths, self.recipe.max_cells
        if most is None or n_rows * int(widths.sum()) <= most:
            return
        widest = self.names[widths.argmax()]
        cure = "Use fewer rows or columns"
        if widths.max() > 30:
            cure = f"'{widest}' takes {widths.max():,}: set preprocess.many_levels=30, drop it"
        if any(name in self.recipe.interactions for name in self.names):
            cure = "List fewer preprocess.interactions, use selector=stepwise"
        raise UserError(
            f"Once encoded, {n_rows:,} rows have {widths.sum():,} columns, past "
            f"limits.max_cells={most:,}. {cure}, or raise the limit if memory allows."
        )

    def _numbers(self, features: Features, names: tuple[str, ...], training: bool) -> Floats:
        """What `number_coding` gives for plain numbers, all at once and with the fewest copies."""
        values = features.take_columns(_positions(features, names)).values
        known = self.sample.features
        # A sum finds the columns with gaps without an array of flags as large as the table.
        gaps = np.flatnonzero(np.isnan(np.ones(len(values)) @ values))
        if len(gaps) and not self.keeps_gaps:
            middles = medians(known.values[:, _positions(known, [names[at] for at in gaps])])
            values = values.copy()
            values[:, gaps] = filling(middles)(values[:, gaps])
        if self.recipe.clip and not training:
            values = clipping(known.take_columns(_positions(known, names)).values)(values)
        return values

    def _block(self, name: str, features: Features, training: bool, flagged: bool = True) -> Floats:
        if pair := self.recipe.interactions.get(name):
            left, right = (self._block(part, features, training, False) for part in pair)
            return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
        if name not in self.codings:
            return self._numbers(features, (name,), training)
        if training and (own := self.codings[name].in_training) is not None:
            return own
        column, parts = _column(features, name), self.parts(name, flagged=flagged)
        return np.hstack([apply(part.steps, column) for part in parts], dtype=float)

    def _sources(self, features: Features) -> Features:
        return features.take_columns(sorted(_positions(features, self.recipe.sources(self.names))))

    def _twin(self, names: tuple[str, ...], codings: Mapping[str, Coding] | None = None) -> Design:
        twin = copy.copy(self)
        for name, member in vars(Design).items():
            if isinstance(member, cached_property):
                vars(twin).pop(name, None)
        twin.names, twin._views = names, {}
        twin.codings = self.codings if codings is None else dict(codings)
        return twin


def _positions(features: Features, names: Sequence[str]) -> Sequence[int]:
    if names == features.names:
        return range(len(names))
    return [features.position_of[name] for name in names]


def _column(features: Features, name: str) -> Floats:
    at = features.position_of[name]
    return features.values[:, at : at + 1]


def _read_only(matrix: Floats) -> Floats:
    view = matrix.view()
    view.flags.writeable = False
    return view

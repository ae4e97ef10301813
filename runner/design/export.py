"""A design's own steps as a scikit-learn transformer, which needs no featsweep to load."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, product
from operator import attrgetter, itemgetter, methodcaller
from typing import Any

import numpy as np

from ..core.candidates import Piece
from ..core.dataset import Features
from .categories import codes_of
from .coding import Step, Steps, chained, filling, side_by_side, taking
from .design import Design
from .numbers import clipping, medians
from .spellings import in_any_spelling, taken_for_gaps

# How the pipeline spells a missing category. No real level is empty.
MISSING_LEVEL = ""
# A lookup table has a row for each level, then one for any other, and one for a gap.
_UNSEEN = -2
_FEW_COLUMNS = 30
_ZONE = r"(\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d:?\d\d)$"


def as_transformer(design: Design, names: Sequence[str], *, as_frame: bool) -> Any:
    """It takes a DataFrame, finds its columns by name, and gives what `design.encode` gives.

    `names` are those of its output, which is a DataFrame if `as_frame`.
    """
    import pandas as pd
    from sklearn.preprocessing import FunctionTransformer

    inputs = design.inputs
    steps = [_reader(design)]
    # Where a feature's values are, as read and once any model has filled its gaps.
    raw = filled = {name: at for at, name in enumerate(inputs)}
    if filler := design.filler:
        steps.append(side_by_side(np.asarray, filler.step))
        filled = raw | {name: at for at, name in enumerate(filler.gappy, len(inputs))}
    steps.append(
        side_by_side(*_branches(design, raw, filled), join=partial(np.hstack, dtype=float))
    )
    if as_frame:
        labelled = partial(pd.DataFrame, columns=pd.Index(names, dtype=object))
        steps.append(labelled)
    transformer = FunctionTransformer(chained(*steps)).fit(pd.DataFrame(columns=inputs))
    # It ignores the input's names, which scikit-learn may pass as a default for `get`.
    transformer.get_feature_names_out = partial({0: np.array(names, dtype=object)}.get, 0)
    return transformer


def seen_levels(design: Design) -> dict[str, list[str]]:
    """Each category's levels in training, the commonest first."""
    features, found = design.sample.features, {}
    for name in design.inputs:
        if name in features.levels:
            labels = [MISSING_LEVEL, *features.levels[name]]
            codes = codes_of(features.column(name), len(labels) - 1)
            sizes = np.roll(np.bincount(codes, minlength=len(labels)), 1)
            order = dict.fromkeys([sizes.argmax(), *np.flatnonzero(sizes)])
            found[name] = [labels[code] for code in order]
    return found


def level_behind_gaps(seen: Sequence[str]) -> str | None:
    """Where training had no gaps, the level that pandas would turn into them, as it does "None"."""
    hidden = taken_for_gaps(seen)
    return hidden[0] if len(hidden) == 1 and hidden[0] != MISSING_LEVEL else None


def in_turn(steps: Steps) -> Any:
    """A scikit-learn transformer that applies these steps."""
    from sklearn.preprocessing import FunctionTransformer

    return FunctionTransformer(chained(*steps))


def _branches(design: Design, raw: Mapping[str, int], filled: Mapping[str, int]) -> Iterator[Step]:
    features = design.sample.features

    def own(name: str, *, flagged: bool) -> Iterator[Step]:
        for part in design.parts(name, flagged=flagged):
            place = raw if part.marks_gaps else filled
            yield chained(taking([place[name]]), *part.steps)

    def multiplied(pair: Piece) -> Step:
        both = side_by_side(*(step for name in pair for step in own(name, flagged=False)))
        left, right = map(design.factor_width, pair)
        factors = np.array([*product(range(left), range(left, left + right))], dtype=np.intp)
        pairs = partial(np.take, indices=factors.reshape(-1, 2), axis=1)
        return chained(both, pairs, partial(np.prod, axis=2, dtype=float))

    for coded, run in groupby(design.pieces, design.is_coded):
        if coded:
            for piece in run:
                yield from [multiplied(piece)] if piece[1:] else own(piece[0], flagged=True)
            continue
        # Together, or a table of thousands of columns would take steps for each.
        names = [name for (name,) in run]
        values = features.values[:, [features.position_of[name] for name in names]]
        steps: Steps = () if design.keeps_gaps else (filling(medians(values)),)
        steps += (clipping(values),) if design.recipe.clip else ()
        yield chained(taking([filled[name] for name in names]), *steps)


def _reader(design: Design) -> Step:
    """From the user's frame to the numbers that `Features` holds, in the order of the inputs."""
    from sklearn.utils import assert_all_finite

    features, inputs, seen = design.sample.features, design.inputs, seen_levels(design)
    numbers = [name for name in inputs if features.kind_of(name) == "number"]
    others = [name for name in inputs if features.kind_of(name) != "number"]
    as_floats = methodcaller("to_numpy", dtype=float, na_value=np.nan)
    # pandas is quicker at giving a few columns' arrays one by one than a frame.
    readers = [chained(itemgetter(numbers), as_floats)]
    if len(numbers) <= _FEW_COLUMNS:
        readers = [chained(itemgetter(name), attrgetter("array"), as_floats) for name in numbers]
    columns = side_by_side(
        *readers,
        *(
            chained(
                itemgetter(name),
                *(_codes(features, name, seen[name]) if name in seen else _seconds()),
            )
            for name in others
        ),
        join=np.column_stack,
    )
    place = {name: at for at, name in enumerate([*numbers, *others])}
    finite = side_by_side(
        partial(assert_all_finite, allow_nan=True), np.asarray, join=itemgetter(1)
    )
    steps: Steps = (columns, finite, taking([place[name] for name in inputs]))
    if design.helpers:
        # A column that only helps to predict gaps may be absent, unlike the model's own.
        padded = methodcaller("reindex", columns=inputs)
        steps = (side_by_side(itemgetter(design.sources), padded, join=itemgetter(1)), *steps)
    return chained(*steps)


def _codes(features: Features, name: str, seen: Sequence[str]) -> Steps:
    code_of = in_any_spelling({level: float(at) for at, level in enumerate(features.levels[name])})
    code_of[MISSING_LEVEL] = -1.0
    return (
        methodcaller("to_numpy", dtype=object, na_value=level_behind_gaps(seen) or MISSING_LEVEL),
        partial(map, code_of.get),
        list,
        # None, which any other cell gets, becomes NaN, and then the lowest code.
        partial(np.array, dtype=float),
        partial(np.fmax, _UNSEEN),
    )


def _seconds() -> Steps:
    import pandas as pd

    return (
        methodcaller("astype", "string"),
        # Each time stays as its own clock shows it.
        methodcaller("replace", _ZONE, r"\1", regex=True),
        partial(pd.to_datetime, format="ISO8601"),
        methodcaller("sub", pd.Timestamp(0, unit="s")),
        methodcaller("div", pd.Timedelta(seconds=1)),
        methodcaller("to_numpy", dtype=float, na_value=np.nan),
    )

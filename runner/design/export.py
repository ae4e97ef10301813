"""A design's own steps as a scikit-learn transformer, which needs no featsweep to load."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import groupby, product
from operator import methodcaller
from typing import Any

import numpy as np

from ..core.candidates import Piece
from .categories import codes_of
from .coding import Steps, filling
from .design import Design
from .numbers import clipping, medians

# How the pipeline spells a missing category. No real level is empty.
MISSING_LEVEL = ""

_Branch = tuple[Any, list[str]]


def as_transformer(design: Design) -> Any:
    """It takes a DataFrame, finds its columns by name, and gives what `design.encode` gives."""
    import pandas as pd

    features, row = design.sample.features, {}
    for name in design.sources:
        typical = pd.Timestamp(0) if name in features.dates else 1.0
        row[name] = [features.levels[name][0] if name in features.levels else typical]
    # Every step has been learned, so any row will do to fit on.
    with np.errstate(all="ignore"):
        return _side_by_side(list(_branches(design))).fit(pd.DataFrame(row))


def seen_levels(design: Design) -> dict[str, list[str]]:
    """Each category's levels in training, the commonest first."""
    features, found = design.sample.features, {}
    for name in design.sources:
        if name in features.levels:
            labels = [MISSING_LEVEL, *features.levels[name]]
            codes = codes_of(features.values[:, features.position_of[name]], len(labels) - 1)
            sizes = np.roll(np.bincount(codes, minlength=len(labels)), 1)
            order = dict.fromkeys([sizes.argmax(), *np.flatnonzero(sizes)])
            found[name] = [labels[code] for code in order]
    return found


def in_turn(steps: Steps, *first: Any) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    return make_pipeline(*first, *map(FunctionTransformer, steps))


def _branches(design: Design) -> Iterator[_Branch]:
    features = design.sample.features
    for coded, run in groupby(design.pieces, design.is_coded):
        pieces = list(run)
        names = [piece[0] for piece in pieces]
        if not coded:
            # Together, or a table of thousands of columns would take a transformer for each.
            values = features.values[:, [features.position_of[name] for name in names]]
            steps: Steps = () if design.keeps_gaps else (filling(medians(values)),)
            steps += (clipping(values),) if design.recipe.clip else ()
            yield in_turn(steps, _reader(design, names[0])), names
        for piece in pieces if coded else ():
            yield from [_product(design, piece)] if piece[1:] else _own(design, piece[0], True)


def _own(design: Design, name: str, flagged: bool) -> list[_Branch]:
    parts = design.parts(name, flagged=flagged)
    as_floats = methodcaller("astype", float)
    return [(in_turn((*each.steps, as_floats), _reader(design, name)), [name]) for each in parts]


def _product(design: Design, pair: Piece) -> _Branch:
    both = _side_by_side([branch for part in pair for branch in _own(design, part, False)])
    left, right = map(design.factor_width, pair)
    factors = np.array([*product(range(left), range(left, left + right))], dtype=np.intp)
    steps = partial(np.take, indices=factors.reshape(-1, 2), axis=1), partial(np.prod, axis=2)
    return in_turn(steps, both), list(pair)


def _side_by_side(branches: list[_Branch]) -> Any:
    from sklearn.compose import ColumnTransformer

    return ColumnTransformer([(str(at), *branch) for at, branch in enumerate(branches)])


def _reader(design: Design, name: str) -> Any:
    """From the user's cells to the numbers that `Features` holds."""
    import pandas as pd
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder
    from sklearn.utils import check_array

    features = design.sample.features
    as_numbers = partial(check_array, dtype=float, ensure_all_finite="allow-nan")
    if name in features.dates:
        as_dates = methodcaller("apply", pd.to_datetime, utc=True, format="ISO8601")
        since = methodcaller("sub", pd.Timestamp(0, unit="s", tz="UTC"))
        return in_turn((as_dates, since, methodcaller("div", pd.Timedelta(seconds=1)), as_numbers))
    if name not in features.levels:
        return in_turn((as_numbers,))
    spelling = (
        methodcaller("astype", "string"),
        # pandas reads the level 3 as 3 or 3.0, which would otherwise pass for an unseen level.
        methodcaller("replace", r"^(-?(?:0|[1-9]\d*))\.0+$", r"\1", regex=True),
        methodcaller("fillna", MISSING_LEVEL),
    )
    # A lookup table has a row for each level, one for any other, and one for a gap.
    known = [*features.levels[name], "\n", MISSING_LEVEL]
    codes = OrdinalEncoder(categories=[known], handle_unknown="use_encoded_value", unknown_value=-2)
    return make_pipeline(in_turn(spelling), codes)

"""The other forms that a level takes once pandas has read the file that held it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"-?(0|[1-9]\d*)", re.ASCII)
_TRUTH = {"true": True, "false": False}


def as_pandas_reads(levels: Sequence[str]) -> dict[object, str]:
    """Such as True for "TRUE", and 0.5 for "0.50". Of "1.1" and "1.10", the number is the first."""
    values = _values(levels)
    times = Counter(values.values())
    return {
        value: level for level, value in values.items() if times[value] == 1 or str(value) == level
    }


def merged_by_pandas(levels: Sequence[str]) -> list[str]:
    """The levels, such as "1.1" and "1.10", that `pandas.read_csv` reads as the same value."""
    values = _values(levels)
    times = Counter(values.values())
    # One other word keeps the whole column as text.
    return [level for level in values if times[values[level]] > 1] * (len(values) == len(levels))


def _values(levels: Sequence[str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for level in levels:
        if level.lower() in _TRUTH:
            values[level] = _TRUTH[level.lower()]
        elif _NUMBER.fullmatch(level):
            values[level] = int(level) if level.lstrip("-+").isdigit() else float(level)
    return values


def with_decimals(levels: Sequence[str], decimals: Sequence[int]) -> dict[str, str]:
    """Such as "2.0" and "2.00" for the level "2"."""
    whole = filter(_WHOLE.fullmatch, levels)
    return {f"{level}.{'0' * zeros}": level for level in whole for zeros in decimals}


def in_any_spelling(codes: Mapping[str, float]) -> dict[object, float]:
    """The levels' codes, also under each form that pandas or a spreadsheet may give a level."""
    levels = list(codes)
    others = [*with_decimals(levels, range(1, 7)).items(), *as_pandas_reads(levels).items()]
    return {other: codes[level] for other, level in [*others, *zip(levels, levels, strict=True)]}


def other_texts(levels: Sequence[str]) -> dict[str, str]:
    """What an equation's reader may have in place of a level, as text."""
    found = {str(value): level for value, level in as_pandas_reads(levels).items()}
    fractions = (level.partition(".")[2] for level in levels if _NUMBER.fullmatch(level))
    if decimals := {len(each) for each in fractions if each}:
        found |= with_decimals(levels, sorted({1, *decimals}))
    return {other: level for other, level in found.items() if other not in levels}


def taken_for_gaps(levels: Sequence[str]) -> list[str]:
    """The levels, such as "None", that `pandas.read_csv` reads as missing."""
    from pandas.io.parsers.readers import STR_NA_VALUES

    return [level for level in levels if level in STR_NA_VALUES]

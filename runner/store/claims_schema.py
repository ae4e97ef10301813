"""The fields of result.json whose tests and intervals allow for the selection."""

from .records import Record


class SplitPValues(Record):
    """P-values from repeated sample splitting: valid after selection, adjusted for multiplicity."""

    splits: int
    # How the second halves were tested, in words.
    tests: str | None = None
    # Features that no split chose have p = 1 and are left out, unless they were selected.
    p_values: dict[str, float]

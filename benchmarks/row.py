"""What a benchmark row is given, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    cpu_time: bool
    repeats: int
    # Divides the rows of the large tables and the jobs of the sweeps.
    shrink: int
    peers: bool
    ames: Path


@dataclass(frozen=True)
class Line:
    """One line of the table. A row gives two where it measures both time and memory."""

    work: str
    ours: str = ""
    peer: str = ""
    theirs: str = ""
    # From `times`.
    ratio: str = ""
    target: str = ""
    # None where nothing was compared; `note` then says why.
    met: bool | None = None
    note: str = ""
    # A wrong answer or a crash. It voids the figures and fails the command.
    fault: str = ""


# A row's function name is its name on the command line, and its docstring what `--list` shows.
Row = Callable[[Settings], list[Line]]


class SkippedError(Exception):
    """The row needs something that this machine lacks."""


def costs_at_most(
    limit: float, work: str, ours: float, peer: str, theirs: float, unit: Callable[[float], str]
) -> Line:
    ratio = ours / theirs
    return Line(
        work, unit(ours), peer, unit(theirs), times(ratio), f"≤ {times(limit)}", ratio <= limit
    )


def seconds(value: float) -> str:
    return f"{figure(value * 1000)} ms" if value < 1 else f"{figure(value)} s"


def megabytes(n_bytes: float) -> str:
    return f"{n_bytes / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    """featsweep's figure over the other's, so that lower is always better."""
    return f"{figure(ratio)}×" if ratio >= 0.2 else f"1/{figure(1 / ratio)}"


def figure(value: float) -> str:
    """Three significant digits, or the whole number if that is longer."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"

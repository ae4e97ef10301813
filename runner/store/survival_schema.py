"""The fields of result.json that only times to an event have."""

from .records import Record


class FollowUp(Record):
    """Of a survival target, whose time is the data's `target`."""

    # The column of events, and its value that marks one.
    event: str
    event_code: str
    events: int
    longest: float
    # The time that risks are given for.
    horizon: float | None = None


class TrendTest(Record):
    statistic: float | None = None
    df: int = 0
    p_value: float | None = None


class HazardCheck(Record):
    """Whether the coefficient table's hazard ratios change with time, as in R's cox.zph."""

    overall: TrendTest
    features: dict[str, TrendTest] = {}
    note: str | None = None

"""The fields of result.json that describe the final model: coefficients and effects."""

from .records import Record


class Coefficient(Record):
    # "(intercept)", a numeric feature's name, or "feature[level]".
    term: str
    estimate: float | None
    standard_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    low: float | None = None
    high: float | None = None
    vif: float | None = None
    # The exponentials of the estimate and its interval, where the link is a log or a logit.
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    # For a multinomial model, the class that this row sets against the first.
    label: str | None = None


class CoefficientTable(Record):
    """An unpenalised fit of the selected features on all rows. It ignores the selection."""

    family: str
    # Such as "logistic", and "odds ratio" for the exponential of an estimate.
    model: str | None = None
    ratio: str | None = None
    rows: list[Coefficient] = []
    caution: str
    notes: list[str] = []


class Effect(Record):
    """The final model's predictions along a feature, with the others at typical values."""

    feature: str
    x: list[float] | list[str]
    # For an interaction, its other part, with a curve for each of a few values.
    by: str | None = None
    curves: dict[str, list[float | None]]
    # For classes, the one whose probability is shown.
    label: str | None = None

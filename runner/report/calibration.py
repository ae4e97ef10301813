"""What the held-out calibration figures say, in words."""

from ..store.schema import RunResult

# A metric, its ideal, and what an interval wholly below or above that shows.
_VERDICTS = (
    ("calibration_intercept", 0, "too high", "too low"),
    ("calibration_slope", 1, "too extreme", "too close together"),
)


def calibration_words(result: RunResult, *, faults_only: bool = False) -> list[str]:
    """A sentence for each kind of prediction whose calibration has an interval."""
    follow_up = result.data.follow_up if result.data else None
    subjects = {"": "The risks" if follow_up else "The probabilities"}
    if follow_up and follow_up.horizon is not None:
        subjects = {"": f"The risks by {follow_up.horizon:.10g}"}
        subjects |= {f"_by_{at:.10g}": f"The risks by {at:.10g}" for at in follow_up.later_horizons}
    elif result.data and result.data.positive is not None:
        subjects = {"": f"The probabilities of “{result.data.positive}”"}
    judged = [(subject, _judge(result, _VERDICTS, suffix)) for suffix, subject in subjects.items()]
    cox = ("cox_slope", 1, "too extreme", "too close to 1")
    judged.append(("The model's hazard ratios", _judge(result, (cox,), "")))
    return [
        f"{subject} are {' and '.join(faults)} for the held-out rows."
        if faults
        else f"{subject} are not clearly off for the held-out rows."
        for subject, faults in judged
        if faults or (faults is not None and not faults_only)
    ]


def _judge(
    result: RunResult, verdicts: tuple[tuple[str, int, str, str], ...], suffix: str
) -> list[str] | None:
    """The faults that the intervals show. None if there is no interval to judge by."""
    found, has_interval = [], False
    for name, ideal, below, above in verdicts:
        own = result.metrics.get(name + suffix)
        if own and own.low is not None and own.high is not None:
            has_interval = True
            found += [below] * (own.high < ideal) + [above] * (own.low > ideal)
    return found if has_interval else None

"""What a selection costs, under dataset.costs."""

import math
from collections.abc import Set

from featsweep import metric


@metric("feature_cost", needs="selection", better="lower", range=(0, None))
def feature_cost(
    truth: Set[str], selected: Set[str], *, costs: dict[str, float] | None = None
) -> float:
    """Total of dataset.costs over the selected features and bundles."""
    return len(selected) if costs is None else math.fsum(costs.get(name, 0) for name in selected)

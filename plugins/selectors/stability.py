from itertools import compress
from typing import Annotated

from pydantic import Field

from featsweep import Problem, Selection, Selector, selector
from featsweep.toolkit import ALL_TASKS, Count, on_subsamples

from ._shared import by_feature, shares_of


@selector(
    "stability",
    task=ALL_TASKS,
    describe="stability selection, which repeated {base} on {pairs} pairs of complementary halves "
    "and kept the features chosen on at least {threshold:.0%} of them",
)
def stability(
    problem: Problem,
    *,
    base: Selector,
    pairs: Count = 50,
    threshold: Annotated[float, Field(gt=0.5, le=1)] = 0.75,
) -> Selection:
    """Keep what a selector picks on most halves of the rows, with a bound on false picks."""
    answers = on_subsamples(problem, base, 0.5, pairs, complements=True)
    shares = shares_of(problem, answers)
    # Meinshausen and Bühlmann's bound. A forced feature is neither a candidate nor a pick.
    forced = {*problem.keep, *base.forced_anywhere(problem.features)}
    free = shares[[name not in forced for name in problem.features]]
    picked = free.sum()
    bound = picked**2 / ((2 * threshold - 1) * max(len(free), 1))
    return Selection(
        tuple(compress(problem.features, shares >= threshold)),
        scores=by_feature(problem, shares),
        scores_name="share of halves that chose it",
        stop_reason=(
            f"These were chosen on at least {threshold:.0%} of {len(answers)} halves, which chose "
            f"{picked:.1f} features on average. At most {bound:.3g} false picks are expected."
        ),
        engine=answers[0].engine,
    )

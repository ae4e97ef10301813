"""What several built-in selectors have in common."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from featsweep import Problem, Selection, UserError
from featsweep.toolkit import Floats, best_first, importance_kind

CRITERIA = {"aicc": "AICc", "cp": "Mallows' Cp", "adjusted_r2": "adjusted R²"}
IMPORTANCES = {
    "model": "importance",
    "total_gain": "share of the total gain",
    "shap": "mean absolute SHAP value",
}
_SIZE_RULES = {
    "auto": "until no step improved it",
    "best": "keeping the size that scored best",
    "one_se": "keeping the smallest size within one standard error of the best",
}


def in_column_order(problem: Problem, names: Iterable[str]) -> tuple[str, ...]:
    wanted = {*problem.keep, *names}
    return tuple(name for name in problem.features if name in wanted)


def by_feature(problem: Problem, figures: Floats) -> dict[str, float | None]:
    return dict(zip(problem.features, figures.tolist(), strict=True))


def ranked(problem: Problem, strength: Floats, measure: str) -> Selection:
    """Every feature, the strongest first."""
    scores = by_feature(problem, strength)
    return Selection(best_first(problem, strength), scores=scores, scores_name=measure)


def check_importances(problem: Problem, options: Mapping[str, Any]) -> None:
    importance_kind(problem, options["kind"])


def shares_of(problem: Problem, answers: Sequence[Selection]) -> Floats:
    """How often each feature was chosen."""
    times = Counter(name for answer in answers for name in answer.features)
    return np.array([times[name] / len(answers) for name in problem.features])


def standardised(problem: Problem) -> Floats:
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(problem.matrix, sample_weight=problem.weights)
    return np.asarray(scaler.transform(problem.matrix))


def without_nulls(params: Mapping[str, Any]) -> dict[str, Any]:
    """In `params`, null keeps the default."""
    return {name: value for name, value in params.items() if value is not None}


def refuse_weights(problem: Problem, who: str) -> None:
    if problem.weights is not None:
        raise UserError(
            f"dataset.weights: {who} cannot take weights, or an exposure. Remove dataset.weights "
            "or dataset.exposure, or use stepwise, sequential, importance or lasso."
        )


def on_a_linear_model(options: Mapping[str, Any], enter: float | None, stay: float | None) -> str:
    family, criterion, test = options["family"], options["criterion"], options["test"]
    if criterion != "p_value":
        return f"on a {family.label} model, by {CRITERIA.get(criterion, criterion.upper())}"
    levels = [f"p < {p} to {move}" for p, move in ((enter, "enter"), (stay, "stay")) if p]
    tests = {"wald": "Wald", "cluster": "cluster-robust Wald"}.get(test, family.test)
    return f"on a {family.label} model, with {tests} tests at {' and '.join(levels)}"


def importance_name(kind: str, scoring: str | None) -> str:
    return IMPORTANCES.get(kind, f"loss of {scoring or 'the primary metric'} when permuted")


def on_validation(options: Mapping[str, Any]) -> str:
    score, cv = options["scoring"], options["cv"]
    order = "" if options.get("shuffle", True) else "unshuffled "
    if cv == 0:
        text = f"on the training {score}"
    elif cv < 1:
        text = f"on {score} in an {order}inner hold-out of {100 * cv:g}% of the rows"
    else:
        text = f"on {score} in {order}inner {cv}-fold cross-validation"
    size, loss = options["k_features"], options["max_loss"]
    if isinstance(size, int):
        return f"{text}, to {size} feature{'s' * (size != 1)}"
    among = "" if size is None or isinstance(size, str) else f" from {size[0]} to {size[1]}"
    if loss is not None:
        return f"{text}, keeping the smallest size{among} within {loss:g} of the best"
    return f"{text}, keeping the best size{among}" if among else f"{text}, {_SIZE_RULES[size]}"


def with_its_size(ranking: str, options: Mapping[str, Any]) -> str:
    """A ranking's description, followed by how its size was set."""
    size, loss, *_ = (options[key] for key in ("k_features", "max_loss", "scoring", "cv"))
    if isinstance(size, int):
        return f"{ranking}, keeping {size} feature{'s' * (size != 1)}"
    if size is None and loss is None:
        return ranking
    return f"{ranking}, with the size chosen {on_validation(options)}"


def within_cost(options: Mapping[str, Any]) -> str:
    most = options.get("max_cost")
    return "" if most is None else f", at a total cost of at most {most:g}"


def sequential_wording(options: Mapping[str, Any], where: str = "") -> str:
    floating, tol = "floating " if options["floating"] else "", options["tol"]
    phrase = f"sequential {floating}{options['direction']} search{where} {on_validation(options)}"
    if tol and options["k_features"] == "auto" and options["max_loss"] is None:
        phrase += f" by {tol:g}"
    if size := options.get("shortlist"):
        phrase += f", scoring at each step only the {size} moves that a small booster shortlisted"
    return phrase + within_cost(options)

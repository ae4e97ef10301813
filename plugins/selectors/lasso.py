import warnings
from collections.abc import Mapping
from itertools import compress
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from featsweep import Problem, Selection, UserError, selector
from featsweep.toolkit import (
    ALL_TASKS,
    Count,
    Floats,
    Folds,
    Ints,
    allow_fits,
    checked_params,
    computed_once,
    how_many,
    instantiate,
    lasso_fit,
    read_importances,
    top_features,
    warn,
)

from ._shared import by_feature, features, standardised, with_parameters, without_nulls

_PENALTY = Annotated[float, Field(gt=0)] | None, None
# liblinear penalises its intercept unless that column is made large.
_TWO_CLASSES: dict[str, Any] = {"solver": "liblinear", "intercept_scaling": 10.0}
_SEARCH: dict[str, Any] = {"Cs": np.logspace(-2.5, 1.5, 13), "tol": 1e-3}


def _wording(options: Mapping[str, Any]) -> str:
    phrase, cv, size = f"the lasso{with_parameters(options)}", options["cv"], options["k_features"]
    if not {"alpha", "C"} & without_nulls(options["params"]).keys():
        by = f"{cv}-fold cross-validation" if cv > 1 else f"a hold-out of {100 * cv:g}% of the rows"
        phrase += f", its penalty chosen by {by if cv else 'the training score'}"
    return f"{phrase}, keeping at most {features(size)}" if size else phrase


@selector("lasso", task=ALL_TASKS, describe=_wording)
def lasso(
    problem: Problem,
    *,
    k_features: Count | None = None,
    cv: Folds = 5,
    params: dict[str, Any] = {},  # noqa: B006
) -> Selection:
    """Keep the features that an L1-penalised fit leaves with a coefficient."""
    most = len(problem.features) if k_features is None else how_many(problem, k_features)
    if len(problem.y.drop_duplicates()) == 1 or problem.matrix.shape[1] == 0:
        return Selection(problem.keep, stop_reason="These rows leave the lasso nothing to fit.")

    def sizes_and_penalty() -> Floats:
        model, penalty = _fit(problem, cv, without_nulls(params))
        return np.append(read_importances(model, problem.matrix, problem.columns.values()), penalty)

    figures = computed_once(problem, ["lasso", cv, params], sizes_and_penalty)
    strength, penalty = figures[:-1], figures[-1]
    survivors = len({*compress(problem.features, strength), *problem.keep})
    name = "C" if problem.labels else "alpha"
    return Selection(
        top_features(problem, strength, min(most, survivors)),
        scores=by_feature(problem, strength),
        scores_name="size of the standardised lasso coefficient",
        stop_reason=f"At {name} = {penalty:.3g} the lasso left {survivors:,} of the features"
        + (f"; the largest {most} were kept." if most < survivors else "."),
    )


def _fit(problem: Problem, cv: float, params: dict[str, Any]) -> tuple[Any, float]:
    """Something with `coef_`, and its penalty."""
    splits = [] if {"alpha", "C"} & params.keys() else _splits(problem, cv)
    allow_fits(problem, len(splits) + 1, "Lower selector.cv")
    if problem.task == "survival":
        alpha = checked_params(params, "the Cox lasso", alpha=_PENALTY)["alpha"]
        found = lasso_fit(problem, standardised(problem), splits, alpha)
    elif problem.labels and params.keys() <= {"C"} and _suits_newton(problem):
        c = checked_params(params, "the lasso", C=_PENALTY)["C"]
        found = lasso_fit(problem, _design(problem), splits, c)
    else:
        with warnings.catch_warnings():
            # scikit-learn 1.10 deprecates C and liblinear, our choices and not the user's.
            warnings.simplefilter("ignore", FutureWarning)
            model = _by_scikit_learn(problem, splits, params)
        given = "C" if problem.labels else "alpha"
        return model, model.alpha_ if hasattr(model, "alpha_") else getattr(model, given)
    return found, found.penalty


def _suits_newton(problem: Problem) -> bool:
    """A step costs the square of the coefficients in use, and saga's passes their full number."""
    (n_rows, width), n_classes = problem.matrix.shape, len(problem.labels)
    used = min(width, n_rows // 2) * n_classes
    return n_classes == 2 or (used**2 <= 800 * width * n_classes and used * n_rows <= 50_000_000)


def _by_scikit_learn(
    problem: Problem, splits: list[tuple[Ints, Ints]], params: dict[str, Any]
) -> Any:
    """Least squares, large fits of many classes, and any `params` that only its classes know."""
    from sklearn import linear_model
    from sklearn.exceptions import ConvergenceWarning

    design, weights = _design(problem), problem.weights
    # The penalty must not depend on the weights' scale.
    weights = None if weights is None else weights / weights.mean()

    target = problem.y.to_numpy()

    def fitted(kind: type, given: dict[str, Any]) -> Any:
        model = instantiate(kind, {"max_iter": 10_000} | given, "selector.params", problem.seed)
        with warnings.catch_warnings():
            # The search's weakest penalties often stop short. The final fit is checked below.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return model.fit(design, target, sample_weight=weights)

    if not problem.labels:
        kind = linear_model.LassoCV if splits else linear_model.Lasso
        # LassoCV tries no penalty under 1e-15. A power of two changes the units and no digit.
        is_tiny = splits and 0 < target.std() < 1e-6 and "alphas" not in params
        unit = 2.0 ** np.round(np.log2(target.std())) if is_tiny else 1
        target = target / unit
        model = fitted(kind, ({"cv": splits} if splits else {}) | params)
        if is_tiny:
            model.coef_, model.alpha_ = model.coef_ * unit, model.alpha_ * unit
    else:
        solver = _TWO_CLASSES if len(problem.labels) == 2 else {"solver": "saga"}
        takes = linear_model.LogisticRegression().get_params()
        # Before 1.8, scikit-learn ignores l1_ratio unless `penalty` asks for it.
        is_old = takes.get("penalty") == "l2"
        if splits:
            l1 = (
                {"penalty": "l1"}
                if is_old
                else {"l1_ratios": [1.0], "use_legacy_attributes": False}
            )
            search = _SEARCH | l1 | {"cv": splits, "scoring": _log_likelihood}
            best = fitted(linear_model.LogisticRegressionCV, solver | search | params).C_
            params = {name: params[name] for name in params if name in takes} | {
                "C": float(np.ravel(best)[0])
            }
        # The search's tolerance would leave many coefficients that are 0 at the optimum.
        exact = {"tol": 1e-6} | ({"penalty": "l1"} if is_old else {"l1_ratio": 1.0})
        model = fitted(linear_model.LogisticRegression, solver | exact | params)
    if np.max(model.n_iter_) >= model.max_iter:
        warn(
            "Lasso not converged",
            "the lasso stopped at its iteration limit",
            so="it may keep too many features",
            advice="Raise selector.params.max_iter.",
        )
    return model


def _design(problem: Problem) -> Floats:
    """Standardised columns, each free one less what the forced ones already explain of it."""
    matrix, columns = standardised(problem), problem.columns if problem.keep else {}
    forced = sorted(column for name in problem.keep for column in columns[name])
    if len(forced):
        root = 1.0 if problem.weights is None else np.sqrt(problem.weights)[:, None]
        shares = np.linalg.lstsq(matrix[:, forced] * root, matrix * root)[0]
        shares[:, forced] = 0
        matrix = matrix - matrix[:, forced] @ shares
    return matrix


def _splits(problem: Problem, cv: float) -> list[tuple[Ints, Ints]]:
    splits, target = problem.splits(cv), problem.y.to_numpy()
    if problem.labels:
        # scikit-learn needs every class in every training part.
        splits = [each for each in splits if np.isin(target, target[each[0]]).all()]
    if not splits:
        raise UserError(
            "The lasso cannot choose its penalty, since every inner training part lacks a class. "
            "Give the penalty, as in ++selector.params.C=0.1."
        )
    return splits


def _log_likelihood(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """scikit-learn's neg_log_loss, which itself fails on validation rows that lack a class."""
    from sklearn.metrics import log_loss

    probabilities = model.predict_proba(X)
    return -float(log_loss(y, probabilities, labels=model.classes_, sample_weight=sample_weight))

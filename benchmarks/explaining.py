"""How often `evaluation.worth` and the shift warnings are wrong, where the truth is known.

Run it as `python -m benchmarks.explaining [TABLES]`.
"""

import sys
import warnings

import numpy as np
import pandas as pd

from featsweep import run

BY_BIC = ("selector=forward", "selector.criterion=bic")
# Name -> rows, columns, the kind of target, and the overrides.
WORTH = {
    "100 × 200, forward by BIC": (100, 200, "number", (*BY_BIC, "selector.k_features=8")),
    "400 × 50, forward by BIC": (400, 50, "number", BY_BIC),
    "400 × 200, forward by BIC": (400, 200, "number", BY_BIC),
    "100 × 2,000, top 5 by F": (100, 2000, "number", ("selector=univariate",)),
    "200 × 10, heavy tails, stepwise by AIC": (200, 10, "heavy", ("selector.criterion=aic",)),
    "300 × 30, two classes, forward": (300, 30, "classes", ("selector=forward",)),
    "300 × 30, survival, forward": (300, 30, "times", ("selector=forward", "dataset.event=died")),
}


def table(rows: int, columns: int, kind: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """x0 is strong and x1 weak. x2 matters too, but x3 is a near copy of it."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    X["x3"] = X["x2"] + 0.1 * X["x3"]
    signal = X[["x0", "x1", "x2"]].to_numpy() @ [1, 0.4, 0.7]
    if kind == "times":
        event, leaving = random.exponential([np.exp(-signal), np.full(rows, 2)])
        return X.assign(died=(event < leaving) * 1), np.minimum(event, leaving)
    if kind == "classes":
        return X, (1.5 * signal > random.logistic(size=rows)) * 1
    return X, signal + random.standard_t(3 if kind == "heavy" else 1e6, rows)


def worth_of(name: str, seed: int) -> dict[str, float]:
    rows, columns, kind, overrides = WORTH[name]
    X, y = table(rows, columns, kind, seed)
    primary = {"classes": "roc_auc", "times": "c_index"}.get(kind, "r2")
    done = run(*overrides, "evaluation.worth=true", f"metrics.names=[{primary}]", X=X, y=y)
    found = {row["feature"]: row for row in done.to_dict()["features"]}
    needed = {feature for feature, row in found.items() if row["needed"]}
    stand_ins = {*found["x2"]["stand_ins"], *found["x3"]["stand_ins"]}
    return {
        "any noise needed": bool(needed - {"x0", "x1", "x2", "x3"}),
        "strong needed": "x0" in needed,
        "weak needed": "x1" in needed,
        "copy is stand-in": bool(stand_ins & {"x2", "x3"}),
    }


def warns_of_shift(name: str, seed: int) -> dict[str, float]:
    """400 rows in time order, with skew, gaps and a category of many rare levels."""
    random, rows = np.random.default_rng(seed), 400
    X = pd.DataFrame(random.normal(size=(rows, 4))).add_prefix("x")
    if "wander" in name:
        X = X.ewm(alpha=0.3, adjust=False).mean() * 2.4
    X = X.assign(
        x1=np.exp(X["x1"]), kind=[f"type {min(each, 40)}" for each in random.zipf(1.7, rows)]
    )
    y = X["x0"] + random.normal(size=rows)
    X.loc[random.random(rows) < 0.1, "x2"] = np.nan
    X.loc[300:, "x3"] += "moves" in name
    keys = "evaluation=time_series", "evaluation.folds=3", "selector=none", "metrics.names=[r2]"
    said = run(*keys, X=X, y=y).warnings
    return {"warned": any(text.startswith(("Shift", "Target shift")) for text in said)}


def main(tables: int = 100) -> None:
    warnings.simplefilter("ignore")
    shifts = ("independent rows", "features wander about a mean", "one moves by 1 SD")
    for measure, names in ((warns_of_shift, shifts), (worth_of, WORTH)):
        for name in names:
            shares = pd.DataFrame([measure(name, seed) for seed in range(tables)]).mean()
            print(name, shares.round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

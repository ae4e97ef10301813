"""Building scikit-learn objects that a config names by class path."""

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from ..core.errors import UnknownKeyError, UserError
from ..core.names import suggest
from ..core.notices import warn
from .booster_parameters import settled
from .boosters import library_of


def import_named(path: str, key: str) -> Any:
    """Import a class or function, or refuse with a message.

    Args:
        path: Its full dotted path, such as "sklearn.linear_model.Ridge".
        key: The config key that named it, for the message.
    """
    module, _, name = path.rpartition(".")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        if module == "lightgbm" and isinstance(error, ImportError):
            raise UserError(
                "estimator=lightgbm needs LightGBM. Run: pip install lightgbm"
            ) from error
        raise UserError(
            f"{key}: cannot import '{path}' ({error}). Give a full path, such as "
            "sklearn.linear_model.Ridge, and install its package."
        ) from error


def instantiate(kind: Any, parameters: Mapping[str, Any], key: str, seed: int) -> Any:
    """Build a scikit-learn object from a config's parameters, and refuse wrong ones.

    Args:
        kind: Its class.
        parameters: Its keyword arguments. One that is None keeps the library's default.
        key: Where the parameters stand in the config, for messages.
        seed: Its `random_state`, if it takes one and the parameters give none.
    """
    if not _is_estimator_class(kind):
        raise UserError(f"{key}: {kind} is not a scikit-learn class. Name one that has `fit`.")
    given = {name: value for name, value in parameters.items() if value is not None}
    known = list(kind().get_params() if _takes_any(kind) else inspect.signature(kind).parameters)
    _check_names(kind, given, known, key)
    seeded = {"random_state": seed} if "random_state" in known else {}
    return settled(_validated(lambda: kind(**seeded | given), key), given, key)


def with_parameters(
    estimator: Any, parameters: Mapping[str, Any], key: str = "estimator.tune"
) -> Any:
    from sklearn.base import clone

    built = _validated(lambda: clone(estimator).set_params(**parameters), key)
    return settled(built, parameters, key)


def check_names(estimator: Any, names: Iterable[str], key: str) -> None:
    _check_names(type(estimator), names, list(estimator.get_params()), key)


def _check_names(kind: type, names: Iterable[str], known: list[str], key: str) -> None:
    for name in (each for each in names if each not in known):
        if not _takes_any(kind):
            hint = suggest(name, known, most=20) if known else "It takes none, so remove it."
            if kind.__name__ == "CoxRegression":
                hint += " For a penalty, use estimator=ridge."
            own = f"{key}.{name}"
            raise UnknownKeyError(f"{own}: {kind.__name__} has no such parameter. {hint}", own)
        # It may ignore a misspelt keyword. The boosters' are checked in full later.
        near = get_close_matches(name, known, n=1, cutoff=0.85)
        if near and library_of(kind()) not in ("lightgbm", "xgboost"):
            finding = f"{kind.__name__} does not list the parameter {name}"
            warn("Unlisted parameter", finding, advice=f"Did you mean {near[0]}?", about=[name])


def _takes_any(kind: type) -> bool:
    return any(
        each.kind is each.VAR_KEYWORD for each in inspect.signature(kind).parameters.values()
    )


def _validated(build: Callable[[], Any], key: str) -> Any:
    try:
        built = build()
        if hasattr(built, "_parameter_constraints"):
            built._validate_params()
    except (TypeError, ValueError) as error:
        raise UserError(f"{key}: {error}") from error
    return built


def _is_estimator_class(kind: object) -> bool:
    return inspect.isclass(kind) and hasattr(kind, "get_params") and hasattr(kind, "fit")

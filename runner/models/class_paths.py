"""Building scikit-learn objects that a config names by class path."""

import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from ..core.errors import UserError
from ..core.names import suggest
from ..core.notices import warn


def import_named(path: str, key: str) -> Any:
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
    """A null parameter keeps the library's default. The seed becomes `random_state`."""
    if not _is_estimator_class(kind):
        raise UserError(f"{key}: {kind} is not a scikit-learn class. Name one that has `fit`.")
    given = {name: value for name, value in parameters.items() if value is not None}
    known = list(kind().get_params() if _takes_any(kind) else inspect.signature(kind).parameters)
    _check_names(kind, given, known, key)
    if "random_state" in known:
        given.setdefault("random_state", seed)
    return _validated(lambda: kind(**given), key)


def with_parameters(
    estimator: Any, parameters: Mapping[str, Any], key: str = "estimator.tune"
) -> Any:
    from sklearn.base import clone

    return _validated(lambda: clone(estimator).set_params(**parameters), key)


def check_names(estimator: Any, names: Iterable[str], key: str) -> None:
    _check_names(type(estimator), names, list(estimator.get_params()), key)


def _check_names(kind: type, names: Iterable[str], known: list[str], key: str) -> None:
    for name in (each for each in names if each not in known):
        if not _takes_any(kind):
            hint = suggest(name, known, most=20)
            raise UserError(f"{key}.{name}: {kind.__name__} has no such parameter. {hint}")
        # The boosters take any keyword, and may ignore a misspelt one.
        if near := get_close_matches(name, known, n=1, cutoff=0.85):
            text = f"{kind.__name__} was given {key}.{name}. Did you mean {near[0]}?"
            warn("Unlisted parameter", text, about=[name])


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

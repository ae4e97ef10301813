"""Checking config values against annotations, and saying what was expected in plain words."""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from ..core.errors import UnknownKeyError, UserError
from ..core.names import suggest

M = TypeVar("M", bound=BaseModel)

REQUIRED = inspect.Parameter.empty

_TYPE_WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "null",
    "object": "a mapping",
}
_BOUND_WORDS = {
    "exclusiveMinimum": "above",
    "minimum": "at least",
    "exclusiveMaximum": "below",
    "maximum": "at most",
}


@dataclass(frozen=True, eq=False)
class Option:
    annotation: Any
    default: Any = REQUIRED

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    def check(self, value: object, key: str) -> Any:
        # As JSON, a list passes for a tuple and text for a path, but "3" does not pass for 3.
        try:
            return self._adapter.validate_json(json.dumps(value, default=_plain), strict=True)
        except PydanticUserError as error:
            raise UserError(
                f"{key}: the plugin's annotation {self.annotation} cannot come from YAML. "
                "Use numbers, text, true or false, lists or mappings."
            ) from error
        except (ValidationError, TypeError) as error:
            schema = self._adapter.json_schema()
            expected = _describe(schema, schema.get("$defs", {}))
            shown = json.dumps(value, default=str, ensure_ascii=False)
            raise UserError(f"{key} is {shown}, but must be {expected}.") from error


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """A plugin's keyword-only parameters. One without an annotation has its default's type."""
    try:
        hints = get_type_hints(function, include_extras=True)
    except NameError as error:
        raise UserError(
            f"The annotations of the plugin {function.__name__} cannot be read: {error}. "
            "Import that name at the top of its file."
        ) from error
    options = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            default = parameter.default
            guess = type(default) if isinstance(default, bool | int | float | str) else Any
            options[name] = Option(hints.get(name, guess), default)
    return options


@cache
def fields_of(model: type[BaseModel]) -> dict[str, Option]:
    return {
        name: Option(
            field.rebuild_annotation(),
            REQUIRED if field.is_required() else field.get_default(call_default_factory=True),
        )
        for name, field in model.model_fields.items()
    }


def check_keys(given: Iterable[str], known: Iterable[str], path: str, owner: str) -> None:
    choices = list(known)
    for name in given:
        if name not in choices:
            key = f"{path}.{name}" if path else str(name)
            hint = suggest(str(name), choices)
            raise UnknownKeyError(f"{key}: {owner} has no key '{name}'. {hint}", key)


def check_values(
    given: Mapping[str, Any], options: Mapping[str, Option], path: str
) -> dict[str, Any]:
    """Every option's value: the given one, checked, or its default."""
    values = {}
    for name, option in options.items():
        key = f"{path}.{name}" if path else name
        if option.default is REQUIRED and given.get(name) is None:
            raise UserError(f"{key} is not set. Add {key}=VALUE.")
        values[name] = option.check(given[name], key) if name in given else option.default
    return values


def check_model(model: type[M], given: Mapping[str, Any], path: str, owner: str) -> M:
    check_keys(given, model.model_fields, path, owner)
    return model(**check_values(given, fields_of(model), path))


def as_plain(value: object) -> Any:
    """The value as it would be stored: lists, mappings, numbers and text."""
    return json.loads(json.dumps(value, default=lambda other: _plain(other, fallback=True)))


def _plain(value: Any, fallback: bool = False) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike) or fallback:
        return str(value)
    raise TypeError(value)


def _describe(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> str:
    if "$ref" in schema:
        return _describe(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        kinds = [_describe(each, definitions) for each in schema["anyOf"]]
        return ", or ".join(kinds) if "text" not in kinds or len(kinds) < 4 else "a name"
    if "enum" in schema or "const" in schema:
        choices = schema.get("enum", [schema.get("const")])
        return ("one of " if len(choices) > 1 else "") + ", ".join(map(str, choices))
    if "properties" in schema:
        return f"a mapping of {', '.join(schema['properties'])}"
    if isinstance(values := schema.get("additionalProperties"), dict) and values:
        return f"a mapping, each value {_describe(values, definitions)}"
    if schema.get("type") == "array":
        if "prefixItems" in schema:
            return f"a list of {len(schema['prefixItems'])} values"
        return f"a list, each item {_describe(schema.get('items', {}), definitions)}"
    bounds = [f"{word} {schema[key]}" for key, word in _BOUND_WORDS.items() if key in schema]
    return f"{_TYPE_WORDS.get(schema.get('type', ''), 'a value')} {' and '.join(bounds)}".strip()

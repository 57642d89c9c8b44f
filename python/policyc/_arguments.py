"""Makes the arguments that rules see the ones that the tool acts on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def as_declared(args: Any, schema: Mapping[str, Any]) -> Any:
    """The arguments as a tool with this JSON schema takes them: with its defaults, and without those that it ignores.

    Otherwise a model could send a `workdir` or a second path that only the rules would read.
    """
    if not isinstance(args, Mapping):
        return args
    ignored = _strangers(args, schema)
    return _with_defaults({name: value for name, value in args.items() if name not in ignored}, schema, schema)


def undeclared(args: Any, schema: Mapping[str, Any]) -> str | None:
    """The fault in a call of a tool that gets its arguments unchecked, and so may or may not act on a stray one."""
    names = _strangers(args, schema) if isinstance(args, Mapping) else []
    return f"the tool's schema has no argument `{names[0]}`" if names else None


def _strangers(args: Mapping[str, Any], schema: Mapping[str, Any]) -> list[str]:
    if not schema.get("properties") or schema.get("additionalProperties", False) is not False:
        return []
    return [name for name in args if name not in schema["properties"]]


def _with_defaults(value: Any, schema: Any, root: Mapping[str, Any]) -> Any:
    match schema:
        case {"anyOf": [optional, {"type": "null"}]} | {"anyOf": [{"type": "null"}, optional]}:
            return _with_defaults(value, optional, root)
    if not isinstance(schema, Mapping):
        return value
    schema = root.get("$defs", {}).get(schema.get("$ref", "").removeprefix("#/$defs/"), schema)
    if isinstance(value, list):
        return [_with_defaults(item, schema.get("items"), root) for item in value]
    if not isinstance(value, Mapping):
        return value
    properties = schema.get("properties") or {}
    defaults = {name: it.get("default") for name, it in properties.items() if isinstance(it, Mapping)}
    given = {name: _with_defaults(it, properties.get(name), root) for name, it in value.items()}
    return {name: default for name, default in defaults.items() if default is not None} | given

"""Turns what a tool returned into the JSON that rules see, and the rewritten JSON back into the tool's own types."""

from __future__ import annotations

import copy
import dataclasses
import enum
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ._wording import as_text

UNSEEN: Any = object()
"""What `Blocks.read` gives for an image or other binary content."""


class Shape(Protocol):
    def view(self, value: Any) -> Any:
        """The value as JSON."""

    def restore(self, value: Any, rewritten: Any) -> Any:
        """A copy of the value with the changes that rules made to its view."""


def differ(one: Any, other: Any) -> bool:
    """To Python's `==`, `1` is `True`."""
    return json.dumps(one) != json.dumps(other)


@dataclass(frozen=True)
class Blocks:
    """A text, or a list of content blocks. Rules see the one readable block, or a list of them."""

    read: Callable[[Any], Any]
    write: Callable[[Any, Any], Any]
    text_block: Callable[[str], Any]

    def view(self, value: Any) -> Any:
        if isinstance(value, str):
            return value
        values = [it for it in map(self.read, value) if it is not UNSEEN]
        return values[0] if len(values) == 1 else values

    def restore(self, value: Any, rewritten: Any) -> Any:
        if isinstance(value, str):
            return as_text(rewritten)
        unseen = [block for block in value if self.read(block) is UNSEEN]
        count = len(value) - len(unseen)
        if count != 1 and not (isinstance(rewritten, list) and len(rewritten) == count):
            return [self.text_block(as_text(rewritten)), *unseen]
        values = iter([rewritten] if count == 1 else rewritten)
        return [block if self.read(block) is UNSEEN else self.write(block, next(values)) for block in value]


@dataclass(frozen=True)
class Objects:
    """Any Python value. Models and dataclasses are objects, binary content is `null`, and the rest is its text."""

    is_binary: Callable[[Any], bool] = lambda _: False

    def view(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return self.view(value.value)
        if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if self.is_binary(value):
            return None
        if isinstance(value, bytes | bytearray):
            return _decoded(value)
        if isinstance(value, list | tuple | set | frozenset):
            return [self.view(item) for item in value]
        members = _members(value)
        return str(value) if members is None else {name: self.view(member) for name, member in members.items()}

    def restore(self, value: Any, rewritten: Any) -> Any:
        if not differ(self.view(value), rewritten):
            return value
        if isinstance(value, bytes | bytearray) and isinstance(rewritten, str):
            return rewritten.encode()
        if isinstance(value, list | tuple) and isinstance(rewritten, list) and len(value) == len(rewritten):
            return [self.restore(old, new) for old, new in zip(value, rewritten, strict=True)]
        members = _members(value)
        if members is None or not isinstance(rewritten, dict):
            return rewritten
        if _has_fields(value, members) and members.keys() == rewritten.keys():
            names = [name for name, new in rewritten.items() if differ(self.view(members[name]), new)]
            # A field's own serializer would go over the new value, and might undo the change.
            if not any(differ(self.view(getattr(value, name)), self.view(members[name])) for name in names):
                changed = copy.copy(value)
                for name in names:
                    object.__setattr__(changed, name, self.restore(getattr(value, name), rewritten[name]))
                return changed
        return {name: self.restore(members[name], new) if name in members else new for name, new in rewritten.items()}


class RedactedError(Exception):
    """Stands in for a tool's exception whose text a rule has changed."""


class _Errors:
    def view(self, value: Any) -> Any:
        return str(value)

    def restore(self, value: Any, rewritten: Any) -> Any:
        return RedactedError(as_text(rewritten))


ERRORS: Shape = _Errors()
OBJECTS = Objects()


def _decoded(data: bytes | bytearray) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _members(value: Any) -> dict[str, Any] | None:
    if isinstance(value, Mapping):
        members = {str(name): member for name, member in value.items()}
        if len(members) != len(value):
            raise ValueError("two keys have the same text")
        return members
    if isinstance(value, type):
        return None
    if hasattr(value, "__pydantic_serializer__"):
        dumped = _dumped(value)
        return _members(dumped) if isinstance(dumped, Mapping) else {"root": dumped}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _dumped(model: Any) -> Any:
    """A Pydantic model or dataclass as it is sent, unless it holds what JSON cannot."""
    try:
        return model.__pydantic_serializer__.to_python(model, mode="json", by_alias=True, fallback=str)
    except ValueError:
        return model.__pydantic_serializer__.to_python(model, by_alias=True)


def _has_fields(value: Any, members: Mapping[str, Any]) -> bool:
    """Whether each member is stored under its name, and so is no alias and not computed."""
    if dataclasses.is_dataclass(value):
        return members.keys() <= {field.name for field in dataclasses.fields(value)}
    return not isinstance(value, Mapping) and members.keys() <= vars(value).keys()

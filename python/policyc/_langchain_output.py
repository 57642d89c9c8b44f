"""Finds what `after` rules are to see in a LangChain tool's output: a message, a `Command`, a list or an exception."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from ._guard import Part, StandIn
from ._results import ERRORS, OBJECTS, UNSEEN, Blocks
from ._wording import as_text

_MEDIA = ("image", "image_url", "audio", "input_audio", "video")


def _read(block: Any) -> Any:
    match block:
        case {"type": "text", "text": value} | {"type": "json", "json": value}:
            return value
        case {"base64": _} | {"source_type": "base64"} | {"source": {"type": "base64"}}:
            return UNSEEN
        case {"type": kind} if kind in _MEDIA:
            return UNSEEN
    return block


def _write(block: Any, value: Any) -> Any:
    match block:
        case {"type": "text", "text": _}:
            return {**block, "text": as_text(value)}
        case {"type": "json", "json": _}:
            return {**block, "json": value}
    return value if isinstance(block, dict) and isinstance(value, dict) else as_text(value)


_CONTENT = Blocks(_read, _write, lambda text: {"type": "text", "text": text})


def as_message(stand_in: StandIn, call: ToolCall) -> ToolMessage:
    status = "error" if stand_in.is_error else "success"
    return ToolMessage(stand_in.text, name=call["name"], tool_call_id=call["id"], status=status)


class Output:
    """`parts` has the result, then its artifact and any other message that the tool adds to the conversation."""

    def __init__(self, output: Any, request: ToolCallRequest) -> None:
        self._call = request.tool_call
        self._known = _conversation(request.state) if isinstance(output, Command | list) else {}
        self._messages: list[BaseMessage] = []
        self._output = _map_messages(output, self._collect)
        self._messages.sort(key=lambda message: not self._is_result(message))
        self._fields = [
            (message, field)
            for message in self._messages
            for field in ("content", "artifact")
            if getattr(message, field, None) is not None
        ]
        self.parts: list[Part] = [
            (_CONTENT if field == "content" else OBJECTS, getattr(message, field)) for message, field in self._fields
        ] or [(ERRORS, output) if isinstance(output, Exception) else (OBJECTS, None)]
        statuses = [getattr(message, "status", None) for message in self._messages[:1]]
        self.is_error = isinstance(output, Exception) or statuses == ["error"]

    def deliver(self, values: list[Any] | StandIn) -> Any:
        """The output with the parts' new values. An exception is raised, for the node or other middleware to handle."""
        if isinstance(values, StandIn):
            return as_message(values, self._call)
        if isinstance(self._output, Exception):
            raise values[0]
        for (message, field), value in zip(self._fields, values, strict=False):
            setattr(message, field, value)
        return self._output

    def _is_result(self, message: BaseMessage) -> bool:
        return isinstance(message, ToolMessage) and message.tool_call_id == self._call["id"]

    def _collect(self, message: BaseMessage) -> BaseMessage:
        # A handoff passes on the whole conversation.
        if self._known.get(message.id) == message.content and not self._is_result(message):
            return message
        self._messages.append(message.model_copy())
        return self._messages[-1]


def _conversation(state: Any) -> dict[str | None, Any]:
    """The content of each message in the graph's state, by its id."""
    members = state if isinstance(state, dict) else getattr(state, "__dict__", {"messages": state})
    items = (item for member in members.values() if isinstance(member, list) for item in member)
    return {item.id: item.content for item in items if isinstance(item, BaseMessage) and item.id}


def _map_messages(output: Any, change: Callable[[BaseMessage], BaseMessage]) -> Any:
    """The rest of a `Command`'s update is the program's state, such as its files, and stays as it is."""
    if isinstance(output, list):
        return [_map_messages(item, change) for item in output]
    if isinstance(output, BaseMessage | str | tuple | dict):
        return change(convert_to_messages([output])[0])
    if isinstance(output, Command) and isinstance(output.update, list):
        return replace(output, update=_map_messages(output.update, change))
    if isinstance(output, Command) and isinstance(output.update, dict):
        update = {
            key: _map_messages(it, change) if _holds_messages(key, it) else it for key, it in output.update.items()
        }
        return replace(output, update=update)
    return output


def _holds_messages(key: str, value: Any) -> bool:
    return key == "messages" or (isinstance(value, list) and any(isinstance(item, ToolMessage) for item in value))

"""Remembers what a person was asked, so that an answer holds for that call and no other.

A framework pauses the run and later replays the call with the answer. Only the process that asked has this record. In
another one, the framework's own binding of an answer to its call is all there is.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._decision import Decision

if TYPE_CHECKING:
    from ._guard import Call

_MAX_REMEMBERED = 10_000


@dataclass(frozen=True)
class Question:
    call_id: str
    digest: bytes
    decision: Decision
    text: str
    order: int


class Questions:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._order = itertools.count()
        # By the session and the model's id, which may be used again and again. The least recent comes first.
        self._asked: dict[tuple[str, str], list[Question]] = {}
        self._size = 0

    def add(self, call: Call, decision: Decision, text: str) -> None:
        if self.about(call) is not None:
            return
        key, question = (
            (call.session, call.model_id),
            Question(call.id, _digest(call), decision, text, next(self._order)),
        )
        with self._lock:
            self._asked[key] = [*self._asked.pop(key, []), question]
            self._size += 1
            if self._size > _MAX_REMEMBERED:
                oldest = next(iter(self._asked))
                self._asked[oldest] = self._asked[oldest][1:]
                if not self._asked[oldest]:
                    del self._asked[oldest]
                self._size -= 1

    def under(self, session: str, model_id: str) -> list[Question]:
        with self._lock:
            return self._asked.get((session, model_id), [])

    def about(self, call: Call) -> Question | None:
        """The question that this very call has raised."""
        asked = [it for it in self.under(call.session, call.model_id) if it.call_id == call.id]
        return next((it for it in asked if it.digest == _digest(call)), None)

    def were_about_another(self, call: Call) -> bool:
        """Whether the call's id was asked about, but never with this tool and these arguments."""
        digests = {it.digest for it in self.under(call.session, call.model_id)}
        return bool(digests) and _digest(call) not in digests


def is_yes(answer: object) -> bool:
    return answer is True or (isinstance(answer, str) and answer.strip().lower() in ("y", "yes"))


def fingerprint(call: Call) -> str:
    """Names this very call, also to another process."""
    return hashlib.sha256(json.dumps(call.id).encode() + _digest(call)).hexdigest()


def _digest(call: Call) -> bytes:
    return hashlib.sha256(json.dumps([call.tool, call.args], sort_keys=True, default=str).encode()).digest()

"""A long-lived process that answers each line with one line, within a deadline."""

from __future__ import annotations

import os
import select
import subprocess
import threading
import time
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

_CHUNK = 1 << 16
_CHILDREN: weakref.WeakSet[Child] = weakref.WeakSet()
# A fork in the middle of `Popen` would inherit a pipe whose end `Popen` waits for.
_STARTING = threading.RLock()


class Child:
    """Starts its process on first use, and again after it has died. Safe across threads and `fork`."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._lock = threading.Lock()
        self._process: _Process | None = None
        self._is_closed = False
        # Where an event loop's exchanges wait. The loop's own pool may be full of slow tools.
        self.worker = ThreadPoolExecutor(1, "policyc")
        _CHILDREN.add(self)

    def exchange(self, line: bytes, timeout: float) -> bytes:
        """Sends a line and returns the answer. The timeout covers the wait for other threads too."""
        deadline = time.monotonic() + timeout
        if not self._lock.acquire(timeout=timeout):
            raise TimeoutError
        try:
            # A call that waited for the lock would start a process that nothing ends, and with no history.
            if self._is_closed:
                raise ValueError("the policy has been closed")
            if self._process is None or self._process.popen.poll() is not None:
                self._stop()
                with _STARTING:
                    self._process = _Process(self._command)
            return self._process.exchange(line, deadline)
        except BaseException:
            # Even after Ctrl-C: a late answer would be taken for the next call's.
            self._stop()
            raise
        finally:
            self._lock.release()

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.stop()

    def _disown(self) -> None:
        """After a fork the process is the parent's, and the lock and the worker may belong to a thread that is gone."""
        self.worker = ThreadPoolExecutor(1, "policyc")
        self._lock = threading.Lock()
        if self._process is not None:
            self._process.popen.returncode = 0  # So it is neither killed nor waited for.
        self._stop()


class _Process:
    def __init__(self, command: Sequence[str]) -> None:
        # In a session of its own, a Ctrl-C that is meant for the agent does not reach it.
        self.popen = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
        )
        assert self.popen.stdin is not None and self.popen.stdout is not None
        self._input, self._output = self.popen.stdin, self.popen.stdout
        os.set_blocking(self._input.fileno(), False)

    def exchange(self, line: bytes, deadline: float) -> bytes:
        unsent = memoryview(line)
        while unsent:
            _await(self._input.fileno(), select.POLLOUT, deadline)
            unsent = unsent[os.write(self._input.fileno(), unsent[:_CHUNK]) :]
        answer = bytearray()
        while not answer.endswith(b"\n"):
            _await(self._output.fileno(), select.POLLIN, deadline)
            chunk = os.read(self._output.fileno(), _CHUNK)
            if not chunk:
                raise BrokenPipeError
            answer += chunk
        return bytes(answer)

    def stop(self) -> None:
        self._input.close()
        self._output.close()
        self.popen.kill()
        self.popen.wait()


def _await(descriptor: int, event: int, deadline: float) -> None:
    poller = select.poll()
    poller.register(descriptor, event)
    left = deadline - time.monotonic()
    if left <= 0 or not poller.poll(left * 1000):
        raise TimeoutError


def _disown_all() -> None:
    _STARTING.release()
    for child in _CHILDREN:
        child._disown()


os.register_at_fork(before=_STARTING.acquire, after_in_parent=_STARTING.release, after_in_child=_disown_all)

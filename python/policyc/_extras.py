"""Says what to install when an adapter's framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Goes around an adapter's imports. A version that is too old fails there too."""
    try:
        yield
    except ImportError as error:
        advice = f"this adapter needs its framework: pip install 'policyc[{extra}]' ({error})"
        raise type(error)(advice, name=error.name) from error

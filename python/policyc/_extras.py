"""Says what to install when an adapter's framework is missing, or is not one that the adapter was written for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Goes around an adapter's imports, and around what it wraps of its framework."""
    advice = f"this adapter needs its framework: pip install 'policyc[{extra}]'"
    try:
        yield
    except ImportError as error:
        raise type(error)(f"{advice} ({error})", name=error.name) from error
    except AttributeError as error:
        raise ImportError(f"{advice} ({error})") from error


def check_versions(extra: str) -> None:
    """pip holds to an extra's bounds only when asked for it. Another version may never call an adapter's hook."""
    # A missing framework fails on import, and a source tree has no bounds.
    with suppress(metadata.PackageNotFoundError):
        for requirement in metadata.requires("policyc") or []:
            if match := re.fullmatch(rf"([\w-]+)>=([\d.]+),<([\d.]+) *; extra == .{extra}.", requirement):
                name, lowest, limit = match.groups()
                found = metadata.version(name)
                if not _release(lowest) <= _release(found) < _release(limit):
                    raise ImportError(f"it takes {name}>={lowest},<{limit}, and {found} is installed", name=name)


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A scratch working folder, beside a scratch home."""
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")
    return Path.cwd()


@pytest.fixture
def effects(project):
    """A copy of effects.policy, which a test may change."""
    return Path(shutil.copy(Path(__file__).with_name("effects.policy"), project.parent))

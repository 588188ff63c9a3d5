import tempfile

import pytest

from tests.runners.conftest import install, offline

__all__ = ["install", "offline"]


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    """Where scratch copies go."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder

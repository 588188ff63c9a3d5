import compileall
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from evidence_site.ci.services import transport
from tests.ci.machines import Machine
from tests.ci.stand_ins import GitHub, GitLab
from tests.support import Repo
from tests.tools import require

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A mistake in a test or a client fails here, before anything could be sent to a real service."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture(autouse=True)
def gh(tmp_path, monkeypatch):
    """Takes the place of the `gh` program. It is logged out until a test writes its `token` file."""
    folder = tmp_path / "gh"
    folder.mkdir()
    (folder / "gh").write_text('#!/bin/sh\ncd "${0%/*}"\necho "$@" > arguments\ncat token\n')
    (folder / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the clients would have slept."""
    slept = []
    monkeypatch.setattr(transport, "sleep", slept.append)
    return slept


def _started(stand_in, monkeypatch):
    with stand_in() as service:
        for name, value in service.environment.items():
            monkeypatch.setenv(name, value)
        yield service


@pytest.fixture
def github(monkeypatch):
    yield from _started(GitHub, monkeypatch)


@pytest.fixture
def gitlab(monkeypatch):
    yield from _started(GitLab, monkeypatch)


@pytest.fixture(params=["github", "gitlab"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """This checkout's code, in a git repository of its own."""
    copy = Repo.create(tmp_path_factory.mktemp("source") / "evidence-site")
    for name in ("evidence_site", "templates", "static", "schemas"):
        shutil.copytree(ROOT / name, copy.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    copy.commit({name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md")})
    return copy.root.as_uri()


@pytest.fixture(scope="session")
def cache(tmp_path_factory, source):
    """uv's, with bytecode in it. Each job would otherwise compile the same libraries again."""
    folder = tmp_path_factory.mktemp("downloads")
    machine = Machine(tmp_path_factory.mktemp("first"), None, None, folder, [require("uv")])
    assert machine.shell(f"uv tool install 'evidence-site @ git+{source}'", {}) == 0, machine.log
    compileall.compile_dir(folder / "archive-v0", quiet=2, rx=re.compile("pygments/lexers/(?!python|_)"))
    return folder

"""Every command in the tutorial and the guides prints what its page shows."""

import importlib.metadata
import json
import shutil
from pathlib import Path

import pytest

from tests.manual.examples import LIVE, Reader, blocks_of
from tests.tools import leave_out

DOCS = Path(__file__).resolve().parents[2] / "docs"
TUTORIAL = DOCS / "tutorial.md"
GUIDES = sorted((DOCS / "guides").glob("*.md"))
# Other pages may show an example too.
WITH_EXAMPLES = [page for page in sorted(DOCS.glob("*/*.md")) if "```console" in page.read_text(encoding="utf-8")]
_SETTINGS = {"COLUMNS": "80", "PYTHONUNBUFFERED": "1", "GIT_CONFIG_COUNT": "1"}
_SETTINGS |= {"GIT_CONFIG_KEY_0": "user.name", "GIT_CONFIG_VALUE_0": "Ada"}


def blocks_before_step_5():
    return len(list(blocks_of(TUTORIAL.read_text(encoding="utf-8").partition("\n## 5. ")[0])))


def installed_from_git(folder):
    """Write metadata as pipx leaves it for the README's command. The real one depends on this clone's remote."""
    real = importlib.metadata.distribution("evidence-site")
    metadata = folder / f"evidence_site-{real.version}.dist-info"
    metadata.mkdir()
    for name in ("METADATA", "entry_points.txt"):
        (metadata / name).write_text(real.read_text(name), encoding="utf-8")
    origin = {"url": "https://example.org/evidence-site", "vcs_info": {"vcs": "git", "commit_id": "0" * 40}}
    (metadata / "direct_url.json").write_text(json.dumps(origin))
    return folder


@pytest.fixture(scope="module")
def after_step_4(tmp_path_factory):
    """A home folder with the tutorial's project, as the guides expect to find it."""
    home = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in _SETTINGS.items():
            patch.setenv(name, value)
        installed = installed_from_git(tmp_path_factory.mktemp("installed"))
        patch.setenv("PYTHONPATH", str(installed))
        patch.syspath_prepend(installed)
        Reader(home).follow(TUTORIAL, slice(blocks_before_step_5()))
        yield home


@pytest.fixture
def reader(after_step_4, tmp_path):
    # Compiled tests would name the folder that they were copied from.
    shutil.copytree(after_step_4, tmp_path / "home", ignore=shutil.ignore_patterns("__pycache__"))
    return Reader(tmp_path / "home", "shop")


@pytest.mark.posix
def test_the_tutorial(reader):
    reader.follow(TUTORIAL, slice(blocks_before_step_5(), None))


@pytest.mark.posix
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: f"{page.parent.name}-{page.stem}")
def test_the_examples_of_a_page(reader, page):
    if "$ ssh-keygen" in page.read_text(encoding="utf-8") and not shutil.which("ssh-keygen"):
        leave_out("ssh-keygen is not installed")
    reader.follow(page)


def test_no_command_or_output_stands_in_a_block_that_is_not_run():
    for page in [TUTORIAL, *GUIDES]:
        for block in blocks_of(page.read_text(encoding="utf-8")):
            if block.language in ("", "sh", "bash", "shell", "text"):
                assert block.comment.startswith((LIVE, "file: ", "append: ")), f"{page.name}:{block.lines.start}"


@pytest.mark.posix
@pytest.mark.parametrize("transcript", ["$ echo one\ntwo\n", "$ false\n", "$ false\n$ echo $?\n0\n"])
def test_a_wrong_output_or_a_hidden_failure_is_noticed(tmp_path, monkeypatch, transcript):
    monkeypatch.delenv("UPDATE_MANUAL", raising=False)
    (tmp_path / "page.md").write_text(f"```console\n{transcript}```\n")
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow(tmp_path / "page.md")

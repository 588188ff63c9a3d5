"""A shop whose one promise is that large orders ship free."""

from tests.support import claim

SOUND = "def postage(total):\n    return 0 if total >= 50 else 4\n"
BROKEN = "def postage(total):\n    return 4 if total else 0\n"
TEST = "import shop\n\n\ndef test_free():\n    assert shop.postage(50) == 0\n"
WEAK = TEST.replace("== 0", "is not None")
FREE = "tests/test_shop.py::test_free"
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nnode_modules/\ndist/\n.evidence/ledger.json\n",
    "evidence.toml": "[runners.pytest]\n",
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\npythonpath = [".", "src", "tests"]\n',
    "shop.py": SOUND,
    "tests/test_shop.py": TEST,
}


def free(name="free", **keys):
    usual = {"claim": "Orders of 50 or more ship free", "source": None, "implementation": "shop.py", "test": FREE}
    return claim(name, **usual | keys)


def shop(repo, files=None, *claims):
    """Commits the shop on the main branch. A file that is given as None is left out."""
    repo.claims(*claims or [free()])
    return repo.commit({path: text for path, text in (FILES | (files or {})).items() if text is not None})


def on_a_branch(repo, files=None):
    """Commits these changes on a new branch. None deletes a file."""
    repo.git("switch", "--quiet", "--create", "topic")
    return change(repo, files)


def change(repo, files=None):
    for path, text in (files or {}).items():
        if text is None:
            repo.git("rm", "--quiet", path)
    return repo.commit({path: text for path, text in (files or {}).items() if text is not None})


def after_run(repo, name="free", *options):
    repo.cli("run", *options, expect=None)
    return repo.verdict(name)


def outcome(verdict):
    """Returns the word that people see, and that of the replay."""
    return verdict["verdict"], verdict.get("replay", {}).get("outcome")

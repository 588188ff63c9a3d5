"""Random edits to a sample project. Whatever changes a test's outcome must take `current` away from it."""

import random
import re
import subprocess

import pytest

from tests.support import Repo, claim

FILES = {
    "pytest.ini": "[pytest]\npythonpath = src tests\n",
    "NOTES.md": "Nothing reads this.\n",
    "data/rates.json": '{"low": 2, "high": 3}\n',
    "data/greeting.txt": "4\n",
    "plugins/first.cfg": "1\n",
    "plugins/second.cfg": "2\n",
    "src/named.py": "",
    "src/shop/__init__.py": "",
    "src/shop/settings.py": "BASE = 10\nSTEP = BASE + 1\n",
    "src/shop/tools.py": """import functools


def doubled(function):
    @functools.wraps(function)
    def wrapper(*given):
        return function(*given) * 2

    return wrapper


def offset():
    return 7


def weight():
    return 3


def seed():
    return 5


def at_import():
    return 6


def idle():
    return 8
""",
    "src/shop/prices.py": """import functools
import json
from pathlib import Path

from shop import settings, tools

AT_IMPORT = tools.at_import()
_table = {}


@functools.lru_cache
def rate(name):
    return json.loads(Path("data/rates.json").read_text())[name] + tools.offset()


def remembered():
    if "weight" not in _table:
        _table["weight"] = tools.weight()
    return _table["weight"]


@tools.doubled
def price(count=2):
    return count * settings.STEP


class Cart:
    SIZE = 4

    def total(self):
        return self.SIZE + 1

    @property
    def fee(self):
        return 9
""",
    "tests/conftest.py": """import pytest


@pytest.fixture(scope="session")
def stock():
    from shop import tools

    return tools.seed() + 1


@pytest.fixture
def shelf():
    return 3
""",
    "tests/bases.py": "class Base:\n    def test_inherited(self):\n        assert self.size == 4\n",
    "tests/test_a_first.py": """from shop import prices


def test_fills_the_cache():
    assert prices.rate("low") > 0


def test_fills_the_table():
    assert prices.remembered() > 0


def test_starts_the_fixture(stock):
    assert stock > 0
""",
    "tests/test_b_later.py": """from shop import prices


def test_cached():
    assert prices.rate("low") == 9


def test_remembered():
    assert prices.remembered() == 3


def test_session_fixture(stock):
    assert stock == 6


def test_fixture(shelf):
    assert shelf == 3


def test_decorated():
    assert prices.price() == 44


def test_at_import():
    assert prices.AT_IMPORT == 6


def test_method():
    assert prices.Cart().total() == 5


def test_property():
    assert prices.Cart().fee == 9
""",
    "tests/test_c_files.py": """import os
import subprocess
import sys
from pathlib import Path

from bases import Base


class TestSize(Base):
    size = 4


def test_lists_a_folder():
    assert len(os.listdir("plugins")) == 2


def test_reads_a_file():
    assert Path("data/greeting.txt").read_text() == "4\\n"


def test_lacks_a_file():
    assert not os.path.exists("data/local.txt")


def test_child():
    code = "import sys; sys.path.insert(0, 'src'); from shop import tools; print(tools.idle())"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"8\\n"
""",
}
NEW_FILES = {
    "plugins/third.cfg": "3\n",
    "plugins/more/readme.md": "More\n",
    "data/local.txt": "1\n",
    "conftest.py": "raise RuntimeError\n",
    "src/json.py": "raise RuntimeError\n",
    "src/shop/tools/__init__.py": "",
    "src/shop/unrelated.py": "VALUE = 1\n",
}


def all_edits(chance):
    """Each is a file and its new text, which is None to delete it."""
    yield from NEW_FILES.items()
    for path, text in FILES.items():
        if "/test_" not in path and path != "src/named.py":
            yield path, None
            for number in re.finditer(r"\b\d+\b", text):
                yield path, f"{text[: number.start()]}{int(number[0]) + chance.randint(1, 99)}{text[number.end() :]}"
            for decorator in re.finditer(r" *@.*\n", text):
                yield path, text[: decorator.start()] + text[decorator.end() :]


def passing(repo):
    words = ["pytest", "-q", "-rp", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
    printed = subprocess.run(words, cwd=repo.root, capture_output=True, text=True).stdout
    return set(re.findall(r"^PASSED (\S+)", printed, re.MULTILINE))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("edits") / "repo")
    with pytest.MonkeyPatch.context() as patch:
        # A cached module could hide an edit of the same size in the same second.
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        repo.commit(FILES)
        tests = sorted(passing(repo))
        assert len(tests) == 16
        # The claims name nothing that matters, so only what was observed can age them.
        repo.claims(*(claim(f"c{n}", source=None, implementation="src/named.py", test=t) for n, t in enumerate(tests)))
        repo.commit()
        repo.cli("run")
        repo.commit()
        yield repo, set(tests)


@pytest.mark.parametrize("share", range(3))
def test_no_test_whose_outcome_changes_was_still_current(sample, share):
    repo, tests = sample
    chance = random.Random(0)
    edits = list(all_edits(chance))
    chance.shuffle(edits)
    broken_in_all = spared_in_all = 0
    for path, text in edits[share::3]:
        repo.git("reset", "--quiet", "--hard")
        repo.git("clean", "--quiet", "--force", "-d")
        if text is None:
            (repo.root / path).unlink()
        else:
            repo.write(path, text)
        current = {verdict["test_path"] for verdict in repo.ask("show")["claims"] if verdict["current"]}
        # Where none is current, no outcome could show a fault.
        broken = tests - passing(repo) if current else set()
        assert not broken & current, f"{path}:\n{text}"
        broken_in_all, spared_in_all = broken_in_all + len(broken), spared_in_all + len(current)
    assert broken_in_all > 3
    assert spared_in_all > 30

"""Which constants, helpers and fixtures the names in a test or a function are followed to."""

import pytest

from evidence_site.publish.definitions import Definitions
from tests.site.pages import Site
from tests.support import claim


def used(files, class_name=""):
    """Returns what the lines of the first file that follow the word HERE use, as `path::name`."""
    path = next(iter(files))
    lines = {name: text.split("\n") for name, text in files.items()}
    first = next(number for number, line in enumerate(lines[path], 1) if "HERE" in line)
    found = Definitions(files, lines.get).used_by_test(
        path, first, len(lines[path]), (path, class_name), lambda name: "test" in name.lower()
    )
    return sorted(f"{one.path}::{one.name}" for one in found)


def fixture(name, parameters="", settings=""):
    return f"@pytest.fixture({settings})\ndef {name}({parameters}):\n    pass\n"


@pytest.mark.parametrize(
    ("imports", "spelled"),
    [
        ("from shop.limits import MOST", "MOST"),
        ("from shop.limits import MOST as TOP", "TOP"),
        ("from shop.limits import *", "MOST"),
        ("from shop import limits", "limits.MOST"),
        ("from shop import MOST", "MOST"),
        ("import shop.limits", "shop.limits.MOST"),
        ("import shop.limits as top", "top.MOST.real"),
    ],
)
def test_a_python_constant_is_found_however_it_is_imported_with_what_it_is_made_from(imports, spelled):
    files = {
        "tests/test_a.py": f"{imports}\ndef test_a():  # HERE\n    assert {spelled} > unused()",
        "src/shop/__init__.py": "from .limits import MOST",
        "src/shop/limits.py": "BASE = 50\nMOST = BASE + 7\nOTHER = 1\ndef unused():\n    return OTHER",
    }
    assert used(files) == ["src/shop/limits.py::BASE", "src/shop/limits.py::MOST"]


def test_a_packages_own_module_is_not_taken_for_the_standard_librarys():
    files = {
        "tests/test_a.py": "import json\nx = json.LIMIT  # HERE",
        "shop/__init__.py": "",
        "shop/json.py": "LIMIT = 1",
    }
    assert used(files) == []


def test_a_test_gets_the_nearest_fixture_of_each_name_and_those_that_apply_to_all():
    files = {
        "tests/unit/test_a.py": "import pytest\ndef test_a(user, renamed, plugged):  # HERE\n    pass",
        "tests/unit/conftest.py": fixture("user", "user") + fixture("database"),
        "tests/other/conftest.py": fixture("renamed") + fixture("elsewhere", settings="autouse=True"),
        "tests/conftest.py": "import shop\npytest_plugins = ['tests.plugin']\nshop.LIMIT = 3\n"
        + fixture("user", "database")
        + fixture("database")
        + fixture("make", settings="name='renamed'")
        + fixture("clock", settings="autouse=True")
        + fixture("unused"),
        "tests/plugin.py": fixture("plugged"),
    }
    assert used(files) == [
        *(f"tests/conftest.py::{name}" for name in ("clock", "make", "shop.LIMIT", "user")),
        "tests/plugin.py::plugged",
        "tests/unit/conftest.py::database",
        "tests/unit/conftest.py::user",
    ]


def test_a_test_in_a_class_gets_what_its_base_classes_define_and_nothing_of_another_class():
    files = {
        "tests/test_a.py": "from base import Base\nclass TestOther:\n    SIZE = 1\nclass TestA(Base):\n    SIZE = 2\n"
        "    def test_a(self):  # HERE\n        self.check()",
        "tests/base.py": "class Base:\n    SIZE = 3\n    def setUp(self):\n        pass\n"
        "    def check(self):\n        assert self.SIZE",
    }
    assert used(files, "TestA") == [
        "tests/base.py::Base.check",
        "tests/base.py::Base.setUp",
        "tests/test_a.py::TestA.SIZE",
    ]


def shown(test, class_name=""):
    """Returns the word after `#` in each definition that a test's lines use, from the word HERE to the file's end."""
    files = {
        "tests/test_a.py": test,
        "tests/conftest.py": "@fixture\ndef user(role): ...  # user\n@fixture\ndef role(): ...  # role",
        "tests/helpers.py": "def check(): ...  # imported\nSIZE = 2  # starred\n_OWN = 2  # no\nCASES = []  # cases",
        "tests/listed.py": "__all__ = ['OTHER']\nSIZE = 3  # unlisted",
    }
    lines = {name: text.split("\n") for name, text in files.items()}
    path, own = "tests/test_a.py", lines["tests/test_a.py"]
    first = next((number for number, line in enumerate(own, 1) if "HERE" in line), len(own))
    found = Definitions(files, lines.get).used_by_test(path, first, len(own), (path, class_name), lambda _: True)
    return " ".join(sorted(lines[one.path][one.last - 1].partition("# ")[2] for one in found))


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("SIZE = 1  # own\ndef test(): SIZE = 5; assert SIZE", ""),
        ("SIZE = 1  # own\ndef test(SIZE=3): assert SIZE", ""),
        ("SIZE = 1  # own\ndef test(SIZE=SIZE): assert SIZE", "own"),
        ("SIZE = 1  # own\ndef test(): f('SIZE', SIZE=2), [SIZE for SIZE in x], lambda SIZE: SIZE  # SIZE", ""),
        ("SIZE = 1  # own\ndef test(): [SIZE for SIZE in x], f'{SIZE}'", "own"),
        ("SIZE = 1  # own\ndef test(): global SIZE; SIZE = SIZE + 1", "own"),
        ("SIZE = 1  # own\ndef test(): from helpers import SIZE; SIZE", "starred"),
        ("SIZE = 1  # own\ndef other(): from helpers import SIZE\ndef test(): SIZE", "own"),
        ("SIZE = 1  # own\nfrom helpers import *\ndef test(): SIZE", "starred"),
        ("from helpers import *\nSIZE = 1  # own\ndef test(): SIZE", "own"),
        ("SIZE = 1  # own\nfrom listed import *\nfrom unknown import *\ndef test(): SIZE", "own"),
        ("_OWN = 1  # own\nfrom helpers import *\ndef test(): _OWN", "own"),
        ("from helpers import check\ndef check(): ...  # own\ndef test(): check()", "own"),
        ("def check(): ...  # own\nfrom helpers import check\ndef test(): check()", "imported"),
        ("A = 1  # old\nA = 2  # new\nA += 1  # added\nif x: A = 0  # maybe\ndef test(): A", "added maybe new"),
        ("A = 1  # old\nB = A  # copy\nA = 2  # new\ndef test(): B", "copy old"),
        ("A = 1  # own\nif __name__ == '__main__': A = 2  # main\ndef test(): A", "own"),
        ("import os\nif x: os.makedirs(x)  # made\nos.remove(x)  # removed\ndef test(): os.sep", ""),
        ("from helpers import CASES\nCASES.clear()  # cleared\ndef test(): ...", "cases cleared"),
        ("def test(user): ...", "role user"),
        ("type Name = str\ndef test(role): ...", "role"),
        ("def test(user='ada'): ...", ""),
        ("@mark.parametrize('n, user', X)  # HERE\ndef test(n, user): ...", ""),
        ("@mark.parametrize(['role'], X)  # HERE\ndef test(user): ...", "user"),
        ("@mark.parametrize('role', X, indirect=True)  # HERE\ndef test(role): ...", "role"),
        ("pytestmark = mark.parametrize('user', X)  # mark\ndef test(user): ...", "mark"),
        ("@mock.patch('a.b')  # HERE\n@patch.object(a, 'c', 1)\ndef test(user, role): ...", "role"),
        ("@given(user=text())  # HERE\ndef test(role, user): ...", "role"),
        ("@mark.usefixtures('role')  # HERE\ndef test():\n    def inner(user): ...", "role"),
        ("@fixture\ndef role(): ...  # old\n@fixture\ndef role(): ...  # new\ndef test(role): ...", "new"),
    ],
)
def test_only_what_python_and_pytest_would_give_a_name_is_shown(test, expected):
    assert shown(test) == expected


@pytest.mark.parametrize(("set_up", "expected"), [("...", "head own size"), ("super().setUp()", "base head own size")])
def test_of_a_tests_class_only_the_decorators_and_the_members_that_run_are_shown(set_up, expected):
    test = f"""OTHER = 1  # other
class Base:
    def setUp(self): ...  # base
@patch('a.b')
class TestA(Base):  # head
    SIZE = 1  # size
    def setUp(self): {set_up}  # own
    def test_other(self): OTHER
    def test_a(self, user): TestA.SIZE, TestA"""
    assert shown(test, "TestA") == expected


def test_a_class_that_is_its_own_base_through_an_attribute_ends_the_search():
    files = {
        "tests/test_a.py": "import b\nclass A(b.B.x, b.B.y): ...\nA.x  # HERE",
        "tests/b.py": "import test_a\nclass B(test_a.A.x, test_a.A.y): ...",
    }
    assert "tests/test_a.py::A" in used(files)


def test_imports_and_classes_that_go_round_in_a_circle_or_do_not_parse_give_what_there_is():
    files = {
        "tests/test_a.py": "from b import B, C, gone\nfrom broken import D\nclass A(B):\n"
        "    def test_a(self):  # HERE\n        self.x, C, D, gone",
        "tests/b.py": "from test_a import A, gone\nclass B(A):\n    x = 1\nC = C",
        "tests/broken.py": "D = (",
    }
    assert used(files, "A") == ["tests/b.py::B.x", "tests/b.py::C"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "test/a.test.ts": "import {\n  check as ok,\n} from './help.js';\ntest('a', () => ok()); // HERE",
            "test/help.ts": "import { LIMIT } from '../src';\nexport function check() {\n  return LIMIT;\n}",
            "src/index.ts": "export const LIMIT: number = 57;\nexport const OTHER = 1;",
        },
        {
            "shop/a_test.go": "package shop\nfunc TestA(t *testing.T) { check() } // HERE",
            "shop/help_test.go": "package shop\nfunc check() int {\n\treturn LIMIT\n}",
            "shop/shop.go": "package shop\nconst LIMIT int = 57\nconst OTHER = 1",
        },
        {
            "test/a/ATest.java": "import b.Help;\nclass ATest { void a() { Help.check(); } } // HERE",
            "test/b/Help.java": "import c.Shop;\nclass Help {\n  static int check() {\n    return Shop.LIMIT;\n  }\n}",
            "main/c/Shop.java": "class Shop {\n  public static final int LIMIT = 57;\n  static int OTHER = 1;\n}",
        },
        {
            "tests/a.rs": "mod common;\nfn a() { common::check(); } // HERE",
            "tests/common/mod.rs": "use shop::limits::LIMIT;\npub fn check() -> u32 {\n    LIMIT\n}",
            "src/limits.rs": "pub const LIMIT: u32 = 57;\npub const OTHER: u32 = 1;",
        },
    ],
    ids=lambda files: next(iter(files)).rpartition(".")[2],
)
def test_in_other_languages_an_imported_helper_and_its_constant_are_found(files):
    assert sorted(name.replace(".", "::").rpartition("::")[2] for name in used(files)) == ["LIMIT", "check"]


def test_a_page_says_that_a_fixture_is_inherited_and_leaves_out_what_is_only_for_type_checkers(project):
    project.claims(claim(implementation="src/auth.py::locks", test="tests/test_login.py::TestA::test_a"))
    project.commit(
        {
            "src/auth.py": "T = TypeVar('T')\n@overload\ndef locks(n: int): ...\ndef locks(n: T):\n    return n\n",
            "tests/test_login.py": "class Base:\n    @pytest.fixture(autouse=True)\n    def clock(self):\n"
            "        pass\nclass TestA(Base):\n    def test_a(self):\n        pass\n",
        }
    )
    text = Site(project, "--source")["claims/lockout"].text
    assert "Base.clock fixture, inherited, applies automatically" in text
    assert "def locks(n: T)" in text
    assert [words for words in ("TypeVar", "overload") if words in text] == []

"""`link`, at a terminal and without one, and the promises that it and `draft` offer."""

import sys

import pytest
import yaml

from tests.adopt.terminal import Terminal
from tests.support import claim

CLAIMS = "docs/CLAIMS.yaml"
EMPTY, MISSING, NEGATIVE = (f"tests/test_cart.py::test_{name}" for name in "abc")
COSTS = "An empty cart always costs nothing."
README = f"""# Shop

## Carts

{COSTS} Removing a missing item raises `ValueError`.

A negative price is rejected by the till. Gift wrap is added on request.

## Contributing

A pull request is merged when its build passes.
"""
SHOP = {
    "README.md": README,
    "evidence.toml": 'specs = ["README.md"]\n[runners.pytest]\n',
    "pytest.ini": "[pytest]\npythonpath = src\n",
    CLAIMS: "# Ours\nversion: 1\nclaims: []\n",
    "src/cart.py": "def total(prices):\n    return sum(prices)\n\n\ndef remove(items, item):\n    items.remove(item)\n",
    "tests/test_cart.py": """import pytest
import cart
def test_a():
    empty = []
    assert cart.total(empty) == 0  # \x1b[2J costs nothing
def test_b():
    with pytest.raises(ValueError):
        cart.remove([], "missing item")
def test_c():
    negative_price = pytest.importorskip("no_such_till").price
    assert cart.total([negative_price])
""",
}
at_a_terminal = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


def claims(repo):
    return yaml.safe_load(repo.read(CLAIMS))["claims"]


def reviews(repo):
    return [file for file in (repo.root / ".evidence/reviews").rglob("*") if file.is_file()]


@at_a_terminal
def test_one_key_makes_a_reviewed_guarantee(shop):
    shop.cli("run", "pytest")
    shop.cli("generate", "site")
    with Terminal(shop.root, "link", "README.md") as terminal:
        first = terminal.press("1")
        assert f"> {COSTS}\n\n1  {EMPTY}\n" in first
        assert "(1/4) README.md:5  Carts" in first
        assert "\\x1b[2J costs nothing" in first
        terminal.press("9")
        assert "no such candidate" in terminal.press("1")
        terminal.press("u")
        assert "(2/4)" in terminal.press("1")
        assert f"1  {NEGATIVE}  (it was skipped in the last run)" in terminal.press("/")
        terminal.until("FILE::CASE: ")
        terminal.type("tests/test_cart.py::test_cc\n")
        assert f"Nearest: {NEGATIVE}" in terminal.press("/")
        terminal.until("FILE::CASE: ")
        terminal.type("empty\n")
        terminal.press("1")
        terminal.press("w")
        terminal.until("go back): ")
        terminal.type("Done by hand: no test\n")
        terminal.until("Saved 3 guarantees and 1 waiver")
        assert terminal.process.wait() == 0
    assert [one.get("test") for one in claims(shop)] == [EMPTY, MISSING, EMPTY, None]
    assert claims(shop)[1]["implementation"] == "src/cart.py::remove"
    assert (claims(shop)[3]["status"], claims(shop)[3]["note"]) == ("advisory", "Done by hand: no test")
    assert shop.read(CLAIMS).startswith("# Ours\n")
    assert len(reviews(shop)) == 4
    shop.commit()
    shop.cli("generate", "site", "--check")
    shop.cli("run")
    assert shop.ask("check", "--strict")["guarded"] == 3
    assert not shop.ask("review").get("never_reviewed")


@at_a_terminal
@pytest.mark.parametrize("moment", ["at a question", "while saving"])
def test_ctrl_c_loses_no_answer(shop, moment):
    with Terminal(shop.root, "link") as terminal:
        terminal.press("1")
        terminal.press("1")
        if moment == "at a question":
            terminal.question()
        else:
            while len(claims(shop)) < 2:
                assert terminal.process.poll() is None
        terminal.type("\x03")
        terminal.until("Saved 2 guarantees")
        assert terminal.process.wait() == 130
    assert [one["test"] for one in claims(shop)] == [EMPTY, MISSING]
    assert len(reviews(shop)) == 2
    with Terminal(shop.root, "link") as terminal:
        assert "(1/2) README.md:7" in terminal.press("q")
        terminal.until("Nothing was written")


@at_a_terminal
def test_drafts_are_offered_and_changed_in_place(shop):
    shop.cli("draft", "README.md")
    with Terminal(shop.root, "link", "README.md#carts") as terminal:
        terminal.press("a")
        terminal.until("1 3: ")
        terminal.type("1 2\n")
        assert "(2/4)" in terminal.press("q")
        terminal.until("Saved 1 guarantee")
    assert [one["status"] for one in claims(shop)] == ["guaranteed", "planned", "planned", "planned"]
    assert len(claims(shop)[0]["test"]) == 2


def test_no_review_is_written_where_git_ignores_it_and_init_mends_a_rule_for_all_dot_files(shop):
    shop.cli("link", "README.md", "--quote", COSTS, "--test", EMPTY, "--id", "free")
    shop.commit({".gitignore": ".*\n!.gitignore\n"})
    assert "a review would be lost" in shop.cli("review", "free", expect=10).err
    assert not reviews(shop)
    shop.cli("init")
    shop.cli("review", "free")
    shop.commit()
    assert shop.git("ls-files", ".evidence/reviews")


def test_without_a_terminal_it_explains_the_other_forms(shop):
    message = shop.cli("link", "README.md", expect=2).err
    assert "link FILE --quote TEXT --test TEST" in message
    assert "link ID --test TEST" in message


def test_a_quote_becomes_a_guarantee_with_no_review(shop):
    shop.cli("generate", "site")
    linked = shop.ask("link", "README.md", "--quote", COSTS, "--test", EMPTY, "--id", "free")
    assert claims(shop) == [
        {"id": "free", "source": "README.md#carts", "quote": COSTS, "test": EMPTY, "status": "guaranteed"}
    ]
    assert linked["written"] == [CLAIMS, "site/data/registry/evidence-subjects.json"]
    assert not reviews(shop)
    assert "free quotes that already" in shop.cli("link", "README.md", "--quote", COSTS, "--test", EMPTY, expect=10).err


@pytest.mark.parametrize("is_named", [False, True])
def test_a_draft_with_the_quote_becomes_the_guarantee(shop, is_named):
    shop.cli("draft", "README.md")
    shop.cli("generate", "site")
    before, comments = [one["id"] for one in claims(shop)], shop.read(CLAIMS).count("share words")
    if is_named:
        shop.write("tests/test_more.py", f"# evidence-proves: {before[0]}\ndef test_d():\n    pass\n")
    linked = shop.cli("link", "README.md", "--quote", COSTS, "--test", EMPTY, "--id", "free")
    assert [one["id"] for one in claims(shop)] == [before[0] if is_named else "free", *before[1:]]
    assert (claims(shop)[0]["status"], claims(shop)[0]["test"]) == ("guaranteed", EMPTY)
    assert ("tests/test_more.py names it" in linked.err) == is_named
    assert "#" not in shop.read(CLAIMS).split("- id:")[1].replace("README.md#", "")
    assert shop.read(CLAIMS).count("share words") == comments - 1


def test_a_test_that_is_named_after_the_heading_is_offered(shop):
    shop.commit(
        {
            "README.md": "# Shop\n\n## Ftoa\n\nTrailing zeros are always removed.\n",
            "tests/test_more.py": "def test_ftoa():\n    pass\n",
        }
    )
    assert shop.ask("draft", "README.md")["claims"][0]["candidates"][0] == "tests/test_more.py::test_ftoa"


def test_a_part_of_a_sentence_is_refused_with_the_whole_one(shop):
    message = shop.cli("link", "README.md", "--quote", "cart always costs", "--test", EMPTY, expect=10).err
    assert "must be a whole sentence, list item, table cell or code block" in message
    assert f"+ {COSTS}" in message


def test_an_unconfirmed_claim_gives_its_reason_once(shop):
    shop.claims(claim("sum", source=None, implementation="src", test=EMPTY, status="planned"))
    shop.commit()
    shop.cli("run")
    shown = shop.cli("claim", "sum").out
    assert "unconfirmed" in shown
    assert "needs no run" not in shown
    assert shown.count(shop.ask("claim", "sum")["remarks"][0]["detail"]) == 1


def test_a_claim_gets_these_tests_and_keeps_its_implementation(shop):
    shop.claims(claim("sum", source=None, implementation="src", test=NEGATIVE, status="planned"))
    shop.cli("link", "sum", "--test", EMPTY, "--test", f"{MISSING}[a-*]")
    [changed] = claims(shop)
    assert (changed["test"], changed["status"]) == ([EMPTY, f"{MISSING}[a-*]"], "guaranteed")
    assert changed["implementation"] == "src"
    assert not reviews(shop)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["README.md", "--quote", COSTS, "--test", EMPTY + "a"], f"Nearest: {EMPTY}"),
        (["README.md", "--quote", COSTS, "--test", "tests/test_kart.py"], "Nearest: tests/test_cart.py"),
        (["README.md", "--quote", COSTS, "--test", "src/cart.py"], "No runner runs"),
        (["README.md", "--quote", COSTS.replace("always", "often"), "--test", EMPTY], f"+ {COSTS}"),
        (["README.md", "--quote", COSTS, "--test", EMPTY, "--id", "a b"], "is not an id"),
        (["README.md", "--quote", COSTS, "--test", EMPTY, "--into", "other.yaml"], "`claims` in evidence.toml"),
        (["README.md#nope", "--quote", COSTS, "--test", EMPTY], "no section"),
        (["READNE.md", "--quote", COSTS, "--test", EMPTY], "Nearest: README.md"),
        (["README.md", "--test", EMPTY], "with --quote"),
        (["nobody", "--test", EMPTY], "no claim"),
    ],
)
def test_what_is_not_there_is_refused_and_nothing_is_written(shop, words, said):
    done = shop.cli("link", *words, expect=None)
    assert done.code
    assert said in done.err
    assert shop.git("status", "--porcelain") == ""


def test_drafts_take_features_and_behaviour_and_leave_talk_about_the_project(shop):
    promises = ["Parses dates in any time zone", "Unknown keys are ignored by the parser."]
    others = "The `benchmark/` folder in this repository contains a benchmark. We hope that it never fails you."
    shop.commit({"README.md": f"# Tool\n\n## Features\n\n- {promises[0]}\n\n## Use\n\n{promises[1]} {others}\n"})
    assert [one["claim"] for one in shop.ask("draft", "README.md")["claims"]] == promises


def test_a_parameter_that_the_last_run_did_not_have_is_refused_until_the_file_changes(shop):
    source = "import pytest\n@pytest.mark.parametrize('x', ['one', 'two'])\ndef test_a(x): assert x\n"
    shop.claims(claim("sum", source=None, implementation=None, test=EMPTY))
    shop.commit({"tests/test_cart.py": source})
    shop.cli("run")
    assert f"{EMPTY}[one]" in shop.cli("link", "sum", "--test", f"{EMPTY}[once]", expect=None).err
    assert "not closed" in shop.cli("link", "sum", "--test", f"{EMPTY}[one", expect=10).err
    shop.cli("link", "sum", "--test", f"{EMPTY}[one]", "--test", f"{EMPTY}[t*]")
    shop.write("tests/test_cart.py", source.replace("two", "once"))
    shop.cli("link", "sum", "--test", f"{EMPTY}[once]")


READ_WITH = """# S

It MUST:

- ring
- open for:
  - cats, dogs

It MUST NOT:

- hum

It MUST send this:

    200 OK

| Field | Read | Write |
|-|-|-|
| spare | MUST be `a  b` | MAY be one |
"""


def test_a_requirement_is_quoted_with_what_it_is_read_with_and_covers_no_other(shop):
    def covered(text):
        shop.write("README.md", text)
        return [one["text"] for one in shop.ask("spec")["specs"][0]["requirements"] if one["standing"] == "covered"]

    shop.commit({"README.md": READ_WITH})
    for quote in ("cats, dogs", "It MUST send this:", "MUST be `a  b`"):
        shop.cli("link", "README.md", "--quote", quote, "--test", EMPTY)
    assert [one["quote"] for one in claims(shop)] == [
        ["It MUST:", "open for:", "cats, dogs"],
        "It MUST send this: 200 OK",
        "spare MUST be a  b",
    ]
    assert covered(READ_WITH) == ["It MUST: open for: cats, dogs", "It MUST send this: 200 OK", "MUST be a  b"]
    assert (
        "quotes that already" in shop.cli("link", "README.md", "--quote", "cats, dogs", "--test", EMPTY, expect=10).err
    )
    assert covered(READ_WITH.replace("MUST:", "MAY:").replace("200", "403").replace("spare", "size")) == []
    moved = READ_WITH.replace("- open for:\n  - cats, dogs\n", "").replace("- hum", "- open for:\n  - cats, dogs")
    assert len(covered(moved)) == 2
    assert len(shop.ask("draft", "README.md")["claims"]) == 2
    assert claims(shop)[3]["quote"] == ["It MUST:", "ring"]


@pytest.mark.parametrize("tests", [[EMPTY], [EMPTY, MISSING]])
@pytest.mark.parametrize(
    "old",
    [
        f" # 1\n      # 2\n      - {EMPTY} # 3\n      - {MISSING}",
        f" [{EMPTY}] # 1 # 2 # 3",
        f" >- # 1 # 2 # 3\n      {EMPTY}",
    ],
)
def test_replacing_a_claims_tests_keeps_every_comment(shop, old, tests):
    shop.write(
        CLAIMS, f"version: 1\nclaims:\n  - id: a\n    claim: A\n    test:{old}\n\n    # 4\n    status: planned\n"
    )
    shop.cli("link", "a", *(f"--test={test}" for test in tests))
    text = shop.read(CLAIMS)
    assert [text.count(f"# {number}") for number in "123"] == [1, 1, 1]
    assert text.endswith("\n    # 4\n    status: guaranteed\n")
    assert claims(shop)[0]["test"] == (tests if tests[1:] else EMPTY)


def test_a_repeated_requirement_is_quoted_with_its_neighbour_or_else_named(shop):
    text = "# S\n\nThis is A. It MUST be zero.\n\nThis is B. It MUST be zero.\n\n# T\n\nIt MUST wait. It MUST wait.\n"
    shop.commit({"README.md": text})
    drafted = shop.ask("draft", "README.md")
    assert [one["quote"] for one in claims(shop)] == ["This is A. It MUST be zero.", "This is B. It MUST be zero."]
    assert drafted["unquotable"] == ["README.md:9  It MUST wait."] * 2
    assert shop.cli("generate", "site").code == 0

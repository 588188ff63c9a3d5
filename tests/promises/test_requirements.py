"""Which parts of a document are requirements, and that no keyword is lost. These need no repository."""

from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_site.project.documents import document_of
from evidence_site.project.documents.requirements import requirements_of

RULE = "The door MUST lock."


def read(path, text, keywords=None):
    return requirements_of(document_of(path, text.encode()), keywords)


def texts(path, text, keywords=None):
    return [one.text for one in read(path, text, keywords).found]


def under(first, width, last=""):
    """Make a function that puts a block below a first line, indented by this width."""
    return lambda block, depth: f"{first}\n\n{indent(block, ' ' * width)}\n\n{last}".rstrip()


def fenced(character, info):
    return lambda block, depth: f"{character * (3 + depth)}{info}\n{block}\n{character * (3 + depth)}"


MARKDOWN = [
    under("- An item", 2),
    under('!!! warning "Take care"', 4),
    under("??? note", 4),
    under('=== "Linux"', 4),
    under('<Tabs>\n  <TabItem value="a">', 4, "  </TabItem>\n</Tabs>"),
    under("<details>", 0, "</details>"),
    fenced("`", "{note}"),
    fenced(":", "tip"),
    fenced("/", " note"),
    lambda block, depth: indent(block, "> ", lambda line: True),
]
RST = [
    under("- An item", 2),
    under(".. note::", 3),
    under(".. note::\n   :unheard-of:", 3),
    under(".. req:: A title\n   :id: R_1", 3),
    under(".. py:module:: doors", 3),
    under(".. topic:: Doors", 3),
    under(".. list-table::\n\n   * - a\n     - b\n   * - c", 7),
]
TEXT = [under("A paragraph.", 3), under("o  An item", 3), under("R1     Aligned     text", 7)]
PROSE = {"a.md": MARKDOWN, "a.mdx": MARKDOWN, "a.rst": RST, "a.txt": TEXT}
HIDING = {
    "a.md": [fenced("~", ""), under("<!--", 0, "-->"), under("<script>", 0, "</script>"), under('<i title="', 0, '">')],
    "a.mdx": [fenced("~", ""), under("{/*", 0, "*/}"), under("<del>", 0, "</del>")],
    "a.rst": [under("::", 3), under(".. A comment", 3), under(".. raw:: latex", 3), under(".. image:: a.png", 3)],
    "a.txt": [lambda block, depth: f"+------+\n{indent(block, '| ')}\n+------+"],
}


def nested(wrappers):
    """Wrap a sentence in these blocks, with one more sentence after each."""
    text = "Door 0 MUST lock."
    for depth, wrap in enumerate(wrappers, 1):
        text = f"{wrap(text, depth)}\n\nDoor {depth} MUST lock."
    return text + "\n"


@pytest.mark.parametrize("path", PROSE)
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(data=st.data())
def test_a_sentence_is_read_in_any_nesting_of_blocks(path, data):
    wrappers = data.draw(st.lists(st.sampled_from(PROSE[path]), max_size=5))
    found = read(path, nested(wrappers)).found
    assert [(one.text, one.is_unread) for one in found] == [
        (f"Door {number} MUST lock.", False) for number in range(len(wrappers) + 1)
    ]


@pytest.mark.parametrize("path", PROSE)
@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(data=st.data())
def test_no_keyword_is_lost(path, data):
    text = nested(data.draw(st.lists(st.sampled_from(PROSE[path] + HIDING[path]), max_size=5)))
    found, left_out = read(path, text)
    accounted = [one.quote for one in found] + [text.split("\n")[one.line - 1] for one in left_out]
    for number in range(text.count("MUST")):
        assert sum(f"Door {number} MUST" in one for one in accounted) == 1


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.md", "### The door shall lock", ["The door shall lock"]),
        ("a.md", f"## License\n\n{RULE}", [RULE]),
        ("a.md", "<table><tr><td>If n < 8 it MUST lock, and if > 9.</table>", ["If n < 8 it MUST lock, and if > 9."]),
        ("a.md", "".join(f"{'  ' * n}- a\n" for n in range(15)) + f"\n{RULE}", [RULE]),
        ("a.md", f"[^1]: A note.\n\n    {RULE}", [RULE]),
        ("a.md", f"```{{eval-rst}}\n.. note:: {RULE}\n```", [RULE]),
        ("a.md", "门MUST打开。 窗MAY关闭。", ["门MUST打开。", "窗MAY关闭。"]),
        ("a.md", "It MUST wait approx. 5 seconds.", ["It MUST wait approx. 5 seconds."]),
        ("a.md", "MUST_FAIL is a must-have for MUSTARD.", []),
        ("a.md", "Keys must be unique. You must install it.", ["Keys must be unique."]),
        ("a.md", f"Keys must be unique. {RULE}", [RULE]),
        ("a.md", "If you knock, it must open. You also must wait.", ["If you knock, it must open."]),
        ("a.md", "A key sent to you must fit.", ["A key sent to you must fit."]),
        ("a.md", "It MUST do the following. Be quick.\n\n1. Lock.", ["It MUST do the following. Lock."]),
        ("a.md", "It MUST say the following.\n\n    Hello", ["It MUST say the following. Hello"]),
        ("a.md", 'It MUST <b style="text-decoration: line-through"><b>NOT</b> ever</b> lock.', ["It MUST lock."]),
        ("a.md", 'It MUST <a hidden href="#">NOT</a> <i class="a hidden" aria-hidden>lock</i>.', ["It MUST lock."]),
        ("a.md", f"<ul><li hidden>It MUST hum.<li>{RULE}<li hidden>No</ul>\n\n<img hidden>{RULE}", [RULE, RULE]),
        ("a.md", "Keys must be unique.\n\n    MAY = 5", ["Keys must be unique."]),
        ("a.md", "It MUST match:\n\n```\n[a-z]+\n```", ["It MUST match: [a-z]+"]),
        (
            "a.md",
            "It MUST:\n- lock. Fast.\n- ring. It MAY hum.",
            ["It MUST: lock. Fast.", "It MUST: ring.", "It MAY hum."],
        ),
        (
            "a.md",
            "It MUST NOT\n- open for:\n  - cats\n  - dogs",
            ["It MUST NOT open for: cats", "It MUST NOT open for: dogs"],
        ),
        ("a.md", "It MUST:\n<ul><li>lock<li>ring</ul>", ["It MUST: lock", "It MUST: ring"]),
        ("a.md", f"{RULE}\n\n- A remark", [RULE]),
        ("a.md", "## Scenario: Fire\n- THEN it SHALL open\n## Next", ["Scenario: Fire THEN it SHALL open"]),
        ("a.rst", "+---+-----+\n| 1 | It MUST |\n|   | lock |\n+---+-----+", ["It MUST lock"]),
        ("a.rst", f".. function:: f()\n\n   :returns: {RULE}", [RULE]),
        ("a.txt", "R1    It MUST lock\nR2    It MUST\n      ring\nR3    Hello", ["R1 It MUST lock", "R2 It MUST ring"]),
        ("a.txt", "It MUST:\n\n  *  lock\n\n     At night.\n\n  *  ring", ["It MUST: lock", "It MUST: ring"]),
    ],
)
def test_what_is_a_requirement(path, text, expected):
    assert [(one.text, one.is_unread) for one in read(path, text).found] == [(one, False) for one in expected]


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.md", f"    {RULE}", "code"),
        ("a.md", "See [this](https://doors.invalid/MUST).", "code"),
        ("a.md", f"Hello <!-- {RULE} -->", "comment"),
        ("a.md", f"[//]: # ({RULE})", "comment"),
        ("a.rst", f".. {RULE}", "comment"),
        ("a.md", f"~~{RULE}~~ It is open.", "struck_out"),
        ("a.md", "The key words MUST, SHOULD and MAY are to be interpreted as in RFC 2119.", "definition"),
        ("a.md", "This permission notice shall be included in all copies.", "licence"),
        ("a.md", "You must install it.", "advice"),
    ],
)
def test_a_keyword_that_is_left_out_has_its_line_and_reason(path, text, reason):
    found, left_out = read(path, f"Doors\n\n{text}\n")
    assert (found, {(one.line, one.reason) for one in left_out}) == ([], {(3, reason)})


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("a.md", f"| a |\n|---|\n| {RULE} | {RULE} |", 3),
        ("a.md", f"{RULE}\n\n![{RULE}](a.png)", 3),
        ("a.rst", f"{RULE}\n\n.. image:: a.png\n   :alt: {RULE}", 4),
        ("a.txt", f"{RULE}\n\n+-----+\n| {RULE} |\n+-----+", 4),
    ],
)
def test_a_keyword_that_the_reader_missed_makes_its_line_a_requirement(path, text, line):
    read_one, unread = read(path, text).found
    assert (read_one.text, unread.line, unread.text) == (RULE, line, text.split("\n")[line - 1].strip())
    assert document_of(path, text.encode()).find(unread.quote) == [unread.places]


def test_a_lower_case_must_beside_capitals_is_listed_unless_it_is_in_a_requirement():
    left_out = read("a.md", "It MUST lock, as it must.\n\nKeys must fit.\n\n![It must](a.png)\n\n`must`").left_out
    assert [(one.line, one.reason) for one in left_out] == [(3, "lower_case"), (5, "lower_case"), (7, "code")]


@pytest.mark.parametrize(
    ("text", "quote", "is_found"),
    [
        ("Write `'a'` or 'b'.", "Write 'a' or \"b\".", True),
        ("Write `'a'`.", 'Write `"a"`.', False),
        ("Write `a  b`  now.", "Write a  b now.", True),
        ("Write `a  b`.", "Write `a b`.", False),
        ("Write `a b`.", "Write `a  b`.", False),
        ("Write `a b`.", "Write a\n  b.", True),
        ("    say('a')", 'say("a")', False),
    ],
)
def test_quotation_marks_and_runs_of_spaces_count_inside_code(text, quote, is_found):
    assert bool(document_of("a.md", text.encode()).find(quote)) == is_found


def test_own_keywords_replace_the_default_ones():
    text = f"Doit-il? Elle DOIT fermer. 门必须打开。{RULE}"
    assert texts("a.md", text, ["doit", "必须"]) == ["Elle DOIT fermer.", "门必须打开。"]
    assert read("a.md", text, []) == ([], [])


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.md", f"- **FR-001**: {RULE}", "FR-001"),
        ("a.md", f"## REQ-10 Locks\n\n{RULE}", "REQ-10"),
        ("a.md", f"| Id | Rule |\n|--|--|\n| DOOR-2 | {RULE} |", "DOOR-2"),
        ("a.rst", f".. req:: Locks\n   :id: R_LOCK\n\n   {RULE}", "R_LOCK"),
        ("a.md", "UTF-8 MUST be used.", None),
    ],
)
def test_a_requirement_has_the_id_that_its_document_gives(path, text, expected):
    assert [one.id for one in read(path, text).found] == [expected]


def test_quoting_a_scenarios_heading_quotes_its_steps():
    document = document_of("a.md", b"## Scenario: Fire\n- WHEN it burns\n- THEN it opens\n## Next\n")
    assert [*map(document.text_of, document.find("Scenario: Fire"))] == ["Scenario: Fire WHEN it burns THEN it opens"]


@pytest.mark.parametrize(
    ("path", "block", "old", "new"),
    [
        ("a.md", f"!!! note\n\n    {RULE}", "note", "danger"),
        ("a.md", f'=== "Linux"\n\n    {RULE}', "Linux", "Windows"),
        ("a.md", f":::tip[At night]\n{RULE}\n:::", "night", "noon"),
        ("a.md", f"```{{deprecated}} 1.0\n{RULE}\n```", "1.0", "2.0"),
        ("a.mdx", f'<TabItem value="linux">\n    {RULE}\n</TabItem>', "linux", "mac"),
        ("a.md", f"<table><tr><th>Now<tr><td>{RULE}</table>", "Now", "Never"),
        ("a.rst", f".. note::\n   :unheard-of:\n\n   {RULE}", "note", "danger"),
    ],
)
def test_the_block_around_a_quote_is_in_its_context(path, block, old, new):
    def context(text):
        document = document_of(path, text.encode())
        [places] = document.find(RULE)
        return document.context_of(places)

    assert context(block) != context(block.replace(old, new))
    assert context(block) == context(f"Hello.\n\n{block}\n\nGoodbye.")

"""Documents as sentences. These need no repository."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evidence_site.catalog.parts import FilePart, QuoteInput, input_named, stored_name
from evidence_site.model import limits
from evidence_site.model.errors import Refused
from evidence_site.project.documents import document_of
from evidence_site.project.documents.requirements import requirements_of

MARKDOWN = """# Doors

The key words "MUST", "SHOULD" and "MAY" are to be interpreted as in RFC 2119.

A door **MUST** lock, e.g. at
night. It [SHOULD][creak] not creak.

<!-- A door MUST fly. -->
<script>alert("MUST run")</script>

```
A door MUST compile.
```

## Parts

- The key MAY be “cut” twice
- [bad](javascript:alert(1)) <b onclick="x()">bold</b>

| Part | Rule |
|---|---|
| Hinge | It shall turn. |

## License

IN NO EVENT SHALL WE BE LIABLE.

[creak]: https://doors.invalid/creak
"""
RST = """=====
Doors
=====

.. include:: /etc/passwd
.. raw:: html

   <script>MUST run</script>

.. A door MUST fly.

A :class:`~house.Door` **MUST** lock, as :ref:`the law <law>` says.

.. _parts-label:

Parts
-----

.. py:function:: turn(key)
   :noindex:

   It SHOULD not creak.

.. code-block:: python
   :emphasize-lines: 1

   assert "MUST compile"

.. note:: The key MAY be cut.
"""
RFC = """
1.  Doors

   A door is a thing.  A door MUST lock when it is non-
   empty and

Smith                        Standards Track                    [Page 1]
\f
RFC 9999                         Doors                         July 2014

   the night has come.

1.1.  Keys

   o  A key MAY be cut.

      +-------+
      | MUST  |
      +-------+

Appendix A.  More

   That is all.
"""


def requirements(path, text):
    return [(one.section, one.level, one.text) for one in requirements_of(document_of(path, text.encode())).found]


def html_of(path, text):
    return "".join(piece.html for piece in document_of(path, text.encode()).pieces)


def test_markdown_has_requirements_only_in_its_visible_prose():
    assert requirements("a.md", MARKDOWN) == [
        ("doors", "must", "A door MUST lock, e.g. at night."),
        ("doors", "should", "It SHOULD not creak."),
        ("parts", "may", "The key MAY be “cut” twice"),
        ("parts", "must", "It shall turn."),
    ]
    html = html_of("a.md", MARKDOWN)
    assert '<a href="https://doors.invalid/creak">SHOULD</a>' in html
    assert [text for text in ("fly", "<script", "onclick", 'href="javascript') if text in html] == []


def test_sphinx_roles_keep_their_text_and_nothing_is_included():
    assert document_of("a.rst", RST.encode()).includes == [("/etc/passwd", 5)]
    assert requirements("a.rst", RST) == [
        ("doors", "must", "A Door MUST lock, as the law says."),
        ("parts", "should", "It SHOULD not creak."),
        ("parts", "may", "The key MAY be cut."),
    ]
    assert [text for text in ("root:", "<script", "fly", "noindex") if text in html_of("a.rst", RST)] == []
    assert FilePart.of("a.rst#parts-label").text(RST.encode()).startswith(b"Parts\n-----")


def test_an_rfc_reads_on_across_its_page_breaks():
    assert requirements("rfc.txt", RFC) == [
        ("section-1", "must", "A door MUST lock when it is non-empty and the night has come."),
        ("section-1.1", "may", "A key MAY be cut."),
    ]
    assert FilePart.of("rfc.txt#appendix-A").text(RFC.encode()).endswith(b"That is all.")


@pytest.mark.parametrize(
    ("quote", "section", "times"),
    [
        ("A door MUST lock, e.g. at night.", "", 1),
        ("A door **MUST**\n  lock, e.g. at night", "doors", 1),
        ("A door MUST lock, e.g. at night. It SHOULD not creak.", "", 1),
        ("The key MAY be 'cut' twice", "parts", 1),
        ("It shall turn.", "doors", 1),
        ("It SHOULD not creak.", "parts", 0),
        ("A door MUST lock", "", 0),
        ("door MUST lock, e.g. at night.", "", 0),
        ("A door must lock, e.g. at night.", "", 0),
        ("A door MUST fly.", "", 0),
    ],
)
def test_a_quote_is_whole_sentences_of_the_visible_text(quote, section, times):
    assert len(FilePart("a.md", section, True, quote).places(document_of("a.md", MARKDOWN.encode()))) == times


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.md", "Logs are not sold.", "Logs are ~~not~~ sold."),
        ("a.md", "Logs are kept.", "<del>Logs are kept.</del>"),
        ("a.md", "Logs are kept.", "<s>\n\nLogs are kept.\n\n</s>"),
        ("a.rst", "Logs are not sold.", "Logs are :del:`not` sold."),
        ("a.md", "It holds 10<sup>6</sup> rows.", "It holds 106 rows."),
        ("a.md", "It holds 106 rows.", "It holds 10<sub>6</sub> rows."),
        ("a.rst", "It holds 10\\ :sup:`6` rows.", "It holds 106 rows."),
        ("a.md", "It runs `rm ./tmp` at exit.", "It runs `rm . /tmp` at exit."),
        ("a.md", "It runs `rm . /tmp` at exit.", "It runs `rm ./tmp` at exit."),
        ("a.md", "The key is now here.", "The key is nowhere."),
    ],
)
def test_a_quote_notices_what_a_reader_would(path, before, after):
    quote = FilePart(path, "", True, before)
    assert quote.text(f"Hello.\n\n{before}\n".replace(" r", "\nr").encode())
    assert not quote.text(f"Hello.\n\n{after}\n".encode())


def test_a_struck_out_sentence_is_shown_but_is_no_part_of_its_neighbour():
    pieces = document_of("a.md", b"It locks. ~~It flies.~~").pieces
    assert [piece.html.strip() for piece in pieces if piece.sentence is not None] == ["It locks."]
    assert "<s>It flies.</s>" in "".join(piece.html for piece in pieces)


def test_the_text_behind_a_stored_digest_has_no_mark_for_what_is_raised():
    assert (
        FilePart("a.md", "", True, "It holds 10^6 rows.").text(b"It holds 10<sup>6</sup> rows.") == b"Itholds106rows."
    )


def test_a_document_past_the_limit_is_refused_by_name():
    with pytest.raises(Refused, match=r"big\.txt is larger than the limit"):
        document_of("big.txt", b"x" * (limits.SPEC_BYTES + 1))


def test_blocks_nested_without_end_are_refused():
    with pytest.raises(Refused, match="nested too deeply"):
        document_of("a.md", b":::note\n" * 500 + b":::\n")


PIECES = [
    "# ",
    "\n",
    "\n\n",
    "   ",
    "- ",
    "`",
    "*",
    "<b>",
    "<",
    "|",
    "MUST. ",
    "A b",
    ".. x:: ",
    ":r:`",
    "====",
    "1.  ",
    "> ",
    "!!! a",
    ":::",
    ":::a",
    "```{a}",
    "<Tab>",
    "</Tab>",
    "<ul><li>",
    "</ul>",
    "<del>",
    "+--+",
]


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["a.md", "a.mdx", "a.rst", "a.txt"]), st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_is_read_into_balanced_html_with_no_tag_of_its_own(path, pieces):
    html = html_of(path, "".join(pieces))
    assert html.count("<") == 2 * html.count("</")
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("source", "in_receipts", "in_recordings"),
    [
        ("a.md", "a.md#:~:text=50%25 off, %231 it%E2%80%99s.", "a.md#:~:text=4a3f99bc5d1a5c46"),
        ("a.md#use", "a.md#use:~:text=50%25 off, %231 it%E2%80%99s.", "a.md#use:~:text=4a3f99bc5d1a5c46"),
    ],
)
def test_a_quote_keeps_the_names_that_earlier_releases_stored(source, in_receipts, in_recordings):
    quoted = QuoteInput(source, "50% off, #1 it\u2019s.")
    assert (quoted, stored_name(quoted)) == (in_receipts, in_recordings)
    expected = FilePart("a.md", source.partition("#")[2], True, "50% off, #1 it\u2019s.")
    assert FilePart.of(quoted) == FilePart.of(input_named(in_receipts)) == expected

"""The context of a quote: the text around it that can change what it means."""

import pytest

from evidence_site.project.documents import document_of

Q = "Backups are encrypted."
RFC = "1.  Scope\n\n   Some words.\n\n2.  Goals\n\n"


def context(path, text, quote=Q):
    document = document_of(path, text.encode())
    [places] = document.find(quote)
    return document.context_of(places)


def test_the_lines_say_what_each_part_is():
    text = "# Title\n\n## Storage\n\nWe promise[^1]:\n\n- Other.\n- On [disk](a.md):\n  - " + Q
    text += " Always.\n\n[^1]: If you pay.\n"
    assert context("a.md", text) == [
        "Heading: Storage",
        "Lead-in: We promise[^1]:",
        "Starts with: On disk: <a.md>",
        "Lead-in: On disk: <a.md>",
        f"In list, item, list, item: {Q} Always.",
        "Footnote: [^1]: If you pay.",
    ]


# Each text has one {} that takes two values, which must give two contexts.
@pytest.mark.parametrize(
    ("path", "text", "one", "other"),
    [
        ("a.md", "We {}:\n\n- Other.\n- " + Q, "promise", "deny"),
        ("a.md", "| {} |\n|---|\n| " + Q + " |", "Yes", "No"),
        ("a.md", "| A | B | C |\n|-|-|-|\n| " + Q + " |{}|", "x|", "|x"),
        ("a.md", "# T\n\n## {}\n\n### Data\n\n" + Q, "Goals", "Myths"),
        ("a.md", "# {}\n\n" + Q + "\n\n# Other", "Goals", "Myths"),
        ("a.md", Q + " {}", "", "Only if you pay."),
        ("a.md", "{}" + Q, "> ", "    "),
        ("a.md", "> [!{}]\n>\n> " + Q, "NOTE", "CAUTION"),
        ("a.md", Q + "\n\n- {}\n", "Daily", "Never"),
        ("a.md", Q + " They use:\n\n```\n{}\n```", "AES", "ROT13"),
        ("a.md", "Backups are [encrypted][e].\n\n[e]: {}", "aes.md", "rot13.md"),
        ("a.md", Q + " Truly[^a].\n\n[^b]: No more.\n[^a]: With {} on.", "AES", "ROT13"),
        ("a.md", Q + " Truly[^a].\n\n[^a]: {}", "AES", "ROT13"),
        ("a.rst", "We {}:\n\n- " + Q, "promise", "deny"),
        ("a.rst", ".. {}::\n\n   " + Q, "note", "warning"),
        ("a.rst", ".. {}:: 1.0\n\n   " + Q, "versionadded", "deprecated"),
        ("a.rst", "{}\n   " + Q, "Goal", "Myth"),
        ("a.rst", ".. list-table::\n\n   * - {}\n   * - " + Q, "Yes", "No"),
        ("a.rst", Q + " Truly [#a]_.\n\nMore.\n\n.. [#a] With {}.", "AES", "ROT13"),
        ("a.rst", "Backups are encrypted_.\n\n.. _encrypted: https://example.org/{}", "aes", "rot13"),
        ("a.rst", "Backups are :ref:`encrypted <{}>`.", "aes", "rot13"),
        ("a.rst", Q + "\n\n::\n\n   {}", "AES", "ROT13"),
        ("a.txt", RFC + "   We {}:\n\n   *  One.\n\n      More of it.\n\n   *  " + Q, "promise", "deny"),
        ("a.txt", RFC.replace("Goals", "{}") + "   Words.\n\n   " + Q, "Goals", "Myths"),
        ("a.txt", RFC + f"   {Q}  See [C].\n\n   Other.\n\n   [C]  The {{}} cipher.", "AES", "ROT13"),
    ],
)
def test_an_edit_that_can_reverse_a_quote_changes_its_context(path, text, one, other):
    assert context(path, text.format(one)) != context(path, text.format(other))


@pytest.mark.parametrize(
    ("path", "text", "one", "other"),
    [
        ("a.md", "# {}\n\n## Data\n\n" + Q, "Acme", "Apex"),
        ("a.md", "{0}\n\n" + Q + "\n\n{0}", "One.", "Two."),
        ("a.md", "We promise:\n\n- {}\n- " + Q, "One.", "Two.\n"),
        ("a.md", "| A |\n|-|\n| {} |\n| " + Q + " |", "One", "Two"),
        ("a.md", "Backups are{}", " encrypted.", "\n**encrypted**."),
        ("a.md", Q + " Try it.\n\n```\n{}\n```", "one", "two"),
        ("a.rst", "{}\n====\n\nData\n----\n\n" + Q, "Acme", "Apex"),
        ("a.txt", RFC + "   Backups are{}encrypted.", " ", "\n\nAuthor      [Page 1]\n\f\n\n   "),
    ],
)
def test_an_edit_elsewhere_or_of_layout_leaves_it_alone(path, text, one, other):
    assert context(path, text.format(one)) == context(path, text.format(other))


def test_a_quote_of_several_paragraphs_has_the_context_of_each():
    assert context("a.md", "Zero. One.\n\n> Two. Three.", "One. Two.") == [
        "Paragraph: Zero. One.",
        "In quotation: Two. Three.",
    ]

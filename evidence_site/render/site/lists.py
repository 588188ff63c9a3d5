"""Prepares the pages that list claims, subjects, tests and changed files.

Lists have a folder of their own, because any name in `claims/` may be a claim's id.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evidence_site.model.ledger import Execution
from evidence_site.model.states import Word
from evidence_site.model.subjects import SECTIONS
from evidence_site.render.site.addresses import Link, folder_of_changes
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.gate_page import gate_of
from evidence_site.render.site.search import Finder
from evidence_site.render.site.views import PAGE_LENGTH, Page, Row, paginate
from evidence_site.render.site.wording import KINDS, VERDICTS


@dataclass(frozen=True)
class Tab:
    """A link from one of the site's list pages to another, with the number of items there."""

    name: str
    text: str
    count: int
    is_state: bool = False


@dataclass(frozen=True)
class ListedTest:
    """One line on the site's page that lists all tests."""

    test: Link
    execution: Execution | None


def kind_tabs(contents: Contents) -> list[Tab]:
    """Return a navigation tab for each kind of thing with a verdict that the repository has, such as features and
    rules.
    """
    return [Tab(SECTIONS[kind], KINDS[kind].many, len(keys)) for kind, keys in contents.keys_by_kind.items()]


def names(contents: Contents) -> list[str]:
    """Return the names of the list pages that always exist, so that the user's own pages may link to them."""
    return [
        "claims",
        "tests",
        "attention",
        "others-failing",
        *VERDICTS,
        *(SECTIONS[kind] for kind in contents.keys_by_kind),
    ]


def _list(name: str, section: str, rows: Sequence[Row], **context: object) -> Iterator[Page]:
    usual = {"name": name, "tabs": (), "finder": None, "about": "", "expiring": ()}
    for file_name, shown, pager in paginate(rows, f"{name}.html"):
        yield Page(f"lists/{file_name}", "list.html", section, usual | context | {"rows": shown, "pager": pager})


def pages(contents: Contents, finder: Finder) -> Iterator[Page]:
    """Yield all the pages that list claims, features, rules, commands and tests."""
    rows, counts = contents.counted_rows, contents.tally.legend
    tabs = [
        Tab("claims", "all", len(rows)),
        *(Tab(name, name, number, is_state=True) for name, number in counts.items()),
    ]
    yield from _list("claims", "claims", rows, title="Claims", tabs=tabs, finder=finder)
    for word in Word:
        found = (row for row in rows if contents.claims[row.id].verdict is word)
        listed = [row if contents.claims[row.id].supported else contents.explained(row.id) for row in found]
        yield from _list(word, "claims", listed, title=f"Claims: {VERDICTS[word]}", about=word.meaning, tabs=tabs)

    about = "Guarantees that their evidence does not support, or whose tests show nothing. Failures come first."
    listed = [contents.explained(claim_id) for claim_id in contents.needing_attention]
    yield from _list(
        "attention", "claims", listed, title="Needs attention", about=about, expiring=contents.expiring[:PAGE_LENGTH]
    )
    about = "These claims are not guarantees, so the gate does not hold them."
    listed = [contents.explained(claim_id) for claim_id in contents.others_failing]
    yield from _list("others-failing", "claims", listed, title="Other failing claims", about=about)
    for section in gate_of(contents).sections:
        if section.preview.more:
            yield from _list(section.name, "gate", section.rows, title=section.title, about=section.meaning)
    for kind, keys in contents.keys_by_kind.items():
        listed = [contents.row(key) for key in keys]
        yield from _list(SECTIONS[kind], "subjects", listed, title=KINDS[kind].many, tabs=kind_tabs(contents))

    tests = [
        ListedTest(Link(test.identity, contents.test_page(test.key)), test.execution)
        for test in map(contents.assessment.tests_by_key.__getitem__, contents.test_folders)
    ]
    tests.sort(key=lambda test: not (test.execution and test.execution.outcome.failed))
    for name, shown, pager in paginate(tests, "tests.html"):
        yield Page(f"lists/{name}", "tests.html", "tests", {"tests": shown, "pager": pager})


def change_pages(contents: Contents) -> Iterator[Page]:
    """Yield, for each commit at which tests last ran, the pages that list every file that has changed since."""
    for commit in contents.commits_with_listed_changes:
        context = {"commit": contents.links.commit(commit), "comparison": contents.links.comparison(commit)}
        for name, shown, pager in paginate(contents.assessment.changed_since[commit], length=5 * PAGE_LENGTH):
            on_page = context | {"changes": contents.changes(shown), "pager": pager}
            yield Page(f"{folder_of_changes(commit)}/{name}", "changes.html", "claims", on_page)

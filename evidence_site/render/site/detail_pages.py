"""Prepares the page of each test, and of each subject such as a feature or a rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evidence_site.model.ledger import TestKey
from evidence_site.model.subjects import SECTIONS, Kind, page_folder
from evidence_site.model.verdicts import MemberVerdict, SubjectVerdict
from evidence_site.render.site.addresses import Link
from evidence_site.render.site.chips import Chip, chip_of
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.markdown import markdown
from evidence_site.render.site.routes import RouteView, run_view
from evidence_site.render.site.views import PAGE_LENGTH, Page, Row, paginate, truncated
from evidence_site.render.site.wording import KINDS

_ROUTES_PER_PAGE = 25


def of_test(contents: Contents, key: TestKey) -> Iterator[Page]:
    """Yield the page of one test, split into several if many claims name it."""
    test = contents.assessment.tests_by_key[key]
    execution, in_run = test.execution, contents.run_rows.get(test.identity)
    # The judged ledger may hold another row than the published run's.
    failure = in_run if in_run and in_run.outcome.failed and in_run != execution else None
    context = {
        "name": test.identity,
        "runner": key.runner,
        "file": contents.links.file(key.path),
        "present": test.present,
        "whole_file": contents.test_page(TestKey(key.runner, key.path)) if key.case else None,
        "run": execution and run_view(contents, execution),
        "reason": execution and execution.reason,
        "elsewhere": execution and execution.commit != contents.evidence.published_commit,
        "failure_outside": failure and run_view(contents, failure),
        "digest_matches": test.digest_matches,
        "reproduce": test.reproduce,
        "cases": truncated(contents.cases(failure or execution), PAGE_LENGTH),
    }
    rows = [contents.row(subject, with_kind=True) for subject in contents.subjects_by_test.get(key, ())]
    for name, shown, pager in paginate(rows):
        on_page = context | {"rows": shown, "pager": pager}
        yield Page(f"{contents.test_folders[key]}/{name}", "test.html", "tests", on_page)


def of_subject(contents: Contents, subject: SubjectVerdict) -> Iterator[Page]:
    """Yield the page of one feature, rule or other group, split into several pages if it has many parts."""
    context, folder = subject_context(contents, subject), page_folder(subject.kind, subject.id)
    # A command may be covered by every test file, so its tests are split into pages along with its members.
    parts = [*context["members"], *context["routes"]]
    length = _ROUTES_PER_PAGE if len(context["routes"]) > _ROUTES_PER_PAGE else PAGE_LENGTH
    for name, shown, pager in paginate(parts, length=length):
        members = [part for part in shown if isinstance(part, Row)]
        on_page = {"members": members, "routes": shown[len(members) :], "pager": pager}
        yield Page(f"{folder}/{name}", "subject.html", "subjects", context | on_page)


def subject_context(contents: Contents, subject: SubjectVerdict) -> dict[str, Any]:
    """Return the template variables of a feature, rule or other group that both its page and the single-file report
    use.
    """
    subjects, links = contents.subjects, contents.links
    tools = [subjects[key] for key in subject.part_of if subjects[key].alias_of]
    deciding_first = sorted(
        subject.members, key=lambda member: member.state is not subject.state or member.state.supports
    )
    rule_class = "blocking" if subject.blocking else "advisory"
    files = {
        "MCP tools": [Link(tool.id) for tool in tools],
        "Programs": [Link(program) for program in subject.programs],
        "Mechanisms": [links.file(path) for path in subject.mechanisms],
        "Scenarios": [links.file(path) for path in subject.scenarios],
        "Declared in": [links.line(subject.file, subject.line)],
    }
    return {
        "subject": subject,
        "look": chip_of(subject),
        "reason": _reason(subject),
        "kind": KINDS[subject.kind],
        "list": f"lists/{SECTIONS[subject.kind]}.html",
        "bar": contents.bar(subject),
        "description": markdown(subject.description, 2),
        "members": [_member_row(contents, member) for member in deciding_first],
        "routes": [RouteView(contents, route) for route in subject.routes],
        "findings": truncated(subject.findings, PAGE_LENGTH),
        "flags": list(filter(None, [subject.status, rule_class if subject.kind is Kind.RULE else ""])),
        "part_of": contents.part_of(subject.key, *(tool.key for tool in tools)),
        "files": [(role, listed) for role, listed in files.items() if listed],
    }


def _member_row(contents: Contents, member: MemberVerdict) -> Row:
    row = contents.row(member.key, with_kind=True)
    if not member.resolved:
        return replace(row, look=Chip(member.verdict), flags=("resolves to nothing",))
    return row if member.carries_proof else replace(row, flags=(*row.flags, "not counted"))


def _reason(subject: SubjectVerdict) -> str:
    sentences = [remark.detail for remark in subject.remarks]
    if not subject.withheld:
        sentences.insert(0, "Every part that can carry proof is proven." if subject.green else subject.detail)
    return " ".join(sentences)

"""Checks the tests that `link` is given, and saves one answer: the claim, the subject index and perhaps a review."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evidence_site.adopt.drafts import parse_place, tests_near
from evidence_site.adopt.from_documents import CANDIDATES_COMMENT, Unquoted
from evidence_site.adopt.from_tests import traced_implementation
from evidence_site.assess.accepting import accept
from evidence_site.assess.judge import Judge
from evidence_site.catalog.editing import EditedFile, Proposed, Value, claims_file_for, save
from evidence_site.catalog.misnamed import lacked_case
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.errors import Refused, UnknownId
from evidence_site.model.ledger import TestKey
from evidence_site.model.linked import Linked
from evidence_site.model.paths import join_test
from evidence_site.project.files import write_atomically
from evidence_site.record.last_run import LastRun


@dataclass(frozen=True)
class Answer:
    """A person's decision about a documented statement: the tests that prove it, or the status and note with which it
    is waived.
    """

    tests: Sequence[TestKey] = ()
    status: str = GUARANTEED
    note: str = ""


def existing_test(workspace: Workspace, typed: str) -> TestKey:
    """Return the test that the user typed. Raises an error with the nearest names if it is certainly not there."""
    checkout, runners = workspace.checkout, workspace.runners
    path, case = parse_place(checkout, runners, typed.strip())
    if path not in checkout.files:
        raise UnknownId("test file", path, tests_near(path, runners, checkout))
    if not (runner := runners.owner(path)):
        raise Refused(
            f"No runner runs {path}, so it cannot be a claim's test. Add it to a runner's `tests` in evidence.toml."
        )
    key = TestKey(runner.name, path, case)
    if case and runner.preset.by_hand:
        raise Refused(f"{path} is a procedure, which is signed off whole and has no cases.")
    if (alike := lacked_case(workspace, key)) is not None:
        raise UnknownId("test", join_test(path, case), [join_test(path, name) for name in alike])
    if runner.preset.subtest_mark and runner.preset.outer_test(case) != case:
        _refuse_absent_part(workspace, key)
    return key


def _refuse_absent_part(workspace: Workspace, key: TestKey) -> None:
    """Raise an error if a test certainly has no parameter or subtest that this name or glob selects."""
    preset = workspace.runners.by_name[key.runner].preset
    # A parameter's id may hold any bracket, but the name always ends with the one that closes it.
    if preset.subtest_mark == "[" and not key.case.endswith(("]", "*", "?")):
        raise Refused(f"{join_test(key.path, key.case)} has a `[` that is not closed. End the name with `]`.")
    judge = Judge.of(workspace)
    file_row = judge.rows.get(key._replace(case=""))
    if not file_row or file_row.partial or judge.facts.may_differ(file_row):
        return
    parts = LastRun.of(workspace.checkout).parts_of(preset.outer_test(key.case), file_row)
    typed_names = set(preset.names_for(key.path, key.case))
    for name in parts:
        # Some reports list a parameter, but not the subtests inside it.
        may_be_inside = name in typed_names
        if (
            may_be_inside
            or key.case in preset.names_for(key.path, name)
            or preset.globs_for(key.path, name, [key.case])
        ):
            return
    if parts and not (preset.is_glob(key.case) and key.case.count(preset.subtest_mark) > 1):
        raise UnknownId("test", join_test(key.path, key.case), [join_test(key.path, name) for name in parts])


def save_answer(
    workspace: Workspace, subject: str | Unquoted, answer: Answer, into: Path | None, new_id: str | None = None
) -> Linked:
    """Save a decision about which tests prove a statement. `subject` is the id of the claim to change, or a sentence
    for a new claim to quote. Either claim gets the id `new_id`, if that is given.

    The generated index of claims, features and rules is refreshed too.
    """
    checkout, claims = workspace.checkout, workspace.claims
    # This also refuses a dialect that is only read.
    path = claims_file_for(checkout, workspace.config, into)
    keys: dict[str, Value] = {}
    if isinstance(subject, str) and subject not in claims.by_id:
        raise UnknownId("claim", subject, claims.by_id)
    has_implementation = isinstance(subject, str) and claims.by_id[subject].implementation
    if not has_implementation and (code := _implementation(workspace, answer.tests)):
        keys["implementation"] = _one_or_list(code)
    if answer.tests:
        keys["test"] = _one_or_list([join_test(test.path, test.case) for test in answer.tests])
    if answer.note:
        keys["note"] = answer.note
    keys["status"] = answer.status
    if isinstance(subject, str):
        claim_id, file = new_id or subject, EditedFile(checkout, claims.places[subject].file)
        if answer.tests:
            file.remove_comment("claims", subject, CANDIDATES_COMMENT)
        if new_id:
            keys["id"] = new_id
        file.update("claims", subject, keys)
    else:
        claim_id, file = new_id or subject.unused_id(claims.by_id), EditedFile(checkout, path)
        file.append("claims", subject.entry(claim_id) | keys)
    claim = Workspace(checkout, Proposed(checkout, {file.path: file.content()})).claims.by_id.get(claim_id)
    if claim is None:
        raise Refused(f"`claims` in evidence.toml does not name {file.path}, so nothing was written. Add it there.")
    written = save(checkout, [file])
    return Linked(**claim.model_dump(include=set(Linked.model_fields)), written=written)


def _implementation(workspace: Workspace, tests: Sequence[TestKey]) -> list[str]:
    """Return the code that is most particular to these tests, as far as the last local run traced them."""
    last_run = LastRun.of(workspace.checkout)
    found = (
        name
        for test in tests
        for name in traced_implementation(test, last_run.table(test.runner), workspace.runners, workspace.inputs)
    )
    return list(dict.fromkeys(found))


def _one_or_list(names: list[str]) -> Value:
    return names[0] if len(names) == 1 else names


@dataclass(frozen=True)
class ReviewedAnswer:
    """A decision from the `link` dialogue that was saved together with a review, and what is needed to undo it."""

    linked: Linked
    # The content of each written file before and after. It is None before for a file that is new.
    files: dict[Path, tuple[bytes | None, bytes]]

    def undo(self) -> None:
        """Restore the files that saving this decision changed. Raises Refused, and restores none, if any was changed
        since.
        """
        for file, (_, after) in self.files.items():
            if _content(file) != after:
                raise Refused(f"{file} was changed since that answer, so it cannot be taken back here.")
        for file, (before, after) in self.files.items():
            if before is None:
                file.unlink()
            else:
                write_atomically(file, before, as_read=after)


def save_with_review(
    workspace: Workspace, subject: str | Unquoted, answer: Answer, into: Path | None
) -> ReviewedAnswer:
    """Save a person's decision about which tests prove a claim, and their review of that claim. If no review can be
    recorded, nothing is kept.
    """
    root, places = workspace.root, workspace.claims.places
    edited = places[subject].file if isinstance(subject, str) and subject in places else None
    paths = (edited or claims_file_for(workspace.checkout, workspace.config, into), workspace.config.site.index)
    before = {path: _content(root / path) for path in paths}
    linked = save_answer(workspace, subject, answer, into)

    def saved(written: Sequence[str]) -> ReviewedAnswer:
        files = {(root / path).resolve(): (before.get(path), (root / path).read_bytes()) for path in written}
        return ReviewedAnswer(linked, files)

    try:
        now = Workspace.open(root)
        return saved([*linked.written, *accept(now.declarations, Judge.of(now), [linked.id], now.today)])
    except Refused:
        saved(linked.written).undo()
        raise


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None

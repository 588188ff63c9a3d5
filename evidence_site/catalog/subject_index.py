"""The committed subject index: structure only, so neither recording nor upgrading makes it drift."""

import difflib
import json

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import Problem, nearest
from evidence_site.model.config import SUBJECT_INDEX_PATH
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import is_glob, split_test
from evidence_site.model.subjects import (
    SECTIONS,
    IndexedKind,
    IndexedPage,
    IndexedRoute,
    IndexedSubject,
    Kind,
    Subject,
    SubjectIndex,
    page_folder,
)
from evidence_site.repository.files import decode, write_atomically
from evidence_site.repository.generated import SITE_FOLDER

_CATEGORIES = {"suite": "e2e", "crate": "integration"}
_SCENARIO = "scenario"
_HINTED_PATHS = 20


def index_json(workspace: Workspace) -> str:
    subjects = {key: _indexed(subject, workspace) for key, subject in sorted(workspace.subjects.items())}
    runners = workspace.runners
    reached = {key.path for key in workspace.named_tests}
    index = SubjectIndex(
        schema="evidence-site-subjects/v1",
        generated="by `evidence-site generate site`; commit it, and do not edit it",
        generator={"id": "evidence-site"},
        route=f"/{SITE_FOLDER}/",
        kinds=[IndexedKind(kind=kind, section=SECTIONS.get(kind)) for kind in Kind],
        categories=[*_CATEGORIES.values(), _SCENARIO],
        pages=[IndexedPage(kind=s.kind, subject=key, path=s.page) for key, s in subjects.items() if s.page],
        subjects=subjects,
        excluded=sorted(
            runners.identity(TestKey(runner.name, path))
            for runner in runners
            for path in runners.files_of(runner)
            if path not in reached
        ),
    )
    return index.to_json()


def _indexed(subject: Subject, workspace: Workspace) -> IndexedSubject:
    folder = page_folder(subject.kind, subject.id)
    routes = [
        IndexedRoute(
            via=route.via,
            test=route.identity,
            path=route.path,
            category=_CATEGORIES.get(workspace.runners.by_name[route.runner].preset.name) if route.runner else None,
            inputs=sorted(route.inputs) or None,
        )
        for route in subject.routes
    ]
    routes += (IndexedRoute(via=_SCENARIO, path=path, category=_SCENARIO) for path in sorted(subject.scenarios))
    return IndexedSubject(
        kind=subject.kind,
        id=subject.id,
        status=subject.status or None,
        page=folder and f"/{SITE_FOLDER}/{folder}/",
        alias_of=subject.alias_of,
        programs=subject.programs,
        members=subject.members,
        routes=routes,
        mechanisms=subject.mechanisms,
        findings=[finding for finding in subject.findings if finding.code != "dangling_member"],
    )


def _stored(workspace: Workspace) -> str | None:
    data = workspace.checkout.read(SUBJECT_INDEX_PATH)
    return None if data is None else decode(data, SUBJECT_INDEX_PATH, errors="replace")


def _same_structure(stored: str, wanted: str) -> bool:
    """Line ends and a formatter's layout are no drift."""
    try:
        return stored == wanted or bool(json.loads(stored) == json.loads(wanted))
    except (ValueError, RecursionError):
        return False


def write_index(workspace: Workspace) -> bool:
    """Returns whether the file changed."""
    wanted = index_json(workspace)
    if _same_structure(_stored(workspace) or "", wanted):
        return False
    write_atomically(workspace.root / SUBJECT_INDEX_PATH, wanted)
    return True


def index_drift(workspace: Workspace) -> list[str]:
    """The lines of a diff from the stored index to what it should be; none if they agree."""
    stored, wanted = _stored(workspace), index_json(workspace)
    if _same_structure(stored or "", wanted):
        return []
    before = SUBJECT_INDEX_PATH + (" (missing)" if stored is None else "")
    after = f"{SUBJECT_INDEX_PATH} (regenerated)"
    return list(difflib.unified_diff((stored or "").splitlines(), wanted.splitlines(), before, after, lineterm=""))


def missing_paths(workspace: Workspace) -> list[Problem]:
    """Each path that a claim names and that matches no file git sees."""
    problems: list[Problem] = []
    for claim in workspace.claims.by_id.values():
        place = workspace.claims.places[claim.id]
        tests = [split_test(test)[0] for test in claim.test]
        for path in dict.fromkeys([*claim.source, *claim.implementation, *tests]):
            if path in tests and is_glob(path):
                cause = "but a test is one file. List the files"
            elif not workspace.inputs.exists(path):
                alike = nearest(path, workspace.checkout.files, 0.8) if len(problems) < _HINTED_PATHS else []
                cause = "which matches no file that git sees. " + (
                    f"Correct it; the nearest is {alike[0]}" if alike else "Correct it, or add the file"
                )
            else:
                continue
            problems.append(Problem(place.file, place.line, f"{claim.id} names {path}, {cause}."))
    return problems

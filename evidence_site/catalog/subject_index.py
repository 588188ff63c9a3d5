"""Writes and checks the subject index, a committed JSON file that lists the claims, features and their tests.

It holds no results, so neither recording a run nor upgrading makes it out of date.
"""

import difflib
import json

from evidence_site.catalog.routes import claim_routes
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.ledger import TestKey
from evidence_site.model.site_marks import SITE_FOLDER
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
from evidence_site.model.text import decode
from evidence_site.project.files import write_atomically

_CATEGORIES = ("e2e", "integration")
_SCENARIO = "scenario"
_NOT_COMPARED = {"excluded": None}


def index_json(workspace: Workspace) -> str:
    """Return the JSON text of the subject index, the generated file that lists the repository's claims, features, rules
    and commands.
    """
    subjects = {key: _indexed(subject, workspace) for key, subject in sorted(workspace.subjects.items())}
    runners = workspace.runners
    reached = {key.path for key in workspace.named_tests}
    index = SubjectIndex(
        schema="evidence-site-subjects/v1",
        generated="by `evidence-site generate site`; commit it, and do not edit it",
        generator={"id": "evidence-site"},
        route=f"/{SITE_FOLDER}/",
        kinds=[IndexedKind(kind=kind, section=SECTIONS.get(kind)) for kind in Kind],
        categories=[*_CATEGORIES, _SCENARIO],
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
    folder, typed = page_folder(subject.kind, subject.id), subject.routes
    if subject.kind is Kind.CLAIM and subject.id in workspace.links.by_claim:
        # A link moves with its test, and that is no drift.
        typed = claim_routes(workspace.claims.by_id[subject.id], workspace.runners, workspace.config)
    routes = [
        IndexedRoute(
            via=route.via,
            test=route.identity,
            path=route.path,
            category=workspace.runners.by_name[route.runner].preset.category if route.runner else None,
            inputs=sorted(route.inputs) or None,
        )
        for route in typed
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
        findings=[
            f.model_copy(update={"message": f.indexed_as or f.message})
            for f in subject.findings
            if f.code != "dangling_member"
        ],
    )


def _stored(workspace: Workspace) -> str | None:
    data = workspace.checkout.read(workspace.config.site.index)
    return None if data is None else decode(data, workspace.config.site.index, errors="replace")


def _same_structure(stored: str, wanted: str) -> bool:
    """Return whether two versions of the generated index of claims, features and rules agree, ignoring layout and the
    list of test files that nothing names.
    """
    try:
        return stored == wanted or bool(json.loads(stored) | _NOT_COMPARED == json.loads(wanted) | _NOT_COMPARED)
    except (ValueError, TypeError, RecursionError):
        return False


def write_index(workspace: Workspace) -> bool:
    """Write the generated index of claims, features and rules if it is out of date, and return whether it was."""
    wanted = index_json(workspace)
    if _same_structure(_stored(workspace) or "", wanted):
        return False
    write_atomically(workspace.root / workspace.config.site.index, wanted)
    return True


def index_drift(workspace: Workspace) -> list[str]:
    """Return the lines of a diff from the stored index of claims, features and rules to what it should be. There are
    none if it is up to date.
    """
    stored, wanted = _stored(workspace), index_json(workspace)
    if _same_structure(stored or "", wanted):
        return []
    before = workspace.config.site.index + (" (missing)" if stored is None else "")
    after = f"{workspace.config.site.index} (regenerated)"
    return list(difflib.unified_diff((stored or "").splitlines(), wanted.splitlines(), before, after, lineterm=""))

"""Makes and checks two things that a release holds for an auditor.

The redline is the HTML comparison with the previous release. The sheets are the spreadsheets and other files that
claims were imported from.
"""

from contextlib import suppress

from evidence_site.archive.comparing import compared, compared_from_archive, passages_at
from evidence_site.archive.freezing import AuditorsPack, JudgedCommit
from evidence_site.catalog.imports import imported_sources, source_files
from evidence_site.catalog.workspace import Workspace
from evidence_site.frozen import releases
from evidence_site.frozen.checking import Files, FrozenEvidence
from evidence_site.model.archive import Verification
from evidence_site.model.deciding import RULES_VERSION
from evidence_site.model.errors import EvidenceError
from evidence_site.model.redline import ComparedRelease, Redline
from evidence_site.model.words import few, short
from evidence_site.project.archive_branch import Branch
from evidence_site.project.files import parse_stored
from evidence_site.project.git import Git
from evidence_site.publish.disclosure import Disclosure
from evidence_site.render.redline import redline_page


def auditors_pack(name: str, judged: JudgedCommit, before: ComparedRelease | None) -> AuditorsPack:
    """Collect the spreadsheets that claims were imported from, and make the HTML comparison with `before`, if any."""
    workspace = judged.workspace
    files = _sheets(workspace)
    sheets = {source: bool(paths) and _disclosure(workspace).source for source, paths in _sources(workspace).items()}
    if before:
        after = compared(name, judged.artifact.manifest.commit, judged.assessment.evidence)
        redline = _with_passages(Redline(before=before, after=after), workspace)
        files |= {releases.REDLINE: redline_page(redline), releases.REDLINE_DATA: redline.to_json().encode()}
    return AuditorsPack(files, before.name if before else None, sheets)


def _disclosure(workspace: Workspace) -> Disclosure:
    return Disclosure.of(workspace.config, workspace.checkout, source=workspace.config.site.source)


def _with_passages(redline: Redline, workspace: Workspace) -> Redline:
    """Add the specifications' text at both commits to a comparison of two releases, if it may be published."""
    before, after = (
        side.model_copy(update={"passages": passages_at(workspace.checkout, side.commit)})
        for side in (redline.before, redline.after)
    )
    return _disclosure(workspace).redline(Redline(before=before, after=after))


def _sources(workspace: Workspace) -> dict[str, list[str]]:
    """Map each source that claims were imported from to its files in the commit itself, which a link is not."""
    committed = workspace.checkout.committed
    return {
        source.path: [
            path
            for path in source_files(committed, source.path)
            if path in committed.entries and path not in committed.links
        ]
        for source in imported_sources(committed, workspace.claims)
    }


def _own_sheets(workspace: Workspace) -> dict[str, bytes]:
    paths = (path for paths in _sources(workspace).values() for path in paths)
    return {releases.SHEETS_FOLDER + path: workspace.checkout.committed.read(path) or b"" for path in paths}


def _sheets(workspace: Workspace) -> dict[str, bytes]:
    """Return the imported files of a repository and its components that may be published, by their names in the zip."""
    found = _own_sheets(workspace)
    for name, table in workspace.config.components.items():
        files: dict[str, bytes] = {}
        # A component that cannot be read has no claims in the release, which says so.
        with suppress(EvidenceError):
            if table.path:
                files = _own_sheets(workspace.component(table.path))
            elif packed := workspace.checkout.committed.read(table.release or "", releases.RELEASE_BYTES):
                files = releases.unzipped(packed)
        for path, data in releases.below(releases.SHEETS_FOLDER, files).items():
            found[f"{releases.COMPONENTS_FOLDER}{name}/{releases.SHEETS_FOLDER}{path}"] = data
    return _disclosure(workspace).sheets(found)


def check_pack(
    found: Verification, frozen: FrozenEvidence, files: Files, git: Git | None, judged: JudgedCommit | None
) -> None:
    """Check that a release's comparison with the previous release, and its imported spreadsheets, were not altered.

    The outcome is added to `found`. `judged` is the release's commit, if this clone has it.
    """
    release, held = frozen.release, {name: data for name, data in files.items() if releases.is_sheet(name)}
    # An earlier version's release lists no sheets, and holds none.
    if judged or release.sheets is None:
        committed = _sheets(judged.workspace) if judged and release.sheets is not None else {}
        altered = [name for name in sorted({*held, *committed}) if held.get(name) != committed.get(name)]
        found.mismatches += (f"{name} is not as it is in the commit {short(release.commit)}." for name in altered)

    for name in (releases.REDLINE, releases.REDLINE_DATA):
        if (name in files) != bool(release.redline_against):
            found.mismatches.append(f"{name} {'was added' if name in files else 'is missing'}.")
            return
    if not release.redline_against:
        return
    redline = parse_stored(Redline, files[releases.REDLINE_DATA], releases.REDLINE_DATA)
    if files[releases.REDLINE] != redline_page(redline):
        found.mismatches.append(f"{releases.REDLINE} is not the page that {releases.REDLINE_DATA} gives.")
    elif redline.before.name != release.redline_against:
        found.mismatches.append(f"The redline is not against {release.redline_against}, as {releases.SUMMARY} says.")
    elif fault := _difference(redline.after, compared(release.name, release.commit, frozen.evidence)):
        found.mismatches.append(fault)
    elif git and judged:
        _check_against_history(found, redline, git, judged.workspace, is_of_earlier_rules=release.rules < RULES_VERSION)
    else:
        # The last line says why the commit was not judged again, and its cure is this one's too.
        found.not_checked.insert(-1, f"What the redline says of {redline.before.name}, and of the specifications.")


def _check_against_history(
    found: Verification, redline: Redline, git: Git, workspace: Workspace, *, is_of_earlier_rules: bool
) -> None:
    """Check what a comparison of two releases says of the earlier one, and of both commits' specifications."""
    earlier, branch = redline.before, Branch(git, workspace.config.ci.archive)
    if releases.path_of(earlier.name) not in branch.files:
        found.not_checked.append(
            f"What the redline says of {earlier.name}: this clone lacks that release. Run `{branch.fetch_command}`."
        )
    elif fault := _difference(earlier, compared_from_archive(branch, earlier.name)):
        found.mismatches.append(fault)
    else:
        found.checked.append(f"The redline agrees with this release's claims, and with those of {earlier.name}.")
    if _disclosure(workspace).source and not workspace.git.known_commits([earlier.commit]):
        found.not_checked.append(f"The redline's passages: this clone lacks the commit {short(earlier.commit)}.")
    elif _with_passages(redline, workspace) != redline:
        # Later rules may find other requirements in the same document.
        listed = found.rejudged if is_of_earlier_rules else found.mismatches
        listed.append("The specifications and quotes in the redline are not those of its two commits.")


def _difference(stated: ComparedRelease, true: ComparedRelease) -> str | None:
    """Name the claims that a comparison of two releases describes wrongly, or return None if there are none."""
    wrong = [name for name in stated.claims | true.claims if stated.claims.get(name) != true.claims.get(name)]
    if (stated.name, stated.commit) != (true.name, true.commit):
        wrong.insert(0, "the name or the commit")
    return f"The redline misstates {few(wrong)} of the release {true.name}." if wrong else None

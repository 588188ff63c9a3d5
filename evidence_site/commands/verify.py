"""The `verify` command, which checks that a release was not altered."""

from pathlib import Path

import click

from evidence_site.archive import verifying
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._options import FILE, examples, format_option, repo_folder, repo_option
from evidence_site.commands._output import answer
from evidence_site.commands.release import export_and_matrix
from evidence_site.frozen import releases
from evidence_site.frozen.signing import signers_in
from evidence_site.model import limits
from evidence_site.model.archive import Verification, slug_of
from evidence_site.model.errors import EXIT_FINDING, Missing, Refused, UnknownId
from evidence_site.project.archive_branch import Branch
from evidence_site.project.files import read_bytes
from evidence_site.project.git import Git
from evidence_site.publish.auditors_pack import check_pack
from evidence_site.render.archive_text import verification_lines


@click.command(epilog=examples("verify v1.2", "verify v1.2.zip --signers allowed_signers"))
@click.argument("name_or_zip")
@click.option(
    "--signers",
    type=FILE,
    metavar="FILE",
    help="A file that lists who may have signed the release, in the allowed_signers format of ssh-keygen.",
)
@format_option()
@repo_option
def verify(name_or_zip: str, signers: Path | None, output: str) -> None:
    """Check that the evidence of a release has not been altered.

    Give the name of a release, or the zip file that `release --out` wrote. In a clone of the repository, it also
    works the verdicts out again. It exits with 10 if anything differs, and says what it could not check.
    """
    found = _verify(repo_folder(), name_or_zip, signers)
    answer(output, found, verification_lines(found))
    if not found.passed:
        raise SystemExit(EXIT_FINDING)


def _verify(folder: Path, name_or_zip: str, signers_file: Path | None) -> Verification:
    """Verify a release that is given by its name in the archive, or as a zip. A zip needs no repository."""
    signers = signers_in(read_bytes(signers_file, limits.TYPED_FILE_BYTES), str(signers_file)) if signers_file else None
    git: Git | None
    if Path(name_or_zip).is_file() or name_or_zip.lower().endswith(".zip"):
        data, name = read_bytes(Path(name_or_zip), releases.RELEASE_BYTES), None
        try:
            git = Git.discover(folder)
        except Missing:
            git = None
    else:
        workspace = Workspace.open(folder)
        git, name = workspace.git, name_or_zip
        data = _stored_release(Branch(git, workspace.config.ci.archive), name)
    try:
        files = releases.unzipped(data)
    except Refused as error:
        return Verification(mismatches=[f"{name_or_zip}: {error}"])
    found = verifying.verify(files, signers, git, export_and_matrix, check_pack)
    if name and found.name and slug_of(found.name) != slug_of(name):
        found.mismatches.append(f"It is stored as {name}, and calls itself {found.name}.")
        found.passed = False
    return found


def _stored_release(branch: Branch, name: str) -> bytes:
    if not branch.tips:
        raise branch.missing()
    if releases.path_of(name) not in branch.files:
        newer = f"\nFor newer ones, run `{branch.fetch_command}`." if branch.git.remote_url() else ""
        raise Missing(f"{UnknownId('release', name, releases.names_in(branch))}{newer}")
    return releases.stored_zip(branch, releases.path_of(name))

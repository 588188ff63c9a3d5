"""`archive`, `history`, `release` and `verify`."""

from pathlib import Path

import click

from evidence_site.cli.common import (
    FILE,
    answer,
    examples,
    format_option,
    open_workspace,
    repo_folder,
    repo_option,
    warn,
)
from evidence_site.errors import EXIT_FINDING

_push_option = click.option("--push", is_flag=True, help="Also push the archive's branch to the remote.")


@click.command(epilog=examples("archive --from artifact --push"))
@click.option(
    "--from", "folders", multiple=True, required=True, type=FILE, metavar="DIR", help="One or more CI artifacts."
)
@_push_option
@format_option()
@repo_option
def archive(folders: tuple[Path, ...], push: bool, output: str) -> None:
    """Keep a run's verdicts in the archive, a git branch of their own.

    Your index, HEAD and files are not touched. The same run twice is one entry.
    """
    from evidence_site.catalog.workspace import Workspace
    from evidence_site.commands import archiving
    from evidence_site.presentation.archive_text import archived_lines

    done = archiving.archive(Workspace.open(repo_folder()), folders, push=push)
    answer(output, done, archived_lines(done))


@click.command(epilog=examples("history", "history lockout", "history lockout --format json"))
@click.argument("claim_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.  [default: 20; in JSON, all]")
@format_option()
@repo_option
def history(claim_id: str | None, limit: int | None, output: str) -> None:
    """Say since when a claim has held and when it last failed, or list all the archived runs.

    It follows the first parents of HEAD. A commit with no entry is a gap, never a pass.
    """
    from evidence_site.archive.history import RECENT_COMMITS
    from evidence_site.commands import archiving
    from evidence_site.presentation.archive_text import history_lines

    found = archiving.history(open_workspace(), claim_id)
    for warning in found.warnings:
        warn(warning)
    listed = found.model_copy(update={"entries": found.entries[:limit]})
    answer(output, listed, history_lines(found, limit or RECENT_COMMITS))


@click.command(epilog=examples("release v1.2 --from artifact --push", "release v1.2 --from artifact --out v1.2.zip"))
@click.argument("name")
@click.option("--from", "folder", required=True, type=FILE, metavar="DIR", help="The checked-out commit's CI artifact.")
@click.option("--out", type=FILE, metavar="FILE.zip", help="Also write the release to this new file.")
@click.option("--sign", "key", type=FILE, metavar="KEY", help="Sign it with this SSH key.")
@_push_option
@format_option()
@repo_option
def release(name: str, folder: Path, out: Path | None, key: Path | None, push: bool, output: str) -> None:
    """Freeze the checked-out commit's evidence in the archive, under a name.

    A red release is frozen as red, and no release is ever replaced.
    """
    from evidence_site.commands import archiving
    from evidence_site.presentation.archive_text import release_lines

    workspace = open_workspace()
    frozen = archiving.release(workspace, name, folder, out, key, push=push)
    answer(output, frozen, release_lines(frozen, workspace.config.ci.archive, out, pushed=push))


@click.command(epilog=examples("verify v1.2", "verify v1.2.zip --signers allowed_signers"))
@click.argument("name_or_zip")
@click.option("--signers", type=FILE, metavar="FILE", help="Who may have signed it, as ssh-keygen's allowed_signers.")
@format_option()
@repo_option
def verify(name_or_zip: str, signers: Path | None, output: str) -> None:
    """Check that a release's evidence was not altered, and derive its verdicts again.

    It exits 10 on any mismatch, and says what it could not check.
    """
    from evidence_site.commands import archiving
    from evidence_site.presentation.archive_text import verification_lines

    found = archiving.verify(repo_folder(), name_or_zip, signers)
    answer(output, found, verification_lines(found))
    if not found.passed:
        raise SystemExit(EXIT_FINDING)

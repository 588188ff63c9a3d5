"""`fetch`: downloads a CI artifact."""

import sys
from pathlib import Path

import click

from evidence_site.catalog.workspace import Workspace
from evidence_site.ci import fetching
from evidence_site.ci.artifact import read_artifact
from evidence_site.ci.choosing import Choice
from evidence_site.ci.fetching import existing_ledger, save_artifact, save_ledger
from evidence_site.commands._options import FILE, examples, format_option, repo_folder, repo_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.model.errors import Missing
from evidence_site.model.words import count, few, short
from evidence_site.render.terminal import plain


def _progress(step: str) -> None:
    if sys.stderr.isatty():
        note(step, err=True)


def fetched(workspace: Workspace) -> Choice:
    return fetching.fetch(workspace, warn, _progress)


@click.command(epilog=examples("fetch --out artifact", "fetch --out artifact --ledger-out .evidence/ledger.json"))
@click.option("--out", required=True, type=FILE, metavar="DIR", help="Where the artifact goes.")
@click.option("--ledger-out", type=FILE, metavar="FILE", help="Also put the run's rows into this ledger.")
@click.option("--components", is_flag=True, help="Only add the components' artifacts to the one in DIR.")
@format_option()
@repo_option
def fetch(out: Path, ledger_out: Path | None, components: bool, output: str) -> None:
    """Download the CI artifact of HEAD, or of its nearest ancestor.

    It reads GITHUB_TOKEN or GH_TOKEN (else `gh auth token`), or GITLAB_TOKEN.
    """
    if ledger_out and ledger_out.resolve().is_relative_to(out.resolve()):
        raise click.UsageError("--ledger-out is inside --out, which holds the artifact alone. Name another place.")
    workspace = Workspace.open(repo_folder())
    if components:
        whole = fetching.with_components(read_artifact(out), workspace, warn, _progress)
        save_artifact(whole, whole.doubts, out)
        names = [name for name in workspace.config.components if whole.of_component(name)]
        answer(output, whole.manifest, [plain(f"{out} has the artifacts of: {few(names) or 'no component'}.")])
        return
    if ledger_out:
        existing_ledger(workspace, ledger_out)
    choice = fetched(workspace)
    if choice.artifact is None:
        raise Missing(choice.reason)
    for remark in choice.passed_over:
        warn(remark)
    artifact, manifest = choice.artifact, choice.artifact.manifest
    save_artifact(artifact, choice.doubts, out)
    if ledger_out and choice.doubts:
        raise Missing(
            f"{out} is written, but not {ledger_out}: a ledger holds the latest results, and a newer run cannot be "
            "read. Run CI again, then fetch again."
        )
    if ledger_out:
        save_ledger(workspace, artifact, ledger_out)

    behind = workspace.git.commits_between(manifest.commit, workspace.checkout.require_head())
    distance = f"{count(behind, 'commit')} before HEAD" if behind else "which is HEAD"
    lines = [f"Wrote {out} with the artifact of {short(manifest.commit)}, {distance}."]
    listed = {"failed": artifact.failures, "absent": manifest.absent}
    lines += (f"  {label}: {few(names)}" for label, names in listed.items() if names)
    if choice.doubts:
        lines.append("  A newer run cannot be read, so a site built from this one is at best unknown.")
    if ledger_out:
        lines.append(f"Wrote {ledger_out}.")
    answer(output, manifest, map(plain, lines))

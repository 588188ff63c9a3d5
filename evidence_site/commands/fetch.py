"""`fetch`: downloads a CI artifact."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from evidence_site.archive.kept_runs import kept_run
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci import fetching
from evidence_site.ci.artifact import Artifact, read_artifact
from evidence_site.ci.choosing import Choice, doubt_from
from evidence_site.ci.fetching import existing_ledger, save_artifact, save_ledger
from evidence_site.ci.services.remote import Remote
from evidence_site.commands._options import FILE, examples, format_option, repo_folder, repo_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.model.errors import EvidenceError, Missing
from evidence_site.model.words import count, few, short
from evidence_site.publish.disclosure import Disclosure
from evidence_site.render.terminal import plain


def _progress(step: str) -> None:
    if sys.stderr.isatty():
        note(step, err=True)


def fetched(workspace: Workspace) -> Choice:
    """Download the best CI artifact for the checked-out commit, with the artifacts of included repositories
    (components) packed inside it.
    """
    choice = fetching.fetch(workspace.checkout, workspace.config.ci, warn, _progress)
    if choice.artifact:
        choice.artifact = _with_components(replace(choice.artifact, doubts=choice.doubts), workspace)
        choice.doubts = choice.artifact.doubts
    return choice


def _with_components(artifact: Artifact, workspace: Workspace, product: Remote | None = None) -> Artifact:
    """Return a CI artifact with the artifact of each included submodule packed inside it, and warn of the submodules
    that have none.

    `product` is the remote of the outermost repository, for which the tokens in the environment are meant.
    """
    product = product or Remote.parse(workspace.git.remote_url() or "")
    found, doubts = {}, [*artifact.doubts]
    for name, table in workspace.config.components.items():
        if not table.path:
            continue
        try:
            component = workspace.component(table.path)
            choice = _component_run(name, component, product)
        except EvidenceError as error:
            choice = Choice(reason=str(error))
        if choice.artifact:
            found[name] = _with_components(replace(choice.artifact, doubts=choice.doubts), component, product)
        else:
            warn(f"No artifact of the component {name} was fetched. {choice.reason}")
            doubts += (f"In the component {name}: {doubt}" for doubt in choice.doubts)
    return replace(artifact.carrying(found), doubts=list(dict.fromkeys(doubts)))


def _component_run(name: str, component: Workspace, product: Remote) -> Choice:
    """Find a CI run of the commit at which an included repository is pinned, on the CI service or in that repository's
    archive, or else a run of an ancestor.
    """
    pinned, settings = component.checkout.require_head(), component.config.ci
    choice = fetching.fetch(component.checkout, settings, warn, _progress, product)
    if choice.artifact and choice.artifact.manifest.commit == pinned:
        return choice
    kept = kept_run(component.git, settings.archive, pinned)
    if kept.artifact:
        note(f"The component {name} has no artifact of {short(pinned)}, so the run in its release is used.", err=True)
        # Every artifact expires. One that is damaged or missing may be of a later run that failed.
        damaged = (unread for unread in choice.unread if unread.candidate.commit == pinned and not unread.expired)
        kept.doubts += map(doubt_from, damaged)
        return kept
    lacks = f"{kept.reason} Run its CI on {short(pinned)}, and keep that run with `evidence-site release`."
    if choice.artifact:
        warn(f"The component {name} has no artifact of {short(pinned)}, so an earlier commit's is used. {lacks}")
    return replace(choice, reason=f"{choice.reason} {lacks}", doubts=choice.doubts + kept.doubts)


@click.command(epilog=examples("fetch --out artifact", "fetch --out artifact --ledger-out .evidence/ledger.json"))
@click.option("--out", required=True, type=FILE, metavar="DIR", help="The folder to write the artifact to.")
@click.option(
    "--ledger-out",
    type=FILE,
    metavar="FILE",
    help="Also add the run's results to this ledger, the file that holds each test's latest result.",
)
@click.option(
    "--components",
    is_flag=True,
    help="Only download the results of the components (other repositories that your claims rest on), and add "
    "them to the artifact that is in --out already.",
)
@format_option()
@repo_option
def fetch(out: Path, ledger_out: Path | None, components: bool, output: str) -> None:
    """Download the results that CI recorded for this commit, or for the nearest commit before it.

    They come as a folder, the artifact, which other commands read with --from. On GitHub it needs GITHUB_TOKEN,
    GH_TOKEN or a login with `gh auth login`. On GitLab it needs GITLAB_TOKEN.
    """
    if ledger_out and ledger_out.resolve().is_relative_to(out.resolve()):
        raise click.UsageError("--ledger-out is inside --out, which holds the artifact alone. Name another place.")
    workspace = Workspace.open(repo_folder())
    # The artifact is uploaded where this repository's source can be read, which a component's may not be.
    disclosure = Disclosure.of(workspace.config, workspace.checkout, source=True)
    if components:
        whole = _with_components(read_artifact(out), workspace)
        save_artifact(disclosure.artifact(whole), whole.doubts, out)
        names = [name for name in workspace.config.components if whole.of_component(name)]
        answer(output, whole.manifest, [plain(f"{out} has the artifacts of: {few(names) or 'no component'}.")])
        return
    if ledger_out:
        existing_ledger(workspace.checkout, ledger_out)
    choice = fetched(workspace)
    if choice.artifact is None:
        raise Missing(choice.reason)
    for remark in choice.passed_over:
        warn(remark)
    artifact, manifest = choice.artifact, choice.artifact.manifest
    save_artifact(disclosure.artifact(artifact), choice.doubts, out)
    if ledger_out and choice.doubts:
        raise Missing(
            f"{out} is written, but not {ledger_out}: a ledger holds the latest results, and a newer run cannot be "
            "read. Run CI again, then fetch again."
        )
    if ledger_out:
        save_ledger(workspace.checkout, artifact, ledger_out)

    behind = workspace.git.commits_between(manifest.commit, workspace.checkout.require_head())
    distance = f"{count(behind, 'commit')} before HEAD" if behind else "which is HEAD"
    lines = [f"Wrote {out} with the artifact of {short(manifest.commit)}, {distance}."]
    listed = {"failed": artifact.failures, "absent": manifest.absent}
    lines += (f"  {label}: {few(names)}" for label, names in listed.items() if names)
    if choice.doubts:
        lines.append("  A newer run cannot be read, so a site built from this one will say that it may be out of date.")
    if ledger_out:
        lines.append(f"Wrote {ledger_out}.")
    answer(output, manifest, map(plain, lines))

"""The `generate site` command, which builds the site from a CI artifact or from the working tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from evidence_site.assess.assessing import assessment_of, components_of, judge_for
from evidence_site.assess.judge import Judge
from evidence_site.assess.publication import check_not_run_limit
from evidence_site.assess.reviews import Reviews
from evidence_site.catalog.misnamed import misnamings
from evidence_site.catalog.subject_index import index_drift, write_index
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.written import problems_in_breaks
from evidence_site.ci.choosing import Choice, artifact_files, choose, local_candidates
from evidence_site.ci.services import current
from evidence_site.commands._github import tell_github
from evidence_site.commands._help import CiOption, Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, presented_option, repo_option
from evidence_site.commands._output import answer, note, warn
from evidence_site.model import limits
from evidence_site.model.artifact import Evidence
from evidence_site.model.config import INDEX_ELSEWHERE, SITE_DATA_PATH
from evidence_site.model.errors import Refused
from evidence_site.model.site_marks import EXPORT_MARK, SITE_FOLDER
from evidence_site.model.subjects import IndexCheck
from evidence_site.project.files import read_bytes
from evidence_site.project.generated import has_mark
from evidence_site.publish.gathering import Repository, gather
from evidence_site.publish.writing import write_site
from evidence_site.record.output_paths import check_folder
from evidence_site.render.annotations import annotation, report_annotations
from evidence_site.render.job_summary import publication_summary
from evidence_site.render.report_text import summary_lines
from evidence_site.render.site.build import Site
from evidence_site.render.terminal import heading, plain


@dataclass(frozen=True)
class SiteRequest:
    """The options of one build of the site."""

    folders: Sequence[Path] = ()
    # Chooses among the CI service's artifacts, in place of `folders`.
    fetch: Callable[[Workspace], Choice] | None = None
    presented: str | None = None
    out: Path | None = None
    single_file: Path | None = None
    # None leaves it to `site.source`.
    source: bool | None = None


@dataclass(frozen=True)
class Generated:
    """What one build of the site produced."""

    evidence: Evidence
    overview: Path
    index_updated: bool
    # An artifact was asked for, and none could be used.
    unavailable: bool


@click.group()
@repo_option
def generate() -> None:
    """Build the site. Its only command is `generate site`."""


@generate.command(
    cls=Command, epilog=examples("generate site", "generate site --from artifact --out public", "generate site --check")
)
@click.option(
    "--from",
    "folders",
    multiple=True,
    type=FILE,
    metavar="DIR",
    cls=CiOption,
    help="Use the results of a CI run: a folder that `collect` or `fetch` wrote. Given several, it takes the "
    "one nearest to this commit.",
)
@click.option(
    "--fetch",
    "fetching",
    is_flag=True,
    cls=CiOption,
    help="Download the results of a CI run from GitHub or GitLab, and use those.",
)
@presented_option
@click.option(
    "--out",
    type=FILE,
    metavar="DIR",
    help="Write the site to DIR/evidence.  [default: the setting site.out, or site/public]",
)
@click.option(
    "--single-file",
    type=FILE,
    help="Also write all the verdicts to this one HTML file, to send to someone or to print.",
)
@click.option(
    "--source/--no-source",
    default=None,
    help="Whether the pages show the text of your tests, code and documents.  [default: the setting "
    "site.source, or no]",
)
@click.option(
    "--check",
    is_flag=True,
    help="Build nothing. Fail if a claim names a file, test or quote that is not there, or if the committed "
    "index of claims is out of date.",
)
@format_option()
@repo_option
def site(
    folders: tuple[Path, ...],
    fetching: bool,
    presented: str | None,
    out: Path | None,
    single_file: Path | None,
    source: bool | None,
    check: bool,
    output: str,
) -> None:
    """Build the site, which shows every claim with its verdict and its tests.

    It uses the results that are recorded already, and runs no test. It also writes the verdicts to
    site/data/evidence.json, and updates the index of claims, a small file that you commit.
    """
    if fetching and folders:
        raise click.UsageError("--fetch and --from each say where the artifact comes from. Use one of them.")
    if presented == "":
        raise click.UsageError("--presented is empty, so it names no commit. Use `--presented HEAD`.")
    workspace = open_workspace()
    if check:
        building = {"--from": folders, "--fetch": fetching, "--presented": presented, "--out": out}
        building |= {"--single-file": single_file, "--source": source}
        if ignored := [flag for flag, given in building.items() if given]:
            warn(f"--check builds no site, so it ignores {', '.join(ignored)}. Leave out --check to build one.")
        _check_site(workspace, output)
        return

    request = SiteRequest(folders, _fetched if fetching else None, presented, out, single_file, source)
    done = generate_site(workspace, request, warn)
    evidence = done.evidence
    if done.index_updated:
        note(f"Updated {workspace.config.site.index}. Commit it.", err=True)
    annotations = list(report_annotations(evidence.report))
    if done.unavailable:
        annotations.insert(0, annotation("warning", "The evidence is unavailable", [evidence.reason or ""]))
    tell_github(output, publication_summary(evidence), annotations)
    state = "" if evidence.is_local_build else f"{heading(evidence.state)}: "
    lines = [state + plain(evidence.summary), *(f"  {plain(r)}" for r in evidence.unconfirmed)]
    answer(output, evidence, [*lines, *summary_lines(evidence.report), f"The site is at {plain(done.overview)}"])


def _fetched(workspace: Workspace) -> Choice:
    # Only a build that fetches pays for importing an HTTP client.
    from evidence_site.commands.fetch import fetched

    return fetched(workspace)


def _check_site(workspace: Workspace, output: str) -> None:
    found = check_site(workspace)
    for finding in workspace.advisory_findings:
        warn(f"{finding.subject}: {finding.code}: {finding.message}")
    for path in found.orphaned_reviews:
        warn(f"{path} is a review that matches no claim. Delete it, or restore its claim.")
    drift = (
        f"{workspace.config.site.index} is missing or out of date. Run `evidence-site generate site`, and commit it."
    )
    is_ignored = workspace.git.rule_that_ignores(workspace.config.site.index)
    failures = [*found.problems, drift] if found.diff and not is_ignored else found.problems
    answer(
        output,
        found,
        map(plain, found.diff)
        if failures
        else ["The index of claims is up to date, and every path that a claim names exists."],
    )
    if failures:
        raise Refused("\n".join(failures))


def generate_site(workspace: Workspace, request: SiteRequest, warn: Callable[[str], None]) -> Generated:
    """Judge the repository, write its site, and update the generated index of claims, features and rules unless this
    runs in CI.
    """
    out, export = request.out or workspace.root / workspace.config.site.out, request.single_file
    _refuse_to_replace(workspace, out, export)
    workspace = workspace.disregarding([*artifact_files(request.folders), *filter(None, [export])])
    choice = request.fetch(workspace) if request.fetch else None
    if request.folders:
        choice = choose(workspace.checkout, *local_candidates(request.folders))
    judge = judge_for(workspace, choice, request.presented)
    components = components_of(judge, choice)
    assessment = assessment_of(judge, choice, components)
    evidence = assessment.evidence
    unavailable = choice is not None and not evidence.available
    for remark in (
        [f"the site has no CI results (its state is UNAVAILABLE). {evidence.reason}"]
        if unavailable
        else evidence.passed_over
    ):
        warn(remark)
    check_not_run_limit(workspace.config, workspace.checkout, evidence.report)

    source = workspace.config.site.source if request.source is None else request.source
    repository = Repository(
        assessment, workspace.checkout, judge.workspace.declarations, choice.artifact if choice else None
    )
    site = Site(gather(repository, source=source, archive=True, components=components))
    overview = write_site(site, workspace.root, out, workspace.root / SITE_DATA_PATH, export)
    for mistake in site.mistakes:
        warn(mistake)
    # In CI nobody would commit the index, and a later `--check` would pass on the rewritten file.
    in_ci = bool(choice and current.in_ci())
    if in_ci and index_drift(judge.workspace):
        warn(f"{workspace.config.site.index} is out of date. Run `evidence-site generate site` locally, and commit it.")
    return Generated(site.contents.evidence, overview, not in_ci and write_index(judge.workspace), unavailable)


def _refuse_to_replace(workspace: Workspace, out: Path, export: Path | None) -> None:
    """Stop the build if it would overwrite a file that evidence-site did not write."""
    check_folder(out)
    # A key that stands in every file of that kind, also in one that a merge has spoiled.
    own_keys = {SITE_DATA_PATH: b'"published_commit"', workspace.config.site.index: b'"generator"'}
    for name, key in own_keys.items():
        file = workspace.root / name
        content = read_bytes(file, limits.STORED_FILE_BYTES, name) if file.exists() else b""
        if content.strip() and key not in content:
            raise Refused(f"{name} was not written by evidence-site, so it is left alone. Move it away.")
    if export is None:
        return
    check_folder(export.parent)
    reserved = (workspace.config.ledger, workspace.config.baseline, *own_keys)
    if workspace.checkout.relative(export) in reserved or export.resolve().is_relative_to(out.resolve() / SITE_FOLDER):
        raise Refused(f"{export} is the place of another of evidence-site's files. Name another file.")
    if export.exists() and not (has_mark(export, EXPORT_MARK) or (export.is_file() and not export.stat().st_size)):
        raise Refused(f"{export} is not an earlier export, so it is left alone. Name another file.")


def check_site(workspace: Workspace) -> IndexCheck:
    """Find paths and names in the claims that do not exist, and whether the generated index of claims, features and
    rules is out of date.
    """
    problems = [*misnamings(workspace), *problems_in_breaks(workspace.checkout, workspace.claims)]
    found, index = [*map(str, problems)], workspace.config.site.index
    if workspace.config.components:
        for name, component in components_of(Judge.of(workspace), None).items():
            lacking = component.verdict.lacking
            found += (f"{claim} is named, but the component {name} has no such claim." for claim in lacking)
    if rule := workspace.git.rule_that_ignores(index):
        found.append(
            f'{rule} makes git ignore {index}, so CI never sees it. Set `index = "{INDEX_ELSEWHERE}"` under [site] '
            "in evidence.toml, run `evidence-site generate site`, and commit both."
        )
    reviews = Reviews(workspace.declarations, workspace.checkout, workspace.inputs, {})
    return IndexCheck(diff=index_drift(workspace), problems=found, orphaned_reviews=reviews.orphans)

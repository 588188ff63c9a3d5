"""`start` and `draft`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evidence_site.cli.adopting import done_lines, wishes_of, workflow_options
from evidence_site.cli.common import (
    FILE,
    answer,
    examples,
    format_option,
    note,
    open_workspace,
    repo_folder,
    repo_option,
    say,
    warn,
)
from evidence_site.errors import EXIT_FINDING
from evidence_site.model.words import count

if TYPE_CHECKING:
    from evidence_site.commands.adopting import Started
    from evidence_site.model.drafted import Drafted


@click.command(epilog=examples("start", "start --github --archive"))
@workflow_options
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Stop a runner after this long."
)
@repo_option
def start(github: bool, gitlab: bool, archive: bool, source: str | None, timeout: float | None) -> None:
    """Go from a project with tests to a site: set up, run the tests once, draft claims, and build.

    It commits nothing. A project that has GitHub's or GitLab's CI gets a workflow for it.
    It exits 10 if tests failed, after building the site.
    """
    from evidence_site.adoption.workflows import forge_in_use
    from evidence_site.commands import adopting
    from evidence_site.commands.recording import Voice
    from evidence_site.presentation.report_text import claim_line
    from evidence_site.presentation.run_text import record_lines
    from evidence_site.recording.running import RunOptions

    folder = repo_folder()
    wishes = wishes_of(github=github, gitlab=gitlab, archive=archive, source=source, usual=forge_in_use(folder))
    voice = Voice(partial(note, err=True), warn)
    started = adopting.start(
        folder, wishes, RunOptions(timeout=timeout), voice, lambda done: note("\n".join(done_lines(done)))
    )
    record = started.record
    if record:
        say(["", *record_lines(record.model_copy(update={"absent": []}))])
    if started.drafted and started.drafted.claims:
        new = {claim.id for claim in started.drafted.claims}
        note(f"\nDrafted {count(len(new), 'planned claim')} from tests that passed:")
        say(claim_line(claim) for claim in started.site.evidence.report.claims if claim.id in new)
    for task in started.adoption.to_do:
        warn(task)
    note("\n".join(["", f"The site is at {started.site.overview}", "", "Next:", *_next_lines(started)]))
    if record and (record.failures or any(stamp.exit_code for stamp in record.provenance)):
        raise SystemExit(EXIT_FINDING)


def _next_lines(started: "Started") -> Iterator[str]:
    adoption = started.adoption
    if not adoption.runners:
        yield "  Once there are tests, give their runner a table in evidence.toml, and run `evidence-site start` again."
        return
    if not started.site.evidence.report.claims:
        yield "  No test passed, so no claim was drafted. Mend that, then run `evidence-site start` again."
        return
    steps = [
        f"In {adoption.claims_path}, reword the claims that you mean to promise, and set them to `status: guaranteed`.",
        'git add -A && git commit -m "Add evidence-site"',
        "evidence-site run && evidence-site check --baseline && evidence-site generate site",
        'git add -A && git commit -m "Guard the guarantees"',
        adoption.publish,
    ]
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
    if adoption.ledger_ignored:
        yield "The evidence rests on CI's runs, so git ignores the ledger, the file of your local results."


@click.command(epilog=examples("draft", "draft tests/auth --limit 5", "draft tests/test_login.py::test_lockout"))
@click.argument("places", nargs=-1, metavar="[TEST_OR_FOLDER]...")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="At most this many.")
@click.option("--into", type=FILE, metavar="CLAIMS_FILE", help="Where they go.  [default: the first of `claims`]")
@format_option()
@repo_option
def draft(places: tuple[str, ...], limit: int, into: Path | None, output: str) -> None:
    """Append planned claims for tests that none names.

    Each sentence comes from its test's docstring, title or name, and `implementation` from what the test used in the
    last `run`. It runs no test.
    """
    from evidence_site.commands import adopting
    from evidence_site.presentation.terminal import plain

    drafted = adopting.draft(open_workspace(), places, limit, into)
    answer(output, drafted, map(plain, _drafted_lines(drafted)))


def _drafted_lines(drafted: "Drafted") -> Iterator[str]:
    if not drafted.claims:
        yield "There is no test that no claim names, so nothing was written."
        return
    for claim in drafted.claims:
        yield f"  {claim.id}  {claim.claim}"
    yield f"Added {count(len(drafted.claims), 'planned claim')} to {drafted.written[0]}."
    if drafted.unnamed:
        yield f"{count(drafted.unnamed, 'other test has', 'other tests have')} no claim."
    if not any(claim.implementation for claim in drafted.claims):
        yield "No local run has shown what these tests use, so name each `implementation` yourself."
    yield "Reword them, commit, then run `evidence-site run --needed`."

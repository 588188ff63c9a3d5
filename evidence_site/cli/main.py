"""The entry point, and the one place where an expected failure becomes a message and an exit code."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Any

import click

from evidence_site import __version__
from evidence_site.cli import (
    adopting,
    archiving,
    asking,
    challenging,
    collecting,
    fetching,
    gating,
    generating,
    importing,
    recording,
    serving,
    signing,
    starting,
)
from evidence_site.cli.common import examples, note, repo_option
from evidence_site.errors import EXIT_FINDING, EvidenceError

_EXIT_INTERRUPTED = 130
_NEXT_STEPS = {
    errno.ENOSPC: "Free some space, then try again.",
    errno.EACCES: "Check its permissions, or name another place.",
    errno.EROFS: "Name a place that can be written.",
}


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        try:
            return super().invoke(ctx)
        except EvidenceError as error:
            message, status = f"error: {error}", error.exit_code
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            step = _NEXT_STEPS.get(error.errno or 0, "Check the path, then try again.")
            message, status = f"error: {place}{error.strerror or error}. {step}", EXIT_FINDING
        except KeyboardInterrupt:
            message, status = "Interrupted. Nothing unfinished was recorded or published.", _EXIT_INTERRUPTED
        note(message, err=True)
        raise SystemExit(status)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples("start", "run", "generate site")
    + "\n\nExit codes: 0 done; 2 usage; 10 a finding, drift or refused input; 12 something needed is missing.",
)
@click.version_option(__version__, prog_name="evidence-site", message="%(prog)s %(version)s")
@repo_option
def cli() -> None:
    """Record what tests really ran, work out which claims that still proves, and publish the answer."""


for command in (
    starting.start,
    adopting.init,
    starting.draft,
    importing.import_,
    recording.run,
    recording.stamp,
    recording.record,
    signing.sign_off,
    asking.show,
    asking.claim,
    asking.proves,
    asking.subject,
    challenging.challenge,
    gating.check,
    gating.diff,
    gating.receipt,
    collecting.collect,
    fetching.fetch,
    generating.generate,
    archiving.archive,
    archiving.history,
    archiving.release,
    archiving.verify,
    serving.serve,
    serving.mcp,
    adopting.schema,
):
    cli.add_command(command)


def main() -> None:
    # Commands make many objects and few cycles. By default the collector walks them again and again, and once more at
    # exit. benchmarks/peers.py measures it.
    gc.set_threshold(1_000_000, 1, 1)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="evidence-site")

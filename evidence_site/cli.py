"""The command line's entry point, and the one place where an expected error becomes a message and an exit code."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from typing import Any

import click

from evidence_site import __version__
from evidence_site.commands import BY_TASK, load
from evidence_site.commands._options import examples, repo_option
from evidence_site.commands._output import note
from evidence_site.model.errors import EXIT_FINDING, EXIT_MISSING, BrokenInstall, EvidenceError, suggest

_EXIT_INTERRUPTED = 130
EXIT_CODES = {
    0: "The command did its work.",
    2: "The command line has a mistake.",
    EXIT_FINDING: "A test or a check failed, or an input was refused.",
    EXIT_MISSING: "Something that the command needs is missing.",
    _EXIT_INTERRUPTED: "The command was interrupted.",
}
_EXIT_CODES_HELP = "\b\nExit codes:\n" + "\n".join(f"  {code:<5}{meaning}" for code, meaning in EXIT_CODES.items())
_NEXT_STEPS = {
    errno.ENOSPC: "Free some space, then try again.",
    errno.EACCES: "Check its permissions, or name another place.",
    errno.EROFS: "Name a place that can be written.",
}


class _Commands(click.Group):
    """The top-level click group. It imports a command only when that is called, and turns errors into messages."""

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        try:
            return super().invoke(ctx)
        except (EvidenceError, BrokenInstall) as error:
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
        return [name for commands in BY_TASK.values() for name in commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load(cmd_name) if cmd_name in self.list_commands(ctx) else None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # A newcomer looks for the commands, so they come before the options.
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for task, commands in BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in self.list_commands(ctx):
            ctx.fail(f"No such command {args[0]!r}. {suggest(args[0], self.list_commands(ctx))}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=examples("start", "link README.md", "run --help") + "\n\n" + _EXIT_CODES_HELP,
)
@click.version_option(__version__, prog_name="evidence-site", message="%(prog)s %(version)s")
@repo_option
def cli() -> None:
    """Show which of a project's promises its tests really prove, on a site and in CI.

    A claim is a sentence about your project. A guarantee is a claim that you hold to a test. Each claim gets a
    verdict from the recorded test runs, and the gate fails a change that breaks a guarantee.
    """


def main() -> None:
    """Set the process up (garbage collector, output encoding and signals), and run the command line."""
    # Commands make many objects and few cycles. By default the collector walks them again and again, and once more at
    # exit. benchmarks/peers.py measures it.
    gc.set_threshold(1_000_000, 1, 1)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected on Windows, it would be in the ANSI code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # So that temporary folders are removed and child processes stopped, as after Ctrl-C.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    cli(prog_name="evidence-site")

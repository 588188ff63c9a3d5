"""Runs the examples on a page of the manual, and compares what they print with what the page shows.

A `console` block is a transcript. Each line that starts with `$ ` is a command, and the lines below it are its output.
A command has to exit with 0, unless the next one is `echo $?`. A comment directly above a block changes its meaning:

    <!-- file: PATH -->            the block is the content of that file
    <!-- append: PATH -->          the block is added to the end of that file
    <!-- keys: 1 q -->             the command runs at a terminal, where these keys are pressed
    <!-- needs a live service -->  the block is not run
"""

import contextlib
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from markdown_it import MarkdownIt

from evidence_site.cli import cli
from tests.adopt.terminal import Terminal

LIVE = "needs a live service"
SHOWN_HOME = "/home/ada"
_VARYING = {
    "TIME": r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?|\b\d+(?:\.\d+)? ?(?:s|ms|seconds?)\b",
    # A review's or a sign-off's file is named after its day and a random number.
    "FILE": r"(?<=TIME)[\w-]*-[0-9a-f]{8}\b",
    "COMMIT": r"\b(?:[0-9a-f]{40}|[0-9a-f]{12}|[0-9a-f]{7})\b",
}
# These start other programs, whose output only a process of their own can capture.
_STARTING_PROGRAMS = {"start", "run", "challenge"}


@dataclass
class Block:
    """A fenced block of a page, with the comment above it. `lines` is the range of its content in the page."""

    language: str
    comment: str
    content: str
    lines: slice


def blocks_of(text):
    lines = text.split("\n")
    for token in MarkdownIt().parse(text):
        if token.type == "fence":
            start, end = token.map
            comment = re.fullmatch(r"<!-- (.*) -->", lines[start - 1])
            yield Block(token.info, comment[1] if comment else "", token.content, slice(start + 1, end - 1))


def masked(text):
    """Replace what differs from one run to the next: times and commits."""
    for name, pattern in _VARYING.items():
        text = re.sub(pattern, name, text)
    return text


class Reader:
    """Follows a page as its reader would, in a folder below `home`."""

    def __init__(self, home, folder="."):
        self.home = Path(home).resolve()
        self.folder = self.home / folder
        self._status = 0

    def follow(self, page, part=slice(None)):
        """Carry out some of a page's blocks. With UPDATE_MANUAL set, rewrite each output that differs."""
        for index in range(len(list(blocks_of(page.read_text(encoding="utf-8")))))[part]:
            text = page.read_text(encoding="utf-8")
            block = list(blocks_of(text))[index]
            action, _, argument = block.comment.partition(": ")
            if action in ("file", "append"):
                self._write(argument, block.content, "w" if action == "file" else "a")
            elif block.language == "console" and action != LIVE:
                printed = self._transcript(block.content, argument.split())
                if not os.environ.get("UPDATE_MANUAL"):
                    where = f"{page.name}:{block.lines.start}. To rewrite it: UPDATE_MANUAL=1 pytest tests/manual"
                    assert masked(printed) == masked(block.content), where
                elif masked(printed) != masked(block.content):
                    lines = text.split("\n")
                    lines[block.lines] = printed.splitlines()
                    page.write_text("\n".join(lines), encoding="utf-8")

    def _write(self, path, content, mode):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode, encoding="utf-8") as opened:
            opened.write(content)

    def _transcript(self, shown, keys):
        """Run the commands of a transcript, and return it with their real output."""
        commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", shown, re.MULTILINE)
        lines = []
        for command, following in zip(commands, [*commands[1:], ""], strict=True):
            self._status, output = self._run(command.replace("\\\n", ""), keys)
            assert self._status == 0 or following == "echo $?", f"{command} exited with {self._status}:\n{output}"
            output = output.replace(str(self.home), SHOWN_HOME).strip("\n")
            lines += [f"$ {command}", *(line.rstrip() for line in output.splitlines())]
        return "\n".join(lines) + "\n"

    def _run(self, command, keys):
        """Return the exit status of one command, and all that it printed."""
        command = command.replace("$?", str(self._status))
        program, *words = shlex.split(command)
        if program == "cd":
            self.folder = (self.folder / words[0]).resolve()
            return 0, ""
        if keys:
            return self._at_a_terminal(words, keys)
        if program == "evidence-site" and words[0] not in _STARTING_PROGRAMS:
            with contextlib.chdir(self.folder):
                result = CliRunner().invoke(cli, words, prog_name=program, catch_exceptions=False)
            return result.exit_code, result.output
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        return done.returncode, done.stdout

    def _at_a_terminal(self, words, keys):
        with Terminal(self.folder, *words) as terminal:
            printed = "".join(terminal.press(key) for key in keys) + terminal.rest()
            return terminal.process.wait(), printed

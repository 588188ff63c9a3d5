"""Build the shell command with which a person can run one test again."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from evidence_site.model.paths import ROOT
from evidence_site.model.platforms import command_line
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.invocation import fill
from evidence_site.runners.memos import per_snapshot
from evidence_site.runners.runner import Runner


def rerun_command(runner: Runner, path: str, case: str, sources: Snapshot) -> str:
    """Return a POSIX shell command that runs one test file or case when pasted at the repository's root."""
    if runner.reproduce:
        template = runner.reproduce if case else _without(runner.reproduce, "{case}")
        commands = [fill(template, runner.placeholders(path, case))]
    elif runner.preset.by_hand:
        return command_line(["evidence-site", "sign-off", path, "--outcome", "pass"])
    elif words := _usual_words(runner, path, case, sources):
        commands = [list(runner.build), words] if runner.build else [words]
    else:
        return command_line(["evidence-site", "run", runner.name])
    command = " && ".join(map(command_line, commands))
    return command if runner.root == ROOT else f"(cd {command_line(['./' + runner.root])} && {command})"


def _usual_words(runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
    """Return the test tool's usual command for running one test file or case, or an empty list if it has none."""
    plain = _without_placeholders(runner, sources)
    if plain and (choosing := plain.preset.rerun(plain, path, case, sources)):
        return [*_start(plain, path, sources), *choosing]
    return []


@per_snapshot()
def _start(runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
    """Return the first words of the shell command that runs a test file again, which all its cases share. The result is
    cached.
    """
    return runner.preset.typed_command(runner, path, sources)


@per_snapshot()
def _without_placeholders(runner: Runner, _: Snapshot) -> Runner | None:
    """Return the runner with the placeholders removed from its `command`, so that arguments can be appended to it.

    Return None unless the command plainly ends in the test tool's usual program, as more arguments may be unsafe
    otherwise.
    """
    if not (runner.command and runner.has_own_command):
        return runner
    kept = [word for word in _without(runner.command, "{report}") if not re.search(r"\{\w+\}", word)]
    names = [*map(posixpath.basename, kept)]
    usual = [*map(posixpath.basename, runner.preset.command)]
    if not usual or not set(usual[:2]) <= set(names) or "--" in names[names.index(usual[0]) :]:
        return None
    return replace(runner, command=tuple(kept))


def _without(template: Sequence[str], placeholder: str) -> list[str]:
    """Remove a placeholder from a command, along with the option that it belongs to.

    Without `{case}`, the word `{path}::{case}` becomes `{path}`, and `-k {case}` is dropped altogether.
    """
    words: list[str] = []
    for word in template:
        if placeholder not in word:
            words.append(word)
        elif file_part := re.match(r".*\{(?:path|stem)\}(\.\w+)?", word.partition(placeholder)[0]):
            words.append(file_part[0])
        elif not word.startswith("-") and words and words[-1].startswith("-"):
            words.pop()
    return words

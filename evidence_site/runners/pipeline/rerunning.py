"""The command that a person pastes into a POSIX shell, at the repository's root, to run one test again."""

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
    plain = _plain(runner, sources)
    if plain and (choosing := plain.preset.rerun(plain, path, case, sources)):
        return [*_start(plain, path, sources), *choosing]
    return []


@per_snapshot()
def _start(runner: Runner, path: str, sources: Snapshot) -> Sequence[str]:
    return runner.preset.typed_command(runner, path, sources)


@per_snapshot()
def _plain(runner: Runner, _: Snapshot) -> Runner | None:
    """Without placeholders. More words are safe only after a command that plainly ends in the preset's own program."""
    if not (runner.command and runner.has_own_command):
        return runner
    kept = [word for word in _without(runner.command, "{report}") if not re.search(r"\{\w+\}", word)]
    names = [*map(posixpath.basename, kept)]
    usual = [*map(posixpath.basename, runner.preset.command)]
    if not usual or not set(usual[:2]) <= set(names) or "--" in names[names.index(usual[0]) :]:
        return None
    return replace(runner, command=tuple(kept))


def _without(template: Sequence[str], placeholder: str) -> list[str]:
    """Without a case, `{path}::{case}` loses its tail, and `-k {case}` goes altogether."""
    words: list[str] = []
    for word in template:
        if placeholder not in word:
            words.append(word)
        elif file_part := re.match(r".*\{(?:path|stem)\}(\.\w+)?", word.partition(placeholder)[0]):
            words.append(file_part[0])
        elif not word.startswith("-") and words and words[-1].startswith("-"):
            words.pop()
    return words

"""The questions that `link` asks at a terminal: it shows one promise with candidate tests, and reads one key."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache

import click

from evidence_site.adopt.candidates import CandidateTests
from evidence_site.adopt.linking import OpenPromise
from evidence_site.catalog.test_text import TestFile
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._link_saving import Answer, existing_test
from evidence_site.commands._output import note, say
from evidence_site.model.claims import REJECTED
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.words import count, cut
from evidence_site.project.ledger import read_ledger
from evidence_site.render.terminal import heading, plain

_FIRST_CANDIDATES, _MOST_CANDIDATES = 3, 9
_CONTEXT_LINES, _FEWEST_SOURCE_LINES = 6, 4
_WAIVERS = {"w": "advisory", "r": REJECTED}
_HELP = """\
1-9  this test checks the promise: guarantee it, and record your review
a    several tests check it together
v    view a test in full, with its helpers
m    show more candidates
/    search the tests by words, or type one as FILE::CASE, such as one vector or a glob
w    waive it: you intend it, but will not hold it to a test (saved as advisory, with your note)
r    reject it: the project does not keep this promise (saved as rejected, with your note)
s    skip it for now; Enter does too
u    undo the last answer
q    stop; every answer so far is saved"""


class Move(Enum):
    """What a person can do in the `link` dialogue other than answer the question, such as skip it."""

    SKIP = "skip"
    UNDO = "undo"
    STOP = "stop"


_MOVES = {"s": Move.SKIP, "n": Move.SKIP, "\r": Move.SKIP, "\n": Move.SKIP, "u": Move.UNDO, "q": Move.STOP}


class Dialogue:
    """Asks the person at the terminal which tests prove a documented statement, one statement at a time. It writes no
    file.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ranking = CandidateTests(workspace.runners, workspace.checkout)
        ledger = read_ledger(workspace.checkout, workspace.config.ledger)
        self._rows = ledger.by_key() if ledger else {}
        self._file = cache(lambda path: TestFile(path, workspace.checkout.read(path) or b""))

    def ask(self, promise: OpenPromise, progress: str) -> Answer | Move:
        """Show a documented statement and the tests that may prove it, and read keys until the person answers or moves
        on.
        """
        candidates = self._ranking.for_sentence(promise.text, _MOST_CANDIDATES, heading=promise.heading)
        ranked = list(dict.fromkeys([*promise.tests, *candidates]))
        shown = self._show(promise, progress, ranked[: max(_FIRST_CANDIDATES, len(promise.tests))])
        while True:
            key = _read_key(len(shown))
            try:
                if key in _MOVES:
                    return _MOVES[key]
                if key == "m":
                    shown = self._show(promise, progress, ranked[: len(shown) + _FIRST_CANDIDATES])
                elif key == "/":
                    ranked = self._search() or ranked
                    shown = self._show(promise, progress, ranked[:_FIRST_CANDIDATES])
                elif answer := self._answer_to(key, shown):
                    return answer
            except EvidenceError as error:
                note(str(error))

    def _answer_to(self, key: str, shown: Sequence[str]) -> Answer | None:
        """Act on a key press that is about the candidate tests on screen. Returns None if the person has not yet
        answered which tests prove the statement.
        """
        if key in _WAIVERS:
            reason = _read_line("Why? (Press Enter alone to go back)")
            return Answer(status=_WAIVERS[key], note=reason) if reason else None
        if key == "a":
            tests = self._numbered(_read_line("Their numbers, such as 1 3"), shown)
            return Answer(tests) if tests else None
        if key == "v":
            for test in self._numbered("1" if len(shown) == 1 else _read_line("Its number"), shown):
                say(["", heading(test.case or test.path), *map(_code_line, self._whole_source(test).split("\n"))])
            return None
        if key in tuple("123456789"):
            tests = self._numbered(key, shown)
            return Answer(tests) if tests else None
        say([_HELP])
        return None

    def _numbered(self, typed: str, shown: Sequence[str]) -> list[TestKey]:
        """Return the candidate tests whose numbers the person typed, or none if anything typed is not such a number."""
        by_number = {str(number): test for number, test in enumerate(shown, 1)}
        numbers = dict.fromkeys(re.sub(r"[\s,]", "", typed))
        if not numbers.keys() <= by_number.keys():
            note(f"There is no such candidate: {typed}")
            return []
        return [existing_test(self._workspace, by_number[number]) for number in numbers]

    def _search(self) -> list[str]:
        """Ask the person for search words or a test's name, and return the tests that match."""
        typed = _read_line("Words, or FILE::CASE")
        if split_test(typed)[1] or typed in self._workspace.checkout.files:
            test = existing_test(self._workspace, typed)
            return [join_test(test.path, test.case)]
        found = self._ranking.for_sentence(typed, _MOST_CANDIDATES)
        if typed and not found:
            raise EvidenceError("No test has any of those words.")
        return found

    def _show(self, promise: OpenPromise, progress: str, tests: list[str]) -> list[str]:
        """Print a documented statement with the `tests` that may prove it, cutting their source to fit the window.
        Returns the tests that were printed.
        """
        tests, (width, height) = tests[:_MOST_CANDIDATES], shutil.get_terminal_size()
        lines = [*_promise_lines(promise, progress, width)]
        room = max((height - len(lines) - 3) // max(len(tests), 1) - 3, _FEWEST_SOURCE_LINES)
        for number, test in enumerate(tests, 1):
            source = self._own_source(test)
            remarks = ["the claim names it now"] if test in promise.tests else []
            remarks += self._troubles(test)
            beside = click.style(f"  ({'; '.join(remarks)})", fg="yellow") if remarks else ""
            lines += ["", click.style(f"{number}  {plain(test)}", fg="cyan") + beside]
            lines += (cut(_code_line(line), width - 1) for line in source[:room])
            if source[room:]:
                lines.append(click.style(f"     … {count(len(source) - room, 'more line')} (v shows them)", dim=True))
        if not tests:
            lines += ["", "No test shares a word with it. Press / to search."]
        say([*lines, ""])
        return tests

    def _troubles(self, test: str) -> Iterator[str]:
        """Yield a warning if the test failed or was skipped in the last recorded run of its file."""
        path, case = split_test(test)
        runner = self._workspace.runners.owner(path)
        if not runner or not (row := self._rows.get(TestKey(runner.name, path))):
            return
        skipped = [name for skips in row.skips or () for name in skips.cases]
        for words, names in (("failed", row.failed_cases or ()), ("was skipped", skipped)):
            if any(not name or case in runner.preset.names_for(path, name) for name in names):
                yield f"it {words} in the last run"

    def _separators(self, path: str) -> Sequence[str]:
        runner = self._workspace.runners.owner(path)
        return runner.preset.separators if runner else ()

    def _own_source(self, test: str) -> list[str]:
        """Return the lines of a test that are not blank, without their common indentation."""
        path, case = split_test(test)
        text = self._file(path).own_text(case, self._separators(path))
        return [line for line in textwrap.dedent(text).split("\n") if line.strip()]

    def _whole_source(self, test: TestKey) -> str:
        """Return a test with the helpers in its file, or the whole file if the test cannot be located in it."""
        file = self._file(test.path)
        own, helpers = file.text_of(test.case, self._separators(test.path))
        return "\n\n".join(map(file.text, (*helpers, *own))) if own else "\n".join(file.lines)


def _promise_lines(promise: OpenPromise, progress: str, width: int) -> Iterator[str]:
    """Yield the lines that show a documented statement: its location and headings, the text around it, and then the
    statement itself in bold.
    """
    labelled = [line.partition(": ")[::2] for line in promise.context]
    titles = " > ".join(text for label, text in labelled if label == "Heading")
    yield ""
    yield click.style(plain(f"({progress}) {promise.where}  {titles}").rstrip(), fg="yellow")
    around = (text for label, text in labelled if label != "Heading" and text != promise.text)
    wrapped = [line for text in around for line in textwrap.wrap(plain(text), width - 3)]
    if wrapped[_CONTEXT_LINES:]:
        wrapped[_CONTEXT_LINES - 1 :] = ["…"]
    yield from (click.style(f"  {line}", dim=True) for line in wrapped)
    yield from (heading(f"> {line}") for line in textwrap.wrap(plain(promise.text), width - 3))


def _code_line(line: str) -> str:
    return "     " + plain(line.rstrip().expandtabs(4))


def _read_key(candidates: int) -> str:
    """Print the prompt, and wait for one key."""
    numbers = f"{'1' if candidates == 1 else f'1-{candidates}'} link, " if candidates else ""
    prompt = f"{numbers}/ search, v view, w waive, s skip, u undo, q stop, ? more keys: "
    click.secho(prompt, fg="blue", bold=True, nl=False)
    key = click.getchar().lower()
    if not key:
        raise EOFError
    say([plain(key) or " "])
    return key


def _read_line(question: str) -> str:
    return str(click.prompt(question, default="", show_default=False)).strip()

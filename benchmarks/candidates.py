"""How often the test that a project's maintainers chose for a requirement is among our first candidates.

Usage: python benchmarks/candidates.py CHECKOUT

CHECKOUT is a Rust project with Duvet's annotations, such as aws/s2n-quic. There, a comment with `//= type=test` quotes
the sentence that the test around or below it checks. All Duvet's comments are blanked in a copy, so that the ranking
cannot see them. docs/guides/link.md has the result.
"""

import re
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from measuring import committed

from evidence_site.adopt.candidates import CandidateTests
from evidence_site.adopt.drafts import cases_in, nameable_files
from evidence_site.catalog.test_text import TestFile
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.paths import join_test

ANNOTATION = re.compile(r"(?:^[ \t]*//=.*\n)+(?:^[ \t]*//#.*\n)*", re.MULTILINE)
ANNOTATION_LINE = re.compile(r"^[ \t]*//[=#].*", re.MULTILINE)


def copy_without_annotations(original, copy):
    """Copy the Rust files and manifests. Return each file's quotes for tests, with the line of the code after each."""
    quotes = defaultdict(list)
    for file in [*original.rglob("*.rs"), *original.rglob("Cargo.toml")]:
        path, text = file.relative_to(original).as_posix(), file.read_text(encoding="utf-8")
        blanked = ANNOTATION_LINE.sub("", text)
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_text(blanked, encoding="utf-8")
        lines = blanked.split("\n")
        for found in ANNOTATION.finditer(text):
            sentence = " ".join(" ".join(re.findall(r"//#(.*)", found[0])).split())
            if sentence and "type=test" in found[0]:
                after = range(text.count("\n", 0, found.end()), len(lines))
                code = (n + 1 for n in after if not re.match(r"\s*(?://|#\[|$)", lines[n]))
                quotes[path].append((sentence, next(code, 0)))
    return quotes


def chosen_tests(workspace, quotes):
    """Map each quoted sentence to the tests that the maintainers put it on. Also count all the tests."""
    chosen, total = defaultdict(set), 0
    for runner in workspace.runners:
        for path in nameable_files(runner, workspace.runners):
            file = TestFile(path, workspace.checkout.read(path))
            for case in cases_in(runner, path, workspace.checkout):
                total += 1
                for lines in file.lines_of(case, runner.preset.separators):
                    for sentence, line in quotes[path]:
                        if lines.first <= line <= lines.last:
                            chosen[sentence].add(join_test(path, case))
    return chosen, total


def main(original):
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        quotes = copy_without_annotations(original, copy)
        (copy / "evidence.toml").write_text("[runners.nextest]\n")
        committed(copy)
        workspace, started = Workspace.open(copy), time.monotonic()
        ranking = CandidateTests(workspace.runners, workspace.checkout)
        seconds = time.monotonic() - started
        chosen, total = chosen_tests(workspace, quotes)
    quoted = {sentence for found in quotes.values() for sentence, _ in found}
    print(f"{total} tests, indexed in {seconds:.1f} s")
    print(f"{len(quoted)} sentences are quoted for a test, {len(chosen)} of them at a test that a claim can name")
    for first in (1, 3, 9):
        hits = sum(not tests.isdisjoint(ranking.for_sentence(sentence, first)) for sentence, tests in chosen.items())
        print(f"among the first {first}: {hits} of {len(chosen)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

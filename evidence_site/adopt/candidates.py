"""Ranks tests by how well their names and bodies match a sentence. A person or an assistant then chooses."""

import sqlite3
import weakref
from collections.abc import Iterator

from evidence_site.adopt.drafts import cases_in, nameable_files, whole_file_case
from evidence_site.adopt.wording import significant_words
from evidence_site.catalog.test_text import TestFile
from evidence_site.model.paths import join_test
from evidence_site.progress import with_progress
from evidence_site.project.checkout import Snapshot
from evidence_site.runners.registry import Runners

_USUAL_NUMBER = 3
# How much a word counts in a test's name, in its file's path, and in its body.
_WEIGHTS = (6.0, 2.0, 1.0)


class CandidateTests:
    """A full-text index of the project's tests, ranked by SQLite's BM25 with English stemming."""

    def __init__(self, runners: Runners, sources: Snapshot) -> None:
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._index.execute("CREATE VIRTUAL TABLE tests USING fts5(name, path, body, test UNINDEXED, tokenize=porter)")
        self._index.executemany("INSERT INTO tests VALUES (?, ?, ?, ?)", _rows(runners, sources))

    def for_sentence(self, sentence: str, limit: int = _USUAL_NUMBER, *, heading: str = "") -> list[str]:
        """Return the tests that best match a sentence, the best first. Each shares a word with it, or with the
        `heading` above it, which often names what the sentence is about.
        """
        words = sorted({*significant_words(sentence), *significant_words(heading)})
        if not words:
            return []
        query = " OR ".join(f'"{word}"' for word in words)
        found = self._index.execute(
            "SELECT test FROM tests WHERE tests MATCH ? ORDER BY bm25(tests, ?, ?, ?), test LIMIT ?",
            (query, *_WEIGHTS, limit),
        )
        return [test for (test,) in found]


def _rows(runners: Runners, sources: Snapshot) -> Iterator[tuple[str, str, str, str]]:
    """Yield the search index's row for each test: the words of its name, path and body, and the name by which a claim
    would refer to it.
    """
    for runner in runners:
        paths = list(nameable_files(runner, runners))
        for path in with_progress(paths, "Reading the tests", len(paths), long_from=100):
            file = TestFile(path, sources.read(path) or b"")
            for case in dict.fromkeys(cases_in(runner, path, sources) or whole_file_case(runner, path, sources)):
                body = file.own_text(case, runner.preset.separators)
                name, place, text = (" ".join(significant_words(one)) for one in (case, path, body))
                yield name, place, text, join_test(path, case)

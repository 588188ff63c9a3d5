"""The dialects in which a repository can declare its claims: evidence-site's own, and that of Majordomus.

Only this package knows how they differ. Other code asks a `Dialect`.
"""

from typing import Any

from evidence_site.model.config import Config
from evidence_site.model.subjects import Kind
from evidence_site.project.checkout import Snapshot
from evidence_site.project.dialects import majordomus
from evidence_site.project.dialects.majordomus_subjects import load_majordomus_subjects
from evidence_site.project.subjects import DeclaredSubject
from evidence_site.project.yaml_loading import ParsedFile, read_yaml


class Dialect:
    """A convention for where a repository keeps its claims, features and rules, and in which syntax. This base class is
    evidence-site's own convention.
    """

    # The value of `dialect` in evidence.toml.
    name: str | None = None
    # Who owns the files, in messages.
    title = "evidence-site"
    # If so, no command edits the claims or `.gitignore`.
    is_read_only = False
    # The first word of a test's `PREFIX-covers:` and `PREFIX-negative:` comments.
    header_prefix = "evidence"
    # Whether such a comment creates a subject that is declared nowhere else.
    headers_declare_subjects = False
    # Whether `site.max_not_run` counts a claim whose test is newer than every recorded run.
    counts_new_tests_as_not_run = True

    def with_default_settings(self, settings: dict[str, Any], snapshot: Snapshot) -> dict[str, Any]:
        """Return the raw settings of `evidence.toml`, with this file layout's defaults filled in for those that are not
        set.
        """
        return settings

    def parse_claims(self, text: str, name: str) -> ParsedFile:
        """Parse the text of the claims file `name`, without validating it."""
        return read_yaml(text, name)

    def load_subjects(self, snapshot: Snapshot) -> list[DeclaredSubject]:
        """Load the features, rules and commands that this file layout keeps at fixed paths.

        The files that the `subjects` setting names are not read here.
        """
        return []

    def names_a_subject(self, kind: Kind, name: str) -> bool:
        """Whether a word in a test's `covers` comment is meant as the name of a command or capability."""
        return True


class _Majordomus(Dialect):
    """The file layout and syntax of Majordomus, another tool that tracks claims. Its files are read where they are."""

    name = "majordomus"
    title = "Majordomus"
    is_read_only = True
    header_prefix = "majordomus"
    headers_declare_subjects = True
    counts_new_tests_as_not_run = False

    def with_default_settings(self, settings: dict[str, Any], snapshot: Snapshot) -> dict[str, Any]:
        return majordomus.with_default_settings(settings, snapshot)

    def parse_claims(self, text: str, name: str) -> ParsedFile:
        return majordomus.read_lines(text, name)

    def load_subjects(self, snapshot: Snapshot) -> list[DeclaredSubject]:
        return load_majordomus_subjects(snapshot)

    def names_a_subject(self, kind: Kind, name: str) -> bool:
        # These comments also hold words with other prefixes, such as `gate:`.
        return kind is not Kind.COMMAND or ":" not in name


_OWN, _MAJORDOMUS = Dialect(), _Majordomus()


def dialect_named(name: object) -> Dialect:
    """Return the reader of the file layout that a value of the `dialect` setting names. Any unknown value gives
    evidence-site's own layout.
    """
    return _MAJORDOMUS if name == _MAJORDOMUS.name else _OWN


def dialect_of(config: Config) -> Dialect:
    """Return the reader of the file layout and syntax that the `dialect` setting selects."""
    return dialect_named(config.dialect)


def detect_dialect(snapshot: Snapshot) -> Dialect:
    """Work out from its files which layout and syntax of claims a repository uses, for one that has no `evidence.toml`
    yet.
    """
    return _MAJORDOMUS if majordomus.has_layout(snapshot) else _OWN

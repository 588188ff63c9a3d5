"""Serves the site of the working tree from memory, judging it again after each change."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from evidence_site.assess.assessing import assessment_of, components_of, judge_for
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.config import CONFIG_PATH, STATE_FOLDER
from evidence_site.model.site_marks import CONTENT, STATIC, TEMPLATES
from evidence_site.project.archive_branch import Branch
from evidence_site.publish.gathering import Repository, gather
from evidence_site.render.site.build import Site
from evidence_site.server.answers import fresh_workspace


class Preview:
    """The site of one repository's working tree. Each page is rendered when it is asked for."""

    def __init__(self, root: Path, warn: Callable[[str], None]) -> None:
        self._root, self._warn = root, warn
        self._lock = threading.Lock()
        self._judged_from: list[object] = []
        self._site: Site | None = None

    def read(self, path: str) -> bytes | None:
        """Return the content of a file below the site's `evidence/` folder, or None if there is no such file.

        If the repository cannot be judged, this raises, and never serves an outdated page.
        """
        with self._lock:
            workspace = fresh_workspace(self._root)
            fingerprint = list(_fingerprint(workspace))
            if self._site is None or fingerprint != self._judged_from:
                judge = judge_for(workspace)
                components = components_of(judge, None)
                assessment = assessment_of(judge, None, components)
                repository = Repository(assessment, workspace.checkout, workspace.declarations)
                self._site = Site(gather(repository, source=True, archive=True, components=components))
                for mistake in self._site.mistakes:
                    self._warn(mistake)
                self._judged_from = fingerprint
            return self._site.read(path)


def _fingerprint(workspace: Workspace) -> Iterator[object]:
    """Yield values, such as HEAD and file times, of which one differs after any change that a page could show."""
    checkout, config, root = workspace.checkout, workspace.config, workspace.root
    yield checkout.head, workspace.git.is_shallow, Branch(workspace.git, config.ci.archive).tips
    # `git add` changes no file, but only tracked files are shown. A sign-off expires with the day.
    yield checkout.untracked, workspace.today
    # These are read even where git ignores them.
    named = [CONFIG_PATH, config.ledger, config.baseline, *config.claims, *(config.subjects or ())]
    folders = (CONTENT, STATIC, TEMPLATES, STATE_FOLDER, *checkout.submodules)
    files = [root / path for path in (*named, *sorted(checkout.changes))]
    files += (file for folder in folders for file in sorted((root / folder).rglob("*")))
    for file in files:
        yield file
        with suppress(OSError):
            status = file.stat()
            yield status.st_mtime_ns, status.st_ctime_ns, status.st_size

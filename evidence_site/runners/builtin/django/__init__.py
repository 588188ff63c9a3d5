"""Support for Django's `manage.py test`, or a project's own test script, with its own settings and test runner."""

import posixpath
from collections.abc import Sequence

from evidence_site.model.paths import ROOT, is_within
from evidence_site.runners.api import Detected, Folder, Launch, Runner, Snapshot
from evidence_site.runners.families.python.unittest_based import UnittestBased, django_script, import_root, label_of
from evidence_site.runners.projects import project_roots


class Django(UnittestBased):
    """The test-runner adapter that runs a Django project's tests, with our unittest reporter loaded."""

    command = ("python", "manage.py", "test")
    filter_options = ("-k", "--tag", "--exclude-tag")
    leftovers = (*UnittestBased.leftovers, "db.sqlite3")

    def detect(self, sources: Snapshot) -> list[Detected]:
        whole = Folder(ROOT, sources)
        through_tox = self.through_tox(whole, r"(?:django\S*|manage\.py) test|run_?tests\.py")
        roots = [ROOT] if through_tox or django_script(whole) else project_roots(sources, ["manage.py"], self.tests)
        found = ((root, self.files_written_for_it(Folder(root, sources))) for root in roots)
        return [Detected(root, files, through_tox) for root, files in found if files]

    def usual_command(self, runner: Runner, sources: Snapshot) -> Sequence[str]:
        script = django_script(Folder(runner.root, sources)) or "manage.py"
        return ("python", script, "test") if script.endswith("manage.py") else ("python", script)

    def targets(self, launch: Launch) -> list[str]:
        """Return no command-line arguments for selecting tests. Our reporter selects them, as the project's script may
        take no test labels.
        """
        return []

    def rerun(self, runner: Runner, path: str, case: str, sources: Snapshot) -> list[str]:
        """Return the dotted label that runs one file or case. It starts from the script's folder where it can."""
        script = runner.from_root(django_script(Folder(runner.root, sources)) or "manage.py")
        folder = import_root(script, runner, sources)
        is_beside = folder == (posixpath.dirname(script) or ROOT) and is_within(path, folder)
        return [label_of(path, case, folder if is_beside else runner.root)]

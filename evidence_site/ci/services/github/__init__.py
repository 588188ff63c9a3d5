"""Support for GitHub Actions, on github.com, ghe.com and GitHub Enterprise Server."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from evidence_site.ci.services.forge import CiPlatform, Placement, uncommented
from evidence_site.project.checkout import Checkout

if TYPE_CHECKING:
    from evidence_site.ci.services.service import Search, Service

WORKFLOW = ".github/workflows/evidence.yml"

_DEPLOYS = re.compile(r"deploy-pages|upload-pages-artifact|pages-deploy|gh-pages|gh-deploy|ghp-import|mike deploy")
_TESTS = re.compile(
    r"pytest|\b[tn]ox\b|unittest|vitest|jest|(?:make|npm|pnpm|yarn|go|cargo|dotnet|mvn|gradlew|run) test"
)
# Pages can also build a site straight from a branch, with no workflow.
_SITE_FILES = ("CNAME", "docs/CNAME", "_config.yml", "docs/_config.yml", ".nojekyll", "docs/.nojekyll")
_ADD_TO_SITE = """\
{other_site} shows that this project has a Pages site, so {workflow} deploys nothing: that would replace it.
To add evidence/ to that site, in the workflow that deploys it:
  - start it after the tests, with `on: {{workflow_run: {{workflows: [Evidence], types: [completed], branches: [{branch}]}}}}`;
  - give it `actions: read` and `fetch-depth: 0`, and copy the two steps that install evidence-site;
  - once the site is built, run this with GITHUB_TOKEN in its `env`:
      evidence-site generate site --fetch --out SITE_FOLDER"""  # noqa: E501


class GitHub(CiPlatform):
    name = "github"
    provider = "github_actions"
    ci_variable = "GITHUB_ACTIONS"
    api_variable = "GITHUB_API_URL"
    run_word = "run"
    pages_prefix = ""
    ci_files = ".github/workflows/*.y*ml"

    def hosts(self, host: str) -> bool:
        return host in ("github.com", "ssh.github.com") or host.endswith(".ghe.com")

    def run_fields(self) -> dict[str, object]:
        get = os.environ.get
        attempt = get("GITHUB_RUN_ATTEMPT", "")
        server = get("GITHUB_SERVER_URL") or "https://github.com"
        return {
            "id": get("GITHUB_RUN_ID"),
            "attempt": int(attempt) if attempt.isdecimal() else 1,
            "workflow": get("GITHUB_WORKFLOW", ""),
            "job": get("GITHUB_JOB", ""),
            "url": f"{server}/{get('GITHUB_REPOSITORY')}/actions/runs/{get('GITHUB_RUN_ID')}",
            # On a pull request the checkout is a merge commit, and only the event names the branch's own.
            "head_sha": _in_event("pull_request", "head", "sha"),
            "event": get("GITHUB_EVENT_NAME"),
        }

    def default_branch(self) -> str | None:
        return _in_event("repository", "default_branch")

    def summary_file(self) -> Path | None:
        """Return the file to which a step appends its job summary, or None outside GitHub Actions."""
        path = os.environ.get("GITHUB_STEP_SUMMARY")
        return Path(path) if path else None

    def client(self, search: "Search") -> "Service":
        from evidence_site.ci.services.github.client import GitHubClient

        return GitHubClient(search, self.hosts)

    def place_workflow(self, checkout: Checkout, branch: str) -> Placement:
        """Inspect the project's workflows for a Pages deploy and a test job, which shape the generated workflow."""
        others = (path for path in checkout.files.matching(".github/**/*.y*ml") if path != WORKFLOW)
        texts = {path: uncommented(checkout.read(path)) for path in others}
        signs = [path for path, text in texts.items() if _DEPLOYS.search(text)]
        signs += (path for path in _SITE_FILES if path in checkout.files)
        if checkout.git.branch_tips("gh-pages"):
            signs.append("The branch gh-pages")
        placement = Placement(WORKFLOW, signs[0] if signs else None)
        for path, text in texts.items():
            jobs = re.split(r"(?m)^  (?=[\w-]+:\s*$)", text.partition("\njobs:")[2])[1:]
            if job := next(filter(_TESTS.search, jobs), None):
                placement.values |= {"tests_in": path, "test_job": job.partition(":")[0]}
                break
        added = any("generate site" in text for text in texts.values())
        if signs and not added:
            placement.to_do.append(_ADD_TO_SITE.format(other_site=signs[0], workflow=WORKFLOW, branch=branch))
        return placement

    def first_publication(self, branch: str) -> str:
        return f"On GitHub, set Settings > Pages > Source to GitHub Actions, then push {branch}."


def _in_event(*keys: str) -> str | None:
    """Look up a text value, by nested keys, in the JSON event that started this GitHub Actions run."""
    try:
        value = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        for key in keys:
            value = value[key]
    except (KeyError, TypeError, OSError, ValueError):
        return None
    return value if isinstance(value, str) else None


GITHUB = GitHub()

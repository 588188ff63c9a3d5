"""Detects from the environment whether this process runs in CI, and on which service."""

import os
import re
from collections import defaultdict
from typing import NamedTuple

from evidence_site.ci.services.forge import CiPlatform
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.gitlab import GITLAB
from evidence_site.model.ledger import CiRun
from evidence_site.model.states import Origin

FORGES: tuple[CiPlatform, ...] = (GITHUB, GITLAB)

RUN_URL, ANY_OTHER = "EVIDENCE_SITE_RUN_URL", "other"


class _BuildService(NamedTuple):
    """A CI service that runs tests, but from which no artifact is fetched."""

    # All of these variables are set inside one of its builds.
    signs: tuple[str, ...]
    # Templates over the environment's variables.
    number: str
    url: str
    job: str


_OTHERS = {
    # Developers set JENKINS_URL on their own machines too, for Jenkins's command-line client.
    "jenkins": _BuildService(("JENKINS_URL", "BUILD_NUMBER"), "{BUILD_NUMBER}", "{BUILD_URL}", "{JOB_NAME}"),
    "circleci": _BuildService(("CIRCLECI",), "{CIRCLE_BUILD_NUM}", "{CIRCLE_BUILD_URL}", "{CIRCLE_JOB}"),
    "buildkite": _BuildService(
        ("BUILDKITE",), "{BUILDKITE_BUILD_NUMBER}", "{BUILDKITE_BUILD_URL}", "{BUILDKITE_LABEL}"
    ),
    "azure_pipelines": _BuildService(
        ("TF_BUILD",),
        "{BUILD_BUILDID}",
        "{SYSTEM_COLLECTIONURI}{SYSTEM_TEAMPROJECT}/_build/results?buildId={BUILD_BUILDID}",
        # SYSTEM_JOBNAME is `__default` in a job without a matrix.
        "{SYSTEM_JOBDISPLAYNAME}",
    ),
}
# Of GitHub, GitLab, and the others in their order. Buildkite sets its own to "false" in any other build.
_PULL_REQUEST_VARIABLES = (
    *("GITHUB_BASE_REF", "CI_MERGE_REQUEST_IID"),
    *("CHANGE_ID", "CIRCLE_PULL_REQUEST", "BUILDKITE_PULL_REQUEST", "SYSTEM_PULLREQUEST_PULLREQUESTID"),
)
RUN_WORDS = {forge.provider: forge.run_word for forge in FORGES} | dict.fromkeys([*_OTHERS, ANY_OTHER], "build")


def provider() -> CiPlatform | None:
    """Return GitHub or GitLab if this process runs in its CI, and otherwise None."""
    return next((forge for forge in FORGES if os.environ.get(forge.ci_variable) == "true"), None)


def default_origin() -> Origin:
    """Return the origin to record results under when the user gives none: `ci` inside CI, else `local`."""
    return Origin.CI if in_ci() else Origin.LOCAL


def in_ci() -> bool:
    """Whether this process runs on a known CI service, or `--run-url` has named a build."""
    return bool(provider() or _other_run())


def is_pull_request() -> bool:
    """Whether this process runs in a CI job for a pull request or a merge request."""
    return any(os.environ.get(name, "") not in ("", "false") for name in _PULL_REQUEST_VARIABLES) and in_ci()


def current_run() -> CiRun | None:
    """Describe the CI run that this process is part of, or return None outside CI."""
    run = _forge_run() or _other_run()
    return run and run.model_copy(update={"url": os.environ.get(RUN_URL) or run.url})


def _forge_run() -> CiRun | None:
    """Describe the GitHub Actions run or GitLab pipeline that this process is part of, if there is one."""
    forge = provider()
    if forge is None:
        return None
    fields = {key: value for key, value in forge.run_fields().items() if value is not None}
    return CiRun.model_validate({"provider": forge.provider, **fields}) if fields.get("id") else None


def _other_run() -> CiRun | None:
    """Describe the current build on a service such as Jenkins, or the one that `--run-url` names, if any."""
    for name, (signs, *templates) in _OTHERS.items():
        if all(map(os.environ.get, signs)):
            number, url, job = (template.format_map(defaultdict(str, os.environ)) for template in templates)
            return CiRun(provider=name, id=number or "?", url=url.replace(" ", "%20"), job=job)
    url = os.environ.get(RUN_URL, "")
    return CiRun(provider=ANY_OTHER, id=re.split(r"[/=]", url.rstrip("/"))[-1], url=url) if url else None


def forge_of(run: CiRun | None) -> CiPlatform | None:
    """Return GitHub or GitLab if the run took place in its CI, and otherwise None."""
    return next((forge for forge in FORGES if run and run.provider == forge.provider), None)

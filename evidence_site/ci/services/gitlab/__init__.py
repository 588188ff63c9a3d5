"""Support for GitLab CI, on gitlab.com and self-managed servers."""

import os
from typing import TYPE_CHECKING

from evidence_site.ci.services.forge import CiPlatform, Placement
from evidence_site.project.checkout import Checkout

if TYPE_CHECKING:
    from evidence_site.ci.services.service import Search, Service

HOST = "gitlab.com"


class GitLab(CiPlatform):
    name = "gitlab"
    provider = "gitlab_ci"
    ci_variable = "GITLAB_CI"
    api_variable = "CI_API_V4_URL"
    run_word = "pipeline"
    pages_prefix = "/-"
    ci_files = ".gitlab-ci.yml"
    archive_step = (
        "In Settings > CI/CD > Variables, add EVIDENCE_ARCHIVE_TOKEN, masked and for the environment evidence-archive "
        "alone: an access token with `write_repository`. Until then the site has no history. A protected variable "
        "reaches a tag's job only if the tag is protected too, under Settings > Repository."
    )

    def hosts(self, host: str) -> bool:
        return host == HOST

    def run_fields(self) -> dict[str, object]:
        get = os.environ.get
        return {
            "id": get("CI_PIPELINE_ID"),
            "attempt": 1,
            "workflow": get("CI_CONFIG_PATH", ""),
            "job": get("CI_JOB_NAME", ""),
            "url": get("CI_PIPELINE_URL", ""),
            "head_sha": get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or None,
            "event": get("CI_PIPELINE_SOURCE"),
        }

    def default_branch(self) -> str | None:
        return os.environ.get("CI_DEFAULT_BRANCH")

    def client(self, search: "Search") -> "Service":
        from evidence_site.ci.services.gitlab.client import GitLabClient

        return GitLabClient(search, HOST)

    def place_workflow(self, checkout: Checkout, branch: str) -> Placement:
        from evidence_site.ci.services.gitlab.pipeline import place

        return place(checkout)

    def first_publication(self, branch: str) -> str:
        return f"Push {branch}; the pipeline publishes to GitLab Pages."


GITLAB = GitLab()

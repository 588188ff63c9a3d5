"""Lists and downloads artifacts through GitLab's API. There an artifact belongs to a job, which `ci.artifact` names."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from urllib.parse import quote, unquote

from pydantic import BaseModel

from evidence_site.ci.services.remote import ServiceError
from evidence_site.ci.services.service import DOWNLOADS, Search, Service, Upload
from evidence_site.ci.services.transport import Access
from evidence_site.model.words import short

# A pipeline that a member starts has the source "web" or "api".
TRUSTED_SOURCES = ("push", "schedule", "web", "api")
# Each commit costs a request, and so does each of its pipelines.
COMMITS = 200
PIPELINES = 100

_FINISHED = ("success", "failed")
_ABANDONED = ("canceled", "skipped")
_TOKEN_REMEDY = "Set GITLAB_TOKEN to a token with the `read_api` scope; CI_JOB_TOKEN cannot list pipelines."
_ADDRESS_REMEDY = "Check CI_API_V4_URL and CI_PROJECT_ID, or the git remote."


class _Pipeline(BaseModel):
    id: int
    sha: str
    ref: str
    source: str | None = None
    status: str = ""
    updated_at: str = ""


class _ListedJob(BaseModel):
    id: int
    name: str
    status: str
    tag: bool = False


class GitLabClient(Service):
    """Finds a project's artifacts on GitLab, by asking for the pipelines of each commit from HEAD backwards."""

    def __init__(self, search: Search, default_host: str) -> None:
        project = search.repository("CI_PROJECT_ID")
        if not project:
            raise ServiceError("The project on GitLab is not known. Set CI_PROJECT_ID to its number or path.")
        token = os.environ.get("GITLAB_TOKEN", "").strip()
        if not token:
            raise ServiceError(f"There is no token. {_TOKEN_REMEDY}")
        api = os.environ.get("CI_API_V4_URL") or f"https://{default_host}/api/v4"
        super().__init__(search, Access("GitLab", api, token, {"PRIVATE-TOKEN": token}, _TOKEN_REMEDY, _ADDRESS_REMEDY))
        self._project = f"projects/{quote(unquote(project), safe='')}"

    def looked_for(self) -> str:
        return (
            f"Looked on GitLab for jobs named {self.search.artifact!r} on the branch {self.search.branch!r}, "
            f"at the nearest {COMMITS} commits."
        )

    def uploads(self) -> Iterator[list[Upload]]:
        checkout = self.search.checkout
        for commit in islice(checkout.git.nearest_first(checkout.require_head()), COMMITS):
            self.search.progress(f"Listing the pipelines of {short(commit)}.")
            # Retrying a job updates its pipeline, so an old one may hold the newest result.
            pipelines = sorted(self._pipelines(commit), key=lambda found: (found.updated_at, found.id), reverse=True)
            uploads: list[Upload] = []
            for pipeline in pipelines[:PIPELINES]:
                uploads += self._uploads_of(pipeline)
                if len(uploads) > DOWNLOADS:
                    break
            yield uploads

    def _pipelines(self, commit: str) -> Iterator[_Pipeline]:
        """Yield a commit's pipelines on the trusted branch: the trusted ones, and other ones that failed."""
        for page, _ in self.api.pages(list[_Pipeline], f"{self._project}/pipelines", sha=commit):
            for pipeline in (pipeline for pipeline in page if pipeline.sha == commit):
                if pipeline.source not in TRUSTED_SOURCES:
                    self.left_out["from a merge request or another untrusted event"] += 1
                elif pipeline.ref != self.search.branch:
                    self.left_out["from another branch"] += 1
                # An untrusted pipeline grants nothing, but its failure still casts doubt on an older pass.
                red = pipeline.status == "failed" and not (pipeline.source or "").endswith("request_event")
                if pipeline.ref == self.search.branch and (red or pipeline.source in TRUSTED_SOURCES):
                    yield pipeline

    def _uploads_of(self, pipeline: _Pipeline) -> Iterator[Upload]:
        """Yield a GitLab pipeline's artifacts, and a placeholder for each job whose result no usable artifact holds.

        Job ids rise with time, and a retried job gets a new one.
        """
        path, commit = f"{self._project}/pipelines/{pipeline.id}/jobs", pipeline.sha
        # While a retry is under way, the try before it is still the newest result.
        pages = self.api.pages(list[_ListedJob], path, include_retried="true")
        jobs = sorted((job for page, _ in pages for job in page if not job.tag), key=lambda job: job.id)
        collected, tried = False, set()
        for job in jobs:
            label, age = f"The artifact of job {job.id}", ("", job.id)
            if job.name != self.search.artifact:
                if collected and job.name in tried and job.status == "failed":
                    cause = f"it failed when it was retried, and GitLab did not run {self.search.artifact!r} again"
                    yield Upload.lacking(f"The result of job {job.id}", commit, age, cause)
            elif pipeline.source not in TRUSTED_SOURCES:
                cause = f"its pipeline failed, and one whose source is {pipeline.source} is never chosen"
                yield Upload.lacking(label, commit, age, cause)
            elif job.status in _ABANDONED:
                yield Upload.lacking(label, commit, age, f"the job was {job.status}")
            elif job.status in _FINISHED:
                collected = True
                archive = f"{self._project}/jobs/{job.id}/artifacts"
                yield Upload(label, commit, age, partial(self.download, label, archive))
            tried.add(job.name)

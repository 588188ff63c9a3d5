"""Lists and downloads a repository's artifacts through GitHub's REST API."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from pydantic import AwareDatetime, BaseModel

from evidence_site.ci.services.remote import Expired, ServiceError
from evidence_site.ci.services.service import DOWNLOADS, Search, Service, Upload
from evidence_site.ci.services.transport import Access, NotFound, check_archive_size, checked_address
from evidence_site.model.base import digest_of
from evidence_site.model.errors import Refused

TRUSTED_EVENTS = ("push", "schedule", "workflow_dispatch")
# Up to this many runs of HEAD are each asked for their artifacts. Past it, the whole list is cheaper.
RUNS_ASKED = 20

_API_VERSION = "2022-11-28"
_GH_SECONDS = 20
_TOKEN_REMEDY = "Set GITHUB_TOKEN to a token with `actions: read`, or run `gh auth login`."
_ADDRESS_REMEDY = "Check GITHUB_API_URL and GITHUB_REPOSITORY, or the git remote."


class _Origin(BaseModel):
    """The workflow run that uploaded an artifact, as GitHub's list of artifacts describes it."""

    id: int | None = None
    repository_id: int | None = None
    head_repository_id: int | None = None
    head_branch: str | None = None
    head_sha: str | None = None


class _Listed(BaseModel):
    """One entry in GitHub's list of artifacts."""

    id: int
    name: str
    size_in_bytes: int = 0
    expired: bool = False
    created_at: AwareDatetime | None = None
    digest: str | None = None
    workflow_run: _Origin | None = None

    @property
    def origin(self) -> _Origin:
        return self.workflow_run or _Origin()

    @property
    def label(self) -> str:
        return f"Artifact {self.id} of run {self.origin.id}"


class _Artifacts(BaseModel):
    artifacts: list[_Listed]


class _Repository(BaseModel):
    id: int


class _ListedRun(BaseModel):
    """One entry in GitHub's list of workflow runs."""

    id: int
    event: str
    path: str = ""
    head_branch: str | None = None
    # None until the latest attempt has finished.
    conclusion: str | None = None
    run_started_at: AwareDatetime | None = None
    updated_at: AwareDatetime | None = None
    head_repository: _Repository | None = None

    @property
    def workflow(self) -> str:
        return self.path.partition("@")[0]


class _Runs(BaseModel):
    workflow_runs: list[_ListedRun]


def api_url(remote_host: str) -> str:
    """Return the base URL of GitHub's API: GITHUB_API_URL, or else the one that belongs to the remote's host."""
    default = f"https://api.{remote_host}" if remote_host.endswith(".ghe.com") else "https://api.github.com"
    return os.environ.get("GITHUB_API_URL") or default


def _token(api: str, is_github: Callable[[str], bool]) -> str:
    """Return the token from the environment, or else the one that the `gh` program has for the API's host."""
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):
        if token := os.environ.get(variable, "").strip():
            return token
    host = checked_address(api).host
    if is_github(host.removeprefix("api.")):
        host = host.removeprefix("api.")
    if program := shutil.which("gh"):
        with suppress(OSError, subprocess.SubprocessError):
            words = [program, "auth", "token", "--hostname", host]
            done = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL, timeout=_GH_SECONDS, check=True)
            if token := done.stdout.decode(errors="replace").strip():
                return token
    raise ServiceError(f"There is no token, and GitHub needs one to download an artifact. {_TOKEN_REMEDY}")


def _age(moment: datetime | None) -> tuple[str, int]:
    """Turn an upload time into a key that sorts the newest last. A missing time sorts first."""
    return moment.astimezone(UTC).isoformat() if moment else "", 0


class GitHubClient(Service):
    """Finds a repository's artifacts on GitHub, and leaves out those of forks, pull requests and other branches."""

    def __init__(self, search: Search, is_github: Callable[[str], bool]) -> None:
        repository = search.repository("GITHUB_REPOSITORY")
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise ServiceError("The repository's name on GitHub is not known. Set GITHUB_REPOSITORY to OWNER/NAME.")
        api = api_url(search.remote.host)
        token = _token(api, is_github)
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": _API_VERSION,
        }
        super().__init__(search, Access("GitHub", api, token, headers, _TOKEN_REMEDY, _ADDRESS_REMEDY))
        self._actions = f"repos/{repository}/actions"
        self._head = search.checkout.require_head()
        self._runs: dict[str, dict[int | None, _ListedRun]] = {}

    def looked_for(self) -> str:
        return f"Looked on GitHub for artifacts named {self.search.artifact!r} from the branch {self.search.branch!r}."

    def uploads(self) -> Iterator[list[Upload]]:
        pages = self._listing(f"{self._actions}/artifacts")
        listed, more = next(pages)
        offered: dict[int, _Listed] = {}
        if more:
            # The list has no order, so only the runs can tell that no later page holds a newer result.
            offered = self._all_of_head(listed.values())
            yield self._group(self._head, self._eligible(offered.values()))
        for number, (page, _) in enumerate(pages, 2):
            self.search.progress(f"Listing artifacts, page {number}.")
            listed |= page

        git, by_commit = self.search.checkout.git, defaultdict(list)
        for artifact in self._eligible(artifact for artifact in listed.values() if artifact.id not in offered):
            by_commit[artifact.origin.head_sha or ""].append(artifact)
        ancestors = git.contained_in(self._head, git.known_commits(by_commit))
        self.left_out["not in this history"] += sum(len(by_commit[other]) for other in by_commit.keys() - ancestors)
        live = {commit for commit in ancestors if not all(artifact.expired for artifact in by_commit[commit])}
        for commit in git.nearest_first(self._head, ancestors):
            yield self._group(commit, by_commit[commit])
            live.discard(commit)
            if not live:
                break

    def _listing(self, path: str) -> Iterator[tuple[dict[int, _Listed], bool]]:
        """Yield each page of artifacts that have the wanted name, keyed by id, and whether more pages follow.

        The id removes duplicates, as an upload in the meantime moves an entry on to the next page.
        """
        name = self.search.artifact
        for page, more in self.api.pages(_Artifacts, path, name=name):
            yield {artifact.id: artifact for artifact in page.artifacts if artifact.name == name}, more

    def _runs_of(self, commit: str) -> dict[int | None, _ListedRun]:
        """Return the workflow runs of a commit on the trusted branch, by id. The answer is cached."""
        if commit not in self._runs:
            pages = self.api.pages(_Runs, f"{self._actions}/runs", head_sha=commit, branch=self.search.branch)
            runs = (run for page, _ in pages for run in page.workflow_runs)
            self._runs[commit] = {run.id: run for run in runs if run.head_branch in (None, self.search.branch)}
        return self._runs[commit]

    def _all_of_head(self, seen: Iterable[_Listed]) -> dict[int, _Listed]:
        """Ask each run of HEAD for its artifacts, and return them by id, or none if the result may be incomplete.

        `seen` are entries from the repository's whole list, against which the result is checked.
        """
        runs = self._runs_of(self._head)
        if len(runs) > RUNS_ASKED:
            return {}
        found: dict[int, _Listed] = {}
        try:
            for run in runs:
                for page, _ in self._listing(f"{self._actions}/runs/{run}/artifacts"):
                    found |= {key: entry for key, entry in page.items() if entry.origin.head_sha == self._head}
        except NotFound:
            return {}
        ours = (entry for entry in seen if entry.origin.head_branch == self.search.branch)
        return {} if any(entry.origin.head_sha == self._head and entry.id not in found for entry in ours) else found

    def _eligible(self, artifacts: Iterable[_Listed]) -> list[_Listed]:
        """Keep the artifacts that the list shows to be from this repository's trusted branch, and count the rest.

        A run's event and workflow take another request, so `_group` checks those.
        """
        eligible = []
        for artifact in artifacts:
            origin = artifact.origin
            if None in (origin.id, origin.head_repository_id) or not origin.head_sha:
                self.left_out["of an unknown run"] += 1
            elif origin.head_repository_id != origin.repository_id:
                self.left_out["from a fork"] += 1
            elif origin.head_branch != self.search.branch:
                self.left_out["from another branch"] += 1
            else:
                eligible.append(artifact)
        return eligible

    def _group(self, commit: str, artifacts: list[_Listed]) -> list[Upload]:
        """Turn one commit's artifacts on GitHub into the list to choose from: those of trusted runs, and a placeholder
        for each run whose result is lost.
        """
        if not artifacts:
            return []
        runs, uploads = self._runs_of(commit), []
        workflows: set[str] = set()
        # Ids do not follow upload time. One without a date may be the newest.
        artifacts = sorted(artifacts, key=lambda entry: (not entry.created_at, _age(entry.created_at)), reverse=True)
        for artifact in artifacts:
            run = runs.get(artifact.origin.id) or self._run(artifact.origin)
            if run is None:
                self.left_out["of an unknown run"] += 1
                uploads.append(Upload.lacking(artifact.label, commit, _age(artifact.created_at), "its run is gone"))
            elif distrust := self._distrust(run, artifact.origin):
                self.left_out[distrust] += 1
            else:
                workflows.add(run.workflow)
                uploads.append(Upload(artifact.label, commit, _age(artifact.created_at), partial(self._load, artifact)))
            if len(uploads) > DOWNLOADS:
                break
        for run in runs.values():
            if run.workflow in workflows and (cause := _unseen_result(run, artifacts)):
                uploads.append(Upload.lacking(f"The result of run {run.id}", commit, _age(run.updated_at), cause))
        # If one has no date, then none can be called the newest.
        dated = all(upload.age[0] for upload in uploads)
        return uploads if dated else [replace(upload, age=_age(None)) for upload in uploads]

    def _run(self, origin: _Origin) -> _ListedRun | None:
        """Request one workflow run, or return None if it is gone. GitHub's list stops at 1,000 runs of a commit."""
        try:
            return self.api.get(_ListedRun, f"{self._actions}/runs/{origin.id}")
        except NotFound:
            return None

    def _distrust(self, run: _ListedRun, origin: _Origin) -> str | None:
        """Say why a run's artifacts must not be used, such as that it came from a fork, or return None."""
        if run.head_repository and run.head_repository.id != origin.repository_id:
            return "from a fork"
        if run.event not in TRUSTED_EVENTS:
            return "from a pull request or another untrusted event"
        return None if self.search.workflow in (None, run.workflow) else "from another workflow than `ci.workflow`"

    def _load(self, artifact: _Listed) -> bytes:
        """Download an artifact's zip, and check it against the digest that GitHub lists."""
        if artifact.expired:
            raise Expired("it has expired. Run CI again on this commit.")
        check_archive_size(artifact.size_in_bytes)
        data = self.download(artifact.label, f"{self._actions}/artifacts/{artifact.id}/zip")
        if artifact.digest and digest_of(data) != artifact.digest.lower():
            cause = "was truncated, and does not have" if len(data) < artifact.size_in_bytes else "does not have"
            raise Refused(f"its download {cause} the digest that GitHub lists. Try again, or run CI again.")
        return data


def _unseen_result(run: _ListedRun, artifacts: list[_Listed]) -> str | None:
    """Say why a finished run's latest result is missing from the usable artifacts, or return None if it is not."""
    if run.conclusion in (None, "skipped") or run.event.startswith("pull_request"):
        return None
    if run.event not in TRUSTED_EVENTS:
        return None if run.conclusion == "success" else f"it did not pass, and a {run.event} run is never chosen"
    dates = [artifact.created_at for artifact in artifacts if artifact.origin.id == run.id]
    if not dates:
        return "it left no artifact, or that was deleted"
    started = run.run_started_at
    if run.conclusion != "success" and started and all(date and date < started for date in dates):
        return "its latest attempt did not pass, and left no artifact"
    return None

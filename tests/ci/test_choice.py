"""Which of a service's artifacts is trusted and chosen."""

import random
import re

import pytest

from evidence_site.ci.services import service as clients
from evidence_site.ci.services.gitlab import client as gitlab_client
from evidence_site.project.git import Git
from tests.ci.runs import fetched, fetches_red, green, incomplete, published, red, refusal
from tests.ci.stand_ins import Reply


def fill_a_page(github):
    for _ in range(100):
        github.add("0" * 40, b"", branch="topic")


def later_pages(service):
    return [request for request in service.api.requests if "page" in request.query]


def test_a_green_run_of_head_is_published_as_current(project, service):
    service.upload(green(project))
    evidence = published(project)
    assert (evidence["state"], evidence["report"]["claims"][0]["state"]) == ("current", "proven")


def test_a_red_run_is_published_as_red(project, service):
    service.upload(green(project))
    service.upload(red(project))
    evidence = published(project)
    assert (evidence["state"], evidence["report"]["claims"][0]["state"]) == ("stale", "failing")


def test_history_decides_and_not_upload_time(project, service):
    older = green(project)
    nearer_commit = project.commit({"a.txt": "a"})
    service.upload(red(project))
    service.upload(older)
    project.commit({"b.txt": "b"})
    evidence = published(project)
    assert (evidence["commit"], evidence["behind"]) == (nearer_commit, 1)


def test_a_later_commit_is_not_this_history(project, service):
    first = project.head
    project.commit({"a.txt": "a"})
    service.upload(green(project))
    project.git("reset", "--hard", first)
    assert "No readable artifact" in refusal(project)


def test_a_complete_run_beats_a_nearer_incomplete_one(project, service):
    service.upload(green(project))
    complete = project.head
    project.commit({"a.txt": "a"})
    service.upload(incomplete(project))
    assert published(project)["commit"] == complete


def test_pull_requests_and_other_branches_are_passed_over(project, service):
    service.add_from_pull_request(green(project))
    service.upload(green(project), branch="topic")
    service.upload(green(project), name="coverage")
    message = refusal(project)
    assert "1 from another branch" in message and "untrusted event" in message
    assert not service.storage.requests


def test_the_branch_and_the_name_come_from_the_config(project, service):
    project.commit({"evidence.toml": '[ci]\nbranch = "release"\nartifact = "proof"\n'})
    service.upload(red(project), branch="release", name="proof")
    service.upload(green(project), branch="main", name="proof")
    assert fetches_red(project)


def test_the_remotes_default_branch_is_trusted_and_not_the_checked_out_one(project, service):
    service.upload(red(project))
    service.upload(green(project), branch="topic")
    clone = project.clone("clone")
    clone.git("switch", "--create", "topic")
    assert fetches_red(clone)


def test_a_detached_checkout_learns_the_branch_from_ci(project, gitlab):
    gitlab.upload(green(project))
    project.git("switch", "--detach")
    assert "Set `ci.branch`" in refusal(project)
    fetched(project, env={"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main"})


def test_an_artifact_must_be_of_its_runs_commit(project, service):
    earlier = green(project)
    service.upload(earlier, commit=project.commit({"a.txt": "a"}))
    assert "not of its run's commit" in refusal(project)


def test_a_shallow_clone_gets_the_line_that_fixes_it(project, service):
    service.upload(green(project))
    project.commit({"a.txt": "a"})
    shallow = project.clone("shallow", "--depth", "1")
    shallow.git(*re.search(r"`git (fetch .+?)`", refusal(shallow))[1].split())
    assert "1 commit before HEAD" in fetched(shallow).out


def test_a_rerun_replaces_its_first_attempt(project, service):
    """cli/cli#12437: both attempts' copies are listed, under one run."""
    service.upload(green(project), run=42)
    service.upload(red(project), run=42)
    assert fetches_red(project)
    service.upload(green(project), run=42)
    assert not fetches_red(project)


def test_a_forks_main_branch_is_not_ours(project, github):
    """dawidd6/action-download-artifact#249."""
    github.upload(red(project))
    github.upload(green(project), fork=True)
    assert fetches_red(project)


@pytest.mark.parametrize("seed", range(3))
def test_the_lists_order_decides_nothing(project, github, seed):
    """dawidd6/action-download-artifact#424."""
    for number in range(2):
        github.upload(green(project))
        project.commit({"a.txt": str(number)})
    github.upload(green(project))
    github.upload(red(project))
    random.Random(seed).shuffle(github.artifacts)
    assert fetches_red(project)


def test_an_expired_copy_gives_way_to_a_live_one(project, service):
    """Rubilmax/foundry-gas-diff#100."""
    service.upload(red(project))
    service.expire(service.upload(green(project)))
    evidence = published(project)
    assert evidence["failures"] and "expired" in evidence["passed_over"][0]


def test_one_that_expires_between_listing_and_download_gives_way_too(project, github):
    github.upload(red(project))
    del github.archives[github.upload(green(project))["id"]]
    assert fetches_red(project)


def test_an_artifact_past_entry_100_is_found(project, github):
    """Scille/parsec-cloud#9824."""
    fill_a_page(github)
    fill_a_page(github)
    github.upload(red(project))
    project.commit({"a.txt": "a"})
    assert fetches_red(project)
    assert len(later_pages(github)) == 2


def test_gitlabs_pipelines_and_jobs_are_followed_past_entry_100(project, gitlab):
    gitlab.upload(red(project), run=1)
    for number in range(100):
        gitlab.add(project.head, b"", run=1, name=f"test {number}")
        gitlab.add(project.head, b"", branch="topic")
    assert fetches_red(project)
    assert len(later_pages(gitlab)) == 2


def test_an_empty_commit_never_means_the_newest_run(project, service):
    """dawidd6/action-download-artifact#198."""
    service.upload(green(project), commit="")
    assert "names no commit" in project.cli("generate", "site", "--fetch", "--presented", "", expect=2).err
    assert not service.api.requests
    assert "No readable artifact" in refusal(project)


def test_a_repository_without_a_commit_asks_nothing(repo, service):
    assert "no commit" in fetched(repo, expect=10).err
    assert not service.api.requests


def test_an_older_green_on_the_first_page_does_not_hide_a_newer_red(project, github):
    github.upload(green(project))
    fill_a_page(github)
    github.upload(red(project))
    assert fetches_red(project)
    assert not later_pages(github), "the runs of HEAD were enough"


def test_paging_goes_on_where_the_runs_cannot_be_listed_whole(project, github):
    github.upload(green(project))
    fill_a_page(github)
    github.upload(red(project))
    github.api.fail(Reply(body={"total_count": 0, "workflow_runs": []}), times=1, path="/runs")
    assert fetches_red(project)
    assert later_pages(github)


def test_paging_goes_on_when_the_newest_is_incomplete(project, github):
    complete, artifact = project.head, green(project)
    project.commit({"a.txt": "a"})
    github.upload(incomplete(project))
    fill_a_page(github)
    github.upload(artifact)
    assert published(project)["commit"] == complete


def test_without_a_date_the_weaker_one_stands(project, github):
    github.upload(red(project), created_at=None, digest=None)
    github.upload(green(project))
    assert fetches_red(project)


@pytest.mark.parametrize("unknown", ["workflow_run", "head_repository_id", "run"])
def test_an_artifact_of_unknown_origin_is_not_trusted(project, github, unknown):
    entry = github.upload(green(project))
    if unknown == "run":
        github.runs.clear()
    else:
        (entry if unknown in entry else entry["workflow_run"]).pop(unknown)
    assert "1 of an unknown run" in refusal(project)


@pytest.mark.parametrize(
    ("event", "trusted"),
    [("schedule", True), ("workflow_dispatch", True), ("workflow_run", False), ("pull_request_target", False)],
)
def test_only_some_events_are_trusted(project, github, event, trusted):
    github.upload(green(project), event=event)
    fetched(project, expect=0 if trusted else 12)


def test_the_workflow_can_be_named(project, github):
    project.commit({"evidence.toml": '[ci]\nworkflow = ".github/workflows/ci.yml"\n'})
    github.upload(red(project), path=".github/workflows/ci.yml@main")
    github.upload(green(project), path=".github/workflows/ci.yml.other.yml")
    assert fetches_red(project)


def test_gitlab_passes_over_tags_and_unfinished_jobs(project, gitlab):
    gitlab.upload(red(project), run=1, status="failed")
    gitlab.upload(green(project), run=1, status="running")
    gitlab.upload(green(project), tag=True)
    assert fetches_red(project)


def test_gitlab_says_how_far_it_looked(project, gitlab, monkeypatch):
    monkeypatch.setattr(gitlab_client, "COMMITS", 2)
    gitlab.upload(green(project))
    project.commit()
    project.commit()
    assert "the nearest 2 commits" in refusal(project)


def test_downloads_are_limited(project, service):
    for _ in range(clients.DOWNLOADS + 5):
        service.add(project.head, b"something else")
    assert "which is the limit" in refusal(project)
    assert len(service.storage.requests) == clients.DOWNLOADS


def test_commits_come_by_distance_across_merges(repo):
    chance, tree = random.Random(1), repo.git("write-tree")
    commits = [repo.git("commit-tree", tree, "-m", "root")]
    for number in range(25):
        parents = dict.fromkeys(chance.choices(commits[-6:], k=2))
        options = (word for parent in parents for word in ("-p", parent))
        commits.append(repo.git("commit-tree", tree, "-m", str(number), *options))
    repo.git("reset", "--hard", commits[-1])
    ancestors = repo.git("rev-list", "HEAD").split()
    expected = sorted(ancestors, key=lambda commit: (int(repo.git("rev-list", "--count", f"{commit}..HEAD")), commit))
    git = Git.discover(repo.root)
    assert list(git.nearest_first(repo.head)) == expected != ancestors
    assert list(git.nearest_first(repo.head, set(expected[1::2]))) == expected[1::2]

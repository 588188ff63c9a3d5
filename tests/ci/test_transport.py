"""Tokens, faults and waiting."""

import os
import pty
import socket
import threading
import time

import pytest

from evidence_site.ci.services import transport
from evidence_site.ci.services.github import client as github_client
from evidence_site.ci.services.remote import Remote, ServiceError
from tests.ci.runs import fetched, fetches_red, green, published, red, refusal
from tests.ci.stand_ins import SIGNATURE, TOKEN, Reply, files_in, zipped


def assert_unavailable(project, cause):
    """The site is still published, says why, and holds no secret; `fetch` fails with the same words."""
    out = project.outside / "site"
    done = project.cli("generate", "site", "--fetch", "--out", out, "--format", "json")
    assert done.json["state"] == "unavailable" and cause in done.json["reason"]
    assert "warning: the site has no CI results (its state is UNAVAILABLE)" in done.err
    message = refusal(project)
    assert cause in message
    written = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    for text in (done.out.encode(), done.err.encode(), message.encode(), *written):
        assert TOKEN.encode() not in text and SIGNATURE.encode() not in text


def test_the_token_goes_to_the_api_alone(project, service):
    """project-chip/connectedhomeip#32656: storage refuses a request that bears it."""
    service.upload(green(project))
    fetched(project)
    assert service.storage.requests
    assert all(TOKEN not in str(request) for request in service.storage.requests)


def test_a_refusal_by_storage_is_loud_and_keeps_the_signed_address_out(project, service):
    service.upload(green(project))
    service.storage.fail(Reply(403, {"message": f"bad signature in /blobs/1?sig={SIGNATURE}"}))
    assert_unavailable(project, "storage refused the download with 403")


def test_no_token(project, service, monkeypatch):
    monkeypatch.delenv(service.token_variable)
    assert_unavailable(project, f"Set {service.token_variable}")
    assert not service.api.requests


def test_a_refused_token(project, service):
    service.api.fail(Reply(401, {"message": f"Bad credentials: {TOKEN}"}))
    assert_unavailable(project, "refused the token (401: Bad credentials: ***)")


def test_a_token_without_the_permission_is_not_waited_for(project, github, waits):
    github.api.fail(Reply(403, {"message": "Resource not accessible by integration"}, {"x-ratelimit-remaining": 99}))
    assert "`actions: read`" in refusal(project)
    assert not waits


def test_a_pasted_token_is_trimmed_and_a_broken_one_is_not_echoed(project, service, monkeypatch):
    service.upload(green(project))
    monkeypatch.setenv(service.token_variable, f"{TOKEN}\nmore")
    assert_unavailable(project, "character that no token has")
    monkeypatch.setenv(service.token_variable, f" {TOKEN}\r\n")
    fetched(project)


def test_github_falls_back_to_gh_token_and_then_to_gh(project, github, gh):
    github.upload(green(project))
    fetched(project, env={"GITHUB_TOKEN": "", "GH_TOKEN": TOKEN})
    assert not (gh / "arguments").exists()
    (gh / "token").write_text(f"{TOKEN}\n")
    fetched(project, env={"GITHUB_TOKEN": None})
    assert (gh / "arguments").read_text() == "auth token --hostname 127.0.0.1\n"


def test_no_network(project, service, monkeypatch, waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(service.api_variable, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert_unavailable(project, "Could not reach 127.0.0.1")
    assert waits == [0.5, 1, 2] * 2


def test_a_silent_service_times_out(project, service, monkeypatch):
    monkeypatch.setattr(transport, "SILENCE_SECONDS", 0.05)
    service.api.fail(Reply(silent=True))
    assert "timed out, 4 times" in refusal(project)


def test_an_answer_that_never_ends_times_out(project, service, monkeypatch):
    monkeypatch.setattr(transport, "RESPONSE_SECONDS", -1)
    assert "took longer than the limit" in refusal(project)


def test_passing_faults_are_retried(project, service, waits):
    service.upload(red(project))
    service.api.fail(Reply(502), times=3)
    service.storage.fail(Reply(503), times=1)
    service.storage.fail(Reply(body=b"PK", missing=50), times=1)
    assert fetches_red(project)
    assert waits == [0.5, 1, 2, 0.5, 1]


def test_a_lasting_fault_never_falls_back_to_an_older_green(project, service):
    service.upload(green(project))
    newest = service.upload(red(project))
    service.storage.fail(Reply(500), path=f"/blobs/{newest['id']}")
    assert_unavailable(project, "answered 500, 4 times")


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Reply(429, headers={"Retry-After": 7}), 7),
        (Reply(403, headers={"Retry-After": 9}), 9),
        (Reply(429), 60),
        (Reply(403, {"message": "You have exceeded a secondary rate limit"}), 60),
    ],
)
def test_a_rate_limit_is_waited_out(project, service, waits, reply, seconds):
    service.upload(green(project))
    service.api.fail(reply, times=1)
    assert f"rate limit is used up. Trying again in {seconds} s" in fetched(project).err
    assert waits == [seconds]


def test_a_reset_is_waited_for_unless_it_is_far_off(project, github, waits):
    def used_up(seconds):
        return Reply(403, headers={"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + seconds})

    github.upload(green(project))
    github.api.fail(used_up(3600), times=1)
    assert "waits 300 s at most" in refusal(project)
    github.api.fail(used_up(200), times=1)
    fetched(project)
    assert len(waits) == 1 and 100 < waits[0] <= 200


def test_an_expired_artifact(project, service):
    service.expire(service.upload(green(project)))
    assert_unavailable(project, "expired")


def test_a_truncated_download(project, service):
    service.upload(green(project))
    service.storage.fail(Reply(body=b"PK", missing=50))
    assert_unavailable(project, "truncated")


def test_truncation_a_wrong_digest_and_no_zip_are_told_apart(project, github):
    """actions/download-artifact#377."""
    entry = github.upload(green(project))
    whole = github.archives[entry["id"]]
    github.archives[entry["id"]] = whole[:-30]
    assert "was truncated, and does not have the digest" in refusal(project)
    github.archives[entry["id"]] = whole + b"x"
    assert "its download does not have the digest" in refusal(project)
    entry["digest"] = None
    github.archives[entry["id"]] = whole[:-30]
    assert "truncated or damaged" in refusal(project)
    github.archives[entry["id"]] = b'{"schema": 1}'
    assert "not a zip archive" in refusal(project)


def test_a_renamed_repository_is_followed_with_the_token(project, github):
    github.upload(red(project))
    github.api.fail(Reply(301, headers={"Location": "/api/v3/repositories/1/actions/artifacts"}), times=1)
    assert fetches_red(project)


def test_a_next_page_on_another_host_is_not_asked_for(project, github):
    github.api.fail(Reply(body={"artifacts": []}, headers={"Link": f'<{github.storage.url}/2>; rel="next"'}))
    assert "another host" in refusal(project)
    assert not github.storage.requests


def test_pages_and_redirects_that_never_end_are_given_up(project, gitlab, monkeypatch):
    monkeypatch.setattr(transport, "PAGES", 3)
    gitlab.api.fail(Reply(body=[], headers={"x-next-page": 2}), times=3)
    assert "limit of 3 pages" in refusal(project)
    gitlab.api.fail(Reply(302, headers={"Location": "/again"}))
    assert "answered 302" in refusal(project)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(body=b"<html>Sign in</html>"), "is not what"),
        (Reply(body={"unexpected": 1}), "is not what"),
        (Reply(404, {"message": "Not Found"}), "no such repository"),
        (Reply(410, {"message": "This version is retired"}), "Upgrade evidence-site"),
        (Reply(body=[], headers={"Link": '<http://127.0.0.1:port>; rel="next"'}), "is not a valid URL"),
        (Reply(302, headers={"Location": "file:///somewhere"}), "is not a valid URL"),
    ],
)
def test_an_unexpected_answer_gets_a_message(project, service, reply, cause):
    service.api.fail(reply)
    assert cause in refusal(project)


def test_unusable_certificate_settings_get_a_message(project, github, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", github.api.url.replace("http:", "https:"))
    monkeypatch.setenv("SSL_CERT_FILE", str(project.outside / "missing.pem"))
    assert "SSL_CERT_FILE" in refusal(project)


def test_plain_http_is_for_loopback_only():
    with pytest.raises(ServiceError, match="loopback only"):
        transport.checked_address("http://service.invalid/api")
    assert str(transport.checked_address("https://user:secret@service.invalid/api")) == "https://service.invalid/api"


def test_the_repository_comes_from_the_remote(project, github, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    github.upload(green(project))
    assert "Set GITHUB_REPOSITORY" in refusal(project)
    project.git("remote", "add", "origin", "git@code.invalid:acme/app.git")
    assert published(project)["state"] == "current"


def test_the_gitlab_project_comes_from_the_remote(project, gitlab):
    gitlab.upload(green(project))
    project.git("remote", "add", "origin", "https://code.invalid/acme/team/app.git")
    assert published(project, env={"CI_PROJECT_ID": None})["state"] == "current"


def test_no_api_is_guessed_for_an_unknown_host(project):
    assert "no remote on GitHub or GitLab" in refusal(project)
    project.git("remote", "add", "origin", "https://user:secret@code.invalid/acme/app.git")
    message = refusal(project)
    assert "GITHUB_API_URL=https://code.invalid/api/v3" in message and "secret" not in message


@pytest.mark.parametrize(
    ("url", "remote"),
    [
        ("https://user:secret@code.invalid/acme/app.git/", ("code.invalid", "acme/app")),
        ("ssh://git@code.invalid:2222/acme/app", ("code.invalid", "acme/app")),
        ("git@code.invalid:acme/team/app.git", ("code.invalid", "acme/team/app")),
        ("../app", ("", "")),
        ("file:///srv/app", ("", "")),
    ],
)
def test_remotes(url, remote):
    assert Remote.parse(url)[:2] == remote


def test_the_default_api_addresses():
    assert github_client.api_url("github.com") == "https://api.github.com"
    assert github_client.api_url("acme.ghe.com") == "https://api.acme.ghe.com"


def test_progress_shows_on_a_terminal_and_not_in_a_pipe(project, github):
    files = [*files_in(green(project)).items(), ("padding.bin", os.urandom(1_200_000))]
    github.add(project.head, zipped(files))
    assert fetched(project).err == ""
    screen, terminal = pty.openpty()
    project.spawn("fetch", "--out", project.outside / "fetched", stderr=terminal).communicate()
    os.set_blocking(screen, False)
    shown = os.read(screen, 100_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "Downloading artifact 9000" in shown and "100%" in shown


def test_headers_that_trickle_in_end_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(transport, "RESPONSE_SECONDS", 0.2)
    finished = threading.Event()
    with pytest.raises(ServiceError, match="longer than the limit"):
        transport._in_time(finished.wait)
    finished.set()

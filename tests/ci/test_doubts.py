"""An older green never reads as current while a newer result of its commit cannot be seen."""

import json

import pytest

from tests.ci.runs import fetched, green, published, red
from tests.support import LEDGER


def truncate(service, upload):
    service.archives[upload["id"]] = service.archives[upload["id"]][:100]


def assert_doubted(evidence, cause):
    assert evidence["state"] == "unknown"
    assert cause in evidence["unconfirmed"][0]


@pytest.mark.parametrize("fault", ["expire", "truncate", "lose"])
def test_a_newer_run_whose_artifact_cannot_be_read(project, service, fault):
    service.upload(green(project))
    newer = service.upload(red(project))
    truncate(service, newer) if fault == "truncate" else getattr(service, fault)(newer)
    assert_doubted(published(project), "A newer result may be a failure")


def test_the_doubt_travels_with_the_fetched_folder_and_keeps_it_out_of_a_ledger(project, github):
    github.upload(green(project))
    github.expire(github.upload(red(project)))
    assert "a newer run cannot be read" in fetched(project, "--ledger-out", LEDGER, expect=12).err
    assert project.rows() == {}
    assert_doubted(project.ask("generate", "site", "--from", project.outside / "fetched"), "expired")


def test_an_older_run_that_cannot_be_read_casts_no_doubt(project, service):
    service.expire(service.upload(red(project)))
    service.upload(green(project))
    assert published(project)["state"] == "current"


def test_a_red_pipeline_started_through_the_api_is_chosen(project, gitlab):
    gitlab.upload(green(project))
    gitlab.upload(red(project), event="api")
    assert published(project)["failures"]


def test_a_red_pipeline_of_an_untrusted_source_casts_doubt(project, gitlab):
    gitlab.upload(green(project))
    gitlab.upload(red(project), event="trigger")
    assert_doubted(published(project), "source is trigger")


def test_a_test_job_that_failed_on_a_retry_casts_doubt(project, gitlab):
    gitlab.add(project.head, b"", run=5, name="evidence-test-pytest")
    gitlab.upload(green(project), run=5)
    gitlab.add(project.head, b"", run=5, name="evidence-test-pytest", status="failed")
    assert_doubted(published(project), "failed when it was retried")


def test_a_thousand_runs_of_head_cost_few_requests(project, github):
    data = github.archive_of(green(project))
    for _ in range(999):
        github.add(project.head, data)
    github.upload(red(project))
    assert published(project)["failures"]
    assert len(github.api.requests) <= 25


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda file: file.write_text(file.read_text().replace('"fail"', '"pass"')), "does not have the digest"),
        (lambda file: file.unlink(), "it is missing"),
        (lambda file: file.with_name("coverage.txt").write_text("100%"), "is not listed"),
    ],
)
def test_an_artifact_that_was_changed_is_refused_by_its_digests(project, spoil, said):
    folder = red(project)
    spoil(folder / "record.json")
    assert said in project.cli("check", "--strict", "--from", folder, expect=12).err


def test_a_fetched_ledger_keeps_what_its_rows_share(proven, github):
    proven.commit({"notes.txt": ""})
    proven.write("notes.txt", "dirty")
    folder = green(proven)
    github.upload(folder)
    fetched(proven, "--ledger-out", LEDGER)
    shared = json.loads((folder / "record.json").read_bytes())["run_record"]["recordings"]
    assert json.loads(proven.read(LEDGER))["recordings"].items() >= shared.items()

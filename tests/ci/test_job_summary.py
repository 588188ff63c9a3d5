"""The job summary and the annotations."""

import pytest
from markdown_it import MarkdownIt

from tests.ci.runs import green, red
from tests.support import claim


@pytest.fixture
def summary(tmp_path, monkeypatch):
    file = tmp_path / "summary.md"
    file.write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(file))
    return file


def build(project, *words, **options):
    return project.cli("generate", "site", "--out", project.outside / "site", *words, **options)


def annotations(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_a_failing_claim_is_annotated_on_its_line(project, summary):
    (line,) = annotations(build(project, "--from", red(project)).out)
    assert line.startswith("::error file=docs/CLAIMS.yaml,line=3,title=lockout is failing::Five wrong passwords")
    text = summary.read_text(encoding="utf-8")
    assert text.startswith("Earlier.\n### The evidence is stale") and "`lockout` is ✗ `failing`" in text


def test_a_green_run_has_a_summary_and_no_annotation(project, summary):
    assert not annotations(build(project, "--from", green(project)).out)
    assert "| ✓ `proven` | 1 |" in summary.read_text(encoding="utf-8")


def test_an_unavailable_site_is_a_warning_with_its_cause(project, github, summary):
    lines = annotations(build(project, "--fetch", env={"GITHUB_TOKEN": "wrong"}).out)
    assert lines[0].startswith("::warning title=The evidence is unavailable::GitHub refused the token")
    assert "refused the token" in summary.read_text(encoding="utf-8")


def test_outside_actions_there_is_neither(project, summary):
    assert not annotations(build(project, env={"GITHUB_ACTIONS": None}).out)
    assert summary.read_text() == "Earlier.\n"


def test_json_stays_alone_on_stdout(project, summary):
    done = build(project, "--format", "json")
    assert done.json["state"] == "unavailable" and annotations(done.err)


def test_an_unwritable_summary_stops_nothing(project, summary):
    assert "summary was not written" in build(project, env={"GITHUB_STEP_SUMMARY": str(project.root)}).err


def test_users_text_stays_text(project, summary):
    project.claims(claim(claim="100%0A <img src=x> [a](javascript:b) | c\n::stop-commands::x\r::error::y"))
    (project.root / "docs/CLAIMS.yaml").rename(project.root / "docs/a,b:c.yaml")
    project.commit({"evidence.toml": 'claims = "docs/a,b:c.yaml"\n'})
    (line,) = annotations(build(project).out)
    assert line.startswith("::warning file=docs/a%2Cb%3Ac.yaml,line=3,title=lockout is not_run::100%250A <img")
    html = MarkdownIt().render(summary.read_text(encoding="utf-8"))
    assert "&lt;img src=x&gt;" in html and "<img" not in html and "<a " not in html


def test_a_large_matrix_fits_githubs_limits(project, summary):
    project.claims(*(claim(f"claim-{number}", claim="<語" * 1000) for number in range(300)))
    assert len(annotations(project.cli("check", "--strict", expect=10).out)) == 10
    assert "and 270 more" in summary.read_text(encoding="utf-8")
    assert summary.stat().st_size < 200_000


def test_the_gate_holds_with_no_baseline(project, summary):
    assert "lockout is broken" in project.cli("check", "--if-baseline", "--from", red(project), expect=10).out
    assert "1 guarantee is broken" in summary.read_text(encoding="utf-8")
    project.cli("check", "--from", red(project), expect=12)

    project.cli("check", "--baseline", "--from", green(project))
    project.commit()
    (line,) = annotations(project.cli("check", "--if-baseline", "--from", red(project), expect=10).out)
    assert line.startswith("::error file=docs/CLAIMS.yaml,line=3,title=lockout is lost::")
    assert "### The gate fails: 1 guarantee has lost" in summary.read_text(encoding="utf-8")


def test_a_broken_baseline_is_not_an_absent_one(project):
    project.write(".evidence/baseline.txt", "<<<<<<< HEAD\n")
    project.cli("check", "--if-baseline", expect=10)


def test_a_deleted_guarantee_is_annotated_on_the_baseline(project, summary):
    project.write(".evidence/baseline.txt", "+gone\n")
    lines = annotations(project.cli("check", expect=10).out)
    assert lines[0].startswith("::error file=.evidence/baseline.txt,title=gone is withdrawn::")
    assert lines[1].startswith("::warning file=docs/CLAIMS.yaml,line=3,title=lockout is new debt::")


def test_publishing_in_ci_leaves_a_drifted_index_for_check_to_find(project, summary):
    assert "is out of date" in build(project, "--from", green(project)).err
    project.cli("generate", "site", "--check", expect=10)

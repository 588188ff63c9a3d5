# evidence-covers: run
"""The suite runner, with a real script."""

import subprocess

import pytest

from tests.support import claim

DRIVER = """
status=0
for script in test/cases/${1:-*}.sh; do
  result=$(. "$script") || exit 7
  printf '%s\\t%s\\t1\\tall\\n' "$(basename "$script" .sh)" "$result" >> "${MJ_TEST_REPORT:-/dev/stdout}"
  [ "$result" != FAIL ] || status=1
done
exit $status
"""


def suite(repo, **scripts):
    repo.claims(*(claim(stem, test=f"test/cases/{stem}.sh") for stem in scripts))
    repo.commit({"test/run.sh": DRIVER, **{f"test/cases/{stem}.sh": body for stem, body in scripts.items()}})
    return repo


def test_each_word_and_the_natural_order_of_rows(project):
    words = {"a10": "ok", "a9": "FAIL", "a09": "Skipped", "B": "timeout", "c": "exploded"}
    suite(project, **{stem: f"echo {word}" for stem, word in words.items()}).cli("run", expect=10)
    assert list(project.outcomes().items()) == [
        ("suite:a09", "skip"), ("suite:a9", "fail"), ("suite:a10", "pass"), ("suite:B", "timeout"), ("suite:c", "error")
    ]  # fmt: skip


def test_a_driver_that_dies_leaves_no_green(project):
    suite(project, a="echo ok", b="[ ! -e crash ] && echo ok", c="echo ok").cli("run")
    assert set(project.states().values()) == {"proven"}
    project.commit({"crash": ""})
    project.cli("run", expect=10)
    assert set(project.states().values()) == {"failing"}


@pytest.mark.parametrize("how", [("suite", "--", "b"), ("--needed",)])
def test_one_script_replaces_one_row(project, how):
    suite(project, a="echo ok", b="echo ok").cli("run")
    project.commit({"test/cases/b.sh": "echo passed"})
    project.cli("run", *how)
    assert project.states() == {"a": "inputs_unchanged", "b": "proven"}
    rerun = subprocess.run(["sh", "-c", project.verdict("b")["reproduce"]], cwd=project.root, capture_output=True)
    assert rerun.stdout == b"b\tpassed\t1\tall\n"


def test_stems_that_collide_use_their_paths(project):
    project.claims(claim(test="test/cases/a.sh"))
    project.commit({"evidence.toml": '[runners.suite]\ntests = ["test/**/*.sh"]\n', "test/cases/a.sh": ""})
    project.cli("record", *project.stamped("a\tok\t1\tall\ngone\tok\t1\tall\n", runner="suite"))
    assert project.verdict()["test"] == "suite:a"
    project.commit({"test/more/a.sh": ""})
    assert (project.verdict()["test"], project.state()) == ("suite:test/cases/a.sh", "inputs_unchanged")
    record = project.ask("record", *project.stamped("a\tok\t1\tall\ngone\tok\t1\tall\n", runner="suite"))
    assert (record["executions"], record["unknown"], len(record["dropped"])) == ([], ["suite:gone"], 1)


def test_a_name_whose_accents_are_decomposed(project):
    suite(project, café="").cli("record", *project.stamped("cafe\u0301\tok\t1\tall\n", runner="suite"))
    assert project.state("café") == "proven"


def test_a_truncated_row_is_refused(project):
    suite(project, a="", b="").write("results.tsv", "a\tok\t1\tall\nb\tok")
    assert "results.tsv:2:" in project.cli("record", "--suite", "results.tsv", expect=10).err
    assert project.rows() == {}

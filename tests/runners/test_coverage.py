import json

import pytest

from tests.runners.support import SAMPLES, set_up

LCOV = "SF:{}\nDA:1,{}\nDA:2,{}\nend_of_record\n"
SUMMARY = {
    "schema": 1,
    "measurement": "llvm-cov",
    "crate": {"lines": {"covered": 1, "total": 4, "percent": 25.0}},
    "files": {"app/calc.py": {"lines": {"covered": 1, "total": 4, "percent": 25.0}}},
    "floors": {"crate_lines": 80},
}


def record_coverage(repo, *contents):
    stamped = (repo.stamped(text, runner="coverage", name=f"coverage-{n}") for n, text in enumerate(contents))
    return repo.ask("record", *(word for words in stamped for word in words))["coverage"]


def counts(ratio):
    return ratio["covered"], ratio["total"]


@pytest.mark.parametrize("name", ["coverage-cobertura.xml", "coverage.lcov", "coverage.json"])
def test_each_format_gives_the_same_lines_for_the_repositorys_file(repo, name):
    set_up(repo, "pytest", {"app/calc.py": "", "other/calc.py": ""})
    coverage = record_coverage(repo, (SAMPLES / "coverage" / name).read_bytes())
    assert (coverage["commit"], coverage["working_tree"]) == (repo.head, "clean")
    assert list(coverage["files"]) == ["app/calc.py"]
    assert (counts(coverage["crate"]["lines"]), counts(coverage["crate"]["branches"])) == ((5, 6), (1, 2))


def test_reports_are_merged_line_by_line_and_a_foreign_file_is_named(repo):
    set_up(repo, "pytest", {"web/src/a.js": ""})
    shards = LCOV.format("src/a.js", 1, 0), LCOV.format("C:\\ci\\web\\src\\a.js", 0, 1), LCOV.format("/lib/x.js", 0, 0)
    coverage = record_coverage(repo, *shards)
    assert {path: counts(sizes["lines"]) for path, sizes in coverage["files"].items()} == {"web/src/a.js": (2, 2)}
    assert (counts(coverage["crate"]["lines"]), coverage["unmapped"]) == ((2, 4), ["/lib/x.js"])


def test_a_path_that_fits_two_files_is_given_to_neither(repo):
    set_up(repo, "pytest", {"web/src/a.js": "", "admin/src/a.js": ""})
    assert record_coverage(repo, LCOV.format("src/a.js", 1, 1))["files"] == {}


def test_a_majordomus_summary_keeps_its_figures_and_floors(repo):
    coverage = record_coverage(set_up(repo, "pytest"), json.dumps(SUMMARY))
    assert coverage | {"schema": 1} == SUMMARY | {"commit": repo.head, "working_tree": "clean"}


def test_coverage_never_moves_a_verdict(proven):
    assert record_coverage(proven, LCOV.format("src/auth.py", 0, 0))["files"]["src/auth.py"]["lines"]["percent"] == 0
    assert proven.state() == "proven"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("SF:a.js\nDA:1,1\n", "truncated"),
        ("SF:a.js\nDA:1,x\nend_of_record\n", "not a count of hits"),
        ("<coverage><packages>", "truncated"),
        ("<coverage/>", "measures no line"),
        ("<coverage><project/></coverage>", "not a Cobertura report"),
        ("mode: set\n", "not a coverage report"),
        (json.dumps(SUMMARY | {"commit": "0" * 40}), "another commit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_coverage_report_that_cannot_be_trusted_is_refused_by_name(repo, content, cause):
    set_up(repo, "pytest")
    (repo.outside / "given").write_text(content)
    refusal = repo.cli("record", "--coverage", repo.outside / "given", expect=10).err
    assert "given" in refusal
    assert cause in refusal

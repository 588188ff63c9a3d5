"""A specification that is missing or cannot be read counts as an open requirement."""

import pytest

from tests.site.pages import Site
from tests.support import claim

LATIN_1 = "# Größe\n\nIt locks.\n".encode("latin-1")
NOT_UTF_8 = "docs/spec.md:1: this is not UTF-8 text. Save the file as UTF-8."


@pytest.mark.parametrize(
    ("named", "files", "said"),
    [
        ("docs/spec.md", {}, "matches no .md"),
        ("specs/*.rst", {}, "matches no .md"),
        ("docs", {"docs/spec.pdf": "%PDF", "docs/logo.png": ""}, "docs/spec.pdf cannot be read"),
        ("docs/*.md", {"docs/spec.md": LATIN_1}, NOT_UTF_8),
        ("docs/spec.md", {"docs/spec.md": "version https://git-lfs.github.com/spec/v1\n"}, "Git LFS"),
    ],
    ids=["missing", "empty glob", "pdf", "latin-1", "lfs"],
)
def test_it_fails_the_complete_gate_and_the_site_says_why(project, named, files, said):
    project.commit({"evidence.toml": f'specs = ["{named}"]\n', **files})
    project.record_junit()
    project.cli("check", "--strict")
    project.cli("check", "--strict", "--complete", expect=10)
    [spec] = (one for one in project.ask("spec")["specs"] if "problem" in one)
    assert said in spec["problem"]
    assert said in project.cli("generate", "site", "--check", expect=10).err
    for options in (["--source"], []):
        site = Site(project, *options)
        assert "1 requirement open" in site["index.html"].text
        assert any(said in file.read_text("utf-8") for file in site.out.glob("**/specs/*/index.html"))


def test_a_source_that_is_not_utf_8_is_named_and_can_be_mended_on_a_branch(project):
    project.claims(claim(source="docs/spec.md"), claim("quoted", source="docs/spec.md", quote="It locks."))
    base = project.commit({"docs/spec.md": LATIN_1})
    project.record_junit()
    assert project.verdict("quoted")["remarks"][0]["detail"] == NOT_UTF_8
    assert NOT_UTF_8 in Site(project, "--source")["claims/quoted"].text
    project.commit({"docs/spec.md": LATIN_1.decode("latin-1")})
    assert "quoted" in project.cli("diff", base).out

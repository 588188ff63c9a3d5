import json
import re

import pytest

from evidence_site.ci.services.links import website_of
from evidence_site.model.ledger import TestKey as Key
from evidence_site.render.site.addresses import folder_of_test
from tests.site.pages import Site
from tests.site.sample import LONG, MARKUP, RIGHT_TO_LEFT
from tests.support import Repo, claim


def test_markup_in_a_claim_test_or_artifact_stays_text(sample):
    showing = ["index.html", "claims/markup", "claims/tax", "features/odd", "run", "lists/tests.html", "pages/scope"]
    for page in (*(sample[name] for name in showing), sample["../whole.html"]):
        assert MARKUP in page.text, page.path
    assert RIGHT_TO_LEFT in sample["claims/חשבון"].text
    assert LONG in sample[f"claims/{'W' * 200}"].text
    for page in sample.pages:
        assert "<script>" not in page.source
        assert "<b>&</b>" not in page.source
        assert not [name for _, attributes in page.elements for name in attributes if re.match("on|style", name)]


def test_no_page_loads_anything_from_outside_and_its_policy_says_so(sample):
    for page in sample.pages:
        policy = next(value for value in page.values("content") if value.startswith("default-src"))
        assert policy.startswith("default-src 'none'")
        assert not re.search(r"unsafe|http|\*", policy)
        assert all("src" in attributes for tag, attributes in page.elements if tag == "script")
        for address in (*page.values("src"), *page.values("href", tag="link")):
            assert address == "data:," or page.target(address), f"{page.path}: {address}"
        assert all(page.target(link) or link.startswith("https://") for link in page.links)


def test_a_note_is_markdown_without_images_or_odd_addresses(sample):
    page = sample["claims/markup"]
    assert "<strong>Bold</strong>" in page.source
    assert "<h2>Why</h2>" in page.source
    assert "<h3>Deeper</h3>" in page.source
    assert [link for link in page.links if "example.com" in link] == [
        "https://example.com/a",
        "https://example.com/pixel.png",
    ]
    assert page.values("src", tag="img") == ["badge.svg"]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", " JaVa\tscript:alert(1)", "//example.com", "http://[", "data:,"]
)
def test_a_runs_address_is_a_link_only_if_it_is_http(proven, url):
    proven.edit_rows(run={"provider": "github_actions", "id": "5", "url": url})
    page = Site(proven)["claims/lockout"]
    assert "CI run 5" in page.text
    assert all(page.target(link) for link in page.links)


def test_a_ledgers_commit_cannot_steer_a_link(proven):
    proven.git("remote", "add", "origin", "https://github.example/acme/app")
    proven.edit_rows(commit="../../../other")
    page = Site(proven)["claims/lockout"]
    assert "Git cannot compare" in page.text
    assert not [link for link in page.links if "other" in link]


def test_the_remotes_credentials_reach_no_file(sample):
    assert not [path for path, content in sample.files().items() if b"s3cret" in content]


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.example/acme/app.git",
        "https://github.example/acme/app/",
        "https://user:pa#ss/w@rd@github.example/acme/app.git?token=1",
        "git@github.example:acme/app.git",
        "ssh://git@github.example:2222/acme/app.git",
        "ssh://git@ssh.github.example:443/acme/app.git",
        "git://github.example/acme/app",
    ],
)
def test_each_spelling_of_a_remote_gives_one_address(remote):
    assert website_of(remote).address == "https://github.example/acme/app"


@pytest.mark.parametrize(
    "remote", ["/srv/git/app.git", "file:///srv/github.app", "github-work:acme/app", "https://code.example/acme/app"]
)
def test_a_remote_that_is_not_known_as_github_or_gitlab_gives_no_link(proven, remote):
    proven.git("remote", "add", "origin", remote)
    page = Site(proven)["claims/lockout"]
    assert all(page.target(link) for link in page.links)


def test_files_folders_and_globs_link_to_the_configured_repository(project):
    project.claims(claim(source=["docs/a b#.md", "docs/absent.md"], implementation=["src", "tests/**/*.py"]))
    config = '[site]\nrepo_url = "https://me:s3cret@gitlab.example/group/app"\n'
    head = project.commit({"evidence.toml": config, "docs/a b#.md": ""})
    page = Site(project)["claims/lockout"]
    paths = {link.removeprefix("https://gitlab.example/group/app/-/").replace(head, "HEAD") for link in page.links}
    assert {"blob/HEAD/docs/a%20b%23.md", "tree/HEAD/src", "tree/HEAD/tests", "blob/HEAD/docs/CLAIMS.yaml#L3"} <= paths
    assert not [path for path in paths if "absent" in path]


@pytest.mark.parametrize("remote", ["https://gitlab.example/vendor/lib.git", None])
def test_a_file_in_a_submodule_links_to_the_submodules_own_repository(project, tmp_path, remote):
    library = Repo.create(tmp_path / "library")
    pinned = library.commit({"lib.py": ""})
    project.git("submodule", "add", library.root, "vendor")
    project.git("remote", "add", "origin", "https://github.example/acme/app")
    if remote:
        project.git("-C", "vendor", "remote", "set-url", "origin", remote)
    project.claims(claim(implementation="vendor/lib.py"))
    project.commit()
    links = [link for link in Site(project)["claims/lockout"].links if "lib.py" in link]
    assert links == ([f"https://gitlab.example/vendor/lib/-/blob/{pinned}/lib.py"] if remote else [])


def test_alike_tests_get_distinct_portable_folders():
    cases = ["", "a", "A", "a b", "a-b", "a/../b", "é", "e\u0301", "CON", "x" * 5000, "x" * 5001]
    keys = [Key(runner, path, case) for runner in "pq" for path in ("a/t.py", "b/t.py", "試") for case in cases]
    folders = {folder_of_test(key) for key in keys}
    assert len(folders) == len(keys)
    assert all(re.fullmatch(r"tests/[a-z0-9][a-z0-9-]{17,77}", folder) for folder in folders)


def test_the_search_index_is_data_and_nothing_else(sample):
    data = sample.read("search-index.js").removeprefix("window.evidenceIndex = ").removesuffix(";\n")
    assert data.isascii()
    assert MARKUP in [entry[1] for entry in json.loads(data)]

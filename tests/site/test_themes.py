import re

import pytest

from evidence_site.render.site.theme import BUILT_IN
from tests.site.pages import Site


def refusal(repo, *options):
    return repo.cli("generate", "site", "--out", repo.outside / "public", *options, expect=10).err


def test_the_repositorys_templates_and_static_files_come_first(project):
    project.write("site/templates/footer.html", "<footer>{{ site.title }} & co {{ '<i>' }}</footer>")
    extended = '{% extends "default/claim.html" %}{% block content %}Ours: {{ claim.id }} {{ super() }}{% endblock %}'
    project.write("site/templates/claim.html", extended.encode("utf-8-sig"))
    project.write("site/static/site.css", "body { color: red }")
    project.write("site/static/custom.css", "body { margin: 0 }")
    project.write("site/static/fonts/a b.woff2", b"\0\1")
    site = Site(project)
    page = site["claims/lockout"]
    assert "Ours: lockout" in page.text
    assert "Five wrong passwords" in page.text
    assert "repo & co <i>" in site["index.html"].text
    sheets = [page.target(address).read_text() for address in page.values("href", tag="link") if ".css" in address]
    assert sheets == ["body { color: red }", "body { margin: 0 }"]
    assert (site.folder / "static/fonts/a b.woff2").read_bytes() == b"\0\1"


def test_copies_of_the_built_in_templates_give_the_same_site(sample, tmp_path):
    """Overrides run in Jinja's sandbox, so the built-in templates must work there too."""
    clone = sample.repo.clone("themed")
    clone.git("remote", "set-url", "origin", sample.repo.git("remote", "get-url", "origin"))
    clone.write(".git/info/exclude", "site/templates/\n")
    for template in (BUILT_IN / "templates").iterdir():
        clone.write(f"site/templates/{template.name}", template.read_bytes())
    site = Site(
        clone,
        "--from",
        sample.repo.outside / "artifact",
        "--source",
        "--single-file",
        tmp_path / "whole.html",
        out=tmp_path,
    )
    assert [path for path, content in sample.files().items() if (site.out / path).read_bytes() != content] == []


def test_a_changed_static_file_gets_a_new_address(project):
    addresses = set()
    for colour in ("red", "blue"):
        project.write("site/static/custom.css", f":root {{ --link: {colour} }}")
        addresses.update(address for address in Site(project)["index.html"].values("href") if "custom.css" in address)
    assert len(addresses) == 2


@pytest.mark.parametrize(
    ("name", "source", "said"),
    [
        ("claim.html", "one\n{% if %}", "site/templates/claim.html:2: Expected an expression"),
        ("claim.html", "one\ntwo\n{{ claim.sentence }}", "site/templates/claim.html:3: "),
        ("footer.html", "{{ 1 / 0 }}", "site/templates/footer.html:1: division by zero"),
        ("footer.html", "{{ 1|shout }}", "site/templates/footer.html:1: No filter named 'shout'"),
        ("footer.html", "{{ asset('logo.png') }}", "footer.html:1: there is no site/static/logo.png"),
        ("footer.html", '{% include "../../docs/security.md" %}', "footer.html:1: there is no template"),
        ("footer.html", "{{ site.__class__.__mro__ }}", "is unsafe"),
        ("footer.html", "café".encode("latin-1"), "site/templates/footer.html:1: this is not UTF-8"),
        ("claim.html", '{% extends "claim.html" %}', "The built-in one is called default/NAME"),
        ("parts.html", "", "site/templates"),
    ],
)
def test_a_broken_template_is_named_and_leaves_the_previous_site_whole(project, name, source, said):
    site = Site(project)
    before = site.files()
    project.write(f"site/templates/{name}", source)
    assert said in refusal(project)
    assert site.files() == before


@pytest.mark.parametrize("link", ["static/key.txt", "static/more", "static", "templates/footer.html", "content/a.md"])
def test_nothing_outside_the_repository_is_published_through_a_link(project, link):
    (project.outside / "private").mkdir()
    (project.outside / "private/key.txt").write_text("private")
    place = project.root / "site" / link
    place.parent.mkdir(parents=True)
    place.symlink_to(project.outside / ("private/key.txt" if place.suffix else "private"))
    assert f"site/{link}: this link leads out" in refusal(project)
    assert not (project.outside / "public/evidence").exists()


@pytest.mark.parametrize("target", ["../../.git/config", "."])
def test_a_link_into_git_or_round_in_a_circle_is_refused(project, target):
    project.write("site/static/custom.css", "").with_name("link").symlink_to(target)
    assert "site/static/link: this link" in refusal(project)


def test_a_link_inside_the_repository_is_followed(project):
    project.write("site/static/.DS_Store", "").with_name("docs").symlink_to("../../docs")
    site = Site(project)
    assert site.read("static/docs/security.md") == "# Security\n"
    assert not (site.folder / "static/.DS_Store").exists()


def test_the_site_is_not_written_into_its_own_sources(project):
    done = project.cli("generate", "site", "--out", "site/static/public", expect=10)
    assert "is inside site/static" in done.err


def test_prose_gets_pages_that_link_to_each_other_and_to_local_images(project):
    project.git("remote", "add", "origin", "https://github.example/acme/app")
    head = project.commit(
        {
            "site/content/index.md": "# Welcome\n\nRead [the scope](Our%20scope.md).\n",
            "site/content/Our scope.md": "---\nweight: 1\n---\n# What we *cover*\n\n![Map](../static/map.svg) "
            "[home](index.md) [spec](../../docs/security.md) [lost](nowhere.md)\n",
            "site/static/map.svg": "<svg/>",
        }
    )
    overview = Site(project)["index.html"]
    assert "Welcome Read the scope." in overview.text
    page = overview.follow("pages/")
    assert "<title>What we cover · app</title>" in page.source
    assert "weight" not in page.text
    assert page.target(page.values("src", tag="img")[0]).read_text() == "<svg/>"
    assert f"https://github.example/acme/app/blob/{head}/docs/security.md" in page.links
    assert not [link for link in page.links if "nowhere" in link]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_prose_as_windows_saves_it_gives_the_same_page(project, encoding):
    text = "---\ntitle: x\n---\n# Café\n\nOne\ntwo\n"
    project.write("site/content/about.md", text)
    clean = Site(project).read("pages/about/index.html")
    project.write("site/content/about.md", text.replace("\n", "\r\n").encode(encoding))
    assert Site(project).read("pages/about/index.html") == clean


def test_two_prose_files_cannot_share_a_page(project):
    project.commit({"site/content/a b.md": "One", "site/content/A-b.md": "Two"})
    assert "would share a page with" in refusal(project)


def test_prose_links_to_claims_the_gate_headings_and_mail_and_a_typo_is_named(project):
    links = {
        "../../claims/lockout/": "../../claims/lockout/index.html",
        "/evidence/claims/lockout/index.html": "../../claims/lockout/index.html",
        "gate/": "../../gate/index.html",
        "../lists/claims.html?state=failing": "../../lists/claims.html?state=failing",
        "#what-is-out": "../../pages/scope/index.html#what-is-out",
        "index.md#who-we-are": "../../index.html#who-we-are",
        "mailto:security@example.com": "mailto:security@example.com",
    }
    typed = " ".join(f"[link]({address})" for address in links)
    text = (
        f"---\ntitle: 'Scope: all of it'\n---\n{typed}\n\n## What is *out*?\n\nA\n[a](claims/lockuot/) [b](#what-is)\n"
    )
    project.commit({"site/content/scope.md": text, "site/content/index.md": "Hello\n\n## Who we are\n"})
    site = Site(project)
    page = site["pages/scope"]
    assert page.headline == "Scope: all of it"
    assert re.findall('<a href="([^"]*)">link</a>', page.source) == list(links.values())
    assert "what-is-out" in page.values("id")
    assert "who-we-are" in site["index.html"].values("id")
    warnings = [line for line in site.warnings.splitlines() if line.startswith("warning")]
    assert len(warnings) == 2
    assert re.match(r"warning: site/content/scope.md:9: claims/lockuot/ .* nearest is claims/lockout\.", warnings[0])
    assert warnings[1].endswith("The nearest is #what-is-out.")


@pytest.mark.parametrize(
    ("front_matter", "title"),
    [('+++\ntitle = "Ours"\n+++\n', "Ours"), ("---\ntitle: Ours\ntitle: Theirs\n---\n", "scope")],
)
def test_a_title_in_front_matter_is_used_or_its_mistake_is_named(project, front_matter, title):
    project.write("site/content/scope.md", f"{front_matter}Text\n")
    site = Site(project)
    assert site["pages/scope"].headline == title
    assert ("site/content/scope.md:" in site.warnings) == (title == "scope")


def test_a_template_that_no_page_uses_is_named(project):
    project.write("site/templates/claims.html", "Ours")
    project.write("site/templates/footer.html", '{% include "legal.html" %}')
    project.write("site/templates/legal.html", "Legal")
    assert re.search(r"no page uses claims\.html\. .* such as claim\.html", Site(project).warnings)

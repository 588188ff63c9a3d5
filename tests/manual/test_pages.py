"""The manual's links lead somewhere, and the names and limits that it gives are the code's."""

import re
from pathlib import Path

import click
from markdown_it import MarkdownIt

from evidence_site.cli import cli
from evidence_site.model import limits

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "site/content/about.md", *MANUAL]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline_tokens_of(page):
    return [child for token in tokens_of(page) for child in token.children or ()]


def anchors_of(page):
    """The anchors that GitHub gives the page's headings."""
    tokens = tokens_of(page)
    titles = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links_of(page):
    """Yield the file and the anchor of each link or image that stays inside the repository."""
    for token in inline_tokens_of(page):
        target = token.attrs.get("href") or token.attrs.get("src")
        if target and "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_and_anchor_resolves():
    anchors = {page: anchors_of(page) for page in PAGES}
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors[file])
    ]
    assert broken == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    assert set(MANUAL) - {file for file, _ in links_of(index)} == {index}


def test_each_command_in_a_sentence_exists_with_its_options():
    context = click.Context(cli)
    for page in PAGES:
        for token in inline_tokens_of(page):
            program, *words = token.content.partition(" -- ")[0].split() or [""]
            if token.type != "code_inline" or program != "evidence-site":
                continue
            command = cli
            while isinstance(command, click.Group) and words and words[0][0].islower():
                command = command.get_command(context, words.pop(0))
            assert command, f"{page.name}: {token.content}"
            known = {"--help"} | {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= known, f"{page.name}: {token.content}"


def test_each_module_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+(?:\.py|\.html|/))`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert named
    assert [path for path in named if not (ROOT / "evidence_site" / path).exists() and not (ROOT / path).exists()] == []


def test_the_page_of_limits_states_each_one():
    page = (ROOT / "docs/reference/limits.md").read_text(encoding="utf-8")
    stated = set(re.findall(r"\d+(?: MiB)?", page.replace(",", "")))
    for name, value in vars(limits).items():
        if name.isupper() and name != "MIB":
            assert (f"{value // limits.MIB} MiB" if value % limits.MIB == 0 else str(value)) in stated, name

import re
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt

from evidence_site.model import limits

ROOT = Path(__file__).resolve().parents[1]


def test_the_commands_of_getting_started(project):
    project.git("rm", "--quiet", "docs/CLAIMS.yaml")
    project.commit()
    printed = ""
    project.commit({"README.md": "# Accounts\n\nFive wrong passwords in a row lock the account.\n"})
    for block in MarkdownIt().parse((ROOT / "docs/getting-started.md").read_text(encoding="utf-8")):
        if block.info == "yaml":
            project.write("docs/CLAIMS.yaml", block.content)
        elif block.info == "sh":
            done = subprocess.run(["sh", "-ec", block.content], cwd=project.root, capture_output=True, text=True)
            assert done.returncode == 0, block.content + done.stdout + done.stderr
            printed += done.stdout
    assert "The gate passes" in printed
    assert project.verdict()["green"]
    assert "lockout" in project.read("site/public/evidence/index.html")


def test_every_link_between_the_pages_resolves():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        inline = (
            child
            for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
            for child in token.children or ()
        )
        for target in filter(None, (token.attrs.get("href") or token.attrs.get("src") for token in inline)):
            assert "://" in target or (page.parent / target.partition("#")[0]).exists(), f"{page.name}: {target}"


def test_the_page_of_limits_states_each_one():
    stated = set(re.findall(r"\d+(?: MiB)?", (ROOT / "docs/limits.md").read_text(encoding="utf-8").replace(",", "")))
    for name, value in vars(limits).items():
        if name.isupper() and name != "MIB":
            assert (f"{value // limits.MIB} MiB" if value % limits.MIB == 0 else str(value)) in stated, name

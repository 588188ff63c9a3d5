# evidence-covers: diff
import pytest
from markdown_it import MarkdownIt

from tests.support import LOCKOUT, claim

OTHER = "tests/test_other.py"


def apart(name, **keys):
    return claim(name, **{"source": None, "implementation": "src/other.py", "test": OTHER} | keys)


@pytest.fixture
def branch(project):
    names = ("same", "gone", "reworded", "demoted", "moved")
    project.claims(claim(), *map(apart, names), apart("narrowed", source="docs/"))
    project.commit({OTHER: "", "src/other.py": ""})
    project.git("switch", "--quiet", "--create", "work")
    project.git("switch", "--quiet", "main")
    project.commit({"src/other.py": "changed on main only"})
    project.git("switch", "--quiet", "work")
    project.claims(
        claim(),
        apart("same"),
        apart("reworded", claim="<b>Now</b> [a](javascript:x) | @team\n# other"),
        apart("demoted", status="advisory"),
        apart("moved", test=LOCKOUT),
        apart("narrowed"),
        apart("new"),
    )
    project.commit()
    project.write("src/auth.py", "uncommitted")
    return project


def test_the_merge_base_against_the_working_tree(branch):
    diff = branch.ask("diff", "main")
    assert (diff["added"], diff["removed"], diff["reworded"]) == (["new"], ["gone"], ["reworded"])
    assert diff["affected"] == ["lockout", "same", "reworded", "demoted", "moved", "narrowed"]
    assert diff["claims"]["same"]["uncleared"] == ["src/auth.py"]
    assert (diff["weakened"], diff["retargeted"]) == (["demoted", "narrowed", "gone"], ["moved"])
    assert diff["commands"] == [f"pytest {OTHER}", f"pytest {LOCKOUT}"]
    branch.git("checkout", "src/auth.py")
    assert branch.ask("diff", "main")["affected"] == ["demoted", "moved", "narrowed"]
    assert branch.cli("diff", "main").out.splitlines()[1].startswith("Guarantees weakened")


def test_markdown_keeps_users_text_as_text(branch):
    html = MarkdownIt("commonmark").render(branch.cli("diff", "main", "--format", "markdown").out)
    assert "before “Five wrong passwords lock the account”, after “&lt;b&gt;Now" in html
    assert not any(markup in html for markup in ("<b>", "<a ", "<h1>", "@team"))


def test_a_base_without_claims_and_one_that_does_not_exist(repo):
    base = repo.commit()
    repo.claims(claim())
    assert repo.ask("diff", base)["added"] == ["lockout"]
    assert "not a branch, tag or commit" in repo.cli("diff", "--", "--all", expect=12).err


def test_a_guarantee_weakened_through_the_config(project):
    base = project.commit({"evidence.toml": '[runners.pytest]\ninputs = ["pytest.ini"]\n'})
    project.write("evidence.toml", "")
    assert project.ask("diff", base)["claims"]["lockout"]["alerts"] == [
        "a change to pytest.ini no longer makes it stale"
    ]

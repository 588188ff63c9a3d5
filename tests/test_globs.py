import random
import re

from evidence_site.model.paths import matches
from tests.support import claim


def by_backtracking(pattern, path):
    words = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"((?<![^/])\*\*/|\*+|\?)", pattern)
    body = "".join(words.get(piece, ".*") if odd % 2 else re.escape(piece) for odd, piece in enumerate(pieces))
    return re.fullmatch(f"{body}(?:/.*)?", path) is not None


def test_globs_match_what_trying_every_way_would():
    chance = random.Random(7)
    for _ in range(4000):
        pattern = "".join(chance.choices(["a", "b", "/", "*", "**", "**/", "?"], k=chance.randint(1, 7))) + "*"
        pattern += chance.choice(["", "a", "/b"])
        path = "".join(chance.choices("aab/", k=chance.randint(1, 9)))
        assert matches(pattern, path) == by_backtracking(pattern, path), (pattern, path)


def test_eight_wildcards_against_a_long_name(project):
    project.claims(claim(implementation=["*a" * 8 + "b", "**a" * 8 + "b"]))
    project.commit({"a" * 200: ""})
    assert "matches no file" in project.cli("generate", "site", "--check", expect=10).err

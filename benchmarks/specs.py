"""What a 400-page RFC with 1,000 quotes adds to a build, and whether a tree of claims costs linear time.

The RFC is made up, and has 58 lines to a page. docs/speed.md has the results.
"""

import random
import tempfile
import textwrap
from pathlib import Path

import yaml
from measuring import OURS, committed, measure, median

PAGES, LINES, QUOTES, ROUNDS = 400, 58, 1000, 5
WORDS = "client server stream frame peer packet value field error limit window sends reads closes ignores the a".split()  # noqa: SIM905


def rfc(rng):
    """Its text, and its requirements."""
    lines, requirements = [], []
    while len(lines) < PAGES * LINES:
        lines += [f"{len(lines)}.  Section", ""] if rng.random() < 0.1 or not lines else []
        sentences = [f"The {' '.join(rng.choices(WORDS, k=14))}." for _ in range(3)]
        requirements.append(f"Endpoint {len(lines)} MUST {' '.join(rng.choices(WORDS, k=12))}.")
        lines += [
            *textwrap.wrap(
                "  ".join([*sentences, requirements[-1]]), 72, initial_indent="   ", subsequent_indent="   "
            ),
            "",
        ]
    pages = ("\n".join(lines[start : start + LINES]) for start in range(0, len(lines), LINES))
    return "".join(f"{page}\n\nSmith   [Page {number}]\n\f\n" for number, page in enumerate(pages, 1)), requirements


def build_seconds(claims, files):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "docs").mkdir()
        for path, text in {
            **files,
            "docs/CLAIMS.yaml": yaml.safe_dump({"claims": claims}),
            ".gitignore": "site\n",
        }.items():
            (folder / path).write_text(text)
        committed(folder)
        return median([measure([[OURS, "generate", "site", "--source"]], folder) for _ in range(ROUNDS)]).seconds


def main():
    rng = random.Random(0)
    text, requirements = rfc(rng)
    plain = [
        {"id": f"c{n}", "claim": one, "status": "guaranteed"} for n, one in enumerate(rng.sample(requirements, QUOTES))
    ]
    quoting = [one | {"source": "rfc.txt", "quote": one["claim"]} for one in plain]
    added = build_seconds(quoting, {"rfc.txt": text, "evidence.toml": 'specs = ["rfc.txt"]\n'}) - build_seconds(
        plain, {}
    )
    print(f"The RFC, with {len(requirements):,} requirements and {QUOTES:,} quotes, adds {added:.1f} s")
    for shape, width, sizes in (("chain", 1, (100, 1000)), ("tree", 4, (1000, 10_000))):
        for size in sizes:
            below = (
                [f"c{child}" for child in range(n * width + 1, min((n + 1) * width + 1, size))] for n in range(size)
            )
            claims = [
                {"id": f"c{n}", "claim": "A", "status": "guaranteed", "rests_on": ids} for n, ids in enumerate(below)
            ]
            print(f"A {shape} of {size:,} claims builds in {build_seconds(claims, {}):.1f} s")


if __name__ == "__main__":
    main()

"""`show` on a large history and on a small project. docs/speed.md has the method."""

import json
import random
import sys
import tempfile
from pathlib import Path

from measuring import OURS, RECORD, WORKLOAD, call, measure, median, workload

FILES, COMMITS, FILES_PER_COMMIT, ROW_COMMITS = 50_000, 5_000, 3, 200
CLAIMS, MODULES, FUNCTIONS = 2_000, 400, 15
DEPENDENCIES = "import click, git, jinja2, jsonschema, markdown_it, pydantic.main, yaml"


def timed(words, folder):
    return median(measure([words], folder) for _ in range(7)).seconds


def grow_history(folder):
    """Adds the files in one commit, and then edits a few at random in each of the others."""
    chance, stream = random.Random(0), []
    paths = [f"lib/p{number % 50}/m{number % 1000}/f{number}.py" for number in range(FILES)]
    for number in range(COMMITS):
        stream.append(f"commit refs/heads/main\ncommitter b <b> {1_700_000_000 + number} +0000\ndata 0\n")
        stream.append("from refs/heads/main^0\n" * (number == 0))
        for path in chance.sample(paths, FILES_PER_COMMIT) if number else paths:
            content = f"# {path} {number}\n"
            stream.append(f"M 100644 inline {path}\ndata {len(content)}\n{content}")
    call("git", "fast-import", "--quiet", folder=folder, input="".join(stream).encode())
    call("git", "reset", "--quiet", "--hard", folder=folder)
    call("git", "gc", "--quiet", "--aggressive", folder=folder)


def spread_rows(folder):
    """Over the whole history, which is the costly case: the oldest rows differ from HEAD in 13,000 files."""
    commits = call("git", "rev-list", "HEAD", folder=folder).split()[:: COMMITS // ROW_COMMITS][:ROW_COMMITS]
    file = folder / ".evidence/ledger.json"
    ledger = json.loads(file.read_bytes())
    for number, row in enumerate(ledger["executions"]):
        row["commit"] = commits[number % ROW_COMMITS]
    file.write_text(json.dumps(ledger))


def observed_project(folder, settings):
    """Each test calls ten functions at random, and each of those calls a few more."""
    chance, files = random.Random(0), {"pytest.ini": "[pytest]\npythonpath = .\n", "evidence.toml": settings}
    for module in range(MODULES):
        lines = [f"from lib import m{module // 2}\n"] if module else []
        for function in range(FUNCTIONS):
            below = f"m{module // 2}.f{chance.randrange(FUNCTIONS)}()" if module else "0"
            lines.append(f"def f{function}():\n    return 1 + {below}\n")
        files[f"lib/m{module}.py"] = "".join(lines)
    claims = ["claims:"]
    for number in range(CLAIMS):
        path, modules = f"tests/test_{number // 20}.py", chance.sample(range(MODULES), 10)
        calls = "".join(
            f"    from lib import m{m}\n    assert m{m}.f{chance.randrange(FUNCTIONS)}()\n" for m in modules
        )
        files[path] = files.get(path, "") + f"def test_{number}():\n{calls}"
        names = f"implementation: lib/m{modules[0]}.py, test: '{path}::test_{number}'"
        claims.append(f"- {{id: c{number}, claim: It works, status: guaranteed, {names}}}")
    for path, text in (files | {"lib/__init__.py": "", "docs/CLAIMS.yaml": "\n".join(claims)}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    commit_all(folder)
    call(OURS, "run", folder=folder)
    return folder


def commit_all(folder):
    for words in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Change"]):
        call("git", *words, folder=folder)


def with_and_without_reach(parent):
    folders = [observed_project(parent / reach, f"[runners.pytest]\nreach = {reach}\n") for reach in ("true", "false")]
    sizes = [(folder / ".evidence/ledger.json").stat().st_size / 1024**2 for folder in folders]
    row("The ledger of 2,000 claims with reach, in MiB", sizes[0], "without", sizes[1])
    for work in ("2,000 claims with reach", "The same, after an edit to 20 modules"):
        turns = [[measure([[OURS, "show"]], folder) for folder in folders] for _ in range(7)]
        with_reach, without = (median(costs).seconds for costs in zip(*turns, strict=True))
        row(work, with_reach, "without", without)
        for folder in folders:
            for file in (folder / f"lib/m{module}.py" for module in range(0, MODULES, MODULES // 20)):
                file.write_text(file.read_text().replace("return 1 +", "return 2 +", 1))
            commit_all(folder)


def row(work, figure, against, base):
    print(f"| {work} | {figure:.2f} | {against}: {base:.2f} | {figure / base:.1f} |", flush=True)


def main():
    print("| Work | Seconds | Compared with | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        with_and_without_reach(Path(name))
        if not WORKLOAD.exists():
            print("Left out: a small project and a long history, as there is no ../shared.")
            return
        small = workload("evidence-site", 20, Path(name, "small"))
        call(*RECORD, folder=small)
        bare = timed([sys.executable, "-c", DEPENDENCIES], small)
        row("20 claims", timed([OURS, "show"], small), "importing the dependencies", bare)

        large = workload("evidence-site", 2000, Path(name, "large"))
        grow_history(large)
        call(*RECORD, folder=large)
        call("git", "status", folder=large)
        one_commit = timed([OURS, "show"], large)
        spread_rows(large)
        row("2,000 claims, rows on 200 commits", timed([OURS, "show"], large), "rows on one", one_commit)


if __name__ == "__main__":
    main()

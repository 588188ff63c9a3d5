"""Which tests `run --needed` selects after an edit that breaks something, beside pytest-testmon.

    python benchmarks/selection.py PROJECT ENVIRONMENT [--edits N]

PROJECT is a git checkout, which is cloned and left alone. ENVIRONMENT is a virtual environment with pytest,
pytest-testmon and what the project needs, but not the project. docs/speed.md has the method.
"""

import argparse
import ast
import os
import random
import resource
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from measuring import ENVIRONMENT, OURS, call

from evidence_site.assess.implementations import suggest_implementation
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands.run import Voice, select
from evidence_site.model.paths import join_test, split_test
from evidence_site.record.last_run import LastRun

CPU_SECONDS, MEMORY = 12, 2 * 1024**3
QUIET = Voice(lambda message: None, lambda message: None)


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))


def replacement(node):
    match node:
        case ast.Constant(value=bool()):
            return str(not node.value)
        case ast.Constant(value=int()):
            return str(node.value + 1)
        case ast.Constant(value=str() | bytes()) if node.lineno == node.end_lineno and len(node.value) < 30:
            return repr(node.value * 2 or "x")
        case ast.Compare():
            return f"(not {ast.unparse(node)})"
        case ast.Return(value=value) if value:
            return "return None"
        case ast.Raise() | ast.Expr(value=ast.Call()) | ast.AugAssign():
            return "pass"
        case ast.Assign(targets=[target]):
            return f"{ast.unparse(target)} = None"


def edits_of(path, source):
    """Each edit's kind, and the file with it made."""
    tree, lines = ast.parse(source), source.splitlines(keepends=True)
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    in_bodies = {node for function in functions for statement in function.body for node in ast.walk(statement)}
    for node in ast.walk(tree):
        if new := replacement(node):
            start, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
            kind = "in a function's body" if node in in_bodies else "outside any body"
            yield kind, path, node.lineno, source[:start] + new.encode() + source[end:]
        for decorator in getattr(node, "decorator_list", ()):
            without = source[: starts[decorator.lineno - 1]] + source[starts[decorator.end_lineno] :]
            yield "outside any body", path, decorator.lineno, without


class Project:
    def __init__(self, folder, pytest):
        self.folder, self._pytest = folder, pytest

    def pytest(self, *words):
        """What it printed, or None if it hung."""
        words = [self._pytest, "-q", "-p", "no:cacheprovider", "--continue-on-collection-errors", *words]
        done = subprocess.run(words, cwd=self.folder, env=ENVIRONMENT, capture_output=True, preexec_fn=limit)
        return None if done.returncode < 0 else done.stdout.decode(errors="replace")

    def passing(self):
        """Each test function, with how many of its cases pass."""
        printed = self.pytest("-rp", "--tb=no")
        lines = (line.removeprefix("PASSED ") for line in (printed or "").splitlines() if line.startswith("PASSED "))
        return None if printed is None else Counter(line.partition("[")[0] for line in lines)

    def claim_each(self, tests):
        """Each claim names the function that is most particular to its test."""
        claims = self.folder / "docs/CLAIMS.yaml"
        claims.parent.mkdir(exist_ok=True)
        claims.write_text("claims: []\n")
        self.record("pytest")
        workspace = Workspace.open(self.folder)
        table, entries = LastRun.of(workspace.checkout).table("pytest"), []
        for number, test in enumerate(tests):
            cases = (name for name in table.tests if name.partition("[")[0] == test)
            about = suggest_implementation(workspace.runners, test, table.of(next(cases)))[:1]
            keys = {"implementation": about or split_test(test)[0], "test": test, "allow_skips": True}
            entries.append({"id": f"c{number}", "claim": test, "status": "guaranteed", **keys})
        claims.write_text(yaml.safe_dump({"claims": entries}))
        self.record()

    def record(self, *runners):
        call("git", "add", "--all", folder=self.folder)
        call("git", "commit", "--quiet", "--message", "Claims", folder=self.folder)
        subprocess.run([OURS, "run", *runners], cwd=self.folder, env=ENVIRONMENT, capture_output=True)

    def needed(self):
        selection = select(Workspace.open(self.folder), (), QUIET, needed=True)
        return {join_test(key.path, key.case) for keys in selection.tests.values() for key in keys}

    def by_testmon(self, tests, saved):
        data = Path(ENVIRONMENT["TESTMON_DATAFILE"])
        shutil.rmtree(data.parent)
        shutil.copytree(saved, data.parent)
        printed = self.pytest("--testmon-nocollect", "--collect-only") or ""
        # It wanted to run a file that then failed to load.
        broken = {line.split()[1] for line in printed.splitlines() if line.startswith("ERROR ")}
        listed = {line.partition("[")[0] for line in printed.splitlines()}
        return {test for test in tests if test in listed or split_test(test)[0] in broken or not printed}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--edits", type=int, default=200, help="How many that break a test.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, data, saved = (Path(name, part) for part in ("project", "testmon", "saved"))
        call("git", "clone", "--quiet", options.project, folder)
        data.mkdir()
        settings = {"VIRTUAL_ENV": str(options.environment.absolute()), "PYTHONDONTWRITEBYTECODE": "1"}
        settings |= {"PYTHONPATH": f"{folder}{os.pathsep}{folder / 'src'}", "TESTMON_DATAFILE": str(data / "data")}
        for environment in (ENVIRONMENT, os.environ):
            environment.update(settings)
        project = Project(folder, options.environment.absolute() / "bin/pytest")
        before = Counter({test: n for test, n in project.passing().items() if "." not in split_test(test)[1]})
        project.claim_each(before)
        if unsettled := project.needed():
            raise SystemExit(f"Not current without any edit: {sorted(unsettled)}")
        project.pytest("--testmon")
        shutil.copytree(data, saved)
        compare(project, before, saved, options.edits)


def compare(project, before, saved, wanted):
    table = LastRun.of(Workspace.open(project.folder).checkout).table("pytest")
    code = {name for use, name in table.places if use == "file" and name.endswith(".py")}
    code = sorted(path for path in code if not Path(path).name.startswith("test_"))
    edits = [edit for path in code for edit in edits_of(path, (project.folder / path).read_bytes())]
    random.Random(0).shuffle(edits)
    kinds, missed, selected, broke = Counter(), Counter(), Counter(), 0
    for kind, path, line, edited in edits:
        file = project.folder / path
        original = file.read_bytes()
        file.write_bytes(edited)
        after = project.passing()
        if broken := set() if after is None else set(before - after):
            kinds[kind] += 1
            broke += len(broken)
            for tool, chosen in (("evidence-site", project.needed()), ("testmon", project.by_testmon(before, saved))):
                missed[tool] += len(broken - chosen)
                selected[tool] += len(chosen)
                if broken - chosen:
                    print(
                        f"{tool} missed {len(broken - chosen)} after {path}:{line}: {min(broken - chosen)}", flush=True
                    )
        file.write_bytes(original)
        if kinds.total() == wanted:
            break
    print(f"{len(before)} claims; {kinds.total()} breaking edits {dict(kinds)}; {broke:,} broken tests in all")
    for tool, number in selected.items():
        print(f"{tool:<15}missed {missed[tool]:>5,}   selected {number / kinds.total() / len(before):.1%}")


if __name__ == "__main__":
    main()

"""What `challenge` says of a real project's tests as they are, and with every assertion stripped but its calls kept.

    python benchmarks/challenge.py PROJECT RUNNER --tests FILE... --code FILE... [--claims N] [--mutmut PROGRAM]

It works in a copy, with a claim for each test. A claim's implementation is the function that its test is named for,
or else the file that its test file is named for, or else all the code. docs/reference/challenge.md has the projects.
"""

import argparse
import ast
import json
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml
from measuring import ENVIRONMENT, OURS, call

from evidence_site.project.outlines import outline_of, symbols_of


class WithoutAssertions(ast.NodeTransformer):
    def visit_Assert(self, node):
        return ast.Expr(node.test)

    def visit_Raise(self, node):
        return ast.Pass() if ast.unparse(node).startswith("raise AssertionError") else node

    def visit_With(self, node):
        [expected, *others] = node.items
        if others or not expected.optional_vars or not ast.unparse(expected).startswith("pytest.raises("):
            return self.generic_visit(node)
        # What follows still reads the exception.
        kind, name = ast.unparse(expected.context_expr.args[0]), ast.unparse(expected.optional_vars)
        [caught] = ast.parse(f"try: pass\nexcept {kind}: {name} = pytest.ExceptionInfo.from_current()").body
        caught.body = self.generic_visit(node).body
        return caught

    def visit_Call(self, node):
        self.generic_visit(node)
        if ast.unparse(node.func) != "pytest.raises":
            return node
        return ast.parse(f"__import__('contextlib').suppress({ast.unparse(node.args[0])})", mode="eval").body


def stripped(file):
    text = file.read_text()
    if file.suffix == ".py":
        return ast.unparse(WithoutAssertions().visit(ast.parse(text)))
    if file.suffix == ".go":
        return re.sub(r"\bt\.(?:Error|Fatal|FailNow|Fail)(f?)\(", r"t.Log\1(", text)
    text = re.sub(r"\bassert\.throws\(", "void ((call) => { try { call() } catch {} })(", text)
    return re.sub(r"\bassert(?:\.\w+)?\(", "Array.of(", text)


def plain(name):
    return re.sub(r"test|[\W_]", "", name.lower())


def claims_for(folder, tests, code):
    functions = {
        plain(f.name): f"{path}::{f.name}"
        for path in code
        for f in symbols_of(path, (folder / path).read_bytes()).functions
    }
    files = {plain(Path(path).stem): path for path in code}
    for path in tests:
        outline = outline_of(path, (folder / path).read_bytes())
        for test in outline.tests:
            title = test.titles[-1].text
            if test.literal and test.cases and not title.startswith("Example"):
                implementation = functions.get(plain(title)) or files.get(plain(Path(path).stem)) or code
                yield {"claim": title, "implementation": implementation, "test": f"{path}::{outline.name_of(test)}"}


def timed(words, folder):
    """What it printed, its wall time, and the CPU time of it and its children."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    done = subprocess.run(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, 10):
        raise SystemExit(f"{words} failed:\n{done.stdout[-2000:]}")
    return done.stdout, time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def challenge(folder, label, expected, tests, jobs):
    printed, wall, cpu = timed([OURS, "challenge", "--jobs", jobs, "--format", "json"], folder)
    strengths = {claim["id"]: claim["strength"] for claim in json.loads(printed)["claims"]}
    kinds = Counter(strength["kind"] for strength in strengths.values())
    share = kinds[expected] / len(strengths)
    print(f"{label}: {kinds[expected]} of {len(strengths)} {expected} ({share:.0%}); {wall:.0f} s, {cpu:.0f} CPU s")
    for name, strength in strengths.items():
        if strength["kind"] != expected:
            counts = f"{strength['noticed']} of {strength['tried']}, {len(strength['inconclusive'])} inconclusive"
            print(f"    {strength['kind']} ({counts}) {tests[name]} {strength.get('why', '')}", flush=True)
    return wall, cpu


def mutmut(folder, program, options):
    def lines(paths):
        return "".join(f"\n    {path}" for path in paths)

    sources = lines(sorted({Path(path).parts[0] for path in options.code}))
    settings = f"source_paths={sources}\nonly_mutate={lines(options.code)}\n"
    settings += f"pytest_add_cli_args_test_selection={lines(options.tests)}"
    (folder / "setup.cfg").write_text(f"[mutmut]\n{settings}\n")
    _, wall, cpu = timed([program, "run", "--max-children", options.jobs], folder)
    mutants = sum(len(json.loads(file.read_text())["exit_code_by_key"]) for file in folder.glob("mutants/**/*.meta"))
    print(f"mutmut: {mutants:,} mutants; {wall:.0f} s, {cpu:.0f} CPU s")
    return wall, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("runner")
    parser.add_argument("--tests", nargs="+", required=True)
    parser.add_argument("--code", nargs="+", required=True)
    parser.add_argument("--claims", type=int, help="so many, spread evenly over the tests")
    parser.add_argument("--jobs", default="1", help="for mutmut too")
    parser.add_argument("--mutmut", help="its program, in an environment that can run the tests")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(options.project, Path(scratch, "project"), symlinks=True)
        found = list(claims_for(folder, options.tests, options.code))
        wanted = min(options.claims or len(found), len(found))
        claims = [{"id": f"c{n}", "status": "guaranteed", **found[n * len(found) // wanted]} for n in range(wanted)]
        (folder / "CLAIMS.yaml").write_text(yaml.safe_dump({"version": 1, "claims": claims}))
        (folder / "evidence.toml").write_text(f'claims = "CLAIMS.yaml"\n[runners.{options.runner}]\n')
        (folder / ".gitignore").write_text("node_modules\n")
        for words in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message", "Claims"]):
            call("git", *words, folder=folder)

        tests = {claim["id"]: claim["test"] for claim in claims}
        ours = challenge(folder, "as they are", "notices", tests, options.jobs)
        if options.mutmut:
            theirs = mutmut(shutil.copytree(folder, Path(scratch, "mutmut")), options.mutmut, options)
            print(f"ours is {ours[0] / theirs[0]:.2f} of its time, and {ours[1] / theirs[1]:.2f} of its CPU time")
        for path in options.tests:
            (folder / path).write_text(stripped(folder / path))
        challenge(folder, "stripped", "hollow", tests, options.jobs)


if __name__ == "__main__":
    main()

"""Mutation testing of the verdict, aggregation, gate and outcome rules: `python checks/mutate.py [FILE...]`.

Each mutant changes one operator, constant or state in a copy of the package. It survives if the tests still pass.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = {
    "model/deciding.py": ["verdicts/test_table.py"],
    "model/states.py": ["verdicts/test_table.py"],
    "model/gate.py": ["verdicts/test_gate_rules.py"],
    "recording/file_results.py": ["recording/test_outcomes.py"],
    "recording/finished_jobs.py": ["recording/test_finished_jobs.py"],
    "verdicts/subjects.py": ["verdicts/test_subjects.py"],
}
OPPOSITES = [(ast.And, ast.Or), (ast.Is, ast.IsNot), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Lt, ast.LtE)]
OPPOSITE = {one: other for pair in OPPOSITES for one, other in (pair, pair[::-1])}
SWAPPED_NAMES = {"any": "all", "all": "any", "min": "max", "max": "min"}
STRONGEST = {"State": "PROVEN", "Outcome": "PASS", "Tree": "CLEAN"}


def replacements(node):
    match node:
        case ast.BoolOp():
            yield ast.BoolOp(OPPOSITE[type(node.op)](), node.values)
            yield from node.values
        case ast.Compare(ops=[operator]) if type(operator) in OPPOSITE:
            yield ast.Compare(node.left, [OPPOSITE[type(operator)]()], node.comparators)
        case ast.UnaryOp(op=ast.Not()):
            yield node.operand
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.If():
            yield from (ast.If(ast.Constant(value), node.body, node.orelse) for value in (True, False))
        case ast.Constant(value=bool()):
            yield ast.Constant(not node.value)
        case ast.Name(id=name) if name in SWAPPED_NAMES:
            yield ast.Name(SWAPPED_NAMES[name])
        case ast.Attribute(value=ast.Name(id=kind)) if STRONGEST.get(kind, node.attr) != node.attr:
            yield ast.Attribute(node.value, STRONGEST[kind])


class Replacing(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def mutants(source):
    """Each mutant's description and source. Decorators, such as `frozen=True`, hold no rule."""
    decorators = {part.lineno for node in ast.walk(ast.parse(source)) for part in getattr(node, "decorator_list", ())}
    for position, original in enumerate(ast.walk(ast.parse(source))):
        for number, _ in enumerate(replacements(original)):
            if original.lineno not in decorators:
                tree = ast.parse(source)
                old = list(ast.walk(tree))[position]
                new = list(replacements(old))[number]
                before, after = (ast.unparse(node).partition("\n")[0] for node in (old, new))
                yield f"{old.lineno}: {before}  ->  {after}", ast.unparse(Replacing(old, new).visit(tree))


def passes(copy, tests):
    words = [sys.executable, "-B", "-m", "pytest", "-xq", "--assert=plain", *(f"tests/{test}" for test in tests)]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    try:
        return subprocess.run(words, cwd=copy, env=environment, capture_output=True, timeout=180).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def main():
    with tempfile.TemporaryDirectory() as copy:
        for folder in ("evidence_site", "templates", "static", "schemas", "tests"):
            shutil.copytree(ROOT / folder, Path(copy, folder))
        for name in sys.argv[1:] or TESTS:
            file = Path(copy, "evidence_site", name)
            source, total, survivors = file.read_text(encoding="utf-8"), 0, 0
            if not passes(copy, TESTS[name]):
                raise SystemExit(f"The tests of {name} fail without any mutation.")
            for description, mutated in mutants(source):
                file.write_text(mutated, encoding="utf-8")
                total += 1
                if passes(copy, TESTS[name]):
                    survivors += 1
                    print(f"survived {name}:{description}", flush=True)
            file.write_text(source, encoding="utf-8")
            print(f"{name}: {survivors} of {total} mutants survived", flush=True)


if __name__ == "__main__":
    main()

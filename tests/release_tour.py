"""Uses all that a release offers, and notes what came back: python release_tour.py FOLDER

It runs under each release and under today's code, so it imports nothing that only one of them has.
"""

import asyncio
import contextlib
import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import httpx
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

import evidence_site
from evidence_site.__main__ import main as entry_point

cli = sys.modules[entry_point.__module__].cli

PROJECT = Path(__file__).parent / "samples/stored/1/project"
OBSERVED = PROJECT.parent / "observed"
COVERAGE = PROJECT.parent / "results/coverage.json"
LOCKOUT = "tests/test_login.py::test_lockout"
CI = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://github.example",
    "GITHUB_REPOSITORY": "acme/app",
    "GITHUB_RUN_ID": "42",
}
MORE_SUBJECTS = f"""\
features: [{{id: sign-in, claims: [lockout, audit], rules: [no secrets], use_cases: [locked_out]}}]
rules: [{{id: no secrets, tests: ["{LOCKOUT}"]}}]
commands: [{{id: user lock, example: tests/test_login.py}}]
capabilities: [{{id: user.lock, command: user lock, mcp_tool: lock_user}}]
use_cases: [{{id: locked_out, claims: [lockout]}}]
"""
ROUTES = {
    "/api/v1/evidence": {},
    "/api/v1/evidence/claim": {"id": "lockout"},
    "/api/v1/evidence/test": {"id": LOCKOUT},
    "/api/v1/evidence/subject": {"key": "feature:sign-in"},
}
WRONG_REQUESTS = ("/api/v1/evidence/claim", "/api/v1/evidence/claim?id=nothing", "/api/v1/nothing")
TOOLS = {
    "evidence": {},
    "evidence_claim": {"id": "lockout"},
    "evidence_test": {"id": LOCKOUT},
    "evidence_subject": {"key": "feature:sign-in"},
}


def git(*words):
    dated = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    subprocess.run(["git", *words], check=True, capture_output=True, env=os.environ | dated)


def commit():
    git("add", "--all")
    git("commit", "--message", "Change")


class Tour:
    def __init__(self):
        self.statuses, self.documents = {}, {}

    def call(self, line, env=None):
        result = CliRunner().invoke(cli, shlex.split(line), env=env, catch_exceptions=False)
        assert line not in self.statuses
        self.statuses[line] = result.exit_code
        if result.stdout.startswith("{"):
            self.documents[line] = json.loads(result.stdout)

    def set_up(self):
        self.call("show --repo ../nowhere")
        git("init")
        self.call("show --findings")
        self.call("init --github --source https://example.invalid/evidence-site.git@" + "a" * 40)
        shutil.copytree(PROJECT, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
        Path("docs/SUBJECTS.yaml").write_text(MORE_SUBJECTS)
        Path("site/content").mkdir(parents=True)
        Path("site/content/Our scope.md").write_text("# Scope\n")
        self.call("generate site --check")
        self.call("generate site")
        commit()
        self.call("generate site --check --format json")
        self.call("generate site --check --from ../nowhere --out ../unused")

    def run_in_ci(self):
        self.call("run --out ../results --job linux --format json", CI)
        shutil.copyfile(COVERAGE, "../results/coverage.json")
        stamp = "stamp --producer coverage --report ../results/coverage.json --out ../results/coverage.stamp.json"
        self.call(f"{stamp} --exit-code 0 --format json", CI)
        self.call("collect --out ../artifact ../results --format json", CI)
        self.call("check --strict --current --from ../artifact --json")
        self.call("generate site --from ../artifact --out ../public --single-file ../evidence.html --format json")

    def run_locally(self):
        self.call("check --current")
        self.call("run pytest --receipt ../receipt.json --format json -- -p no:cacheprovider")
        self.call("run --ledger local --origin release --timeout 600 -- -k lockout")
        Path("../by-hand.xml").write_text(
            '<testsuite><testcase classname="tests.test_login" name="test_lockout"/></testsuite>'
        )
        self.call("stamp --producer pytest --report ../by-hand.xml --out ../by-hand.stamp.json")
        by_hand = "pytest=../by-hand.xml --provenance ../by-hand.stamp.json"
        self.call(f"record {by_hand} --run-record ../run-record.json --format json")
        self.call("check --baseline")
        self.call("check --if-baseline")
        commit()

    def ask(self):
        questions = ("show", "show --presented HEAD --presented-tree unknown", "show --state failing --check", "check")
        questions += ("claim lockout", "claim audit", f"proves {LOCKOUT}", "subject feature:sign-in")
        for question in (*questions, "receipt ../receipt.json"):
            self.call(question)
            self.call(f"{question} --format json")
        self.call("receipt ../receipt.json --format in-toto")
        for wrong in ("claim nothing", "proves nothing", "subject feature:nothing", "receipt ../nothing.json"):
            self.call(wrong)
        for wrong in ("show --state wrong", "record", "record pytest=pytest.ini", "check --from ../nowhere", "wrong"):
            self.call(wrong)

        source = Path("src/auth.py").read_bytes()
        Path("src/auth.py").write_bytes(source + b"EDITED = True\n")
        for question in ("diff HEAD --format json", "diff HEAD --format markdown", "check --json"):
            self.call(question)
        Path("src/auth.py").write_bytes(source)

    def keep_history(self):
        """In a repository of its own."""
        shutil.copytree(OBSERVED, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".evidence"))
        git("init")
        git("config", "user.name", "Sample")
        Path(".gitignore").write_text("__pycache__/\n.pytest_cache/\n/site/\n")
        Path("../log.txt").write_text("Restored.\n")
        commit()
        self.call("challenge --format json")
        self.call("sign-off checks/restore.md --outcome pass --note Done --attach ../log.txt --format json")
        commit()
        self.call("run --out ../kept-results")
        self.call("collect --out ../kept-artifact ../kept-results")
        self.call("archive --from ../kept-artifact --format json")
        self.call("release v1 --from ../kept-artifact --out ../v1.zip --format json")
        for question in ("history", "history lockout", "verify v1", "verify ../v1.zip", "claim restore"):
            self.call(f"{question} --format json")

    def ask_over_http(self):
        words = [sys.executable, "-m", "evidence_site", "serve", "--port", "0"]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = httpx.URL(server.stdout.readline().split()[1]).join("/")
                with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                    responses = {route: client.get(route, params=query) for route, query in ROUTES.items()}
                    responses |= {wrong + " (wrong)": client.get(wrong) for wrong in WRONG_REQUESTS}
                    responses["POST"] = client.post("/api/v1/evidence")
                    self.documents |= {name: response.json() for name, response in responses.items()}
                    responses |= {page: client.get(page) for page in ("/", "/evidence/", "/evidence/claims/lockout/")}
                    self.statuses |= {name: response.status_code for name, response in responses.items()}
            finally:
                server.terminate()

    async def ask_over_mcp(self):
        words = ["-m", "evidence_site", "mcp"]
        async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
            for tool, arguments in TOOLS.items():
                self.documents[tool] = (await client.call_tool(tool, arguments)).structured_content
            resource = await client.read_resource("evidence://report")
            self.documents["evidence://report"] = json.loads(resource.contents[0].text)


def interface(command, name="evidence-site"):
    """Each command, and each spelling, choice and default of its parameters."""
    yield name
    for parameter in command.params:
        for spelling in parameter.opts if isinstance(parameter, click.Option) else ():
            yield f"{name} {spelling}" + ("" if parameter.is_flag else " VALUE")
            yield from (f"{name} {spelling} {choice}" for choice in getattr(parameter.type, "choices", ()))
            if parameter.multiple:
                yield f"{name} {spelling} can be repeated"
            if isinstance(parameter.default, str | int) and not parameter.is_flag:
                yield f"{name} {spelling} defaults to {parameter.default}"
    for word in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from interface(command.get_command(None, word), f"{name} {word}")


def main(folder):
    tour = Tour()
    (folder / "repo").mkdir(parents=True)
    with contextlib.chdir(folder / "repo"):
        tour.set_up()
        tour.run_in_ci()
        tour.run_locally()
        tour.ask()
        tour.ask_over_http()
        asyncio.run(tour.ask_over_mcp())
    if "archive" in cli.list_commands(None):
        (folder / "kept").mkdir()
        with contextlib.chdir(folder / "kept"):
            tour.keep_history()
    with (folder / "public/evidence/claims.csv").open(encoding="utf-8-sig", newline="") as matrix:
        columns = next(csv.reader(matrix))
    noted = {"package": evidence_site.__file__, "names": evidence_site.__all__, "interface": list(interface(cli))}
    (folder / "noted.json").write_text(json.dumps(noted | {"columns": columns} | vars(tour)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

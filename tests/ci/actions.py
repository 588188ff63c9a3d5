"""Executes a GitHub workflow's own `run:` lines, and copies folders where it uploads, downloads and deploys."""

import json
import re
import shutil
from fnmatch import fnmatch
from functools import reduce
from pathlib import Path

import yaml

from tests.ci.machines import Machine

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
_TOKEN = re.compile(r"'[^']*'|&&|\|\||!=|!|[a-z][\w.-]*(?:\(\))?")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not ", "!=": "!=", "cancelled()": "False", "always()": "True"}


def evaluate(expression, context):
    def in_python(found):
        token = found[0]
        if token in _OPERATORS or token.startswith("'"):
            return _OPERATORS.get(token, token)
        return repr(reduce(lambda value, key: (value or {}).get(key, ""), token.split("."), context))

    return eval(_TOKEN.sub(in_python, expression).strip(), {"__builtins__": {}})


def expand(values, context):
    def filled(value):
        return _EXPRESSION.sub(lambda found: str(evaluate(found[1], context)), str(value))

    return {key: filled(value) for key, value in (values or {}).items()}


def should_run(entry, context, all_is_well):
    """Without a status function in its condition, nothing runs after a failure."""
    condition = _EXPRESSION.sub(r"\1", entry.get("if", "True"))
    return (all_is_well or "()" in condition) and evaluate(condition.replace("True", "always()"), context)


class WorkflowRun:
    """One run of the commit. Its artifacts outlast its attempts."""

    def __init__(self, origin, folder, cache, uv, commit=None, pull_request=None, tag=None, public=False):
        self.origin, self.folder, self.cache, self.uv = origin, folder, cache, uv
        self.commit, self.pull_request = commit or origin.head, pull_request
        self.tag, self.visibility = tag, "public" if public else "private"
        self.workflow = yaml.safe_load(origin.git("show", f"{self.commit}:.github/workflows/evidence.yml"))
        self.attempt, self.artifacts, self.jobs, self.deployed = 0, {}, {}, None
        self.summary = self.log = ""
        self.branch = "main"
        # For a product: where its origin is said to be, its private components' token, and the service's variables.
        self.address, self.secrets, self.environment = origin.root.as_uri(), {}, {}

    @property
    def results(self):
        return {name: job["result"] for name, job in self.jobs.items()}

    @property
    def evidence(self):
        assert self.deployed, self.log
        assert (self.deployed / "evidence/index.html").is_file()
        return json.loads((self.deployed / "evidence/evidence.json").read_bytes())

    def start(self, *, jobs=None, shards=None, lost=()):
        """A re-run names the jobs and shards that run again. A lost shard's machine never answers."""
        self.attempt += 1
        self.deployed = None
        for name, job in self.workflow["jobs"].items():
            if jobs and name not in jobs:
                continue
            needs = job.get("needs", [])
            context = {"github": self._github(), "needs": self.jobs, "secrets": self.secrets}
            needed = [self.results[need] for need in ([needs] if isinstance(needs, str) else needs)]
            if not should_run(job, context, set(needed) <= {"success"}):
                self.jobs[name] = {"result": "skipped"}
                continue
            matrix = job.get("strategy", {}).get("matrix", {"shard": [None]})["shard"]
            legs = [shard for shard in matrix if shard is None or shard in (shards or matrix)]
            own = {leg: {"matrix": {"shard": leg}, "strategy": {"job-index": matrix.index(leg)}} for leg in legs}
            passed = [leg not in lost and self._job(name, job, context | own[leg]) for leg in legs]
            outputs = expand(job.get("outputs"), context)
            self.jobs[name] = {"result": "success" if all(passed) else "failure", "outputs": outputs}
        return self

    def _github(self):
        ref = f"refs/tags/{self.tag}" if self.tag else f"refs/heads/{self.branch}"
        return {
            "actions": "true",
            "server_url": "https://code.invalid",
            "repository": "acme/app",
            "workflow": self.workflow["name"],
            "run_id": "42",
            "run_attempt": str(self.attempt),
            "sha": self.commit,
            "event_name": "pull_request" if self.pull_request else "push",
            "ref": "refs/pull/1/merge" if self.pull_request else ref,
            "ref_type": "tag" if self.tag else "branch",
            "ref_name": self.tag or self.branch,
            "base_ref": self.branch if self.pull_request else "",
        }

    def _job(self, name, job, context):
        folder = self.folder / f"{self.attempt}-{name}-{context['matrix']['shard']}"
        machine = Machine(folder, self.address, self.commit, self.cache)
        machine.environment |= self.environment
        event = {"pull_request": {"head": {"sha": self.pull_request}}} if self.pull_request else {}
        (folder / "event.json").write_text(json.dumps(event))
        machine.environment |= {f"GITHUB_{key.upper()}": value for key, value in context["github"].items()}
        context["github"] = context["github"] | {"job": name, "event": {"repository": {"visibility": self.visibility}}}
        machine.environment |= {"GITHUB_JOB": name, "GITHUB_EVENT_PATH": str(folder / "event.json")}
        machine.environment["RUNNER_TEMP"] = str(folder / "temp")
        variables = expand(self.workflow.get("env", {}) | job.get("env", {}), context)
        context |= {"runner": {"temp": str(folder / "temp")}, "env": variables, "steps": {}}
        passed = True
        for step in job["steps"]:
            if should_run(step, context, passed):
                passed &= self._use(step, machine, context) if "uses" in step else self._run(step, machine, context)
        self.log += machine.log
        machine.assert_checkout_is_clean()
        return passed

    def _run(self, step, machine, context):
        files = {f"GITHUB_{name}": machine.folder / name for name in ("PATH", "OUTPUT", "STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        variables = context["env"] | expand(step.get("env"), context) | {k: str(v) for k, v in files.items()}
        status = machine.shell(step["run"], variables, step.get("working-directory", "."))
        paths, outputs, summary = (file.read_text(encoding="utf-8") for file in files.values())
        machine.environment["PATH"] = ":".join([*paths.splitlines(), machine.environment["PATH"]])
        context["steps"][step.get("id")] = {"outputs": dict(line.split("=", 1) for line in outputs.splitlines())}
        self.summary += summary
        return status == 0

    def _use(self, step, machine, context):
        given = expand(step.get("with"), context)
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                submodules, whole_history = given.get("submodules") == "recursive", given.get("fetch-depth") == "0"
                if submodules and given.get("token") != self.secrets.get("EVIDENCE_COMPONENTS_TOKEN"):
                    return False
                machine.check_out(whole_history=whole_history, ref=given.get("ref"), submodules=submodules)
            case "astral-sh/setup-uv":
                (machine.folder / "bin/uv").symlink_to(self.uv)
            case "actions/upload-artifact" | "actions/upload-pages-artifact":
                if given["name"] in self.artifacts and given.get("overwrite") != "True":
                    return False
                if not Path(given["path"]).exists():
                    return given.get("if-no-files-found") != "error"
                stored = machine.folder / f"upload-{given['name']}"
                self.artifacts[given["name"]] = shutil.copytree(
                    given["path"], stored, ignore=shutil.ignore_patterns(".*")
                )
            case "actions/download-artifact" if "name" in given:
                return given["name"] in self.artifacts and bool(
                    shutil.copytree(self.artifacts[given["name"]], given["path"])
                )
            case "actions/download-artifact":
                for name in (name for name in self.artifacts if fnmatch(name, given["pattern"])):
                    shutil.copytree(self.artifacts[name], Path(given["path"], name))
            case "actions/deploy-pages":
                self.deployed = self.artifacts[given["artifact_name"]]
            case other:
                raise AssertionError(f"{other} has no stand-in")
        return True

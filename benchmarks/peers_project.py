"""A project of the peers' workload's shape, whose tests run real functions, and all that can be turned on for it."""

import random
from collections import defaultdict
from dataclasses import replace

from measuring import OURS, RECORD, REPORT, call, committed

from evidence_site.assess.assessing import assess
from evidence_site.assess.strengths import Strengths
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import read_artifact
from evidence_site.ci.choosing import Choice
from evidence_site.frozen.entries import files_of, record_of
from evidence_site.model.states import State
from evidence_site.model.strength import CHALLENGES_PATH, Challenge, Challenges, Strength, StrengthKind, TriedBreak
from evidence_site.project.archive_branch import append

CLAIMS_PER_FILE, CASES_PER_CLAIM, ENTRIES, FUNCTION_LINES = 50, 10, 100, 6


def project(size, folder):
    files, cases = defaultdict(str), []
    files[".gitignore"] = "reports/\nsite/public/\nsite/data/evidence.json\n.evidence/local/\n"
    files["pytest.ini"], files["docs/CLAIMS.yaml"] = "[pytest]\npythonpath = src\n", "claims:\n"
    for number in range(size):
        module, function = f"part{number // CLAIMS_PER_FILE}", f"limit_{number}"
        tests = f"tests/test_{module}.py"
        files[f"docs/{module}.md"] += f"## Limit {number}\n\nAn amount above {number} is **lowered** to it.\n\n"
        files[f"src/{module}.py"] += (
            f"def {function}(amount):\n    if amount > {number}:\n        return {number}\n    return amount\n\n\n"
        )
        files[tests] = files[tests] or f"import {module}\n"
        for case in range(CASES_PER_CLAIM):
            name = f"test_{function}_{case}"
            files[tests] += f"\n\ndef {name}():\n    assert {module}.{function}({number + case + 1}) == {number}\n"
            cases.append(f'<testcase classname="tests.test_{module}" name="{name}" time="0.001"/>\n')
        files["docs/CLAIMS.yaml"] += (
            f"  - id: limit-{number}\n    claim: No amount of kind {number} is above its limit\n"
            f"    source: docs/{module}.md#limit-{number}\n    implementation: src/{module}.py\n"
            f"    test: {tests}::test_{function}_0\n    status: guaranteed\n"
        )
    files[REPORT] = f'<testsuite name="pytest">{"".join(cases)}</testsuite>'
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return committed(folder)


def with_everything(make, size, folder):
    """Its reach comes from a real run. Its history and its strength are made up, as measuring them would take hours."""
    make(size, folder)
    commit = "commit refs/heads/main\ncommitter b <b> 1700000000 +0000\ndata 0\n"
    stream = f"{commit}from refs/heads/main^0\n" + commit * (ENTRIES - 2)
    call("git", "fast-import", "--quiet", folder=folder, input=stream.encode())
    call(OURS, "run", folder=folder)
    add_strength(folder)
    add_history(folder)
    return folder


def add_strength(folder):
    workspace, scopes, results = Workspace.open(folder), {}, []
    strengths, contents = Strengths(workspace.declarations, workspace.edits), {}
    for number, claim in enumerate(workspace.claims.by_id.values()):
        (file,) = claim.implementation
        if file not in scopes:
            scopes[file], contents[file] = [file], strengths.content_of([file])
        function = claim.id.replace("-", "_") if claim.id.startswith("limit-") else None
        survivor = TriedBreak(
            file=file,
            line=number % CLAIMS_PER_FILE * FUNCTION_LINES + 2 if function else 1,
            function=function,
            change="moved a comparison's boundary",
            diff=f"-    if amount > {number}:\n+    if amount >= {number}:",
        )
        found = Strength(kind=StrengthKind.NOTICES, noticed=2, tried=3, survivors=[survivor])
        results.append(
            Challenge(
                claim=claim.id, asked=strengths.asked_by(claim), scope=file, content=contents[file], strength=found
            )
        )
    (folder / CHALLENGES_PATH).write_text(Challenges(version=1, results=results, scopes=scopes).to_json())


def add_history(folder):
    """In each entry, one claim in a hundred fails."""
    call(OURS, "collect", "--origin", "local", "--out", "reports/artifact", RECORD[-1], folder=folder)
    workspace, artifact, chance = Workspace.open(folder), read_artifact(folder / "reports/artifact"), random.Random(0)
    publication, records = assess(workspace, Choice(artifact)).evidence, []
    versions = [
        [claim.model_copy(update={"state": state}) for state in (State.FAILING, State.PROVEN)]
        for claim in publication.report.claims
    ]
    for commit in workspace.git.first_parents("HEAD"):
        claims = [failing if chance.random() < 0.01 else proven for failing, proven in versions]
        run = publication.model_copy(update={"report": publication.report.model_copy(update={"claims": claims})})
        manifest = artifact.manifest.model_copy(update={"commit": commit})
        records.append(record_of(run, replace(artifact, manifest=manifest)))
    append(workspace.git, workspace.config.ci.archive, lambda branch: files_of(branch, records), "Runs", push=False)

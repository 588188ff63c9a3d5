"""The commands, each in a module of its own name that is imported only when the command is called."""

import keyword
from importlib import import_module

import click

# The summaries stand here so that `--help` imports no command.
BY_TASK = {
    "Everyday commands": {
        "start": "Set up a project that has tests, and build a first site.",
        "link": "Turn a promise into a guarantee, by choosing its test.",
        "run": "Run the tests, and record their results.",
        "show": "List every claim with its verdict.",
        "check": "Run the gate: fail if a guarantee no longer holds.",
    },
    "Review a change": {
        "diff": "Show what this branch does to the claims.",
        "review": "Record that you read a claim and accept its tests.",
        "challenge": "Put faults into the code, and see whether the tests notice.",
    },
    "Build the site": {
        "generate": "Build the site, with `generate site`.",
        "serve": "Preview the site on this machine.",
    },
    "Write claims": {
        "draft": "Add planned claims, from a document or from tests.",
        "import": "Turn requirements from CSV, XLSX, ReqIF or Doorstop into claims.",
        "spec": "Show which requirements in your documents have a guarantee.",
    },
    "Look closer": {
        "claim": "Explain one claim's verdict.",
        "proves": "Show a test's latest result, and the claims that name it.",
        "subject": "Show the verdict of a feature, rule or other group of claims.",
    },
    "Keep evidence for an audit": {
        "sign-off": "Record the result of a check that you carried out by hand.",
        "history": "Show since when a claim has held.",
        "release": "Keep a commit's evidence for good, under a name.",
        "verify": "Check that a release's evidence has not been altered.",
        "receipt": "Say which results of a saved run still apply.",
    },
    "Connect other tools": {
        "init": "Write the settings and a CI workflow, without running tests.",
        "schema": "Print a JSON Schema, for an editor or a script.",
        "mcp": "Let a coding assistant ask about the claims.",
    },
    "Commands for CI jobs": {
        "stamp": "Note which code was tested, if you ran the tests without `run`.",
        "record": "Record the results in test reports that were made without `run`.",
        "collect": "Gather the results of a CI run's jobs into one folder.",
        "fetch": "Download the results that CI recorded for this commit.",
        "archive": "Add a CI run's verdicts to the git branch that keeps history.",
    },
}


def load(name: str) -> click.Command:
    """Import and return the click command of this name. `sign-off` is in `sign_off`, and `import` in `import_`."""
    identifier = f"{name}_" if keyword.iskeyword(name) else name.replace("-", "_")
    command: click.Command = getattr(import_module(f"{__name__}.{identifier}"), identifier)
    return command

"""The commands, each in a module of its own name that is imported only when the command is called."""

import keyword
from importlib import import_module

import click

# The summaries stand here so that `--help` imports no command.
BY_TASK = {
    "Set up": {
        "start": "Go from a project with tests to a site.",
        "init": "Write the config and the CI workflow, and run nothing.",
        "schema": "Print the JSON Schema of a file or an answer.",
    },
    "Write and review claims": {
        "link": "Make promises guarantees, by choosing their tests.",
        "draft": "Append planned claims, from a document or from tests.",
        "import": "Read requirements from CSV, XLSX, ReqIF or Doorstop as claims.",
        "spec": "Say which requirements of the documents are still open.",
        "review": "Record that you read a claim beside its tests.",
    },
    "Record evidence": {
        "run": "Run the tests, and record the results.",
        "stamp": "Measure the checkout after a run that was made some other way.",
        "record": "Merge test reports into the ledger.",
        "sign-off": "Record a procedure that you carried out by hand.",
        "challenge": "Break each claim's code in a copy, and see whether its tests notice.",
    },
    "Ask": {
        "show": "Say what the evidence proves about each claim.",
        "claim": "Explain one claim.",
        "proves": "Explain one test.",
        "subject": "Explain a feature, rule or other subject.",
        "receipt": "Compare a receipt with the checkout.",
        "serve": "Preview the site, with a read-only JSON API.",
        "mcp": "Answer an MCP client, read-only.",
    },
    "Guard and publish": {
        "check": "Fail if a guarantee is lost, withdrawn or broken.",
        "diff": "Say what a branch does to the claims.",
        "collect": "Write the CI artifact from reports and stamps.",
        "fetch": "Download the CI artifact of HEAD, or of its nearest ancestor.",
        "generate": "Build the site, or check that it can be trusted to build.",
    },
    "Keep history": {
        "archive": "Keep a run's verdicts in a git branch of their own.",
        "history": "Say since when a claim has held.",
        "release": "Freeze a commit's evidence under a name.",
        "verify": "Check a frozen release.",
    },
}


def load(name: str) -> click.Command:
    """Import and return the click command of this name. `sign-off` is in `sign_off`, and `import` in `import_`."""
    identifier = f"{name}_" if keyword.iskeyword(name) else name.replace("-", "_")
    command: click.Command = getattr(import_module(f"{__name__}.{identifier}"), identifier)
    return command

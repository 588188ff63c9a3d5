"""`receipt`: compares a receipt with the checkout."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from evidence_site.assess.receipts import as_in_toto, compare_receipt
from evidence_site.catalog.workspace import Workspace
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_folder, repo_option
from evidence_site.commands._output import answer, print_json
from evidence_site.model.errors import EvidenceError
from evidence_site.record.receipts import read_receipt, tests_without_results
from evidence_site.render.run_text import receipt_lines


@click.command(epilog=examples("receipt release-1.2.json", "receipt release-1.2.json --format in-toto"))
@click.argument("file", type=FILE)
@format_option("in-toto")
@repo_option
def receipt(file: Path, output: str) -> None:
    """Say which results in a receipt still apply to today's code.

    A receipt is the file that `run --receipt` or `record --receipt` wrote, with the result of each test case in one
    run. This command runs no test.
    """
    if output == "in-toto":
        print_json(json.dumps(_attestation(repo_folder(), file), indent=2) + "\n")
        return
    found = compare_receipt(open_workspace().disregarding([file]), read_receipt(file), str(file))
    answer(output, found, receipt_lines(found))


def _attestation(folder: Path, file: Path) -> dict[str, Any]:
    """Convert a receipt (a saved record of one test run) to an in-toto statement. Inside its repository, tests that
    were named since the run are listed as missing.
    """
    recorded = read_receipt(file)
    missing: list[str] = []
    with suppress(EvidenceError):
        workspace = Workspace.open(folder)
        missing = [
            workspace.runners.identity(key)
            for key in tests_without_results(workspace.runners, workspace.named_tests, recorded.cases)
        ]
    return as_in_toto(recorded, missing)

"""Reads and writes the ledger, the JSON file that holds the latest result of each test."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from evidence_site.model.config import LOCAL_LEDGER_PATH
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import Execution, Ledger
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.files import conflict_line, parse_json, validate_stored, write_atomically

_DIGITS = re.compile("([0-9]+)")


def read_ledger(snapshot: Snapshot, path: str) -> Ledger | None:
    """Load the ledger (the file of each test's latest result) at `path`, or return None if there is no such file.
    Raises Refused if it is invalid.
    """
    data = snapshot.read(path)
    if data is None:
        return None
    text = decode(data, path)
    if not text.strip():
        return Ledger.empty()
    if line := conflict_line(text):
        raise Refused(
            f"{path}:{line}: the ledger, which holds the recorded results, has merge conflict markers. Take either "
            f"side (`git checkout --ours -- {path}`) and commit. Then use `evidence-site run --needed`, and commit "
            "again."
        )
    try:
        return validate_stored(Ledger, parse_json(text, path), path)
    except Refused as error:
        raise Refused(f"{error} The ledger is left as it is; git history has its earlier versions.") from None


def in_natural_order(rows: list[Execution]) -> list[Execution]:
    """Sort recorded test results by test name, ignoring case and comparing numbers by value."""
    return sorted(rows, key=lambda row: _natural_key(row.test))


def _natural_key(test: str) -> tuple[object, ...]:
    """Return a sort key that compares numbers by value, and puts those with more leading zeros first.

    Other tools that write the results file in this format sort it so, and any other order would rewrite their lines.
    """
    pieces = _DIGITS.split(test.lower())
    numbers = pieces[1::2]
    # Padded, numbers compare by value as text.
    pieces[1::2] = [number.lstrip("0").rjust(20, "0") for number in numbers]
    return pieces, [-len(number) for number in numbers], test


def ledger_json(ledger: Ledger) -> str:
    """Format the recorded test results as the text of the ledger file, in a stable order."""
    ordered = ledger.model_copy(update={"executions": in_natural_order(ledger.executions)})
    # Leaving out what was never set, and not what is null, keeps other versions' keys as they were.
    return ordered.model_dump_json(indent=2, exclude_unset=True) + "\n"


@contextmanager
def locked(checkout: Checkout) -> Iterator[None]:
    """Hold the repository's lock, so that no other command writes between reading a file and writing it back.

    The system frees the lock if the process is killed.
    """
    from filelock import FileLock

    with FileLock(checkout.git.folder / "evidence-site.lock"):
        yield


def write_ledger(checkout: Checkout, path: str, ledger: Ledger) -> None:
    file = checkout.root / path
    if checkout.relative(file) is None:
        raise Refused(f"{path} is a link that leaves the repository. Replace it with a file.")
    if path == LOCAL_LEDGER_PATH:
        write_atomically(file.with_name(".gitignore"), "*\n")
    write_atomically(file.resolve(), ledger_json(ledger))

"""Reads every report that the shared samples have a row for, and compares its raw counts with that row."""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

from evidence_site.model.errors import Refused
from evidence_site.runners.coverage.formats import read_cobertura, read_lcov
from evidence_site.runners.formats.any_format import READERS, format_of

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "samples"
COLUMNS = ("cases", "pass", "fail", "error", "skip", "flaky")
REFUSED = "refused"


def expected(row: dict[str, str]) -> str:
    if coverage := re.search(r"coverage: (\d+ files, \d+/\d+ lines)", row["note"]):
        return coverage[1]
    return REFUSED if row["cases"] == "-" else " ".join(f"{column}={row[column]}" for column in COLUMNS)


def found(file: Path, is_coverage: bool) -> str:
    data = file.read_bytes()
    if is_coverage:
        files = (read_lcov if file.suffix == ".lcov" else read_cobertura)(data, file.name).files
        lines = [ran for hits in files.values() for ran in hits.lines.values()]
        return f"{len(files)} files, {sum(lines)}/{len(lines)} lines"
    try:
        cases = READERS[format_of(data, file.name) or "junit"](data, file.name).cases
    except Refused:
        return REFUSED
    # The rows have no column for a timeout.
    counts = Counter("flaky" if case.flaky else case.outcome.replace("timeout", "error") for case in cases)
    counts["cases"] = len(cases)
    return " ".join(f"{column}={counts[column]}" for column in COLUMNS)


def main() -> int:
    if not SAMPLES.is_dir():
        print("Left out: the check of sample reports, as there is no ../shared/samples.")
        return 0
    disagreements = 0
    for folder in (SAMPLES / "own-reports", SAMPLES / "public-reports"):
        with (folder / "expected.tsv").open(encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        results = [(row, found(folder / row["file"], "coverage:" in row["note"])) for row in rows]
        wrong = [(row, counts) for row, counts in results if counts != expected(row)]
        for row, counts in wrong:
            print(f"{folder.name}/{row['file']}: expected {expected(row)}, read {counts}")
        print(f"{folder.name}: {len(rows) - len(wrong)} of {len(rows)} reports agree")
        disagreements += len(wrong) + (not rows)
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())

"""Holds the reading of specifications to real ones, which lie outside this repository."""

import csv
import sys
from pathlib import Path

from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents import document_of
from evidence_site.project.documents.requirements import requirements_of

SAMPLES = Path(__file__).resolve().parents[2] / "shared/samples/specs"


def requirements(name):
    return requirements_of(document_of(name, (SAMPLES / name).read_bytes())).found


def faults():
    with (SAMPLES / "rfc9114.tsv").open(encoding="utf-8", newline="") as file:
        duvet = [*csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    ours = requirements("rfc9114.txt")
    spelled = {(one.section, normalised_text(one.quote)) for one in ours}
    found = sum((row["section"], normalised_text(row["sentence"])) in spelled for row in duvet)
    print(f"RFC 9114: {found} of Duvet's {len(duvet)} requirements, and {len(ours)} in all.")
    if found < 0.98 * len(duvet) or abs(len(ours) - len(duvet)) > 0.05 * len(duvet):
        yield "RFC 9114 is not read as Duvet reads it."
    for name, number, section in (
        ("semver.md", 30, "semantic-versioning-specification-semver"),
        ("rfc7301.txt", 11, "section-3.1"),
    ):
        read = requirements(name)
        if (len(read), read[0].section) != (number, section):
            yield f"{name} has {len(read)} requirements from {read[0].section} on, and not {number} from {section} on."
    paged = document_of("rfc7301.txt", (SAMPLES / "rfc7301.txt").read_bytes())
    if any("[Page" in one.text or "Friedl, et al." in one.text for one in paged.statements):
        yield "A page's header or footer of RFC 7301 is read as text."
    if any(not (one.text[0].isupper() and one.quote[-1] in ".:") for one in requirements("rfc7301.txt")):
        yield "A requirement of RFC 7301 is cut at a page break."


if SAMPLES.is_dir():
    sys.exit("\n".join(faults()) or None)
print("Not checked: the sample specifications are not here.")

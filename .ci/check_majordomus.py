"""Reads the Majordomus samples where they lie, and compares with what their lines plainly say."""

import json
import re
from pathlib import Path

from evidence_site.model.config import Config
from evidence_site.model.paths import PathSet
from evidence_site.model.subjects import SubjectIndex
from evidence_site.project.baseline import read_baseline
from evidence_site.project.checkout import Snapshot
from evidence_site.project.claims import load_claims
from evidence_site.project.dialects import majordomus
from evidence_site.project.ledger import ledger_json, read_ledger

SAMPLES = Path(__file__).resolve().parents[2] / "shared/samples/majordomus"


class Samples(Snapshot):
    """Each sample, at the path that it has in a repository."""

    files, links, submodules = PathSet(), None, None

    def read(self, path, limit=0):
        return (SAMPLES / Path(path).name).read_bytes()


def expect(what, found, wanted):
    if found != wanted:
        raise SystemExit(f"{what}: found {found!r}, wanted {wanted!r}")


def main():
    if not SAMPLES.is_dir():
        print("Left out: the Majordomus samples, as there is no ../shared.")
        return
    samples = Samples()
    config = Config.model_validate(majordomus.with_default_settings({"dialect": "majordomus"}, samples))

    typed = re.findall(r"^    claim: (.*)$", samples.read("CLAIMS.yaml").decode(), re.MULTILINE)
    sentences = [text[1:-1].replace("''", "'") if text[0] in "'\"" else text for text in typed]
    expect("claims", len(sentences), 13)
    expect("sentences", [claim.claim for claim in load_claims(samples, config).by_id.values()], sentences)

    ledger = read_ledger(samples, config.ledger)
    expect("ledger rows", len(ledger.by_key()), 8)
    expect("the ledger, rewritten", json.loads(ledger_json(ledger)), json.loads(samples.read(config.ledger)))

    expect("baseline", sorted(read_baseline(samples, config.baseline).values()), [""] * 6 + ["+"] * 5)
    limit = samples.read(majordomus.NOT_RUN_LIMIT_PATH).split()[-1]
    expect("max_not_run", config.site.max_not_run, int(limit))
    expect("subjects", len(SubjectIndex.model_validate_json(samples.read("evidence-subjects.json")).subjects), 12)
    print("Majordomus samples: 13 claims, 8 ledger rows, the baseline and the subject index are read whole.")


if __name__ == "__main__":
    main()

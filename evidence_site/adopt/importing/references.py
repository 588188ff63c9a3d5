"""Turns a Doorstop item's `ref` and `references` into a claim's `test` and `implementation`."""

from evidence_site.adopt.importing.requirements import Requirements
from evidence_site.catalog.imports import source_files
from evidence_site.catalog.references import ReferenceFinder
from evidence_site.model.config import Config
from evidence_site.model.errors import Refused
from evidence_site.model.words import few
from evidence_site.project.checkout import Checkout
from evidence_site.runners.registry import Runners


def follow_references(
    found: Requirements, checkout: Checkout, config: Config, runners: Runners, notes: list[str]
) -> None:
    """Set those keys of imported claims that the `--column` option takes from a requirement's references to files.

    A reference to a file that is not there, or that lacks the keyword, is refused. Warnings are added to `notes`.
    """
    requirements = [one for one in found.by_id.values() if one.keys_from_references]
    references = (reference for one in requirements for reference in one.references)
    finder = ReferenceFinder(checkout, config, runners, references, source_files(checkout, "."))
    unused: dict[str, list[str]] = {}
    for requirement in requirements:
        targets = finder.targets_of(requirement.references)
        if targets.lost:
            lost = targets.lost[0]
            what = " in ".join(map(repr, filter(None, [lost.keyword, lost.path])))
            where = "the repository" if lost.path else "the repository's tests, code or settings"
            raise Refused(
                f"{requirement.place}: its reference {what} is not in {where}. Correct it; nothing was written."
            )
        requirement.followed = targets.as_keys(requirement.references, requirement.keys_from_references)
        for key, places in requirement.followed.keys.items():
            requirement.claim_keys[key] = places if len(places) > 1 else "".join(places)
        for key, places in (("test", targets.tests), ("implementation", targets.implementation)):
            if places and key not in requirement.keys_from_references:
                unused.setdefault(key, []).append(requirement.id)
        if targets.other_files and not targets.code:
            notes.append(f"{requirement.id}: {few(targets.other_files)} cannot be its implementation without any code.")
    for key, ids in unused.items():
        kind = "tests" if key == "test" else "code"
        notes.append(f"{few(ids)}: references to {kind} are left out. For them, pass `--column {key}=references`.")

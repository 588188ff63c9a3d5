"""Brings the claims and features in line with a source, and keeps what people added."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from evidence_site.adopt.importing.requirements import IMPORTED_KEYS, Requirement, Requirements
from evidence_site.catalog.editing import EditedFile, Value
from evidence_site.model.base import as_list
from evidence_site.model.claims import IMPORTED_FROM, REJECTED
from evidence_site.model.config import DEFAULT_SUBJECTS_PATH, Config
from evidence_site.model.errors import Refused, suggest
from evidence_site.model.imports import Imported
from evidence_site.model.paths import is_glob
from evidence_site.model.subjects import Feature
from evidence_site.model.words import cut, few
from evidence_site.project.checkout import Checkout
from evidence_site.project.claims import Claims
from evidence_site.project.subjects import load_subjects

_TITLE_CHARACTERS = 100


@dataclass
class Merge:
    checkout: Checkout
    config: Config
    claims: Claims
    result: Imported
    # The claims that a comment links to a test.
    linked: Collection[str]
    files: dict[str, EditedFile] = field(default_factory=dict)

    def file(self, path: str) -> EditedFile:
        if path not in self.files:
            self.files[path] = EditedFile(self.checkout, path)
        return self.files[path]

    def take(self, found: Requirements, into: str, status: str, replaces: str | None) -> None:
        source = self.result.source
        origins = {claim_id: keys.get(IMPORTED_FROM) for claim_id, keys in self.claims.attributes.items()}
        known = {origin for origin in origins.values() if isinstance(origin, str)}
        if replaces and replaces not in known:
            raise Refused(f"--replaces: no claim was imported from {replaces!r}. {suggest(replaces, known)}")
        former = [source, replaces or source]
        children = self._children(found)
        for requirement in found.by_id.values():
            below = children.get(requirement.id, [])
            if requirement.id in self.claims.by_id:
                self._update(
                    requirement, origins[requirement.id] in former, self._rests_on(requirement.id, below, found)
                )
            else:
                self._add(requirement, into, status, below)
        for parent in children.keys() & self.claims.by_id.keys() - found.by_id.keys():
            if (rests_on := self._rests_on(parent, children[parent], found)) != [*self.claims.by_id[parent].rests_on]:
                self.file(self.claims.places[parent].file).update("claims", parent, {"rests_on": rests_on})
                self.result.updated.append(parent)
        # A source that holds another's claims is its next revision, and what it lacks has left.
        former += filter(None, map(origins.get, found.by_id))
        gone = [claim_id for claim_id in origins if claim_id not in found.by_id and origins[claim_id] in former]
        for claim_id in (one for one in gone if replaces and origins[one] == replaces):
            self.file(self.claims.places[claim_id].file).update("claims", claim_id, {IMPORTED_FROM: source})
        self.result.gone = [claim_id for claim_id in gone if self.claims.by_id[claim_id].status != REJECTED]
        self._take_features(
            found, {k: v for k, v in children.items() if k not in found.by_id and k not in self.claims.by_id}
        )

    def _children(self, found: Requirements) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        known = {*found.by_id, *found.titles, *self.claims.by_id, *self._features}
        for requirement in found.by_id.values():
            for parent in (one for one in requirement.parents if one in known or one not in found.passed_over):
                if parent not in known:
                    raise Refused(
                        f"{requirement.place}: its parent {parent!r} is no requirement, heading or claim. "
                        f"{suggest(parent, known)} Correct it, or import the parents first. Nothing was written."
                    )
                children.setdefault(parent, []).append(requirement.id)
        return children

    def _rests_on(self, parent: str, below: list[str], found: Requirements) -> list[str]:
        """The source speaks only of links to its own requirements."""
        typed = self.claims.by_id[parent].rests_on
        kept = (child for child in typed if child in below or not (found.has_links and child in found.by_id))
        return [*dict.fromkeys([*kept, *below])]

    def _add(self, requirement: Requirement, into: str, status: str, below: list[str]) -> None:
        attributes = {key: value for key, value in requirement.attributes.items() if value}
        typed = {
            "id": requirement.id,
            "claim": requirement.text,
            **requirement.claim_keys,
            "rests_on": below,
            "status": status,
        }
        own = {IMPORTED_KEYS: " ".join([*requirement.claim_keys, *attributes]), IMPORTED_FROM: self.result.source}
        self.file(into).append("claims", {key: value for key, value in (typed | attributes | own).items() if value})
        self.result.added.append(requirement.id)

    def _update(self, requirement: Requirement, is_of_source: bool, rests_on: list[str]) -> None:
        claim, place = self.claims.by_id[requirement.id], self.claims.places[requirement.id]
        typed = self.claims.attributes[claim.id]
        imported = str(typed.get(IMPORTED_KEYS, "")).split()
        left = {key: "" for key in imported if key.startswith("x-")}
        is_ours = is_of_source or not typed.get(IMPORTED_FROM)
        wanted = left | requirement.attributes | ({IMPORTED_FROM: self.result.source} if is_ours else {})
        changes: dict[str, Value | None] = {k: v or None for k, v in wanted.items() if typed.get(k, "") != v}
        for key, value in requirement.claim_keys.items():
            if as_list(value) == as_list(getattr(claim, key)) or key in imported or not getattr(claim, key):
                imported.append(key)
                changes |= {key: value} if as_list(value) != as_list(getattr(claim, key)) else {}
            else:
                self.result.warnings.append(
                    f"{requirement.place}: {claim.id} keeps its own `{key}`, which is not the source's."
                )
        changes |= {"rests_on": rests_on or None} if rests_on != [*claim.rests_on] else {}
        if " ".join(claim.claim.split()) != requirement.text:
            if not is_of_source:
                raise self._not_of_source(requirement)
            changes["claim"] = requirement.text
            if claim.test or claim.rests_on or claim.id in self.linked:
                changes["reworded_from"] = claim.reworded_from or claim.claim
        if changes:
            (self.result.reworded if "claim" in changes else self.result.updated).append(claim.id)
        keys = [
            *(key for key in imported if not key.startswith("x-")),
            *(k for k, v in requirement.attributes.items() if v),
        ]
        if {*keys} != {*str(typed.get(IMPORTED_KEYS, "")).split()}:
            changes[IMPORTED_KEYS] = " ".join(dict.fromkeys(keys)) or None
        if changes:
            self.file(place.file).update("claims", claim.id, changes)

    def _not_of_source(self, requirement: Requirement) -> Refused:
        place, origin = self.claims.places[requirement.id], self.claims.attributes[requirement.id].get(IMPORTED_FROM)
        cure = (
            f"If this source takes the place of {origin}, pass `--replaces {origin}`. Otherwise rename one"
            if origin
            else f"Rename one, or give that claim `{IMPORTED_FROM}: {self.result.source}` to have it reworded"
        )
        return Refused(
            f"{requirement.place}: the id {requirement.id!r} is also that of a claim at {place.file}:{place.line}, "
            f"which is worded differently and is not from this source. {cure}. Nothing was written."
        )

    @cached_property
    def _features(self) -> dict[str, tuple[Feature, str]]:
        """Each with its file."""
        subjects = load_subjects(self.checkout, self.config)
        return {s.typed.id: (s.typed, s.place.file) for s in subjects if isinstance(s.typed, Feature)}

    def _take_features(self, found: Requirements, children: dict[str, list[str]]) -> None:
        declared = {name: one for name, one in self._features.items() if name not in found.by_id}
        paths = (DEFAULT_SUBJECTS_PATH,) if self.config.subjects is None else self.config.subjects
        home = next((path for path in paths if _is_yaml(path)), None)
        homeless = []
        for feature_id in dict.fromkeys([*children, *declared]):
            feature, path = declared.get(feature_id, (None, home))
            entry = self._feature_changes(found, feature_id, feature, children.get(feature_id, []), path)
            if entry and path and _is_yaml(path):
                if feature:
                    self.file(path).update("features", feature_id, entry)
                else:
                    self.file(path).append("features", {"id": feature_id, **entry, IMPORTED_FROM: self.result.source})
                self.result.features.append(feature_id)
            elif entry:
                homeless.append(feature_id)
        if homeless:
            self.result.warnings.append(
                f"the parent links to {few(homeless)} are not written, as a feature is written only to a YAML file "
                "that `subjects` in evidence.toml names."
            )

    def _feature_changes(
        self, found: Requirements, feature_id: str, feature: Feature | None, members: list[str], path: str | None
    ) -> dict[str, Value]:
        title = cut(found.titles.get(feature_id, ""), _TITLE_CHARACTERS)
        if feature is None:
            return {"title": title, "claims": members} if title else {"claims": members}
        changes: dict[str, Value] = {}
        claims = list(feature.claims)
        # In a feature that people declared, their own choice of members and title stands.
        if path and self._is_imported(path, feature_id):
            claims = [claim for claim in claims if claim in members or claim not in found.by_id]
            changes |= {"title": title} if title and title != feature.title else {}
        claims = list(dict.fromkeys([*claims, *members]))
        return changes | ({"claims": claims} if claims != list(feature.claims) else {})

    def _is_imported(self, path: str, feature_id: str) -> bool:
        return _is_yaml(path) and IMPORTED_FROM in self.file(path).own_keys("features").get(feature_id, ())


def _is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml")) and not is_glob(path)

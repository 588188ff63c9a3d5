"""Brings the claims and features in line with a source, and keeps what people added."""

from dataclasses import dataclass, field

from evidence_site.adopt.importing.requirements import Requirement, Requirements
from evidence_site.catalog.editing import EditedFile, Value
from evidence_site.model.claims import REJECTED
from evidence_site.model.config import DEFAULT_SUBJECTS_PATH, Config
from evidence_site.model.errors import Refused, suggest
from evidence_site.model.imports import Imported
from evidence_site.model.paths import is_glob
from evidence_site.model.subjects import Feature
from evidence_site.model.words import cut, few
from evidence_site.project.checkout import Checkout
from evidence_site.project.claims import Claims
from evidence_site.project.subjects import load_subjects

ORIGIN = "x-imported-from"
_TITLE_CHARACTERS = 100


@dataclass
class Merge:
    checkout: Checkout
    config: Config
    claims: Claims
    result: Imported
    files: dict[str, EditedFile] = field(default_factory=dict)

    def file(self, path: str) -> EditedFile:
        if path not in self.files:
            self.files[path] = EditedFile(self.checkout, path)
        return self.files[path]

    def take(self, found: Requirements, into: str, status: str, replaces: str | None) -> None:
        source = self.result.source
        origins = {claim_id: keys.get(ORIGIN) for claim_id, keys in self.claims.attributes.items()}
        known = {origin for origin in origins.values() if isinstance(origin, str)}
        if replaces and replaces not in known:
            raise Refused(f"--replaces: no claim was imported from {replaces!r}. {suggest(replaces, known)}")
        former = [source, replaces or source]
        for requirement in found.by_id.values():
            if requirement.id in self.claims.by_id:
                self._update(requirement, origins[requirement.id] in former)
            else:
                self._add(requirement, into, status)
        gone = [claim_id for claim_id in origins if claim_id not in found.by_id and origins[claim_id] in former]
        self.result.gone = [claim_id for claim_id in gone if self.claims.by_id[claim_id].status != REJECTED]
        self._take_features(found)

    def _add(self, requirement: Requirement, into: str, status: str) -> None:
        attributes = {key: value for key, value in requirement.attributes.items() if value}
        typed = {"id": requirement.id, "claim": requirement.text, **requirement.claim_keys, "status": status}
        self.file(into).append("claims", typed | attributes | {ORIGIN: self.result.source})
        self.result.added.append(requirement.id)

    def _update(self, requirement: Requirement, is_of_source: bool) -> None:
        claim, place = self.claims.by_id[requirement.id], self.claims.places[requirement.id]
        typed = self.claims.attributes[claim.id]
        wanted = requirement.attributes | {ORIGIN: self.result.source}
        changes: dict[str, Value | None] = {k: v or None for k, v in wanted.items() if typed.get(k, "") != v}
        changes |= {key: value for key, value in requirement.claim_keys.items() if not getattr(claim, key)}
        if " ".join(claim.claim.split()) != requirement.text:
            if not is_of_source:
                origin = typed.get(ORIGIN)
                cure = (
                    f"If this source takes the place of {origin}, pass `--replaces {origin}`. Otherwise rename one"
                    if origin
                    else f"Rename one, or give that claim `{ORIGIN}: {self.result.source}` to have it reworded"
                )
                raise Refused(
                    f"{requirement.place}: the id {claim.id!r} is also that of a claim at {place.file}:{place.line}, "
                    f"which is worded differently and is not from this source. {cure}. Nothing was written."
                )
            changes["claim"] = requirement.text
        if changes:
            self.file(place.file).update("claims", claim.id, changes)
            (self.result.reworded if "claim" in changes else self.result.updated).append(claim.id)

    def _take_features(self, found: Requirements) -> None:
        children: dict[str, list[str]] = {}
        for requirement in found.by_id.values():
            for parent in requirement.parents:
                children.setdefault(parent, []).append(requirement.id)
        subjects = load_subjects(self.checkout, self.config)
        declared = {s.typed.id: (s.typed, s.place.file) for s in subjects if isinstance(s.typed, Feature)}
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
                    self.file(path).append("features", {"id": feature_id, **entry, ORIGIN: self.result.source})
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
        return _is_yaml(path) and ORIGIN in self.file(path).own_keys("features").get(feature_id, ())


def _is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml")) and not is_glob(path)

"""Updates the claims and features to match a source's requirements, and keeps what people added to them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from evidence_site.adopt.importing.links import ParentLinks
from evidence_site.adopt.importing.requirements import IMPORTED_KEYS, Requirement, Requirements
from evidence_site.catalog.editing import EditedFile, Value
from evidence_site.catalog.imports import doubts_in, read_records, source_digest, unexplained_links_doubt
from evidence_site.model.base import as_list
from evidence_site.model.claims import IMPORTED_FROM, REJECTED, Claim
from evidence_site.model.config import DEFAULT_SUBJECTS_PATH, Config
from evidence_site.model.errors import Refused, suggest
from evidence_site.model.imports import FollowedReferences, Imported, ImportRecord
from evidence_site.model.paths import is_glob
from evidence_site.model.specs import is_waiver
from evidence_site.model.subjects import Feature
from evidence_site.model.words import cut, few
from evidence_site.project.change_detection import same_wording, wording_digest
from evidence_site.project.checkout import Checkout
from evidence_site.project.claims import Claims
from evidence_site.project.subjects import load_subjects

_TITLE_CHARACTERS = 100

# New values for the keys of one entry. None removes the key.
Changes = dict[str, Value | None]


@dataclass
class Merge:
    """Merges one file of requirements into the claims. It collects its edits in `files` and its summary in `result`,
    and writes nothing itself.
    """

    checkout: Checkout
    config: Config
    claims: Claims
    found: Requirements
    result: Imported
    # The claims that a comment links to a test.
    linked: Collection[str]
    # The source whose place this one takes.
    replaces: str | None = None
    files: dict[str, EditedFile] = field(default_factory=dict)

    def apply(self, into: str, status: str) -> ImportRecord:
        """Prepare every edit that the import makes to the claims, and return a record of what the imported file now
        says.

        New claims get `status`, and go into the claims file `into`.
        """
        known = set(self._origins.values())
        if self.replaces and self.replaces not in known:
            hint = suggest(self.replaces, known)
            raise Refused(f"--replaces: no claim was imported from {self.replaces!r}. {hint}")
        for requirement in self.found.by_id.values():
            if requirement.id in self.claims.by_id:
                self._update(requirement)
            else:
                self._add(requirement, into, status)
        self._update_other_parents()
        self._note_departed_claims()
        self._update_features()
        record = self._record()
        self.result.unlinked = self._links.removed
        self.result.record_changed = record != self._records.get(record.source)
        self._warn_of_doubts(record)
        return record

    def _file(self, path: str) -> EditedFile:
        if path not in self.files:
            self.files[path] = EditedFile(self.checkout, path)
        return self.files[path]

    def _edit_claim(self, claim_id: str, changes: Changes) -> None:
        self._file(self.claims.places[claim_id].file).update("claims", claim_id, changes)

    @cached_property
    def _origins(self) -> dict[str, str]:
        """Map each imported claim to the requirements file that it came from."""
        origins = ((claim_id, keys.get(IMPORTED_FROM)) for claim_id, keys in self.claims.attributes.items())
        return {claim_id: origin for claim_id, origin in origins if isinstance(origin, str)}

    @cached_property
    def _own_names(self) -> set[str]:
        """The path of the requirements file that is being imported, and that of the file which it replaces."""
        return {self.result.source, self.replaces or self.result.source}

    @cached_property
    def _records(self) -> dict[str, ImportRecord]:
        return read_records(self.checkout)

    @cached_property
    def _earlier(self) -> list[ImportRecord]:
        """The records of the last import of this requirements file, and of the file which it replaces."""
        return [record for source, record in self._records.items() if source in self._own_names]

    @cached_property
    def _links(self) -> ParentLinks:
        without_record, earlier = self._own_names - self._records.keys(), self._earlier
        existing = {*self.claims.by_id, *self._features}
        stated = self.found.children_by_parent(existing)
        if not self.found.has_links:
            # What the source said before stands, for the requirements that it still has.
            present = {*self.found.by_id, *existing.intersection(self.found.filtered)}
            for parent, children in (link for record in earlier for link in record.links.items()):
                if parent in existing or parent in present:
                    stated[parent] = [child for child in children if child in present]
        return ParentLinks(
            stated,
            earlier=earlier,
            others=[record for source, record in self._records.items() if source not in self._own_names],
            unrecorded={claim_id for claim_id, origin in self._origins.items() if origin in without_record},
            has_links=self.found.has_links,
        )

    def _add(self, requirement: Requirement, into: str, status: str) -> None:
        attributes = {key: value for key, value in requirement.attributes.items() if value}
        claim_keys = {key: value for key, value in requirement.claim_keys.items() if value}
        entry = {
            "id": requirement.id,
            "claim": requirement.text,
            **claim_keys,
            "rests_on": self._links.merge(requirement.id, ()),
            "status": status,
            **attributes,
            IMPORTED_KEYS: " ".join([*claim_keys, *attributes]),
            IMPORTED_FROM: self.result.source,
        }
        self._file(into).append("claims", {key: value for key, value in entry.items() if value})
        self.result.added.append(requirement.id)

    def _update(self, requirement: Requirement) -> None:
        claim = self.claims.by_id[requirement.id]
        keys_before = str(self.claims.attributes[claim.id].get(IMPORTED_KEYS, "")).split()
        # The keys whose values are the source's, and which a later import may therefore change.
        keys = [key for key in keys_before if not key.startswith("x-")]
        changes = self._attribute_changes(requirement, keys_before)
        changes |= self._claim_key_changes(requirement, claim, keys)
        changes |= self._link_changes(claim)
        changes |= self._wording_changes(requirement, claim)
        if changes:
            (self.result.reworded if "claim" in changes else self.result.updated).append(claim.id)
        keys += (key for key, value in requirement.attributes.items() if value)
        if set(keys) != set(keys_before):
            changes[IMPORTED_KEYS] = " ".join(dict.fromkeys(keys)) or None
        if changes:
            self._edit_claim(claim.id, changes)

    def _attribute_changes(self, requirement: Requirement, imported_keys: list[str]) -> Changes:
        """Return the changes that an import makes to a claim's custom `x-` keys. A key that an earlier import set and
        the requirement now lacks is removed.
        """
        typed = self.claims.attributes[requirement.id]
        wanted = {key: "" for key in imported_keys if key.startswith("x-")} | requirement.attributes
        if not typed.get(IMPORTED_FROM) or self._origins.get(requirement.id) in self._own_names:
            wanted[IMPORTED_FROM] = self.result.source
        return {key: value or None for key, value in wanted.items() if typed.get(key, "") != value}

    def _claim_key_changes(self, requirement: Requirement, claim: Claim, imported_keys: list[str]) -> Changes:
        """Return the changes that an import makes to a claim's keys such as `test` and `note`, and bring
        `imported_keys` up to date.

        A value that a person typed is kept.
        """
        changes: Changes = {}
        for key, value in requirement.claim_keys.items():
            current = as_list(getattr(claim, key))
            is_same = as_list(value) == current
            if value and (is_same or not current) and key not in imported_keys:
                imported_keys.append(key)
            if key in imported_keys:
                if not is_same:
                    changes[key] = value or None
                if not value:
                    imported_keys.remove(key)
            elif value:
                self.result.warnings.append(
                    f"{requirement.place}: {claim.id} keeps its own `{key}`, which is not the source's."
                )
        return changes

    def _link_changes(self, claim: Claim) -> Changes:
        rests_on = self._links.merge(claim.id, claim.rests_on)
        return {} if rests_on == list(claim.rests_on) else {"rests_on": rests_on or None}

    def _wording_changes(self, requirement: Requirement, claim: Claim) -> Changes:
        if " ".join(claim.claim.split()) == requirement.text:
            return {}
        is_own = self._origins.get(claim.id) in self._own_names
        if same_wording(claim.claim, requirement.text):
            return {"claim": requirement.text} if is_own else {}
        if not is_own:
            raise self._id_clash(requirement)
        # Its evidence, or the reason for waiving it, was chosen for the old wording.
        if claim.test or claim.rests_on or claim.id in self.linked or is_waiver(claim.status, claim.note):
            return {"claim": requirement.text, "reworded_from": claim.reworded_from or claim.claim}
        return {"claim": requirement.text}

    def _id_clash(self, requirement: Requirement) -> Refused:
        """Build the error for an imported requirement whose id already belongs to a claim from somewhere else."""
        place, origin = self.claims.places[requirement.id], self._origins.get(requirement.id)
        cure = (
            f"If this source takes the place of {origin}, pass `--replaces {origin}`. Otherwise rename one"
            if origin
            else f"Rename one, or give that claim `{IMPORTED_FROM}: {self.result.source}` to have it reworded"
        )
        return Refused(
            f"{requirement.place}: the id {requirement.id!r} is also that of a claim at {place.file}:{place.line}, "
            f"which is worded differently and is not from this source. {cure}. Nothing was written."
        )

    def _update_other_parents(self) -> None:
        """Add and remove the imported file's parent-child links on parent claims that did not themselves come from that
        file.
        """
        for claim in self.claims.by_id.values():
            if claim.id not in self.found.by_id and (changes := self._link_changes(claim)):
                self._edit_claim(claim.id, changes)
                self.result.updated.append(claim.id)

    def _note_departed_claims(self) -> None:
        """Note the claims that were once imported from this requirements file and are no longer in it. They are never
        deleted.
        """
        # A source that holds another's claims is its next revision, and what it lacks has left.
        revisions = self._own_names | {self._origins[name] for name in self.found.by_id if name in self._origins}
        for claim_id, origin in self._origins.items():
            if claim_id not in self.found.by_id and origin in revisions:
                if origin == self.replaces:
                    self._edit_claim(claim_id, {IMPORTED_FROM: self.result.source})
                if self.claims.by_id[claim_id].status != REJECTED:
                    self.result.gone.append(claim_id)

    def _record(self) -> ImportRecord:
        found, source = self.found, self.result.source
        # A row that `--where` leaves out today may have been imported by an earlier command.
        claimed = found.by_id | {name: one for name, one in found.filtered.items() if name in self.claims.by_id}
        doubts: dict[str, list[str]] = {}
        for claim_id, doubt in found.doubts(source, {*self.claims.by_id, *found.by_id}):
            doubts.setdefault(claim_id, []).append(doubt)
        unlinked = {name: one.unlinked_children for name, one in claimed.items() if one.unlinked_children}
        for record in self._earlier:
            if record.links and not found.has_links:
                # The earlier links stand, and so do the doubts about them.
                doubts = {name: kept for name, kept in record.doubts.items() if name in claimed} | doubts
                for name in filter(claimed.__contains__, record.unlinked_children):
                    unlinked[name] = record.unlinked_children[name] | unlinked.get(name, {})
        followed = {name: self._followed(one) for name, one in claimed.items()}
        return ImportRecord(
            source=source,
            digest=source_digest(self.checkout, source),
            requirements={name: wording_digest(one.text) for name, one in claimed.items()},
            links=self._links.stated,
            typed_links=self._links.typed,
            unexplained_links=self._links.unexplained,
            doubts=doubts,
            unlinked_children=unlinked,
            followed={name: one for name, one in followed.items() if one},
        )

    def _followed(self, requirement: Requirement) -> FollowedReferences | None:
        """Return where a requirement's references led, for each key of its claim that was made from them.

        That includes a key which an earlier import made and this one leaves alone, as it has to be watched still.
        """
        keys = dict(requirement.followed.keys) if requirement.followed else {}
        doubts = requirement.followed.doubts if requirement.followed else []
        imported_keys = str(self.claims.attributes.get(requirement.id, {}).get(IMPORTED_KEYS, "")).split()
        updated = requirement.claim_keys if requirement.id in self.found.by_id else {}
        for before in filter(None, (record.followed.get(requirement.id) for record in self._earlier)):
            kept = {key: value for key, value in before.keys.items() if key in imported_keys and key not in updated}
            keys |= kept
            doubts = before.doubts if "test" in kept else doubts
        if not requirement.references:
            keys = {key: value for key, value in keys.items() if value}
        return FollowedReferences(references=requirement.references, keys=keys, doubts=doubts) if keys else None

    def _warn_of_doubts(self, record: ImportRecord) -> None:
        warnings = self.result.warnings
        rests_on = {claim.id: claim.rests_on for claim in self.claims.by_id.values()}
        for claim_id, doubts in doubts_in(record, rests_on).items():
            warnings.append(f"{claim_id} is not green without a review. {' '.join(doubts)}")
        for parent, children in record.unexplained_links.items():
            warnings.append(f"{parent}: {unexplained_links_doubt(record.source, children)}")
        if record.digest is None:
            warnings.append(f"git does not see {record.source}, so only `import --check` can notice that it changed.")

    @cached_property
    def _features(self) -> dict[str, tuple[Feature, str]]:
        """Map the id of each declared feature to the feature and the path of its file."""
        subjects = load_subjects(self.checkout, self.config)
        return {s.typed.id: (s.typed, s.place.file) for s in subjects if isinstance(s.typed, Feature)}

    def _update_features(self) -> None:
        """Create a feature (a named group of claims) for each imported heading that has requirements below it, and
        update the features that exist.
        """
        paths = (DEFAULT_SUBJECTS_PATH,) if self.config.subjects is None else self.config.subjects
        default_path = next((path for path in paths if _is_yaml(path)), None)
        headings = [parent for parent in self._links.stated if parent not in self.claims.by_id]
        unwritten = []
        for feature_id in dict.fromkeys([*headings, *self._features]):
            if feature_id in self.found.by_id:
                continue
            feature, path = self._features.get(feature_id, (None, default_path))
            if not (entry := self._feature_changes(feature_id, feature, path)):
                continue
            if not path or not _is_yaml(path):
                unwritten.append(feature_id)
                continue
            if feature:
                self._file(path).update("features", feature_id, entry)
            else:
                self._file(path).append("features", {"id": feature_id, **entry, IMPORTED_FROM: self.result.source})
            self.result.features.append(feature_id)
        if unwritten:
            self.result.warnings.append(
                f"the parent links to {few(unwritten)} are not written, as a feature is written only to a YAML file "
                "that `subjects` in evidence.toml names."
            )

    def _feature_changes(self, feature_id: str, feature: Feature | None, path: str | None) -> dict[str, Value]:
        title = cut(self.found.titles.get(feature_id, ""), _TITLE_CHARACTERS)
        changes: dict[str, Value] = {}
        # A feature that people declared keeps their title.
        if title and (not feature or (title != feature.title and path and self._is_imported(path, feature_id))):
            changes["title"] = title
        # Where a claim has the same id, the source's links are that claim's.
        if feature_id not in self.claims.by_id:
            before = list(feature.claims) if feature else []
            if (members := self._links.merge(feature_id, before)) != before:
                changes["claims"] = members
        return changes

    def _is_imported(self, path: str, feature_id: str) -> bool:
        return _is_yaml(path) and IMPORTED_FROM in self._file(path).own_keys("features").get(feature_id, ())


def _is_yaml(path: str) -> bool:
    return path.endswith((".yaml", ".yml")) and not is_glob(path)

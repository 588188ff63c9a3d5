"""Decides which parent links an import adds and removes. It removes only those that the same source made."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from evidence_site.model.imports import ImportRecord

# The ids of the children of each parent.
Links = dict[str, list[str]]


class ParentLinks:
    """Merges the parent-child links of an imported requirements file into lists that people also edit: a claim's
    `rests_on`, and a feature's claims.

    `earlier` are the records of this file's last import, and `others` those of other imported files. `unrecorded` are
    the claims that were imported from it without a record, as version 0.2.0 did.
    """

    def __init__(
        self,
        stated: Links,
        *,
        earlier: Sequence[ImportRecord],
        others: Sequence[ImportRecord],
        unrecorded: Collection[str],
        has_links: bool,
    ) -> None:
        self.stated = stated
        self.typed: Links = {}
        self.unexplained: Links = {}
        self.removed: Links = {}
        self._unrecorded, self._has_links = unrecorded, has_links
        self._made_before, self._made_by_others = _made_by(earlier), _made_by(others)
        self._unexplained_before = _pairs(record.unexplained_links for record in earlier)

    def merge(self, parent: str, current: Sequence[str]) -> list[str]:
        """Return the ids to list under a parent claim or feature after a requirements import, given the `current` ones.

        Links that the imported file states are added. A link is removed only if an earlier import of that file made it.
        """
        stated = dict.fromkeys(self.stated.get(parent, ()))
        kept = []
        for child in current:
            link = (parent, child)
            if link in self._made_before and child not in stated and link not in self._made_by_others:
                self.removed.setdefault(parent, []).append(child)
                continue
            kept.append(child)
            if link in self._made_before or link in self._made_by_others:
                continue
            if child in stated:
                if child not in self._unrecorded:
                    self.typed.setdefault(parent, []).append(child)
            elif link in self._unexplained_before or (self._has_links and child in self._unrecorded):
                # Either keeping or removing it could turn the parent green wrongly, so a person has to decide.
                self.unexplained.setdefault(parent, []).append(child)
        return list(dict.fromkeys([*kept, *stated]))


def _made_by(records: Sequence[ImportRecord]) -> set[tuple[str, str]]:
    return _pairs(record.links for record in records) - _pairs(record.typed_links for record in records)


def _pairs(all_links: Iterable[Mapping[str, Sequence[str]]]) -> set[tuple[str, str]]:
    return {(parent, child) for links in all_links for parent, children in links.items() for child in children}

"""Finds the code that a claim names as its implementation, when no test below that claim speaks for it.

This concerns claims that have no test of their own and only rest on others. Their state is that of those others,
which says nothing about other code, such as a vendored copy of a component that was patched after its release.
"""

from collections.abc import Mapping

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.edits import Edits
from evidence_site.catalog.inputs import Inputs
from evidence_site.model.claims import COMPONENT_MARK, Claim
from evidence_site.model.config import ComponentConfig
from evidence_site.model.paths import is_within
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict


class UnwatchedCode:
    """Finds code that a claim names as its implementation, and that none of the claims it depends on covers. `verdicts`
    has the verdicts on those claims.
    """

    def __init__(
        self, declared: Declarations, inputs: Inputs, edits: Edits, verdicts: Mapping[str, ClaimVerdict]
    ) -> None:
        self._declared, self._inputs, self._edits, self._verdicts = declared, inputs, edits, verdicts

    def of(self, claim: Claim, state: State) -> list[str]:
        """Return the paths of a claim's implementation that the claims it depends on, whose combined state is `state`,
        give no evidence for.
        """
        if not claim.implementation:
            return []
        below = self._below(claim)
        components = self._components_among(below)
        routes = [route for claim_id in below for route in self._declared.routes.get(claim_id, ()) if route.key]
        if state is State.PROVEN and routes and not any(component.release for component in components):
            # Tests of this repository passed on exactly this tree, with the implementation in it.
            return []
        files = self._inputs.snapshot.files
        watched = set(self._inputs.touched({pattern for route in routes for pattern in route.inputs}, files))
        pinned = [one.path for one in components if one.path and one.path not in self._edits.uncommitted]
        named = self._inputs.touched(claim.implementation, files)
        unwatched = [path for path in named if path not in watched and not any(is_within(path, one) for one in pinned)]
        return unwatched + [pattern for pattern in claim.implementation if not self._inputs.exists(pattern)]

    def _components_among(self, claim_ids: set[str]) -> list[ComponentConfig]:
        """Return the settings of each included repository (component) to which one of the claims belongs."""
        names = {claim_id.partition(COMPONENT_MARK)[0] for claim_id in claim_ids if COMPONENT_MARK in claim_id}
        return [self._declared.config.components[name] for name in names]

    def _below(self, claim: Claim) -> set[str]:
        found, waiting = set(claim.rests_on), [*claim.rests_on]
        for claim_id in waiting:
            # A component's own graph is judged in the component.
            if COMPONENT_MARK not in claim_id:
                new = set(self._verdicts[claim_id].rests_on) - found
                found |= new
                waiting += new
        return found

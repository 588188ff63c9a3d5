"""Turns the sign-offs of manual procedures into test results, and says when a sign-off no longer holds."""

from datetime import UTC, date, timedelta

from evidence_site.model.deciding import Reason, Withheld
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.sign_offs import Attachment, SignedOff
from evidence_site.model.states import Origin, Outcome, Tree
from evidence_site.model.subjects import Route
from evidence_site.project.change_detection import same_wording, stored_file_has_digest
from evidence_site.project.checkout import Snapshot
from evidence_site.project.sign_offs import StoredSignOff, latest_sign_offs
from evidence_site.runners.registry import Runners

# A sign-off is shown as expiring in the last tenth of its time.
_WARNING_SHARE = 10


class SignOffs:
    """Looks up the latest sign-off (a person's record of carrying out a manual test) of each procedure in one revision,
    as of `today`.
    """

    def __init__(self, runners: Runners, snapshot: Snapshot, today: date) -> None:
        self._runners, self._snapshot, self._today = runners, snapshot, today
        self._latest: dict[TestKey, StoredSignOff] = {}
        for procedure, (filed, *_) in latest_sign_offs(snapshot).items():
            runner = runners.owner(procedure)
            if runner and runner.preset.by_hand:
                self._latest[TestKey(runner.name, procedure)] = filed
        self.rows = {key: self._row(key, filed) for key, filed in self._latest.items()}
        self.recordings = {
            path: RecordingFacts(tree=sign_off.tree, digests=sign_off.digests)
            for path, sign_off in self._latest.values()
        }

    def _row(self, key: TestKey, filed: StoredSignOff) -> Execution:
        sign_off = filed.sign_off
        return Execution(
            test=self._runners.identity(key),
            runner=key.runner,
            source=key.path,
            outcome=Outcome(sign_off.outcome),
            commit=sign_off.commit,
            working_tree=Tree.CLEAN,
            digest=sign_off.digest,
            at=sign_off.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            origin=Origin.LOCAL,
            command=self._runners.rerun(key),
            recording=filed.path,
        )

    def shown(self, key: TestKey | None) -> SignedOff | None:
        """Return who last recorded carrying out this manual test, when, and until when that counts. None if nobody
        did.
        """
        if key is None or key not in self._latest:
            return None
        path, sign_off = self._latest[key]
        day = sign_off.at.astimezone(UTC).date()
        shown = SignedOff(file=path, by=sign_off.by, on=day, note=sign_off.note, attachments=sign_off.attachments)
        if not sign_off.valid_days or sign_off.outcome != "pass":
            return shown
        expires = day + timedelta(sign_off.valid_days)
        days_left = (expires - self._today).days
        expiring = 0 <= days_left * _WARNING_SHARE <= sign_off.valid_days
        return shown.model_copy(update={"expires": expires, "expired": days_left < 0, "expiring": expiring})

    def lapsed(self, route: Route) -> Withheld | None:
        """Return why the record of a manual test no longer counts: it expired, the claim was reworded, or an attachment
        changed.
        """
        shown = self.shown(route.key)
        if shown is None or route.key is None:
            return None
        signed = f"The sign-off of {shown.on} by {shown.by}"
        if shown.expired:
            return Withheld(Reason.EXPIRED, f"{signed} expired after {shown.expires}.")
        signed_wordings = self._latest[route.key].sign_off.claims.values()
        if route.wording and not any(same_wording(route.wording, wording) for wording in signed_wordings):
            return Withheld(Reason.REWORDED, f"{signed} was not for this wording of the claim.")
        for attachment in shown.attachments:
            if not self._is_intact(attachment):
                return Withheld(Reason.ATTACHMENT_CHANGED, f"{signed} had {attachment.path}, which is changed or gone.")
        return None

    def _is_intact(self, attachment: Attachment) -> bool:
        return stored_file_has_digest(self._snapshot, attachment.path, attachment.digest)

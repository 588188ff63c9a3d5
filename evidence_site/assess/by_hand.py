"""A procedure's latest sign-off as its row, and what only a sign-off can lose: its wording and its time."""

from datetime import UTC, timedelta

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.base import digest_of
from evidence_site.model.deciding import Reason, Withheld
from evidence_site.model.ledger import Execution, TestKey
from evidence_site.model.recording import RecordingFacts
from evidence_site.model.sign_offs import Attachment, SignedOff
from evidence_site.model.states import Origin, Outcome, Tree
from evidence_site.model.subjects import Route
from evidence_site.project.checkout import Snapshot
from evidence_site.project.sign_offs import Filed, latest_sign_offs

_WARNING_SHARE = 10


class SignOffs:
    def __init__(self, workspace: Workspace, snapshot: Snapshot) -> None:
        self._workspace, self._snapshot = workspace, snapshot
        self._latest: dict[TestKey, Filed] = {}
        for procedure, (filed, *_) in latest_sign_offs(snapshot).items():
            runner = workspace.runners.owner(procedure)
            if runner and runner.preset.by_hand:
                self._latest[TestKey(runner.name, procedure)] = filed
        self.rows = {key: self._row(key, filed) for key, filed in self._latest.items()}
        self.recordings = {
            path: RecordingFacts(tree=sign_off.tree, digests=sign_off.digests)
            for path, sign_off in self._latest.values()
        }

    def _row(self, key: TestKey, filed: Filed) -> Execution:
        sign_off, runners = filed.sign_off, self._workspace.runners
        return Execution(
            test=runners.identity(key),
            runner=key.runner,
            source=key.path,
            outcome=Outcome(sign_off.outcome),
            commit=sign_off.commit,
            working_tree=Tree.CLEAN,
            digest=sign_off.digest,
            at=sign_off.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            origin=Origin.LOCAL,
            command=runners.rerun(key),
            recording=filed.path,
        )

    def shown(self, key: TestKey | None) -> SignedOff | None:
        if key is None or key not in self._latest:
            return None
        path, sign_off = self._latest[key]
        day = sign_off.at.astimezone(UTC).date()
        shown = SignedOff(file=path, by=sign_off.by, on=day, note=sign_off.note, attachments=sign_off.attachments)
        if sign_off.valid_days and sign_off.outcome == "pass":
            shown.expires = day + timedelta(sign_off.valid_days)
            days_left = (shown.expires - self._workspace.today).days
            shown.expired, shown.expiring = days_left < 0, 0 <= days_left * _WARNING_SHARE <= sign_off.valid_days
        return shown

    def lapsed(self, route: Route) -> Withheld | None:
        shown = self.shown(route.key)
        if shown is None or route.key is None:
            return None
        signed = f"The sign-off of {shown.on} by {shown.by}"
        if shown.expired:
            return Withheld(Reason.EXPIRED, f"{signed} expired after {shown.expires}.")
        if route.wording and route.wording not in self._latest[route.key].sign_off.claims.values():
            return Withheld(Reason.REWORDED, f"{signed} was not for this wording of the claim.")
        for attachment in shown.attachments:
            if not self._is_intact(attachment):
                return Withheld(Reason.ATTACHMENT_CHANGED, f"{signed} had {attachment.path}, which is changed or gone.")
        return None

    def _is_intact(self, attachment: Attachment) -> bool:
        """Git may have changed its line ends, or put a pointer to a large file in its place."""
        data = self._snapshot.read(attachment.path) if attachment.path in self._snapshot.files else None
        if data is None:
            return False
        is_pointer = data.startswith(b"version https://git-lfs") and f"oid {attachment.digest}".encode() in data
        unix = data.replace(b"\r\n", b"\n")
        return is_pointer or attachment.digest in map(digest_of, (data, unix, unix.replace(b"\n", b"\r\n")))

"""Writes a sign-off, the record that a person carried out a manual test procedure, with its attachments."""

import codecs
import posixpath
import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from evidence_site.catalog.parts import stored_name
from evidence_site.catalog.workspace import Workspace
from evidence_site.model import limits
from evidence_site.model.base import digest_of
from evidence_site.model.config import SIGN_OFFS_FOLDER
from evidence_site.model.errors import Missing, Refused, UnknownId
from evidence_site.model.ledger import TestKey
from evidence_site.model.sign_offs import Attachment, SignOff
from evidence_site.model.words import few
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import read_bytes, write_atomically
from evidence_site.project.sign_offs import StoredSignOff, latest_sign_offs, read_procedure
from evidence_site.record.secrets import Secrets, with_masks
from evidence_site.record.shared_facts import contents_at_head


def file_sign_off(
    workspace: Workspace, procedure: Path, outcome: Literal["pass", "fail"], note: str | None, attach: Sequence[Path]
) -> StoredSignOff:
    """Record that the git user carried out a manual procedure on the checked-out commit. The tree must be clean."""
    workspace = workspace.disregarding(attach)
    checkout, key = workspace.checkout, _procedure(workspace, procedure)
    commit, signer = checkout.require_head(), workspace.git.user_name()
    if dirty := sorted({*workspace.dirty_paths, *workspace.as_written}):
        raise Refused(
            f"There are uncommitted changes ({few(dirty)}), so it is not known what was checked. Commit, then sign off."
        )
    if not signer:
        raise Missing("Git does not know who you are. Run `git config user.name NAME`, then sign off.")

    moment = datetime.now(UTC).replace(microsecond=0)
    stem = f"{SIGN_OFFS_FOLDER}/{moment:%Y-%m-%d}-{_plain(Path(key.path).stem)}-{uuid.uuid4().hex[:8]}"
    secrets = Secrets(checkout)
    attached = {
        f"{stem}/{number}-{_plain(file.stem)}{_plain(file.suffix)}": _masked_attachment(file, secrets)
        for number, file in enumerate(attach, 1)
    }
    contents = contents_at_head(checkout, workspace.config, {})
    inputs = {key.path, *(pattern for route in workspace.named_tests.get(key, ()) for pattern in route.inputs)}
    supported = (claim for claim, routes in workspace.routes.items() if any(route.key == key for route in routes))
    made = SignOff(
        procedure=key.path,
        outcome=outcome,
        by=signer,
        at=moment,
        commit=commit,
        note=secrets.masked(note) if note else None,
        valid_days=read_procedure(checkout, key.path).valid_for,
        digest=checkout.committed.digest(key.path) or "",
        tree=contents.tree,
        digests={stored_name(pattern): contents.of(pattern) for pattern in sorted(inputs)},
        claims={claim: workspace.claims.by_id[claim].claim for claim in supported},
        attachments=[Attachment(path=path, digest=digest_of(data)) for path, data in attached.items()],
        follows=[posixpath.basename(path) for path, _ in latest_sign_offs(checkout).get(key.path, ())],
    )
    _write(checkout, attached | {f"{stem}.json": made.to_json().encode()})
    return StoredSignOff(f"{stem}.json", made)


def _masked_attachment(file: Path, secrets: Secrets) -> bytes:
    """Read a file to attach, with its secrets masked. A mask would damage a binary file, so such a one is refused."""
    data = read_bytes(file, limits.ATTACHMENT_BYTES)
    masks = secrets.masks_for(data)
    is_text = data.startswith(codecs.BOM_UTF16_LE) or (b"\0" not in data and not data.startswith(b"%PDF"))
    if masks and not is_text:
        raise Refused(f"{file} holds a secret ({masks[0].variable}), and would be committed. Attach a copy without it.")
    return with_masks(data, masks)


def _procedure(workspace: Workspace, typed: Path) -> TestKey:
    """Find the manual procedure at a path that is relative to the current folder or to the repository's root."""
    runners = workspace.runners
    known = {path: runner.name for runner in runners if runner.preset.by_hand for path in runners.files_of(runner)}
    for path in (workspace.checkout.relative(typed), workspace.checkout.relative(workspace.root / typed)):
        if path and path in known:
            return TestKey(known[path], path)
    if not known:
        raise Missing(
            f"{typed} is not a procedure for a check by hand. Write one as a Markdown file under checks/, and "
            "commit it."
        )
    raise UnknownId("procedure", str(typed), known)


def _plain(name: str) -> str:
    """Shorten a name, and replace the characters that are unsafe in a file name."""
    return re.sub(r"[^\w.-]+", "-", name)[:60]


def _write(checkout: Checkout, files: dict[str, bytes]) -> None:
    """Write new files into the checkout. If git ignores any, delete them all and raise Refused.

    An ignored file would never be committed, so the sign-off would be lost unnoticed.
    """
    if checkout.relative(checkout.root / SIGN_OFFS_FOLDER) != SIGN_OFFS_FOLDER:
        raise Refused(f"{SIGN_OFFS_FOLDER} lies behind a link. Replace the link with a folder.")
    for path, data in files.items():
        write_atomically(checkout.root / path, data, exclusive=True)
    if ignored := sorted(files.keys() - Checkout(checkout.git).untracked):
        for path in files:
            (checkout.root / path).unlink()
        raise Refused(f"Git ignores {few(ignored)}. Add `!{SIGN_OFFS_FOLDER}/**` to .gitignore, commit, then sign off.")

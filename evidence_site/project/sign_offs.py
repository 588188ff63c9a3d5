"""Reads manual test procedures, and the sign-offs in which people record that they carried one out."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from evidence_site.model import limits
from evidence_site.model.config import SIGN_OFFS_FOLDER
from evidence_site.model.errors import Problems, Refused, nearest
from evidence_site.model.sign_offs import Procedure, SignOff
from evidence_site.model.text import FRONT_MATTER, decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.files import parse_json, validate_stored
from evidence_site.project.yaml_loading import LocatedMapping, read_yaml


class StoredSignOff(NamedTuple):
    """A sign-off (a person's record of carrying out a manual test), with the path of the file that stores it."""

    path: str
    sign_off: SignOff


def read_procedure(snapshot: Snapshot, path: str) -> Procedure:
    """Read the settings in the front matter of a manual test procedure, such as how long a sign-off stays valid."""
    text = re.sub("\r\n?", "\n", decode(snapshot.read(path, limits.TYPED_FILE_BYTES) or b"", path))
    front = FRONT_MATTER.match(text)
    file = read_yaml(front[1] if front else "", path)
    if not front and (stray := re.search(r"^valid_for *:", text, re.MULTILINE)):
        line = text.count("\n", 0, stray.start()) + 1
        raise file.stop(line, "`valid_for` counts only at the top of the file, between two `---` lines. Move it there.")
    if not isinstance(file.value, LocatedMapping):
        return Procedure()
    # Other keys are allowed, so a slip in this one would leave a sign-off valid for ever.
    if "valid_for" not in file.value and (similar := nearest("valid_for", file.value, 0.7)):
        file.add(file.line_of(similar[:1]), f"unknown key {similar[0]!r}. Did you mean 'valid_for'?")
    procedure = file.validate(Procedure)
    if procedure is None or file.problems:
        raise Problems(file.problems)
    return procedure


def latest_sign_offs(snapshot: Snapshot) -> dict[str, list[StoredSignOff]]:
    """Map the path of each manual test procedure to the records of its being carried out (sign-offs) that no later one
    supersedes.

    Merging two branches can leave several. The one that counts comes first: a failure, or else the newest.
    """
    filed = [_read(snapshot, path) for path in snapshot.files.within(SIGN_OFFS_FOLDER) if _is_sign_off(path)]
    followed = {(each.procedure, name) for _, each in filed for name in each.follows}
    latest = defaultdict(list)
    for each in sorted(filed, key=lambda f: (f.sign_off.outcome == "fail", f.sign_off.at), reverse=True):
        if (each.sign_off.procedure, posixpath.basename(each.path)) not in followed:
            latest[each.sign_off.procedure].append(each)
    return dict(latest)


def _is_sign_off(path: str) -> bool:
    return posixpath.dirname(path) == SIGN_OFFS_FOLDER and path.endswith(".json")


def _read(snapshot: Snapshot, path: str) -> StoredSignOff:
    try:
        document = parse_json(decode(snapshot.read(path, limits.STAMP_BYTES) or b"", path), path)
        return StoredSignOff(path, validate_stored(SignOff, document, path))
    except Refused as error:
        raise Refused(
            f"{error} It may record a failure, so no verdict is given without it. Restore it from git."
        ) from None

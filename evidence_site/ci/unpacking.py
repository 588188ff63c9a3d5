"""Unpacks zip archives from untrusted sources. An archive is checked whole before any entry is read."""

import io
import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from evidence_site.ci.artifact import COMPONENTS, FILE_NAMES, Artifact, is_artifact_file, read_artifact
from evidence_site.model.artifact import MANIFEST
from evidence_site.model.errors import Refused
from evidence_site.model.limits import MIB
from evidence_site.model.words import cut

UNPACKED_BYTES = 512 * MIB
ENTRIES = 1000
RATIO = 200
# Below this size, no ratio can do harm.
RATIO_FROM_BYTES = 10 * MIB

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ESCAPING = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")
_ONLY_THE_ARTIFACT = "Upload only the folder that `evidence-site collect` wrote."


def unpack(data: bytes) -> Artifact:
    """Load and check the CI artifact in a downloaded zip archive."""
    if data and not data.startswith(b"PK"):
        raise Refused("it is not a zip archive. Upload the artifact's folder, and without `archive: false`.")
    return artifact_of(_artifact_files(read_zip(data, ENTRIES, _ONLY_THE_ARTIFACT)))


def artifact_of(files: Mapping[str, bytes]) -> Artifact:
    """Load and check a CI artifact from its files, given as bytes by path. Other files are ignored."""
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        for name in filter(is_artifact_file, files):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(files[name])
        return read_artifact(Path(folder))


def read_zip(data: bytes, most_entries: int, remedy: str) -> dict[str, bytes]:
    """Return the content of each file in a zip archive, by name. Raises Refused if it is unsafe or damaged.

    `remedy` is a sentence for the user that ends the error's message.
    """
    # Counted in the bytes, because reading a list of a million entries is itself slow.
    if data.count(_ENTRY_SIGNATURE) > most_entries:
        raise Refused(f"it has more than the limit of {most_entries:,} entries. {remedy}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if fault := _fault_among(archive.infolist(), len(data)):
                raise Refused(f"{fault}. {remedy}")
            files = (entry for entry in archive.infolist() if not entry.is_dir())
            return {entry.filename: _content(archive, entry) for entry in files}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise Refused("its zip archive is truncated or damaged. Get it again.") from None


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Read one entry, and stop just past its declared size, so that a false size cannot fill the memory."""
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _fault_among(entries: list[zipfile.ZipInfo], packed_size: int) -> str | None:
    """Say why an archive is unsafe to unpack, such as a bad entry or an excessive size, or return None."""
    seen = set()
    for entry in entries:
        path = PurePosixPath(entry.filename)
        fault = _fault_of(entry)
        if not fault and path in seen:
            fault = "is there twice"
        if fault:
            return f"its entry {cut(entry.filename, 80)!r} {fault}"
        seen.add(path)
    size = sum(entry.file_size for entry in entries)
    if size > UNPACKED_BYTES:
        return f"it unpacks to more than the limit of {UNPACKED_BYTES // MIB} MiB"
    if size > max(RATIO_FROM_BYTES, packed_size * RATIO):
        return f"it is compressed past the limit of {RATIO} to 1"
    return None


def _fault_of(entry: zipfile.ZipInfo) -> str | None:
    """Say why one zip entry is unsafe to unpack, or return None."""
    if _ESCAPING.search(entry.filename):
        return "leaves its folder"
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or another special file"
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or compressed in an unusual way"
    return None


def _artifact_files(named: dict[str, bytes]) -> dict[str, bytes]:
    """Find the artifact's folder among a zip's files, and return its files by their paths inside it.

    GitHub's zip holds the folder's contents, and GitLab's holds the folder at its path in the project.
    """
    files = {PurePosixPath(name): content for name, content in named.items()}
    folders = [path.parent for path in files if path.name == MANIFEST]
    if PurePosixPath() in folders:
        folders = [PurePosixPath()]
    folders = [one for one in folders if not any(one.is_relative_to(other / COMPONENTS) for other in folders)]
    if len(folders) != 1:
        raise Refused(f"it holds {'more than one' if folders else 'no'} {MANIFEST}. {_ONLY_THE_ARTIFACT}")
    inside = {
        str(path.relative_to(folders[0])): data for path, data in files.items() if path.is_relative_to(folders[0])
    }
    return {name: data for name, data in inside.items() if name in FILE_NAMES or name.startswith(f"{COMPONENTS}/")}

"""Signatures, made and checked by `ssh-keygen -Y`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from evidence_site.model import limits
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.text import decode
from evidence_site.project.files import read_bytes

# OpenSSH's own for signed files.
NAMESPACE = "file"


def _ssh_keygen(action: str, *words: str | Path, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    program = shutil.which("ssh-keygen")
    if program is None:
        raise Missing("ssh-keygen is not on PATH, and a signature needs it. Install OpenSSH 8.2 or later.")
    return subprocess.run([program, "-Y", action, *words], input=data, capture_output=True, check=False)


def sign(data: bytes, key: Path) -> bytes:
    if not key.exists():
        raise Missing(f"{key}: no such key. Name an SSH private key, or the public key of one that your agent holds.")
    done = _ssh_keygen("sign", "-q", "-n", NAMESPACE, "-f", key.absolute(), data=data)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").replace("@", "").split())
        raise Refused(f"ssh-keygen could not sign with {key}, so nothing was released: {said}")
    return done.stdout


def read_signers(file: Path) -> str:
    """An `allowed_signers` file, as ssh-keygen can read it."""
    text = decode(read_bytes(file, limits.TYPED_FILE_BYTES), str(file))
    lines = [line.strip() for line in text.splitlines()]
    listed = [line for line in lines if line and not line.startswith("#")]
    if not listed or listed[0].startswith(("ssh-", "ecdsa-", "sk-", "-----")):
        raise Refused(f"{file}: it names no signer. Each line is a name, then a public key: NAME ssh-ed25519 KEY")
    return "\n".join(lines) + "\n"


def fits(data: bytes, signature: bytes) -> bool:
    """Whether some key made this signature of this data."""
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        file = Path(folder, "signature")
        file.write_bytes(signature)
        # ssh-keygen reads no further than the signature's last line.
        whole = signature.endswith(b"-----END SSH SIGNATURE-----\n") and signature.count(b"-----END") == 1
        return whole and not _ssh_keygen("check-novalidate", "-n", NAMESPACE, "-s", file, data=data).returncode


def signer_of(data: bytes, signature: bytes, signers: str) -> str | None:
    """The name under which `signers` allows this signature."""
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        file, allowed = Path(folder, "signature"), Path(folder, "signers")
        file.write_bytes(signature)
        allowed.write_bytes(signers.encode())
        files = ("-s", file, "-f", allowed)
        for name in _ssh_keygen("find-principals", *files).stdout.decode(errors="replace").splitlines():
            if not _ssh_keygen("verify", *files, "-n", NAMESPACE, "-I", name, data=data).returncode:
                return name
    return None

"""Makes and checks SSH signatures, by calling `ssh-keygen -Y`."""

import base64
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from evidence_site.model.base import short_digest
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.text import decode

# OpenSSH's own for signed files.
NAMESPACE = "file"


def _ssh_keygen(action: str, *words: str | Path, data: bytes | None = b"") -> subprocess.CompletedProcess[bytes]:
    program = shutil.which("ssh-keygen")
    if program is None:
        raise Missing("ssh-keygen is not on PATH, and a signature needs it. Install OpenSSH 8.9 or later.")
    # A time in a file of signers then means the same on every machine.
    environment = os.environ | {"TZ": "UTC"}
    return subprocess.run(
        [program, "-Y", action, *words], input=data, capture_output=True, check=False, env=environment
    )


def sign(data: bytes, key: Path) -> bytes:
    """Sign `data` with an SSH key, and return the signature. ssh-keygen may ask for the key's passphrase."""
    if not key.exists():
        raise Missing(f"{key}: no such key. Name an SSH private key, or the public key of one that your agent holds.")
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        # Signing a file leaves standard input free, so that ssh-keygen can ask for a passphrase there.
        file = Path(folder, "signed")
        file.write_bytes(data)
        done = _ssh_keygen("sign", "-q", "-n", NAMESPACE, "-f", key.absolute(), file, data=None)
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").replace("@", "").split())
            raise Refused(f"ssh-keygen could not sign with {key}, so nothing was released: {said}")
        return file.with_suffix(".sig").read_bytes().replace(b"\r\n", b"\n")


def key_name(signature: bytes) -> str:
    """Return a short fingerprint of the key that made this SSH signature."""
    blob = base64.b64decode(b"".join(signature.splitlines()[1:-1]))
    return short_digest(blob[14 : 14 + int.from_bytes(blob[10:14])])


def signers_in(data: bytes, file: str) -> str:
    """Return the text of an `allowed_signers` file as ssh-keygen reads it. One that names nobody is refused."""
    text = decode(data, file)
    lines = [line.strip() for line in text.splitlines()]
    listed = [line for line in lines if line and not line.startswith("#")]
    if not listed or re.match(r"-----|\S+\s+AAAA", listed[0]):
        raise Refused(f"{file}: it names no signer. Each line is a name, then a public key: NAME ssh-ed25519 KEY")
    return "\n".join(lines) + "\n"


def is_valid(data: bytes, signature: bytes) -> bool:
    """Tell whether this is a valid signature of `data`, whoever made it."""
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        file = Path(folder, "signature")
        file.write_bytes(signature)
        # ssh-keygen reads no further than the signature's last line.
        whole = signature.endswith(b"-----END SSH SIGNATURE-----\n") and signature.count(b"-----END") == 1
        return whole and not _ssh_keygen("check-novalidate", "-n", NAMESPACE, "-s", file, data=data).returncode


def signer_of(data: bytes, signature: bytes, signers: str, time: str) -> str | None:
    """Return the name under which the `allowed_signers` text allows this signature at `time`, if it does."""
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        file, allowed = Path(folder, "signature"), Path(folder, "signers")
        file.write_bytes(signature)
        allowed.write_bytes(signers.encode())
        files = ("-s", file, "-f", allowed, f"-Overify-time={re.sub(r'[^0-9]', '', time)}")
        # `find-principals` stops at a key's first line, which may be another namespace's or have expired.
        listed = (line.split()[0].strip('"') for line in signers.splitlines() if line and not line.startswith("#"))
        found = _ssh_keygen("find-principals", *files).stdout.decode(errors="replace").split("\n")
        for name in dict.fromkeys(name for names in (*found, *listed) for name in names.split(",") if name):
            if not _ssh_keygen("verify", *files, "-n", NAMESPACE, "-I", name, data=data).returncode:
                return name
    return None

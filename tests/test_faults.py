"""A kill, a full disk or a read-only folder leaves the old file or folder whole."""

import errno
import multiprocessing
import os
import resource
import sys
from pathlib import Path

import pytest

from evidence_site.cli import main
from tests.support import LEDGER, LOCKOUT, junit

KILL = 0
# Dozens of processes are killed, and each would otherwise spend most of its life on imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "evidence_site.commands.generate", "evidence_site.commands.run"])


def run_with_fault(root, fault, remaining, words, errors):
    def watch(event, arguments):
        nonlocal remaining
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = event in ("os.rename", "os.mkdir", "os.link", "shutil.rmtree")
        if (writes or changes) and Path(str(arguments[0])).absolute().is_relative_to(root):
            remaining -= 1
            if remaining == 0 and fault:
                raise OSError(fault, os.strerror(fault), str(arguments[0]))
            if remaining == 0:
                os._exit(137)

    os.chdir(root)
    sys.argv[1:] = map(str, words)
    with errors.open("w") as sys.stderr:
        sys.addaudithook(watch)
        main()


def faulty(repo, fault, step, words):
    """At that change to a file or folder, the command is killed or gets an OS error. Returns its status and errors."""
    errors = repo.outside / "errors.txt"
    process = PROCESSES.Process(target=run_with_fault, args=(repo.root, fault, step, words, errors))
    process.start()
    process.join()
    return process.exitcode, errors.read_text()


def contents(path):
    if path.is_file():
        return path.read_bytes()
    return {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}


def prepared(repo, command):
    """The words of a command whose output exists and is about to change, and that output."""
    red = repo.stamped(junit({LOCKOUT: "fail"}), name="red.xml")
    if command == "record":
        return ["record", *red], repo.root / LEDGER
    if command == "collect":
        repo.cli("collect", "--out", "artifact")
        return ["collect", "--out", "artifact", *red], repo.root / "artifact"
    repo.cli("generate", "site")
    repo.cli("record", *red)
    return ["generate", "site"], repo.root / "site/public/evidence"


def is_new_and_whole(found, old):
    if isinstance(found, bytes):
        return b'"fail"' in found and found.endswith(b"}\n")
    summary = found.get("evidence.json") or found["record.json"]
    return b'"fail"' in summary and len(found) >= len(old)


@pytest.mark.parametrize("command", ["record", "collect", "generate"])
def test_a_kill_at_any_point(proven, command):
    words, output = prepared(proven, command)
    old, kills = contents(output), 0
    # Every early step, and then ever fewer among the many pages of a site.
    for step in (*range(1, 7), *(round(1.5**power) for power in range(5, 20))):
        status, _ = faulty(proven, KILL, step, words)
        assert contents(output) == old or is_new_and_whole(contents(output), old)
        if status == 0:
            break
        assert status == 137
        kills += 1
    assert kills >= 3
    assert is_new_and_whole(contents(output), old)
    # Whatever the kills left behind is not taken for a change of the user's.
    assert proven.ask("collect", "--out", "artifact")["report_tree"] == "clean"


@pytest.mark.parametrize("command", ["record", "collect", "generate"])
@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_disk_that_takes_no_more(proven, command, fault):
    words, output = prepared(proven, command)
    old = contents(output)
    if fault == "full":
        process = proven.spawn(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)))
        message, status = process.communicate()[1], process.returncode
    else:
        # Permission bits would not stop a test that runs as root.
        status, message = faulty(proven, errno.EROFS, 3, words)
    assert status == 10, message
    assert len(message.splitlines()) == 1
    assert os.strerror(errno.EFBIG if fault == "full" else errno.EROFS) in message
    assert contents(output) == old
    proven.cli(*words)
    assert is_new_and_whole(contents(output), old)

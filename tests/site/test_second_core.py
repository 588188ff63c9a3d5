"""A large site is written by two processes, which changes nothing but the time."""

import subprocess
import sys

import pytest

from tests.site.pages import Site
from tests.support import Repo, claim, lockout_project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux gets a second process")

# At its tenth file the second process says so. Then it goes on, dies, or waits until the first is gone.
WATCHED = """
import os, sys, time
from evidence_site.cli import main

parent, fault, written = os.getpid(), sys.argv.pop(1), 0

def watch(event, arguments):
    global written
    if event == "open" and os.getpid() != parent and "/claims/" in str(arguments[0]):
        written += 1
        print("written", flush=True)
        if written == 10 and fault == "dies":
            os._exit(137)
        while written == 10 and fault == "waits" and os.getppid() == parent:
            time.sleep(0.01)

sys.addaudithook(watch)
main()
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The site as one process writes it, of a project that is large enough for two."""
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("second-core") / "repo"))
    repo.claims(*(claim(f"claim-{number}") for number in range(200)))
    repo.commit({".gitignore": "site/data/evidence.json\nsite/templates/\n"})
    repo.record_junit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evidence_site.publish.writing._CLAIMS_WORTH_A_CORE", 201)
        site = Site(repo, "--source", "--presented", "HEAD")
    return site, site.files()


def start(site, fault):
    words = ["generate", "site", "--source", "--presented", "HEAD", "--out", site.out]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", WATCHED, fault, *words], cwd=site.repo.root, **pipes)


@pytest.mark.parametrize(("fault", "written"), [("none", 4), ("dies", 10)])
def test_two_processes_write_the_same_bytes_even_if_the_second_dies(alone, fault, written):
    site, files = alone
    process = start(site, fault)
    assert process.communicate()[0].count("written\n") >= written
    assert process.returncode == 0
    assert site.files() == files


def test_a_mistake_in_the_half_of_the_second_process_is_named_once_and_leaves_the_old_site(alone):
    site, files = alone
    template = site.repo.write("site/templates/claim.html", "{{ nothing }}")
    process = start(site, "none")
    message = process.communicate()[1]
    template.unlink()
    assert process.returncode == 10
    assert len(message.splitlines()) == 1
    assert "site/templates/claim.html:1" in message
    assert site.files() == files


def test_the_second_process_stops_when_the_build_is_killed(alone):
    process = start(alone[0], "waits")
    for _ in range(10):
        process.stdout.readline()
    process.kill()
    # The pipe ends when both processes have. The second begins no other file.
    assert "written" not in process.stdout.read()
    process.communicate()

"""Runs the observer in Windows' own Python, under Wine. It is not part of CI, as Wine is large.

apt-get install --no-install-recommends wine wine64
micromamba create --prefix PREFIX --platform win-64 --channel conda-forge python=3.12
python checks/windows_observer.py PREFIX/python.exe
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from evidence_site.runners.observers import python as observer
from evidence_site.runners.observers.evidence_site_observer import journal

TESTS = """
import os, subprocess, sys, _winapi
import evidence_site_observer as observer

def probe():
    os.path.exists("absent.txt")
def other_case():
    open(os.path.abspath("Data.txt").upper()).close()
def child():
    subprocess.run([sys.executable, "-c", "import helper; helper.f()"], check=True)
def launched_child():
    subprocess.run([os.environ["LAUNCHER"], "-c", "import helper; helper.f()"], check=True)
def direct_child():
    _winapi.WaitForSingleObject(_winapi.CreateProcess(None, "cmd /c exit", None, None, 0, 0, None, None, None)[0], 9000)
def idle():
    pass

observer.start_collection()
for test in (probe, other_case, child, launched_child, direct_child, idle):
    observer.enter_test(__file__, test.__name__)
    test()
    observer.leave()
"""
EXPECTED = {
    "probe": lambda used: "absent.txt" in used.opened,
    "other_case": lambda used: "data.txt" in map(str.lower, used.opened),
    "child": lambda used: "helper.py::f" in used.functions and not used.escaped,
    "launched_child": lambda used: "helper.py::f" in used.functions or used.escaped,
    "direct_child": lambda used: used.escaped,
    "idle": lambda used: not (used.escaped or used.opened),
}


def in_wine(path):
    return "Z:" + str(path).replace("/", "\\")


def main(python):
    with tempfile.TemporaryDirectory() as name:
        root, imports, logs, venv = (Path(name, part) for part in ("repo", "imports", "logs", "venv"))
        root.mkdir()
        files = {"tests.py": TESTS, "helper.py": "def f():\n    pass\n", "Data.txt": ""}
        for path, text in files.items():
            (root / path).write_text(text)
        observer.install(imports)
        (imports / "sitecustomize.py").write_text("import evidence_site_observer\nevidence_site_observer.start()\n")
        observer.prepare(logs, root, files)
        settings = logs / journal.SETTINGS
        settings.write_text(settings.read_text().replace(str(root.resolve()), in_wine(root.resolve())))
        environment = os.environ | {"WINEDEBUG": "-all"}
        piped = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        subprocess.run(
            ["wine", python, "-m", "venv", "--without-pip", in_wine(venv)], env=environment, check=True, **piped
        )
        environment |= {"PYTHONPATH": in_wine(imports), journal.FOLDER_VARIABLE: in_wine(logs)}
        environment["LAUNCHER"] = in_wine(venv / "Scripts/python.exe")
        done = subprocess.run(["wine", python, "tests.py"], cwd=root, env=environment, check=False, **piped)
        if done.returncode:
            return done.stdout.decode(errors="replace")
        observed = observer.read(logs, root)
    seen = observed.cases["tests.py"]
    for used in seen.values():
        # On Windows a child is never known to have ended, so what it ran counts for all.
        used.functions |= observed.shared.functions
    return "\n".join(f"{test}: {seen[test]}" for test, holds in EXPECTED.items() if not holds(seen[test])) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

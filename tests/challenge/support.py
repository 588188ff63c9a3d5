import sys
import sysconfig
import venv
from pathlib import Path

from tests.support import claim


def guarantee(name, implementation, test, **keys):
    return claim(name, source=None, implementation=implementation, test=test, **keys)


def breaking(file, old, new):
    return [{"file": file, "replace": old, "with": new}]


def strengths(repo, *options, expect=0):
    return {one["id"]: one["strength"] for one in repo.ask("challenge", *options, expect=expect)["claims"]}


def own_environment(repo, runner="pytest"):
    """An ignored `.venv` that borrows our packages. Returns the folder for its own."""
    venv.create(repo.root / ".venv", symlinks=sys.platform != "win32")
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": repo.root / ".venv"}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    repo.write(".gitignore", ".venv/\n__pycache__/\n")
    repo.write("evidence.toml", f'[runners.{runner}]\ncommand = ["python", "-m", "{runner}"]\n')
    return packages

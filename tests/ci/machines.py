"""What a CI job starts with: a new clone, an empty home, and no Python package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

# What this machine needs to reach its package index, and git to make a commit.
_PASSED_ON = ("UV_", "PIP_", "SSL_", "REQUESTS_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "GIT_CONFIG")


class Machine:
    def __init__(self, folder, origin, commit, cache, programs=()):
        self.folder, self.checkout, self.log = folder, folder / "checkout", ""
        for name in ("home", "temp", "bin"):
            (folder / name).mkdir(parents=True)
        for program in (shutil.which("git"), *programs):
            (folder / "bin" / Path(program).name).symlink_to(program)
        (folder / "bin/python3").symlink_to(Path(sys.executable).resolve())
        self.environment = {name: value for name, value in os.environ.items() if name.upper().startswith(_PASSED_ON)}
        self.environment |= {
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "temp"),
            "PATH": f"{folder / 'bin'}:/usr/bin:/bin",
            "UV_CACHE_DIR": str(cache),
            "UV_PYTHON_DOWNLOADS": "never",
        }
        self.checkout.mkdir()
        self._origin, self._commit = origin, commit

    def git(self, *words):
        done = subprocess.run(["git", *words], cwd=self.checkout, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def check_out(self, *, whole_history, ref=None, submodules=False):
        if not (self.checkout / ".git").exists():
            self.git("init", "--quiet")
            self.git("remote", "add", "origin", self._origin)
        branches = ["+refs/heads/*:refs/remotes/origin/*"] if whole_history else ["--depth=1"]
        self.git("fetch", "--quiet", "origin", ref or self._commit, *branches)
        self.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
        if submodules:
            self.git("submodule", "update", "--init", "--recursive")

    def shell(self, script, environment, folder="."):
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.checkout / folder,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log += f"$ {script}\n{done.stdout}"
        return done.returncode

    def assert_checkout_is_clean(self):
        assert self.git("status", "--porcelain") == "", self.log

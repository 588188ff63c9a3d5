"""Runs git commands. No other module starts git, and each call overrides user settings that could hide a change."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from heapq import heappop, heappush
from itertools import pairwise
from pathlib import Path
from subprocess import PIPE
from typing import Any, BinaryIO, NamedTuple, cast

from evidence_site.model import limits
from evidence_site.model.errors import Missing, Refused
from evidence_site.project.files import too_large

try:
    import git as gitpython
except ImportError:
    raise Missing("git is not installed, or not on PATH. Install git, then try again.") from None

SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"
ABSENT_MODE = "000000"

_FULL_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SETTINGS = (
    # Git for Windows reads this as its own, and refuses `nul`.
    "core.excludesFile=/dev/null",
    "core.longpaths=true",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "status.showUntrackedFiles=all",
    "diff.ignoreSubmodules=none",
)
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_TERMINAL_PROMPT": "0"}
# Set inside a hook, these would turn every call to the hook's repository, whichever one was asked for.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class TreeEntry(NamedTuple):
    """A file's mode and object id in a git tree."""

    mode: str
    blob: str


class IndexEntry(NamedTuple):
    """One line of `git ls-files -v -s`: a path in the index, with its status flag, mode and object id."""

    path: str
    flag: str
    mode: str
    blob: str


def _split_at_nul(output: bytes) -> list[str]:
    """Split git's NUL-terminated output into strings."""
    return output.decode(errors="backslashreplace").split("\0")[:-1]


class Git:
    """Answers questions about one repository by running git in it. Nothing here changes the repository."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = gitpython.Git(root)
        self._contains: dict[tuple[str, str], bool] = {}
        # Those that git has shown to be in this clone.
        self._commits: set[str] = set()

    @classmethod
    def discover(cls, folder: Path) -> "Git":
        """Open the repository that contains `folder`. Raises Missing if there is none."""
        if not folder.is_dir():
            raise Missing(f"{folder}: no such folder. Give --repo a folder inside a git repository.")
        for variable in _REDIRECTING:
            os.environ.pop(variable, None)
        status, output, error = cls(folder)._try("rev-parse", "--show-toplevel")
        if status == 0:
            return cls(Path(os.fsdecode(output.rstrip(b"\r\n"))).resolve())
        if "dubious ownership" in error:
            raise Refused(f"git does not trust this repository, which another user owns.\n{error}")
        raise Missing(f"{folder.resolve()} is not inside a git repository. Run `git init` there, or pass --repo PATH.")

    def _command(self, *arguments: str) -> list[str]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        return [self._git.GIT_PYTHON_GIT_EXECUTABLE or "git", *settings, *arguments]

    def _try(self, *arguments: str, lines: Iterable[str] = (), data: bytes = b"") -> tuple[int, bytes, str]:
        """Run git with `data` and `lines` on its standard input, and return its exit status, output and error text."""
        with tempfile.TemporaryFile() as stdin:
            stdin.write(data)
            stdin.writelines(os.fsencode(line) + b"\n" for line in lines)
            stdin.seek(0)
            result: tuple[int, bytes, str] = self._git.execute(
                self._command(*arguments),
                istream=cast(BinaryIO, stdin),
                env=_ENVIRONMENT,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        return result

    def _run(self, *arguments: str, lines: Iterable[str] = (), data: bytes = b"") -> bytes:
        """Run git and return its output. Raises Refused if it fails."""
        status, output, error = self._try(*arguments, lines=lines, data=data)
        if status != 0:
            raise Refused(f"`git {arguments[0]}` failed in {self.root}: {error}")
        return output

    def _answer(self, *arguments: str) -> str | None:
        """Run git and return its output as stripped text, or None if it fails."""
        status, output, _ = self._try(*arguments)
        return os.fsdecode(output).strip() if status == 0 else None

    # Revisions

    def resolve(self, revision: str) -> str | None:
        """Return the full hash of the commit that a revision names, or None if it names none."""
        commit = self._answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        self._commits.update(filter(None, [commit]))
        return commit

    @cached_property
    def is_shallow(self) -> bool:
        return self._answer("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def is_sparse(self) -> bool:
        return self._answer("config", "--bool", "core.sparseCheckout") == "true"

    @cached_property
    def partial_clone_settings(self) -> list[tuple[str, str]]:
        """The config keys and values that git needs to fetch what `clone --filter` left out. Empty in other clones."""
        # `--local` alone skips included files, and actions/checkout keeps its credentials in one.
        options = ("--local", "--includes", "-z", "--get-regexp", r"^(remote|http|credential|url)\.")
        listed = _split_at_nul(self._try("config", *options)[1])
        settings = [(key, value) for key, _, value in (setting.partition("\n") for setting in listed)]
        return settings if any(key.endswith(".promisor") for key, _ in settings) else []

    def rule_that_ignores(self, path: str) -> str | None:
        """Return the ignore rule that makes git ignore a path, as `FILE:LINE (PATTERN)`, or None."""
        found = _split_at_nul(self._try("check-ignore", "-v", "-z", "--stdin", data=os.fsencode(path) + b"\0")[1])
        # Git reports a blank line that ends in CRLF as an empty pattern, which matches any name that ends in a slash.
        if not found or not found[2] or found[2].startswith("!"):
            return None
        return f"{found[0]}:{found[1]} ({found[2]})"

    @cached_property
    def folder(self) -> Path:
        """This worktree's `.git` folder. A file that is kept there never shows as a change."""
        return Path(os.fsdecode(self._run("rev-parse", "--absolute-git-dir")).strip())

    def known_commits(self, names: Iterable[str]) -> set[str]:
        """Return those of the names that are the full hash of a commit in this clone. Other text never reaches git."""
        wanted = {name for name in names if _FULL_NAME.fullmatch(name)}
        if unknown := wanted - self._commits:
            answers = self._run("cat-file", "--batch-check=%(objectname) %(objecttype)", lines=unknown)
            found = (line.split() for line in answers.decode().splitlines())
            self._commits.update(name for name, kind in found if kind == "commit")
        return wanted & self._commits

    def contained_in(self, tip: str, commits: Collection[str]) -> set[str]:
        """Return those of the commits that are `tip` or its ancestors. All of them must be in this clone."""
        others = set(commits) - {tip}
        beyond = self._run("rev-list", "--stdin", lines=[*others, f"^{tip}"]).decode().split() if others else ()
        return set(commits).difference(beyond)

    def contains(self, tip: str, commit: str) -> bool:
        """Whether `commit` is `tip` or one of its ancestors. False if this clone lacks either."""
        pair = (tip, commit)
        if pair not in self._contains:
            known = self.known_commits(pair) == set(pair)
            self._contains[pair] = known and self._try("merge-base", "--is-ancestor", commit, tip)[0] == 0
        return self._contains[pair]

    def history(self, tip: str) -> list[str]:
        """List `tip` and all its ancestors, each before its parents."""
        return self._run("rev-list", "--topo-order", tip, "--").decode().split()

    def versions_of(self, path: str, tip: str, most: int) -> Iterator[bytes]:
        """Yield a file's content at each of the last commits up to `tip` that changed it, the newest first."""
        for commit in (self._answer("rev-list", f"--max-count={most}", tip, "--", path) or "").split():
            if blob := self._answer("rev-parse", "--verify", "--quiet", f"{commit}:{path}"):
                yield self.read_blob(blob, path)

    def first_parents(self, tip: str) -> list[str]:
        """List `tip` and its chain of first parents, newest first."""
        return self._run("rev-list", "--first-parent", tip, "--").decode().split()

    def newest_first(self, commits: Collection[str]) -> list[str]:
        """Sort commits so that each comes before its ancestors. All of them must be in this clone."""
        listed = self._run("rev-list", "--topo-order", "--stdin", lines=commits).decode().split() if commits else []
        return [commit for commit in listed if commit in commits]

    def nearest_first(self, tip: str, among: Collection[str] | None = None) -> Iterator[str]:
        """Yield `tip` and its ancestors, or only those in `among`, sorted by their distance in commits from `tip`."""
        if among is not None and len(among) < 2:
            yield from among
            return
        # Each distance costs a call. None is less than its commit's place in the history, so most are never measured.
        measured: list[tuple[int, str]] = []
        for place, commit in enumerate(self.history(tip)):
            while measured and measured[0][0] < place:
                yield heappop(measured)[1]
            if among is None or commit in among:
                heappush(measured, (self.commits_between(commit, tip), commit))
        yield from (commit for _, commit in sorted(measured))

    def commits_between(self, ancestor: str, tip: str) -> int:
        """Count the commits that `tip` has and `ancestor` lacks."""
        return 0 if ancestor == tip else int(self._run("rev-list", "--count", f"{ancestor}..{tip}", "--"))

    def merge_base(self, one: str, *others: str) -> str | None:
        """Return the newest commit that `one` shares with any of the `others`, or None if there is none."""
        return self._answer("merge-base", one, *others)

    def branches(self) -> dict[str, list[str]]:
        """Return, by the name of each branch, the commits that the remote's and the local one point at."""
        listed = os.fsdecode(
            self._run("for-each-ref", "--format=%(objectname) %(refname)", "refs/remotes", "refs/heads")
        )
        prefix = f"refs/remotes/{self.remote}/" if " refs/remotes/" in listed else "refs/heads/"
        found: dict[str, list[str]] = {}
        for commit, ref in (line.split(" ", 1) for line in reversed(listed.splitlines())):
            if ref.startswith((prefix, "refs/heads/")):
                found.setdefault(ref.removeprefix(prefix).removeprefix("refs/heads/"), []).append(commit)
        return found

    def commits_that_added(self, folder: str) -> dict[str, str]:
        """Return, for each file in a folder, the newest commit of HEAD's history that added it.

        The first commit of a shallow clone only seems to add all that it has, so it is left out.
        """
        options = ["--diff-filter=A", "--no-renames", "--name-only", "-z", "--root", "--format=%x01%H"]
        if self.is_shallow:
            options.append("--min-parents=1")
        found: dict[str, str] = {}
        for entry in os.fsdecode(self._run("log", *options, "HEAD", "--", folder)).split("\x01")[1:]:
            commit, *paths = entry.split("\0")
            found = {**{path.lstrip("\n"): commit for path in paths if path}, **found}
        return found

    def branch(self) -> str | None:
        """Return the name of the checked-out branch, or None if HEAD is detached."""
        return self._answer("symbolic-ref", "--quiet", "--short", "HEAD")

    def branch_tips(self, name: str) -> list[str]:
        """Return the commits that the remote's and the local branch of this name point to, where they exist."""
        refs = (f"refs/remotes/{self.remote}/{name}", f"refs/heads/{name}")
        return list(dict.fromkeys(filter(None, map(self.resolve, refs))))

    def default_branch(self) -> str | None:
        """Return the name of the remote's default branch, as of the last clone or `git remote set-head`."""
        prefix = f"refs/remotes/{self.remote}/"
        target = self._answer("symbolic-ref", "--quiet", f"{prefix}HEAD")
        return target.removeprefix(prefix) if target else None

    def user_name(self) -> str | None:
        """Return the author name that the user gave to git, or None. Unlike git, it never uses the login's name."""
        configured = (self._answer("config", "--get", key) for key in ("author.name", "user.name"))
        return os.environ.get("GIT_AUTHOR_NAME", "").strip() or next(filter(None, configured), None)

    def is_pushed(self, commit: str) -> bool:
        """Whether a branch of the remote contains the commit, as of the last fetch."""
        return bool(self._answer("for-each-ref", "--count=1", f"--contains={commit}", f"refs/remotes/{self.remote}"))

    def remote_url(self) -> str | None:
        """Return the remote's URL as it is configured, or None. It may hold credentials."""
        return self._answer("config", "--get", f"remote.{self.remote}.url")

    @cached_property
    def remote(self) -> str:
        """The name of the remote to use: `origin`, or else the first one."""
        names = (self._answer("remote") or "").split()
        return names[0] if names and "origin" not in names else "origin"

    # Contents

    def differences(self, commits: Collection[str], tip: str) -> Iterator[tuple[str, dict[str, TreeEntry]]]:
        """Yield each commit with the paths that differ between it and `tip`, and their entries in that commit.

        A commit that git cannot read is left out. Each commit is compared with the next newer one, which is far less
        work than comparing each with `tip`. The steps add up exactly, because they carry each path's object id.
        """
        if tip in commits:
            yield tip, {}
        others = set(commits) - {tip}
        if not others:
            return
        newest_first = self._run("rev-list", "--no-walk=sorted", "--stdin", lines=others).decode().split()
        at_tip: dict[str, TreeEntry] = {}
        differing: dict[str, TreeEntry] = {}
        for commit, step in zip(newest_first, self._steps([tip, *newest_first]), strict=False):
            for path, older, newer in step:
                if at_tip.setdefault(path, newer) == older:
                    del differing[path]
                else:
                    differing[path] = older
            yield commit, dict(differing)

    def _steps(self, chain: list[str]) -> list[list[tuple[str, TreeEntry, TreeEntry]]]:
        """Diff each commit in `chain` with the next, and list each changed path with its two tree entries.

        The entry in the next commit comes first.
        """
        options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")
        pairs = map(" ".join, pairwise(chain))
        status, output, error = self._try("diff-tree", *options, "--ignore-submodules=none", lines=pairs)
        if status and self.partial_clone_settings:
            raise Refused(f"git could not fetch what this partial clone lacks: {error}")
        if status:
            return []
        steps: list[list[tuple[str, TreeEntry, TreeEntry]]] = []
        fields = iter(_split_at_nul(output))
        for field in fields:
            if field.startswith(":"):
                older_mode, newer_mode, older_blob, newer_blob, _ = field[1:].split()
                steps[-1].append((next(fields), TreeEntry(older_mode, older_blob), TreeEntry(newer_mode, newer_blob)))
            else:
                steps.append([])
        return steps

    def renamed_to(self, path: str) -> str | None:
        """Return the present path of a file that was renamed, in commits or in the index, or None if it was not."""
        present, seen = {entry.path for entry in self.index()}, set()
        while path not in present and path not in seen:
            seen.add(path)
            options = ("-1", "--format=%H", "--no-show-signature", "--no-follow", "--no-renames", "--diff-filter=D")
            removal = self._answer("log", *options, "--", f":(literal){path}")
            committed = self._renames("diff-tree", "-r", f"{removal}^", removal) if removal else {}
            path = (committed | self._renames("diff-index", "--cached", "HEAD")).get(path, path)
        return path if seen and path in present else None

    def _renames(self, command: str, *arguments: str) -> dict[str, str]:
        """Run a git diff command, and map the old path of each renamed file to its new one."""
        fields = _split_at_nul(self._try(command, "-M", "-z", "--name-status", "--diff-filter=R", *arguments, "--")[1])
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def tree(self, commit: str) -> dict[str, TreeEntry]:
        """Return the mode and object id of every file in a commit, by path."""
        listing = (field.split("\t", 1) for field in _split_at_nul(self._run("ls-tree", "-r", "-z", commit)))
        return {path: TreeEntry(header[:6], header.rsplit(" ", 1)[1]) for header, path in listing}

    def index(self) -> list[IndexEntry]:
        listing = (field.split("\t", 1) for field in _split_at_nul(self._run("ls-files", "-v", "-s", "-z")))
        return [IndexEntry(path, header[0], header[2:8], header[9:-2]) for header, path in listing]

    def status(self) -> dict[str, str]:
        """Map each path that differs from HEAD or is untracked to its two-letter `git status` code."""
        options = ("--porcelain=v1", "-z", "--untracked-files=all", "--ignore-submodules=none", "--no-renames")
        codes: dict[str, str] = {}
        for field in _split_at_nul(self._run("status", *options)):
            # After `git rm --cached` a path is listed twice, and the tracked change comes first.
            codes.setdefault(field[3:].rstrip("/"), field[:2])
        return codes

    def ignored(self) -> list[str]:
        """List the ignored files. A folder that is ignored whole is listed in place of what it holds."""
        return _split_at_nul(self._run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))

    def hash_files(self, paths: Collection[str]) -> dict[str, str]:
        """Return the object id that git would give each working file, after line-end conversion, by path."""
        plain = [path for path in paths if path.isprintable() and not path.startswith('"')]
        blobs = self._run("hash-object", "--stdin-paths", lines=plain).decode().split() if plain else []
        return dict(zip(plain, blobs, strict=True))

    @cached_property
    def _object_reader(self) -> Any:
        """The long-lived `git cat-file` process that serves all reads.

        GitPython's reader is not used, as it cannot parse SHA-256 object ids.
        """
        return self._git.execute(self._command("cat-file", "--batch"), istream=PIPE, as_process=True, env=_ENVIRONMENT)

    def read_blob(self, blob: str, name: str, limit: int = limits.STORED_FILE_BYTES) -> bytes:
        """Return the content of a git object. Raises Refused, naming the file `name`, if it is absent or too large."""
        reader = self._object_reader
        reader.stdin.write(f"{blob}\n".encode())
        reader.stdin.flush()
        size = reader.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise Refused(f"git cannot read {name} (object {blob}). Fetch the full history, then try again.")
        if int(size) > limit:
            del self._object_reader  # Its unread answer would be taken for the next one.
            raise too_large(name, limit)
        content: bytes = reader.stdout.read(int(size) + 1)
        return content[:-1]

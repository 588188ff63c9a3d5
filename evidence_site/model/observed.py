"""The raw trace of a test run: which files and functions each test used. It is later packed into a `ReachTable`."""

from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass
class Used:
    """The files, functions and folders that some test code was traced to use.

    Paths are relative to the repository's root. Those that git does not track are dropped later.
    """

    # Code that was imported, compiled or linked.
    loaded: set[str] = field(default_factory=set)
    # Files that were read as data, or looked for in vain. Every byte of these counts, even in a module.
    opened: set[str] = field(default_factory=set)
    # `path::Qualified.name` of each function that was executed, as its file's outline spells it.
    functions: set[str] = field(default_factory=set)
    # Folders whose entries were listed. The root is ".".
    listed: set[str] = field(default_factory=set)
    # Something escaped the observer, such as a child process in another language.
    escaped: bool = False
    # The functions that it ran itself. Each may keep what was computed beneath it, for the next test that runs it.
    ran: set[Hashable] = field(default_factory=set)


@dataclass
class Observed:
    """The files and functions that the tests of one run were traced to use. A test case depends on `shared`, on what is
    listed for its file, and on what is listed for itself.
    """

    # Functions are told apart. Otherwise this is a graph of files.
    by_function: bool
    # Reads, listings and child processes were watched, so that a change to anything else can be ruled out.
    watched: bool = False
    shared: Used = field(default_factory=Used)
    # By test file. A file that is not here has no reach.
    files: dict[str, Used] = field(default_factory=dict)
    # By test file, then by the case's name as a claim writes it. If `by_function`, a case that is not here has none.
    cases: dict[str, dict[str, Used]] = field(default_factory=dict)
    # The file and name of each case, in the order in which they ran.
    order: list[tuple[str, str]] = field(default_factory=list)
    # For a graph, by test file: what its process used, where that cannot be given to one test.
    served: dict[str, Used] = field(default_factory=dict)

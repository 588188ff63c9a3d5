"""The part of a preset that is plain data: which files are its tests, how it is started, and what it reports."""

from collections.abc import Mapping

from evidence_site.project.outlines.outline import NESTING


class PresetAttributes:
    """The attributes that a `Preset`, the adapter for one test tool, sets to describe its test tool. All globs are
    relative to the runner's root.
    """

    # Which files belong to the tool

    # Globs of its test files.
    tests: tuple[str, ...] = ()
    # Globs of other files that may hold tests, as a module holds doctests. It owns those that `holds_tests` accepts.
    hosts: tuple[str, ...] = ()
    # True if the tool runs the tests in `hosts` without being told to.
    finds_hosted = False
    # Globs of its set-up and settings, and of helpers that the shared conventions miss. They are on its test side.
    support: tuple[str, ...] = ()
    # By the name of a TOML, JSON or INI file that other tools use too: the dotted keys of this runner's settings in it.
    # The last part of a key may be a glob.
    shared_settings: Mapping[str, tuple[str, ...]] = {}
    # Globs of the manifests through which installing the project can change the tool, as a `pytest11` entry point does.
    hook_manifests: tuple[str, ...] = ()
    # Globs of the files that an installer can put among the packages as they are, such as wheels.
    installable: tuple[str, ...] = ()
    # Names of the files that mark the root of a project which uses the tool.
    markers: tuple[str, ...] = ()
    # Globs of the files that its tests may depend on. If empty, only the inputs that claims name count.
    sources: tuple[str, ...] = (".",)
    # Lock files, manifests and settings, at any depth or above the root. A change in one concerns every test.
    environment: tuple[str, ...] = ()
    # Files that the tool loads just because they exist, such as `conftest.py`. Adding one concerns every test.
    loaded_unasked: tuple[str, ...] = ()
    # Globs of untracked files that list the installed packages.
    installed: tuple[str, ...] = ()
    # Names of what the tool leaves in the checkout, which `init` adds to .gitignore.
    leftovers: tuple[str, ...] = ()
    # Pairs of a file and a leftover that is ignored only beside that file, such as `target/` beside `Cargo.toml`.
    leftovers_beside: tuple[tuple[str, str], ...] = ()
    # The lock file that the tool writes if the project has none.
    lock_file = ""

    # How the tool is started

    # The program and its first arguments, unless the user configures a `command`.
    command: tuple[str, ...] = ()
    # The options that make it write a report. They may use {report}, {reporter}, {reporter_url} and {scratch}.
    reporting: tuple[str, ...] = ()
    # False if a user's `command` is always run as written, without `reporting` added to it.
    extends_command = True
    # The name of a reporter file beside the preset's module. It writes to the path in EVIDENCE_SITE_REPORT.
    reporter = ""
    # Set if the report is what the tool prints: "stdout", or "both" to merge stderr in.
    capture: str | None = None
    # Where a project keeps its own copy of the program, relative to the runner's root or to a folder above it.
    program_folder = ""
    # What to tell the user if the program is not found.
    install_advice = "Install it"
    # The arguments that make the program print its version.
    version_option: tuple[str, ...] = ("--version",)
    # The options that make it run only some of a file's tests.
    filter_options: tuple[str, ...] = ()
    # A regular expression for the arguments that make it test an earlier build. With one, a `build` is required.
    skips_build = ""
    # The exit status that means only that a filter matched no test, which is not a crash.
    nothing_selected_status: int | None = None
    # The exit statuses that mean that the tool itself broke, whatever failures it had reported by then.
    crash_statuses: tuple[int, ...] = ()
    # True if a failure never stops the tool early. A file with no result in a failed run then died or was not built.
    runs_past_failures = False
    # The arguments that run one file, or one case. They may use {path}, {stem} and {case}.
    rerun_file: tuple[str, ...] = ()
    rerun_case: tuple[str, ...] = ()
    # True if people carry out the tests and sign them off. `run` never starts it, and CI is not expected to.
    by_hand = False

    # What its reports mean

    # The report formats that the preset reads, with the usual one first. Every preset also reads "cases".
    formats: tuple[str, ...] = ("cases",)
    # The format that the tool writes under `run`, if that is not the first of `formats`.
    writes = ""
    # A format in which only this preset can find the cases' files, so that it reads it for other runners too.
    native_format = ""
    # The strings that follow a case's name in the names of its parameters and children, such as `[` in pytest.
    separators: tuple[str, ...] = (NESTING,)
    # True if the ledger identifies its test files by their stem in place of their path.
    by_stem = False
    # The category of its tests in the subject index, such as "integration".
    category: str | None = None
    # True if its cases are named as in the files' outlines, so that a report can be checked against the source.
    outlined = False
    # A regular expression for source text that may give a file tests which its outline lacks.
    # If it is empty, any file may have such tests.
    declares_unseen = b""
    # True if its reports show filtered-out tests as skipped. A real skip then needs a message or a mark in the source.
    skips_need_cause = False
    # What follows a test's own name in those of its subtests. If it is set, a claim may name subtests by a glob.
    subtest_mark = ""
    # True if all its reports list passing subtests too. A test with only skipped subtests is then a skip.
    lists_passed_subtests = True
    # The formats in which the tool joins the titles of a group and its test with only a space.
    flat_formats: tuple[str, ...] = ()
    # True if the paths in its reports are relative to a folder that the report does not name.
    paths_from_any_folder = False
    # True if each suite in its JUnit report is one file, and lists all of that file's tests.
    suite_is_file = False
    # True if it writes a report for each class or project, even one with no tests.
    writes_empty_reports = False
    # True if its failures say whether an assertion or a crash caused them, which `challenge` needs to generate breaks.
    tells_checks = False
    # What to tell the user if a report does not show which file a case is in.
    path_advice = "Have the runner write each case's file, or use `evidence-site run`"

"""The part of a preset that is plain data: which files are its tests, how it is started, and what it reports."""

from evidence_site.project.outlines.outline import NESTING


class PresetAttributes:
    """The attributes that a `Preset` sets to describe its test tool. All globs are relative to the runner's root."""

    # Which files are its

    tests: tuple[str, ...] = ()
    # Other files that may hold tests, as code holds its examples. It owns those that `holds_tests` accepts.
    hosts: tuple[str, ...] = ()
    # It runs the tests in those without being asked to.
    finds_hosted = False
    # Its set-up and settings, and helpers that the shared conventions miss. They are part of its test side.
    support: tuple[str, ...] = ()
    # Files that mark the root of a project which uses it.
    markers: tuple[str, ...] = ()
    # What its tests may depend on. Empty trusts the inputs that claims name.
    sources: tuple[str, ...] = (".",)
    # Lock files, manifests and settings, at any depth or above its root. A change there concerns every test.
    environment: tuple[str, ...] = ()
    # Files that it loads only because they are there, so that a new one concerns every test.
    loaded_unasked: tuple[str, ...] = ()
    # Untracked files that list the installed packages.
    installed: tuple[str, ...] = ()
    # For .gitignore: names at any depth; names that are its only beside another file; a lock file that it writes.
    leftovers: tuple[str, ...] = ()
    leftovers_beside: tuple[tuple[str, str], ...] = ()
    lock_file = ""

    # How it is started

    command: tuple[str, ...] = ()
    # Follows `command`, or the user's, to make it report. It may use {report}, {reporter}, {reporter_url}, {scratch}.
    reporting: tuple[str, ...] = ()
    # False if a `command` of the user's is always run as it is.
    extends_command = True
    # A file beside the preset's module. It writes to the path in EVIDENCE_SITE_REPORT.
    reporter = ""
    # Its report is what it prints: "stdout", or "both" with stderr merged in.
    capture: str | None = None
    # Where a project keeps its own copy of the program, in the runner's root or a folder above.
    program_folder = ""
    install_advice = "Install it"
    version_option: tuple[str, ...] = ("--version",)
    filter_options: tuple[str, ...] = ()
    # A pattern for the words that make it test what was built earlier. Without a `build`, it then does not start.
    skips_build = ""
    # The exit status that says only that a filter matched nothing, which is no crash.
    nothing_selected_status: int | None = None
    # Those that say that the runner itself broke, whatever failures it had reported by then.
    crash_statuses: tuple[int, ...] = ()
    # A failure never stops it early, so a file with no result in a red run died or was not built.
    runs_past_failures = False
    # What follows the program to run one file, or one case, with {path}, {stem} and {case}.
    rerun_file: tuple[str, ...] = ()
    rerun_case: tuple[str, ...] = ()
    # People carry out its tests and sign them off. `run` never starts it, and CI is not expected to.
    by_hand = False

    # What its reports mean

    # The formats that it reads, the usual one first. Any preset also reads "cases".
    formats: tuple[str, ...] = ("cases",)
    # The format that it writes under `run`, if that is not the first.
    writes = ""
    # Only it can find the files in a report of this format, so it does that for other runners too.
    native_format = ""
    # What follows a case's name in the names of its parameters and children.
    separators: tuple[str, ...] = (NESTING,)
    # The identities of its test files have the file's stem in place of its path.
    by_stem = False
    # Of its tests, in the subject index.
    category: str | None = None
    # Its cases are named as its files' outlines name them, so a report can be checked against the source.
    outlined = False
    # A pattern for whatever may give a file tests that its outline lacks. With none, any file may have such tests.
    declares_unseen = b""
    # Its reports show a test that was left out as skipped, so a skip needs a message or a mark in the source.
    skips_need_cause = False
    # If so, a test whose subtests in the report were all skipped is a skip itself.
    lists_passed_subtests = True
    # The formats in which it runs a group's title and its test's together.
    flat_formats: tuple[str, ...] = ()
    # Its reports name files from a folder that they do not name.
    paths_from_any_folder = False
    # Each suite of its JUnit report is one file, and has all of that file's tests.
    suite_is_file = False
    # It writes a report for each class or project, even one with no tests.
    writes_empty_reports = False
    # Its failures have `check_failed`, so `challenge` can generate breaks for its tests.
    tells_checks = False
    # How to make its reports name their files.
    path_advice = "Have the runner write each case's file, or use `evidence-site run`"

"""The format of the settings file, `evidence.toml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evidence_site.model.base import Names, RepoPath, RepoPaths, UserWritten, as_list
from evidence_site.model.paths import PathSet

CONFIG_PATH = "evidence.toml"
STATE_FOLDER = ".evidence"
SIGN_OFFS_FOLDER = ".evidence/sign-offs"
REVIEWS_FOLDER = ".evidence/reviews"
LOCAL_LEDGER_PATH = ".evidence/local/ledger.json"
SUBJECT_INDEX_PATH = "site/data/registry/evidence-subjects.json"
# For a project that ignores site/, as the usual Python .gitignore does.
INDEX_ELSEWHERE = ".evidence/subjects.json"
SITE_DATA_PATH = "site/data/evidence.json"
DEFAULT_SUBJECTS_PATH = "docs/SUBJECTS.yaml"
COVERAGE = "coverage"

Words = Annotated[list[str], Field(min_length=1)]
Switch = Annotated[bool, Field(strict=True)]


def _own_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    for key in keys:
        if not key.startswith("x-"):
            raise ValueError(f"only a claim's own keys can be listed, and they start with x-. Write x-{key}")
    return keys


class SiteConfig(UserWritten):
    """The `[site]` table: where the site is written, and what it shows."""

    out: RepoPath = Field(
        default="site/public",
        description="The folder that the site is written to. The pages go into its `evidence/` folder.",
    )
    index: RepoPath = Field(
        default=SUBJECT_INDEX_PATH,
        description="Where `generate site` writes the index of claims, a file that you commit. Change it if git "
        "ignores `site/`.",
    )
    verdicts: Literal["run", "tracked"] = Field(
        default="run",
        description="Where a published site's verdicts come from. With `run`, they come from the CI run's results. "
        "With `tracked`, they come from the committed ledger alone, and the CI run can only take a pass "
        "away.",
    )
    max_not_run: Annotated[int, Field(ge=0, strict=True)] | None = Field(
        default=None,
        description="If more claims than this are `not_run`, `generate site` publishes nothing and exits with 10. By "
        "default there is no limit.",
    )
    repo_url: Annotated[str, Field(pattern=r"^https?://")] | None = Field(
        default=None,
        description="The repository's web address, for links to files and commits. By default it comes from the git "
        "remote.",
    )
    source: Switch = Field(
        default=False,
        description="Whether the site shows the text of your tests, code and documents. It is off so that a private "
        "repository can have a public site.",
    )
    fields: Annotated[Names, AfterValidator(_own_keys)] = Field(
        default=(),
        description="The keys of your own, such as `x-risk`, to publish with each claim. All others stay private.",
    )


class CiConfig(UserWritten):
    """The `[ci]` table: where CI's results are found and archived, and which runners it must run."""

    artifact: Annotated[str, Field(min_length=1)] = Field(
        default="evidence",
        description="The name of the artifact that holds a CI run's results, which `fetch` looks for. On GitLab it is "
        "the name of the job that holds them.",
    )
    branch: str | None = Field(
        default=None,
        description="The main branch. `fetch` trusts only the CI runs of this branch, and its tests are the accepted "
        "tests of other branches. By default it is the remote's default branch.",
    )
    workflow: RepoPath | None = Field(
        default=None,
        description="On GitHub, the only workflow file whose runs `fetch` trusts, such as `.github/workflows/ci.yml`. "
        "By default any will do.",
    )
    expect: Names | None = Field(
        default=None,
        description="The runners that a CI run must have results from to be complete. It may also name `coverage`. By "
        "default it is every runner that has a test which a claim names.",
    )
    archive: Annotated[str, Field(min_length=1)] = Field(
        default="evidence-archive", description="The git branch that keeps the history of verdicts, and the releases."
    )


class RunnerConfig(UserWritten):
    """A `[runners.NAME]` table: which tests a runner owns, how it is started, and what they depend on."""

    preset: str | None = Field(
        default=None,
        description="Which test tool this is, such as `pytest`. It is needed only if the runner has another name than "
        "the tool.",
    )
    tests: RepoPaths | None = Field(
        default=None,
        description="Globs that match this runner's test files, in place of the preset's. Write them from the "
        "repository's root or from `root`.",
    )
    root: RepoPath = Field(
        default=".",
        description="The folder that the test tool starts in. Test files outside it do not belong to this runner.",
    )
    inputs: RepoPaths = Field(
        default=(),
        description="Files that all of this runner's tests depend on, such as a lock file. A change to one makes "
        "their claims `stale`.",
    )
    shards: Annotated[int, Field(ge=1, strict=True)] = Field(
        default=1,
        description="How many CI jobs run this runner. If the results of fewer arrive, the run counts as incomplete.",
    )
    command: Words | None = Field(
        default=None,
        description='How to start the test tool, as a list of words, such as `["uv", "run", "pytest"]`. No shell is '
        "involved. The preset adds its reporting options, unless the command has `{report}`, `{path}` or "
        "`{stem}` in it or you set `format`.",
    )
    format: str | None = Field(
        default=None,
        description="The format of the tool's reports, for a tool that has no preset: `junit`, `trx`, `go-json`, "
        "`tap`, `ctrf`, `jest-json`, `vitest-json`, `tsv`, `cargo` or `cases`.",
    )
    reproduce: Words | None = Field(
        default=None,
        description="The command to print for running one test again, as a list of words. `{path}`, `{stem}` and "
        "`{case}` are filled in.",
    )
    build: list[str] | None = Field(
        default=None,
        description="A command to run before the tests, as a list of words. If it fails, no test runs. An empty list "
        "says that an earlier CI step has built this very commit.",
    )
    generated: RepoPaths = Field(
        default=(),
        description="Code that git ignores and that the tests may load without a `build`. Otherwise a test that loads "
        "ignored code proves nothing, as that code may be an old build.",
    )
    support: RepoPaths = Field(
        default=(),
        description="More files that belong to the tests and not to the code, such as helpers or expected data that "
        "are not named like tests. They are put back when the accepted tests run.",
    )
    sources: RepoPaths | None = Field(
        default=None,
        description="The files that the tests may depend on. A change to any other file never calls for a new run, "
        "unless a claim names it or a test was seen to use it. By default they are all the files under "
        "`root`.",
    )
    environment: RepoPaths | None = Field(
        default=None,
        description="Lock files, manifests and settings, in place of the preset's list. After a change to one, every "
        "test of this runner needs a new run.",
    )
    reach: Switch = Field(
        default=True,
        description="Whether `run` watches which files and functions each test uses. Turning it off makes the tests "
        "faster, but then only the files that a claim names can make it `stale`.",
    )
    replay: Switch = Field(
        default=True,
        description="Whether `run` also runs the accepted version of a test that was edited. Without that, a weakened "
        "test can get a change past the gate.",
    )
    timeout: Annotated[float, Field(gt=0, strict=True)] | None = Field(
        default=None,
        description="The number of seconds after which `run` stops this runner and records a timeout. By default "
        "there is no limit.",
    )


class ComponentConfig(UserWritten):
    """A `[components.NAME]` table: another repository, as a submodule or a release, that claims may rest on."""

    path: RepoPath | None = Field(
        default=None,
        description="The folder of the git submodule that holds the component. Give either this or `release`.",
    )
    release: RepoPath | None = Field(
        default=None,
        description="The zip file of a release of the component, as `evidence-site release --out` writes it.",
    )
    signers: RepoPath | None = Field(
        default=None,
        description="A file that lists who may have signed the `release`, in the allowed_signers format of ssh-keygen.",
    )
    source: Switch = Field(
        default=False, description="Whether your site may show the component's tests and code, when it shows your own."
    )

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.path is None) == (self.release is None):
            raise ValueError("a component needs either `path`, for a submodule, or `release`, for a zip")
        return self


class SpecConfig(UserWritten):
    """An entry of `specs` in the form of a table: documents, with the words that make a `must` requirement in them."""

    path: RepoPath = Field(description="A document, or a glob that matches several.")
    keywords: Names | None = Field(
        default=None,
        description="The words that make a sentence a MUST requirement, in place of the English ones. A word in lower "
        "case matches in any case. An empty list turns keywords off.",
    )


def _as_specs(value: Any) -> list[Any]:
    """Return the entries of `specs` as tables, whether each was written as a table or as a path."""
    tables: list[Any] = []
    for entry in value if isinstance(value, list | tuple) else [value]:
        tables += [entry] if isinstance(entry, dict | SpecConfig) else [{"path": path} for path in as_list(entry)]
    return tables


_SpecEntries = BeforeValidator(_as_specs, json_schema_input_type=str | tuple[str | SpecConfig, ...])
_OneOrSeveral = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | tuple[str, ...]
)


class Config(UserWritten):
    """The settings in `evidence.toml`."""

    title: str | None = Field(
        default=None, description="The title of the site. By default it is the repository's name."
    )
    dialect: Literal["majordomus"] | None = Field(
        default=None,
        description="Set this to `majordomus` to read a repository that has the layout and syntax of Majordomus.",
    )
    claims: Annotated[RepoPaths, Field(min_length=1)] = Field(
        default=("docs/CLAIMS.yaml",), description="The claims files, as paths or globs. New claims go into the first."
    )
    ledger: RepoPath = Field(
        default=".evidence/ledger.json",
        description="The ledger, which is the file that holds the latest result of each test.",
    )
    baseline: RepoPath = Field(
        default=".evidence/baseline.txt",
        description="The baseline, which is the file that tells the gate which guarantees held when you wrote it.",
    )
    subjects: RepoPaths | None = Field(
        default=None,
        description="The files that declare features, rules and other subjects, as paths or globs. By default it is "
        "`docs/SUBJECTS.yaml`, if that exists.",
    )
    specs: Annotated[tuple[SpecConfig, ...], _SpecEntries] = Field(
        default=(),
        description="The documents whose requirements the site tracks, as paths or globs. An entry may also be a "
        "table with `path` and `keywords`.",
    )
    link_patterns: Annotated[tuple[str, ...], _OneOrSeveral] = Field(
        default=(),
        description="Regular expressions, in RE2's syntax, that find the links to claims which your tests have for "
        "another tool. The first group of each holds the ids.",
    )
    review: Literal["optional", "required"] = Field(
        default="optional",
        description="With `required`, a guarantee passes the gate only once a person has reviewed it.",
    )
    reviewers: Annotated[int, Field(ge=1, strict=True)] = Field(
        default=1, description="How many people must review the same version of a claim for the review to count."
    )
    skips: Literal["allow", "refuse"] | None = Field(
        default=None,
        description="What happens to a claim that names a whole test file when some of its cases are skipped. With "
        "`refuse`, the default, the claim is `not_run`. With `allow`, the cases that ran decide.",
    )
    site: SiteConfig = Field(default_factory=SiteConfig, description="Where the site is written, and what it shows.")
    ci: CiConfig = Field(default_factory=CiConfig, description="Where the results of CI runs are found and kept.")
    runners: dict[str, RunnerConfig] | None = Field(
        default=None,
        description="The test tools, each in a table of its own, such as `[runners.pytest]`. With no such table, "
        "`pytest`, `go`, `suite` and `crate` are active.",
    )
    components: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], ComponentConfig] = Field(
        default_factory=dict, description="Other repositories whose claims yours rest on, each in a table of its own."
    )

    def bookkeeping_among(self, paths: PathSet) -> frozenset[str]:
        """Return those of `paths` that only record evidence, such as the stored test results, and whose changes
        therefore make no result out of date.
        """
        files = (self.ledger, self.baseline, self.site.index)
        return frozenset([*filter(paths.__contains__, files), *paths.within(STATE_FOLDER)])

    @property
    def declaring_files(self) -> tuple[str, ...]:
        """The paths and globs of the files that declare the settings, the claims, and the features, rules and
        commands.
        """
        return (CONFIG_PATH, *self.claims, *(self.subjects or [DEFAULT_SUBJECTS_PATH]))

    @property
    def allows_skips(self) -> bool:
        """Whether a test file may by default count as passed although some of its cases were skipped."""
        return self.skips == "allow"

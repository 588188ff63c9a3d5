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

    out: RepoPath = "site/public"
    index: RepoPath = SUBJECT_INDEX_PATH
    verdicts: Literal["run", "tracked"] = "run"
    max_not_run: Annotated[int, Field(ge=0, strict=True)] | None = None
    repo_url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    source: Switch = False
    fields: Annotated[Names, AfterValidator(_own_keys)] = ()


class CiConfig(UserWritten):
    """The `[ci]` table: where CI's results are found and archived, and which runners it must run."""

    artifact: Annotated[str, Field(min_length=1)] = "evidence"
    branch: str | None = None
    workflow: RepoPath | None = None
    expect: Names | None = None
    archive: Annotated[str, Field(min_length=1)] = "evidence-archive"


class RunnerConfig(UserWritten):
    """A `[runners.NAME]` table: which tests a runner owns, how it is started, and what they depend on."""

    preset: str | None = None
    tests: RepoPaths | None = None
    root: RepoPath = "."
    inputs: RepoPaths = ()
    shards: Annotated[int, Field(ge=1, strict=True)] = 1
    command: Words | None = None
    format: str | None = None
    reproduce: Words | None = None
    build: list[str] | None = None
    generated: RepoPaths = ()
    support: RepoPaths = ()
    sources: RepoPaths | None = None
    environment: RepoPaths | None = None
    reach: Switch = True
    replay: Switch = True
    timeout: Annotated[float, Field(gt=0, strict=True)] | None = None


class ComponentConfig(UserWritten):
    """A `[components.NAME]` table: another repository, as a submodule or a release, that claims may rest on."""

    path: RepoPath | None = None
    release: RepoPath | None = None
    signers: RepoPath | None = None
    source: Switch = False

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.path is None) == (self.release is None):
            raise ValueError("a component needs either `path`, for a submodule, or `release`, for a zip")
        return self


class SpecConfig(UserWritten):
    """An entry of `specs` in the form of a table: documents, with the words that make a `must` requirement in them."""

    path: RepoPath
    keywords: Names | None = None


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

    title: str | None = None
    dialect: Literal["majordomus"] | None = None
    claims: Annotated[RepoPaths, Field(min_length=1)] = ("docs/CLAIMS.yaml",)
    ledger: RepoPath = ".evidence/ledger.json"
    baseline: RepoPath = ".evidence/baseline.txt"
    subjects: RepoPaths | None = None
    specs: Annotated[tuple[SpecConfig, ...], _SpecEntries] = ()
    link_patterns: Annotated[tuple[str, ...], _OneOrSeveral] = ()
    review: Literal["optional", "required"] = "optional"
    reviewers: Annotated[int, Field(ge=1, strict=True)] = 1
    skips: Literal["allow", "refuse"] | None = None
    site: SiteConfig = Field(default_factory=SiteConfig)
    ci: CiConfig = Field(default_factory=CiConfig)
    runners: dict[str, RunnerConfig] | None = None
    components: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], ComponentConfig] = Field(default_factory=dict)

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

import pytest

from tests.site.browsing import browser, host, visit  # noqa: F401
from tests.site.judged import build_judged
from tests.site.pages import Site
from tests.site.sample import REMOTE, build_sample
from tests.support import LOCKOUT, Repo, claim, lockout_project


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample's site, which no test may change. Its single file is `whole.html`, beside its folder."""
    repo = Repo.create(tmp_path_factory.mktemp("sample") / "repo")
    return Site(repo, "--from", build_sample(repo), "--source", "--single-file", repo.outside / "public/whole.html")


@pytest.fixture(scope="session")
def publications(tmp_path_factory):
    """A site in each of the four publication states."""
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("publications") / "repo"))
    repo.git("remote", "add", "origin", "git@gitlab.example:acme/app.git")
    repo.commit({".gitignore": "site/data/evidence.json\n"})
    artifact = repo.artifact()
    sites = {"current": Site(repo, "--from", artifact, out=repo.outside / "current")}
    repo.commit({"evidence.toml": "[runners.pytest]\nshards = 2\n"})
    sites["stale"] = Site(repo, "--from", artifact, out=repo.outside / "stale")
    sites["unknown"] = Site(repo, "--from", repo.artifact(name="one-shard"), out=repo.outside / "unknown")
    (artifact / "manifest.json").write_text("{")
    sites["unavailable"] = Site(repo, "--from", artifact, out=repo.outside / "unavailable")
    return sites


@pytest.fixture(scope="session")
def judged(tmp_path_factory):
    """With source, reach, strength and a sign-off."""
    repo = Repo.create(tmp_path_factory.mktemp("judged") / "repo")
    artifact = build_judged(repo)
    site = Site(repo, "--from", artifact, "--source")
    site.artifact = artifact
    return site


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """A site whose archive has a regression, a gap, a flaky commit and two releases. Its own run is not archived."""
    repo, commits = lockout_project(Repo.create(tmp_path_factory.mktemp("story") / "repo")), {}
    repo.git("remote", "add", "origin", REMOTE)

    def commit(name, *outcomes):
        commits[name] = repo.commit({"src/auth.py": f"LIMIT = 5  # {name}\n"})
        for outcome in outcomes:
            repo.cli("archive", "--from", repo.artifact({LOCKOUT: outcome}))

    repo.claims(claim(), claim("reworded"), claim("dropped"))
    commit("first", "pass")
    repo.cli("release", "v1", "--from", repo.outside / "artifact")
    commit("broken", "fail")
    commit("unrun")
    commit("mended", "fail", "pass")
    repo.claims(claim(), claim("reworded", claim="In other words"), claim("dropped", status="advisory"), claim("newer"))
    commit("last")
    repo.cli("release", "v2", "--from", repo.artifact())
    site = Site(repo, "--from", repo.outside / "artifact", "--source")
    site.commits = commits
    return site


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """2,000 claims that all name one test and belong to one feature, which is the worst case for a page's size."""
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("large") / "repo"))
    ids = [f"REQ_{number:05}" for number in range(2000)]
    repo.claims(*(claim(name, claim=f"Input kind {name[4:]} is accepted", tags=[f"t{name}"]) for name in ids))
    repo.commit({"docs/SUBJECTS.yaml": f"features: [{{id: all, claims: [{', '.join(ids)}]}}]\n"})
    return Site(repo)

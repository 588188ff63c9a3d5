import pytest

from tests.support import Repo


@pytest.fixture
def origin(project, tmp_path):
    """A bare repository that the project has been pushed to."""
    bare = Repo.create(tmp_path / "origin.git", "--bare")
    project.git("remote", "add", "origin", bare.root.as_uri())
    project.git("push", "--quiet", "origin", "main")
    return bare

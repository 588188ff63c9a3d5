"""Which files, and which parts of a manifest, a replay puts back."""

import json

import pytest

from evidence_site.assess.test_side import shared_keys
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.workspace import Workspace
from evidence_site.project.manifests import with_settings_of
from tests.replay.support import free

GO_MODULE = {"api/go.mod": "module example.com/shop\n"}


def declared(repo, runner, code, files):
    repo.claims(free(implementation=code, test=None))
    repo.commit({"evidence.toml": f"[runners.{runner}]\n", **files})
    workspace = Workspace.open(repo.root)
    return workspace, workspace.declarations.runners.by_name[runner]


@pytest.mark.parametrize(
    ("runner", "code", "text", "path", "is_code"),
    [
        ("pytest", "src/shop/a.py", "from shop.testing import clock", "src/shop/testing/clock.py", True),
        ("pytest", "shop/a.py", "from . import utils", "tests/shop/utils.py", False),
        ("pytest", "shop.py", "import utils", "tests/utils.py", False),
        ("pytest", "shop/a.py", "from tests import utils", "tests/utils.py", True),
        ("vitest", "src/a.ts", 'import { now } from "./testing/clock.js"', "src/testing/clock.ts", True),
        ("vitest", "src/a.ts", 'import { now } from "@/testing/clock"', "src/testing/clock.ts", True),
        ("vitest", "src/a.ts", 'import { now } from "@/lib/clock"', "tests/lib/clock.ts", False),
        ("go", "api/a.go", 'import "example.com/shop/testutil" // Why.', "api/testutil/clock.go", True),
        ("go", "api/a.go", 'import "example.com/other/api/testutil"', "api/testutil/clock.go", False),
    ],
)
def test_a_file_named_like_test_support_is_code_only_if_the_code_imports_it(repo, runner, code, text, path, is_code):
    workspace, runner = declared(repo, runner, code, {code: text, path: "", **GO_MODULE})
    assert runner.is_test_side(path)
    assert CodeFiles(workspace.checkout, runner, workspace.claims.by_id.values()).is_code(path) is is_code


def test_every_test_script_of_a_package_is_put_back_and_no_other(repo):
    _, runner = declared(repo, "node", "a.js", {"a.js": ""})
    accepted = {"test": "npm run test:unit", "test:unit": "node --test", "build": "old"}
    today = {"test": "npm run test:unit", "test:unit": "true", "pretest": "node stub.js", "build": "new"}
    files = (json.dumps({"scripts": scripts}).encode() for scripts in (today, accepted))
    merged = with_settings_of("package.json", *files, shared_keys(runner, "package.json"))
    assert json.loads(merged) == {"scripts": accepted | {"build": "new"}}

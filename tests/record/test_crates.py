"""A workspace whose crates have test files of the same name."""

import pytest

from tests.support import claim
from tests.tools import require

PASSED = """     Running tests/it.rs (target/debug/deps/it-0123)

running 1 test
test smoke ... ok

test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s
"""
SMOKE = "#[test]\nfn smoke() { assert!(%s); }\n"


def workspace(repo, **tests):
    repo.claims(*(claim(name, source=None, implementation=name, test=f"{name}/tests/it.rs") for name in tests))
    for name, source in tests.items():
        repo.write(f"{name}/Cargo.toml", f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n')
        repo.write(f"{name}/src/lib.rs", "")
        repo.write(f"{name}/tests/it.rs", source)
    repo.commit({"Cargo.toml": f"[workspace]\nmembers = {list(tests)}\n", ".gitignore": "target\nCargo.lock\n"})
    return repo


def test_run_knows_whose_output_it_is(repo):
    require("cargo")
    workspace(repo, a=SMOKE % "false", b=SMOKE % "true").cli("run", expect=10)
    assert repo.states() == {"a": "failing", "b": "proven"}


@pytest.mark.parametrize(
    ("other", "state"),
    [
        ("#[test]\nfn other() {}\n", "proven"),
        (SMOKE % "true", "not_run"),
        ("mod more;\n", "not_run"),
        ("cases!();\n", "not_run"),
    ],
)
def test_record_credits_a_file_only_if_the_other_is_ruled_out(repo, other, state):
    workspace(repo, a=SMOKE % "true", b=other).cli("record", *repo.stamped(PASSED, runner="crate"))
    assert repo.states() == {"a": state, "b": "not_run"}


def test_nor_is_a_file_credited_for_being_the_only_one_owned(repo):
    repo.write("evidence.toml", '[runners.crate]\ntests = ["b/tests/*.rs"]\n')
    workspace(repo, a=SMOKE % "true", b="#[test]\nfn other() {}\n").cli("record", *repo.stamped(PASSED, runner="crate"))
    assert repo.state("b") == "not_run"

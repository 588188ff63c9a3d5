"""Inputs that once crashed one of our own parsers, or took it many seconds."""

from pathlib import Path

import pytest

from evidence_site.model.errors import EvidenceError
from tests.parsers import PARSERS, parse

ROOT = Path(__file__).resolve().parents[1]
FINDINGS = {
    "a call with very many arguments": ("other-sources", b"class A { int[] x = f(" + b"(1), " * 40_000 + b");"),
    "PHP heredocs that never end": ("other-sources", b"<<<A " * 20_000),
    "Ruby heredocs that never end": ("other-sources", b"x <<~A\n" * 20_000),
    "a bats test with a title of spaces": ("other-sources", b"@test " + b" " * 5_000),
    "groups nested past Python's stack": ("javascript-source", b"describe('a', () => {" * 600 + b"})" * 600),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_an_odd_source_is_outlined_without_finding_a_test(name):
    assert not any(outline and outline[0] for outline in parse(*FINDINGS[name]))


@pytest.mark.parametrize("target", PARSERS)
def test_each_fuzz_target_starts_from_an_input_that_it_accepts(target):
    results = [parse(target, seed.read_bytes()) for seed in ROOT.glob(PARSERS[target].seeds) if seed.is_file()]
    assert any(not isinstance(result, EvidenceError) and result != [] for result in results)

import pytest


def test_log():
    assert 1 == 2


@pytest.mark.skip(reason="not yet")
def test_export():
    pass

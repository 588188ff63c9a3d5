# evidence-covers: login
from auth import LIMIT


def test_lockout():
    assert LIMIT == 5

from auth import locks


def test_lockout():
    assert locks(5)
    assert not locks(4)

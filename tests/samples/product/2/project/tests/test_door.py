from door import opens


def test_opens():
    assert opens(fire=True)

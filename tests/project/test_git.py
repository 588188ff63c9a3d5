import random

from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.git import Git


def test_differences_built_in_steps_equal_gits_own(repo):
    chance, commits = random.Random(0), [repo.commit({"a": "0"})]
    for _ in range(25):
        repo.git("checkout", "--quiet", "--detach", chance.choice(commits))
        if chance.random() < 0.3:
            repo.git("rm", "--quiet", "-r", "--ignore-unmatch", chance.choice("abc"))
        commits.append(repo.commit({chance.choice(["a", "b", "c/d", ":e"]): chance.choice("01")}))
    tip = commits[10]
    found = dict(Git(repo.root).differences(set(commits), tip))
    assert {commit: sorted(paths) for commit, paths in found.items()} == {
        commit: repo.git("diff", "--name-only", "--no-renames", commit, tip).split() for commit in commits
    }

    repo.git("checkout", "--quiet", "--detach", tip)
    checkout = Checkout(Git(repo.root))
    for commit, unlike_head in found.items():
        assert Commit(checkout, commit, unlike_head).entries == checkout.git.tree(commit)

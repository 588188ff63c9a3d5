"""Finds the commit at which the checked-out branch left the main branch."""

from contextlib import suppress
from typing import NamedTuple

from evidence_site.model.config import CONFIG_PATH
from evidence_site.model.errors import Refused
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.config import load_config

_USUAL_NAMES = ("main", "master", "trunk")


class MergeBase(NamedTuple):
    """How HEAD relates to the main branch: the commit at which they diverged, if that is known."""

    # False in a clone that lacks the main branch, or the history that joins HEAD to it.
    is_known: bool
    # The merge base. None on the main branch itself.
    commit: str | None = None


def find_merge_base(checkout: Checkout, configured: str | None) -> MergeBase:
    """Return the merge base of HEAD and the main branch, unless HEAD is on that branch.

    `configured` is `ci.branch` in the checkout.
    """
    git, head = checkout.git, checkout.head
    tips = _tips_of_main(checkout, configured) if head else []
    if head is None or not tips:
        return MergeBase(False)
    base = head if head in tips else git.merge_base(head, *tips)
    return MergeBase(base is not None, None if base == head else base)


def _tips_of_main(checkout: Checkout, configured: str | None) -> list[str]:
    """Return the commits that the remote's and the local main branch point at."""
    branches = checkout.git.branches()
    usual = next((name for name in ("HEAD", *_USUAL_NAMES) if name in branches), None)
    if usual is None:
        return branches.get(configured or "", [])
    if usual == "HEAD":
        usual = checkout.git.default_branch() or usual
    tips = branches.get(usual, [])
    if configured and configured != usual and not _names_another_branch(checkout, tips, configured):
        return branches.get(configured, tips)
    return tips


def _names_another_branch(checkout: Checkout, tips: list[str], configured: str) -> bool:
    """Return whether the usual main branch has a settings file that disagrees with `configured` about which branch is
    main.

    This keeps a branch from declaring itself the main one.
    """
    for tip in tips[:1]:
        commit = Commit(checkout, tip)
        with suppress(Refused):
            return CONFIG_PATH in commit.entries and load_config(commit).config.ci.branch != configured
    return False

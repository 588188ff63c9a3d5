"""Works out how the totals will stand as sign-offs expire, because a page may be read long after it was built."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from evidence_site.model.states import Word, totals_by_word
from evidence_site.model.verdicts import Verdict


class Recount(NamedTuple):
    """How many claims have each verdict once the day `after` has passed, and the manual tests that were valid until
    then have expired.
    """

    after: date
    totals: dict[Word, int]


def recounts(verdicts: Sequence[Verdict]) -> Iterator[Recount]:
    """Yield the totals after each day on which one of these verdicts expires and turns `stale`, earliest first."""
    expiring = defaultdict(list)
    for verdict in verdicts:
        if day := verdict.expires:
            expiring[day].append(verdict.verdict)
    if not expiring:
        return
    totals = totals_by_word(verdict.verdict for verdict in verdicts)
    for day in sorted(expiring):
        for word in expiring[day]:
            totals[word] -= 1
            totals[Word.STALE] += 1
        yield Recount(day, dict(totals))

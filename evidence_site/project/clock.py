"""Gives the current time and date. The `model` package has no clock, and is passed these values."""

import os
import time
from datetime import UTC, date, datetime

# In the year 9892, so that it is still a date.
_LAST_EPOCH = 250_000_000_000


def now() -> str:
    """Return the current UTC time in ISO 8601, to the second."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def today() -> date:
    """Return today's UTC date, or that of SOURCE_DATE_EPOCH if it is later.

    The variable can thus make a sign-off expire sooner, and never later.
    """
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    return datetime.fromtimestamp(
        max(time.time(), min(int(epoch), _LAST_EPOCH) if epoch.isdecimal() else 0), UTC
    ).date()

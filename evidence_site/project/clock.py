"""The time, which the model never asks for."""

import os
import time
from datetime import UTC, date, datetime

# In the year 9892, so that it is still a date.
_LAST_EPOCH = 250_000_000_000


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def today() -> date:
    """SOURCE_DATE_EPOCH can bring an expiry nearer, and never put one off."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "").strip()
    return datetime.fromtimestamp(
        max(time.time(), min(int(epoch), _LAST_EPOCH) if epoch.isdecimal() else 0), UTC
    ).date()

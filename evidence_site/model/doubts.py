"""The format of the note that `fetch` adds to a CI artifact when it had to pass over a newer one."""

from typing import Literal

from evidence_site.model.base import Stored


class DoubtsFile(Stored):
    """The reasons why a newer result may exist than the one in this CI artifact."""

    version: Literal[1] = 1
    doubts: list[str]

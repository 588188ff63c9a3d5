"""What `fetch` adds to an artifact that it took in place of a newer one."""

from typing import Literal

from evidence_site.model.base import Stored


class DoubtsFile(Stored):
    """Why a newer result than this artifact's may exist."""

    version: Literal[1] = 1
    doubts: list[str]

"""A tox plugin that passes our environment variables and PYTHONPATH on to the test commands.

By itself tox passes only the variables that the project lists, and it may set a PYTHONPATH of its own.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from tox.plugin import impl


@impl
def tox_before_run_commands(tox_env: Any) -> None:
    passed_on = ("EVIDENCE_SITE_", "PYTHONPYCACHEPREFIX")
    ours = {name: value for name, value in os.environ.items() if name.startswith(passed_on)}
    folders = [str(Path(__file__).parent), tox_env.environment_variables.get("PYTHONPATH")]
    ours.update(PYTHONPATH=os.pathsep.join(filter(None, folders)), PYTHONDONTWRITEBYTECODE="1")
    tox_env.conf["set_env"].update(ours, override=True)

"""Which forge's CI this process runs in, if any."""

import os

from evidence_site.ci.services.forge import CiPlatform
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.gitlab import GITLAB
from evidence_site.model.ledger import CiRun
from evidence_site.model.states import Origin

FORGES: tuple[CiPlatform, ...] = (GITHUB, GITLAB)


def provider() -> CiPlatform | None:
    return next((forge for forge in FORGES if os.environ.get(forge.ci_variable) == "true"), None)


def default_origin() -> Origin:
    return Origin.CI if provider() else Origin.LOCAL


def current_run() -> CiRun | None:
    forge = provider()
    fields = {key: value for key, value in forge.run_fields().items() if value is not None} if forge else {}
    return CiRun.model_validate({"provider": forge.provider, **fields}) if forge and fields.get("id") else None


def forge_of(run: CiRun | None) -> CiPlatform | None:
    return next((forge for forge in FORGES if run and run.provider == forge.provider), None)

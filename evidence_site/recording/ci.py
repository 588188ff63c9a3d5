"""The former home of `forges.ci`."""

from evidence_site.forges.ci import current_run, default_origin, provider

__all__ = ["GITLAB", "current_run", "default_origin", "provider"]
GITLAB = "gitlab_ci"

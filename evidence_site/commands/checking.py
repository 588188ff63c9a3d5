"""`generate site --check`."""

from evidence_site.catalog.misnamed import misnamings
from evidence_site.catalog.subject_index import index_drift
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenging.written import problems_in_breaks
from evidence_site.model.subjects import IndexCheck


def check_site(workspace: Workspace) -> IndexCheck:
    problems = [*misnamings(workspace), *problems_in_breaks(workspace)]
    return IndexCheck(diff=index_drift(workspace), problems=[*map(str, problems)])

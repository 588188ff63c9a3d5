"""Decides how to add the generated jobs to a project's existing GitLab pipeline."""

import os
import re
from contextlib import suppress
from typing import Any

import yaml

from evidence_site.ci.services.forge import Placement, uncommented
from evidence_site.project.checkout import Checkout

PIPELINE = ".gitlab-ci.yml"
# For a project that has a pipeline of its own.
INCLUDED = ".gitlab/evidence.yml"

_YAML_PATH = re.compile(r"[\w.*/-]+\.ya?ml")
_PAGES = re.compile(r"""^\s*["']?pages["']?\s*:|template:\s*["']?Pages/""", re.MULTILINE)
_UNSEEN_STAGES = re.compile(r"\b(?:stages|remote|project|template|component)\s*:|https?://\S+\.ya?ml")
_ADD_TO_SITE = """\
{other_site} deploys a Pages site, so {included} deploys nothing: that would replace it.
To add evidence/ to that site, in the job that deploys it, whose stage has to be `{stage}` or a later one:
  - add `{{job: evidence-pages, optional: true}}` to its `needs`;
  - once the site is built, run this:
      cp -r .evidence/ci/site/evidence public/"""


def place(checkout: Checkout) -> Placement:
    """Decide whether the generated jobs become `.gitlab-ci.yml` or a file that it includes, and in which stage."""
    own = checkout.read(PIPELINE)
    ours_alone = own is None or b"EVIDENCE_SITE_SOURCE" in own
    if ours_alone and not os.path.lexists(checkout.root / INCLUDED):
        return Placement(PIPELINE, values={"included": False, "stage": "test", "merge_requests": True})

    texts = _with_includes(checkout)
    # A key in the main file overrides the same key in those that it includes.
    settings = {key: value for text in reversed(texts.values()) for key, value in _top_level(text).items()}
    stage = _stage(settings, texts)
    placement = Placement(INCLUDED, next((path for path, text in texts.items() if _PAGES.search(text)), None))
    # Unless `workflow` lets every job into a merge request's pipeline, ours would make one that holds them alone.
    merge_requests = "merge_request" in str(settings.get("workflow", "")).lower()
    placement.values = {"included": True, "stage": stage, "merge_requests": merge_requests}
    if INCLUDED not in texts[PIPELINE]:
        placement.to_do.append(f"{PIPELINE}: add `include: {INCLUDED}`, or add that path to the `include` that it has")
    if placement.other_site and "evidence-pages" not in texts[placement.other_site]:
        placement.to_do.append(_ADD_TO_SITE.format(other_site=placement.other_site, included=INCLUDED, stage=stage))
    return placement


def _with_includes(checkout: Checkout) -> dict[str, str]:
    """Return the text of `.gitlab-ci.yml` and of each YAML file that it includes at any depth, by path."""
    texts, waiting = {}, [PIPELINE]
    for path in waiting:
        texts[path] = uncommented(checkout.read(path))
        if "include" not in texts[path]:
            continue
        patterns = _YAML_PATH.findall(texts[path])
        named = {found for pattern in patterns for found in checkout.files.matching(pattern.removeprefix("/"))}
        waiting += sorted(named - {*waiting, INCLUDED})
    return texts


def _top_level(text: str) -> dict[str, Any]:
    """Parse a GitLab CI file, and return its top-level keys and values. Invalid YAML gives none."""
    with suppress(yaml.YAMLError, RecursionError):
        # This loader takes GitLab's own tags, such as !reference.
        documents = [document for document in yaml.load_all(text, yaml.BaseLoader) if isinstance(document, dict)]
        return documents[-1] if documents else {}
    return {}


def _stage(settings: dict[str, Any], texts: dict[str, str]) -> str:
    """Choose a stage for the generated jobs that the pipeline certainly has, as an unknown one makes it invalid."""
    declared = settings.get("stages")
    if isinstance(declared, list):
        stages = [name for name in declared if isinstance(name, str) and name != ".post"]
        if stages:
            return "test" if "test" in stages else stages[-1]
    # Every pipeline has ".post", whatever stages a file from elsewhere declares.
    return ".post" if any(map(_UNSEEN_STAGES.search, texts.values())) else "test"

"""Sets up Jinja, and finds templates and static files: the user's own first, then the built-in ones."""

import hashlib
import traceback
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template, TemplateNotFound, TemplateSyntaxError
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from evidence_site.model import limits
from evidence_site.model.errors import EvidenceError, Refused, nearest
from evidence_site.model.site_data import ThemeFiles
from evidence_site.model.site_marks import STATIC, TEMPLATES
from evidence_site.model.states import Word
from evidence_site.model.strength import StrengthKind
from evidence_site.model.words import count, cut, few, short
from evidence_site.render.site import wording
from evidence_site.render.site.views import File, Page

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries the folders inside the package. In a checkout they are beside it.
BUILT_IN = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
CUSTOM_STYLE = "custom.css"
_FRAME_PARTS = ("head", "header", "footer")


class _Compiled(BytecodeCache):
    """Keeps the compiled built-in templates in memory, so that the preview server does not compile them after each
    edit.
    """

    def __init__(self) -> None:
        self.code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self.code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self.code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


class Theme:
    """Renders templates and provides static files, letting the user's own override the built-in ones."""

    def __init__(self, own: ThemeFiles) -> None:
        self._own_templates = own.templates
        self.static = {path.name: path.read_bytes() for path in sorted((BUILT_IN / "static").iterdir())} | own.static
        self._frames: dict[tuple[str, str], dict[str, Any]] = {}
        self._templates: dict[str, Template] = {}
        # Building a site does not run a repository's code. The built-in templates need no such guard, which is slow.
        self.environment = (SandboxedEnvironment if self._own_templates else Environment)(
            loader=FunctionLoader(self._source),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            optimized=False,
            bytecode_cache=None if self._own_templates else _COMPILED,
        )
        self.environment.filters.update(
            number="{:,}".format,
            counted=count,
            cut=cut,
            short=short,
            code=wording.with_code,
            moment=wording.moment,
            duration=wording.duration,
            percent=wording.percent,
        )
        self.share(strengths=list(StrengthKind))
        self.share(
            states=list(Word),
            words=wording.VERDICTS,
            outcomes=wording.OUTCOMES,
            runs_were=wording.RUNS,
            asset=self.asset,
        )
        self.share(assets=list(self.static), dark_colours_given=self._gives_dark_colours(), once=_once())
        self.share(message_limit=limits.FAILURE_MESSAGE_CHARACTERS)

    def _gives_dark_colours(self) -> bool:
        """Tell whether the user's style sheet has rules for dark mode. If not, its colours apply to light mode only."""
        return CUSTOM_STYLE in self.static and b"prefers-color-scheme" in self.static[CUSTOM_STYLE]

    def mistakes(self) -> Iterator[str]:
        """Yield a warning if the user has a template that no page uses."""
        built_in = [path.name for path in (BUILT_IN / "templates").iterdir()]
        others = (name for name in self._own_templates if name not in built_in)
        if unused := [name for name in others if not any(name in text for text in self._own_templates.values())]:
            alike = nearest(unused[0], built_in, cutoff=0)[0]
            yield (
                f"{TEMPLATES}: no page uses {few(unused)}. "
                f"An override has the name of the built-in template that it replaces, such as {alike}."
            )

    def share(self, **values: object) -> None:
        """Make the keyword arguments available in every template. Call it before the first page is rendered."""
        self.environment.globals.update(values)

    def _source(self, name: str) -> tuple[str, str, None] | None:
        if name in self._own_templates:
            return self._own_templates[name], f"{TEMPLATES}/{name}", None
        # `default/NAME` lets an override extend the template that it replaces.
        path = BUILT_IN / "templates" / name.removeprefix("default/")
        found = path.parent == BUILT_IN / "templates" and path.is_file()
        return (path.read_text(encoding="utf-8"), f"default/{path.name}", None) if found else None

    def static_files(self) -> Iterator[File]:
        return (File(f"static/{name}", self.static[name]) for name in self.static)

    def asset(self, name: str) -> str:
        """Return a static file's URL from the site's root. It changes with the content, which defeats caches."""
        if name not in self.static:
            raise LookupError(f"there is no {STATIC}/{name}")
        return versioned(f"static/{name}", self.static[name])

    def page(self, page: Page) -> str:
        """Render one page, with the header and footer that all pages share."""
        root = "../" * page.path.count("/")
        if (root, page.section) not in self._frames:
            # These are the same for thousands of pages.
            place = {"root": root, "section": page.section}
            frame = {part: Markup(self.render(f"{part}.html", place)) for part in _FRAME_PARTS}
            self._frames[root, page.section] = place | frame
        return self.render(page.template, self._frames[root, page.section] | page.context)

    def render(self, name: str, context: dict[str, Any]) -> str:
        """Render one template. A mistake in a template of the user's is reported with its file and line."""
        try:
            if not self._templates:
                # Shared once, so that no page pays for an import.
                self.share(ui=self.environment.get_template("parts.html").module)
            if name not in self._templates:
                template = self._templates[name] = self.environment.get_template(name)
                # Jinja copies these for every page, which is slow from the chain of mappings that it keeps them in.
                template.globals = dict(template.globals)
            return self._templates[name].render(context)
        except EvidenceError:
            raise
        except Exception as error:
            if not self._own_templates:
                raise
            raise Refused(_explained(error, name)) from None


def _once() -> Callable[..., Markup]:
    """Return the template function `once(macro, ...)`, which caches a macro's output by its hashable arguments."""

    @lru_cache(maxsize=1024)
    def once(macro: Callable[..., Markup], *arguments: object) -> Markup:
        return macro(*arguments)

    return once


def versioned(path: str, content: bytes) -> str:
    """Return a file's URL with a digest of its content as the query, so that browsers notice when it changes."""
    return f"{quote(path)}?v={hashlib.sha256(content).hexdigest()[:10]}"


def _explained(error: Exception, rendering: str) -> str:
    """Turn an exception from a user's template into a message with the file, the line and the cause."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(TEMPLATES)]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else f"{TEMPLATES}, while rendering {rendering}"
    if isinstance(error, TemplateSyntaxError):
        cause = error.message or "this is not valid Jinja"
    elif isinstance(error, TemplateNotFound):
        cause = f"there is no template {error.name!r}"
    elif isinstance(error, RecursionError):
        cause = "a template extends or includes itself. The built-in one is called default/NAME"
    else:
        cause = str(error)
    return f"{place}: {cause.rstrip('.')}. Correct the template, or remove it to use the built-in one."

"""Lists all pages and files of the site, and renders them on request: all for a build, or one for a preview."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

from evidence_site.model.artifact import Basis
from evidence_site.model.site_data import SiteData
from evidence_site.model.site_marks import SITE_MARKER
from evidence_site.model.subjects import SECTIONS, Kind, page_folder
from evidence_site.render.site import (
    component_pages,
    detail_pages,
    downloads,
    gate_page,
    history,
    lists,
    releases,
    run_pages,
    spec_pages,
)
from evidence_site.render.site.addresses import EXPORT, INDEX, folder_of_spec
from evidence_site.render.site.badges import site_badge
from evidence_site.render.site.claim_page import claim_files
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.headlines import run_headline
from evidence_site.render.site.overview import overview_context
from evidence_site.render.site.prose import Prose
from evidence_site.render.site.search import SEARCH_INDEX, Finder, search_index
from evidence_site.render.site.single_file import single_page
from evidence_site.render.site.theme import Theme
from evidence_site.render.site.views import File, MenuEntry, Page, SiteView, truncated
from evidence_site.render.site.wording import BASES, KINDS

Part = Callable[[], Iterable[Page | File]]

_PROSE_IN_MENU = 2


class Site:
    """A site that is ready to be rendered, one file at a time."""

    def __init__(self, data: SiteData) -> None:
        self.contents = Contents(data)
        self._theme = Theme(data.theme)
        linkable = {*self.parts, *(f"lists/{name}.html" for name in lists.names(self.contents))}
        self._prose = Prose(data.theme.content, self._theme, self.contents.links, linkable)
        self._theme.share(site=self._view(), evidence=self.contents.evidence, commit_link=self.contents.links.commit)

    @cached_property
    def parts(self) -> dict[str, Part]:
        """For each file or folder of the site, the function that produces its content."""
        contents = self.contents
        guide = {"statuses": contents.assessment.statuses}
        parts: dict[str, Part] = {
            SITE_MARKER: lambda: [File(SITE_MARKER, "`evidence-site generate site` replaces this folder.\n")],
            INDEX: lambda: [self._overview()],
            EXPORT: lambda: [File(EXPORT, self.export)],
            SEARCH_INDEX: lambda: [self._search[0]],
            "evidence.json": lambda: [File("evidence.json", contents.evidence_json)],
            "claims.csv": lambda: [File("claims.csv", downloads.matrix(contents))],
            "badge.svg": lambda: [site_badge(contents.assessment.badge).image()],
            "badge.json": lambda: [site_badge(contents.assessment.badge).endpoint()],
            "schemas": downloads.schema_files,
            "static": self._theme.static_files,
            "pages": lambda: self._prose.pages(),
            "guide": lambda: [Page(f"guide/{INDEX}", "guide.html", "guide", guide)],
            "downloads": lambda: [downloads.page(contents)],
            "gate": lambda: [gate_page.page(contents)],
            "lists": lambda: lists.pages(contents, self._search[1]),
            "changes": partial(lists.change_pages, contents),
            "history": partial(history.pages, contents),
            "releases": partial(releases.pages, contents),
            "run": partial(run_pages.pages, contents),
        }
        if contents.assessment.specs:
            parts["specs"] = lambda: [spec_pages.index_page(contents)]
        if contents.data.component_facts:
            parts["components"] = partial(component_pages.pages, contents)
        for spec in contents.assessment.specs:
            parts[folder_of_spec(spec.path)] = partial(spec_pages.spec_page, contents, spec)
        for claim in contents.claims.values():
            parts[f"{page_folder(Kind.CLAIM, claim.id)}"] = partial(claim_files, contents, claim)
        for subject in contents.subjects_with_pages:
            parts[f"{page_folder(subject.kind, subject.id)}"] = partial(detail_pages.of_subject, contents, subject)
        for key, folder in contents.test_folders.items():
            parts[folder] = partial(detail_pages.of_test, contents, key)
        return parts

    def render(self, output: Page | File) -> bytes:
        """Return the bytes of one page or file."""
        content = self._theme.page(output) if isinstance(output, Page) else output.content
        return content.encode(errors="replace") if isinstance(content, str) else content

    def read(self, path: str) -> bytes | None:
        """Render the file at this path of the site, or return None if the site has none. It never reads from disk."""
        names = path.split("/")
        part = self.parts.get("/".join(names[:-1])) or self.parts.get(names[0])
        return next((self.render(output) for output in part() if output.path == path), None) if part else None

    @cached_property
    def export(self) -> bytes:
        """The whole report as one self-contained HTML file."""
        return single_page(self.contents, self._theme, self._prose).encode(errors="replace")

    @property
    def mistakes(self) -> list[str]:
        """Warnings about the user's own pages and templates, and about unreadable archive files. None stops a build."""
        data = self.contents.data
        unreadable = [*data.archived.warnings, *data.releases.warnings] if data.archived else []
        return [*self._theme.mistakes(), *self._prose.mistakes(), *unreadable]

    @cached_property
    def _search(self) -> tuple[File, Finder]:
        return search_index(self.contents)

    def _overview(self) -> Page:
        own: dict[str, object] = {"finder": self._search[1], "introduction": self._prose.introduction()}
        own["specs"] = truncated(spec_pages.listed_specs(self.contents))
        own["history"] = history.history_context(self.contents)
        return Page(INDEX, "overview.html", "overview", overview_context(self.contents) | own)

    def _view(self) -> SiteView:
        """Return what the header and footer of every page show, such as the title and the menu."""
        contents = self.contents
        evidence, kinds, own_pages = contents.evidence, list(contents.keys_by_kind), self._prose.menu
        menu = [MenuEntry("overview", "Overview", INDEX), MenuEntry("claims", "Claims", "lists/claims.html")]
        if contents.assessment.specs:
            menu.insert(1, MenuEntry("specs", "Documents", f"specs/{INDEX}"))
        if kinds:
            text = "Subjects" if len(kinds) > 1 else KINDS[kinds[0]].many
            menu.append(MenuEntry("subjects", text, f"lists/{SECTIONS[kinds[0]]}.html"))
        if contents.data.component_facts:
            menu.append(MenuEntry("components", "Components", f"components/{INDEX}"))
        menu.append(MenuEntry("tests", "Tests", "lists/tests.html"))
        archived = {"history": contents.history, "releases": contents.data.releases.newest_first}
        sections = ("run", "gate", *filter(archived.get, archived), "downloads", "guide")
        menu += (MenuEntry(section, section.capitalize(), f"{section}/{INDEX}") for section in sections)
        menu += (MenuEntry(link.href, link.text, link.href) for link in own_pages[:_PROSE_IN_MENU] if link.href)
        return SiteView(
            title=contents.assessment.title,
            repository=contents.links.address,
            published=contents.links.commit(evidence.published_commit) if evidence.published_commit else None,
            presented="Working copy" if evidence.basis is Basis.WORKING_TREE else "Published commit",
            basis=BASES[evidence.basis],
            tested=run_headline(evidence),
            source=contents.data.source,
            menu=menu,
            prose=own_pages,
        )

"""The base for test tools that report classes and methods but no files, as those of Java and .NET do."""

import re
from collections import defaultdict
from collections.abc import Iterator

from evidence_site.model.cases import without_parameters
from evidence_site.model.text import decode
from evidence_site.runners.api import WHOLE_FILE, Case, ParsedReport, Preset, Runner, Snapshot
from evidence_site.runners.runner import stem_of

_NAMESPACE = re.compile(r"^\s*(?:package|namespace)\s+([\w.]+)", re.MULTILINE)
_INNER = re.compile(r"[$+]")


class ClassRunner(Preset):
    """A base class for test-runner adapters that find each result's file by the class that the file declares.

    A case is named by its method, after any enclosing classes other than the one that the file is named for.
    """

    separators = ("(", "[", ".")
    outlined = True
    # A class may inherit tests.
    declares_unseen = rb"\b(?:extends|implements|partial)\b|\bclass [^{\n]*:|@TestFactory|@RunWith"
    writes_empty_reports = True
    path_advice = "Give each module its own runner, with its own `root`"

    def locate(self, report: ParsedReport, runner: Runner, sources: Snapshot) -> None:
        by_class: dict[str, list[str]] = defaultdict(list)
        for path in runner.files(sources):
            namespaces, classes = self._classes_in(path, sources)
            for namespace in namespaces:
                for name in {stem_of(path), *classes}:
                    by_class[f"{namespace}.{name}".lstrip(".")].append(path)
        for case in (*report.cases, *report.parents):
            case.classname = without_parameters(case.classname)
            if not case.file:
                case.fits = self._declaring(by_class[_INNER.split(case.classname)[0]], case, sources)

    def _classes_in(self, path: str, sources: Snapshot) -> tuple[list[str], list[str]]:
        """Return the namespaces and the top-level classes that a file declares.

        For Groovy and Scala, which we cannot parse, the file's stem is taken as its class.
        """
        outline = self.outline(path, sources)
        if outline and outline.parsed:
            return list(dict.fromkeys(outline.namespaces)) or [""], outline.classes or [stem_of(path)]
        text = decode(sources.read(path) or b"", path, errors="replace")
        return _NAMESPACE.findall(text)[:1] or [""], (outline and outline.classes) or [stem_of(path)]

    def _declaring(self, paths: list[str], case: Case, sources: Snapshot) -> list[str]:
        """Narrow the files that declare a class down to those that declare the case's method.

        A partial class has several files, and two modules may each have a class of one name.
        """
        if len(paths) < 2:
            return paths
        outlines = {path: self.outline(path, sources) for path in paths}
        return [
            p for p, found in outlines.items() if found and found.holds(self.name_in(p, case, sources), "([")
        ] or paths

    def name_in(self, path: str, case: Case, sources: Snapshot) -> str:
        classes = _INNER.split(case.classname.rpartition(".")[2])
        method = self.method_of(path, case, sources)
        return ".".join(filter(None, (*classes[classes[0] == stem_of(path) :], method))) or WHOLE_FILE

    def method_of(self, path: str, case: Case, sources: Snapshot) -> str:
        """Return a case's method name with its parameters, or an empty string for a whole class's result."""
        raise NotImplementedError

    def spellings(self, path: str, name: str) -> Iterator[str]:
        *classes, method = split_name(name)
        for start in range(len(classes) + 2):
            owners = [stem_of(path), *classes][start:]
            for mark in (".", "#", "::"):
                spelled = f"{'.'.join(owners)}{mark}{method}" if owners else method
                yield from (spelled, f"{spelled}()")

    def selector(self, path: str, case: str, sources: Snapshot, inner: str) -> tuple[list[str], str]:
        """Return the qualified class names and the method name that select a file or case for running.

        `inner` is the character before a nested class's name. The method is empty if whole classes are meant.
        """
        outline, (namespaces, top_level) = self.outline(path, sources), self._classes_in(path, sources)
        namespace = f"{namespaces[0]}.".lstrip(".")
        *classes, method = split_name(self.real_name(path, case, sources))
        groups = [group for group in outline.declared if group.is_group] if outline else []
        if [*classes, method] in ([title.text for title in group.titles] for group in groups):
            classes, method = [*classes, method], ""
        beside = [name for name in top_level if name != stem_of(path)]
        if not case:
            return [namespace + name for name in top_level], ""
        owners = classes if classes and classes[0] in beside else [stem_of(path), *classes]
        return [namespace + inner.join(owners)], re.split(r"[(\[]", method)[0]


def split_name(name: str) -> list[str]:
    """Split a case's dotted name into its classes and, last, its method with any parameters."""
    head = re.split(r"[(\[]", name)[0]
    *classes, method = head.split(".")
    return [*classes, method + name[len(head) :]]

"""Read the test annotations of JUnit, TestNG and kotlin.test, which are the same in Java and Kotlin."""

import re
from abc import abstractmethod

from tree_sitter import Node

from evidence_site.project.outlines.classes import ClassGrammar, Traits
from evidence_site.project.outlines.syntax import children, descendants, text_of

_ANNOTATIONS = ("annotation", "marker_annotation")
_REPEATED = {"ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "ParameterizedClass", "Theory"}
_TESTS = {"Test", *_REPEATED}
_MAY_SKIP = re.compile(rb"\bassum|\babort\(|SkipException|@(?:Enabled|Disabled)\w|\bextends\b|@ExtendWith")


class JvmGrammar(ClassGrammar):
    """The base parser for Java and Kotlin files."""

    @abstractmethod
    def annotation_name(self, annotation: Node) -> str: ...

    def may_skip(self) -> bool:
        return bool(_MAY_SKIP.search(self.source))

    def traits_of(self, node: Node) -> Traits:
        modifiers = [modifier for listed in children(node, "modifiers") for modifier in listed.children]
        annotations = {self.annotation_name(found): found for found in modifiers if found.type in _ANNOTATIONS}
        settings = "".join(
            "".join(text_of(annotations[name]).split()) for name in ("Test", "RunWith") if name in annotations
        )
        keywords = {text_of(modifier) for modifier in modifiers} | {child.type for child in node.children}
        shown = descendants(annotations["DisplayName"], "string_literal") if "DisplayName" in annotations else ()
        return Traits(
            is_test=not _TESTS.isdisjoint(annotations),
            skipped="Disabled" in annotations or "Ignore" in annotations or "enabled=false" in settings,
            conditional="abstract" in keywords or "interface" in keywords,
            repeated=not _REPEATED.isdisjoint(annotations) or "Parameterized" in settings or "dataProvider" in settings,
            display_name="".join(text_of(string)[1:-1] for string in shown),
        )

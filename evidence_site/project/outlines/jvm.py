"""Find the tests of Java and Kotlin files by the annotations of JUnit, TestNG and kotlin.test."""

import re
from abc import abstractmethod
from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.classes import ClassGrammar, Traits
from evidence_site.project.outlines.grammar import parse
from evidence_site.project.outlines.syntax import children, descendants, field_of, text_of

_ANNOTATIONS = ("annotation", "marker_annotation")
_REPEATED = {"ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "ParameterizedClass", "Theory"}
_TESTS = {"Test", *_REPEATED}
_MAY_SKIP = re.compile(rb"\bassum|\babort\(|SkipException|@(?:Enabled|Disabled)\w|\bextends\b|@ExtendWith")
_BEFORE_CLOSING_BRACE = re.compile(rb'(?<=[\w})"]) (?=\})')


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


class Java(JvmGrammar):
    """A parsed Java file."""

    grammar = "tree_sitter_java:language"
    functions = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
    types = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    declarations = ("field_declaration", "constant_declaration", "enum_constant", "static_initializer")
    namespaces = preamble = ("package_declaration",)

    def annotation_name(self, annotation: Node) -> str:
        return self.name_of(annotation).rpartition(".")[2]


class Kotlin(JvmGrammar):
    """A parsed Kotlin file."""

    grammar = "tree_sitter_kotlin:language"
    functions = ("function_declaration",)
    types = ("class_declaration", "object_declaration")
    declarations = ("property_declaration", "enum_entry", "class_parameter", "anonymous_initializer")
    namespaces = ("package_header",)
    preamble = ("package_header", "file_annotation", "shebang")

    @cached_property
    def root(self) -> Node:
        """Parse the file, and if that fails, try again with semicolons before closing braces.

        The grammar wants a semicolon where a class closes on the line of its last member, and Kotlin does not.
        """
        root = parse(self.language(), self.source)
        return parse(self.language(), _BEFORE_CLOSING_BRACE.sub(b";", self.source)) if root.has_error else root

    def shows_every_test(self) -> bool:
        """Return whether the file parsed without errors, including those that the grammar hides.

        It may take an annotated declaration for an expression, and report no error.
        """
        return super().shows_every_test() and not children(self.root, "annotated_expression", "infix_expression")

    def name_of(self, node: Node) -> str:
        name = field_of(node, "name")
        return self.source[name.start_byte : name.end_byte].decode(errors="replace").strip("`")

    def body_of(self, function: Node) -> Node | None:
        return next(iter(children(function, "function_body")), None)

    def annotation_name(self, annotation: Node) -> str:
        return text_of(next(descendants(annotation, "user_type"), annotation)).rpartition(".")[2]

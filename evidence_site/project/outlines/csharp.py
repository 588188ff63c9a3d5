"""Find the xUnit, NUnit and MSTest tests of a C# file by their attributes."""

import re
from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.classes import ClassGrammar, Traits
from evidence_site.project.outlines.grammar import parse
from evidence_site.project.outlines.syntax import children, descendants, text_of

_TESTS = {"Test", "TestCase", "TestCaseSource"}
_TEST_ENDINGS = ("Fact", "Theory", "TestMethod")
_REPEATED = {"TestCase", "TestCaseSource", "DataRow", "DynamicData", "Values", "ValueSource", "Range", "Random"}
_CONDITION = re.compile(rb"(?:^|(?<=^\xef\xbb\xbf))[ \t]*#[ \t]*(if|elif|else|endif)\b.*", re.MULTILINE)


class CSharp(ClassGrammar):
    """A parsed C# file."""

    grammar = "tree_sitter_c_sharp:language"
    functions = ("method_declaration", "constructor_declaration", "local_function_statement")
    types = (
        "class_declaration",
        "record_declaration",
        "struct_declaration",
        "interface_declaration",
        "enum_declaration",
    )
    declarations = ("field_declaration", "property_declaration", "enum_member_declaration")
    namespaces = ("namespace_declaration", "file_scoped_namespace_declaration")

    def traits_of(self, node: Node) -> Traits:
        heads = children(node, "attribute_list", "parameter_list")
        attributes = [attribute for head in heads for attribute in descendants(head, "attribute")]
        names = {self.name_of(attribute).rpartition(".")[2].removesuffix("Attribute") for attribute in attributes}
        arguments = {
            text_of(argument).partition("=")[0].strip(): text_of(argument).partition("=")[2].strip()
            for attribute in attributes
            if self.name_of(attribute).removesuffix("Attribute").endswith(_TEST_ENDINGS)
            for argument in descendants(attribute, "attribute_argument")
        }
        skips_sometimes = "SkipUnless" in arguments or "SkipWhen" in arguments
        return Traits(
            is_test=any(name in _TESTS or name.endswith(_TEST_ENDINGS) for name in names),
            skipped="Ignore" in names or "Explicit" in names or ("Skip" in arguments and not skips_sometimes),
            conditional="abstract" in map(text_of, children(node, "modifier")) or self._is_under_if(node),
            repeated=any(name in _REPEATED or name.endswith("Theory") for name in names),
            display_name=arguments.get("DisplayName", "").strip('"'),
        )

    @cached_property
    def _directives(self) -> list[re.Match[bytes]]:
        return list(_CONDITION.finditer(self.source))

    def _is_under_if(self, node: Node) -> bool:
        """Return whether a declaration stands between `#if` and `#endif`."""
        before = [directive[1] for directive in self._directives if directive.start() < node.start_byte]
        return before.count(b"if") > before.count(b"endif")

    @cached_property
    def root(self) -> Node:
        """Parse the file with its conditional directives blanked out, if it has an `#else` and still parses then.

        Some versions of the grammar skip an `#else` or `#elif` branch, with the tests and comments in it.
        """
        if any(directive[1].startswith(b"el") for directive in self._directives):
            root = parse(self.language(), _CONDITION.sub(lambda directive: b" " * len(directive[0]), self.source))
            if not root.has_error:
                return root
        return self.root_for_tokens()

    def root_for_tokens(self) -> Node:
        return parse(self.language(), self.source)

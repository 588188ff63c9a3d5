"""Find the xUnit, NUnit and MSTest tests of a C# file by their attributes."""

from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.classes import ClassGrammar, Traits
from evidence_site.project.outlines.syntax import children, descendants, text_of

_TESTS = {"Test", "TestCase", "TestCaseSource"}
_TEST_ENDINGS = ("Fact", "Theory", "TestMethod")
_REPEATED = {"TestCase", "TestCaseSource", "DataRow", "DynamicData", "Values", "ValueSource", "Range", "Random"}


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
    def _directives(self) -> list[Node]:
        return list(descendants(self.root, "preproc_if", "preproc_endif"))

    def _is_under_if(self, node: Node) -> bool:
        """Return whether a declaration stands between `#if` and `#endif`.

        Some versions of the grammar nest the code inside the `#if` node, and in others the directive stands alone.
        """
        before = [directive for directive in self._directives if directive.start_byte < node.start_byte]
        if any(directive.type == "preproc_endif" for directive in self._directives):
            return sum(1 if directive.type == "preproc_if" else -1 for directive in before) > 0
        return any(directive.end_byte > node.start_byte for directive in before)

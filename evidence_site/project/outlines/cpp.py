"""Find the functions of C and C++ files, and their GoogleTest and Unity tests. One grammar reads both languages."""

from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.outline import Declared, Mark, Outline, Title
from evidence_site.project.outlines.syntax import children, descendants, documentation_of, field_of, lines_of, text_of

_REPEATED = ("TEST_P", "TYPED_TEST", "TYPED_TEST_P")
_DEFINING = ("TEST", "TEST_F", "GTEST_TEST", "GTEST_TEST_F", "IGNORE_TEST", *_REPEATED)
_RUNNING = "RUN_TEST"
# The functions for which Unity's generator writes a runner.
_UNITY_PREFIXES = ("test", "spec", "should")
_SKIPPING = (b"GTEST_SKIP", b"TEST_IGNORE")
_CONDITIONS = ("preproc_if", "preproc_ifdef", "if_statement", "switch_statement", "for_statement", "while_statement")


class Cpp(Grammar):
    """A parsed C or C++ file."""

    grammar = "tree_sitter_cpp:language"
    functions = ("function_definition",)
    types = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier", "namespace_definition")
    declarations = ("init_declarator", "preproc_def", "preproc_function_def", "enumerator", "field_declaration")

    def name_of(self, node: Node) -> str:
        if node.type != "function_definition":
            return super().name_of(node) if self.body_of(node) else ""
        declarator = next(descendants(field_of(node, "declarator"), "function_declarator"), None)
        return text_of(field_of(declarator, "declarator")) if declarator else ""

    def whole_of(self, node: Node) -> Node:
        return node.parent if node.parent and node.parent.type == "template_declaration" else node

    @cached_property
    def _uses(self) -> list[tuple[Node, list[str]]]:
        """List each use of a test macro such as `TEST`, with its arguments. A use that was misparsed has none."""
        uses = []
        for name in descendants(self.root, "identifier", "type_identifier", "field_identifier"):
            after = name.next_sibling
            if text_of(name) in (*_DEFINING, _RUNNING) and self.source[name.end_byte :][:80].lstrip().startswith(b"("):
                listed = text_of(after)[1:-1] if after and after.type in ("parameter_list", "argument_list") else ""
                if not name.parent or not name.parent.type.startswith("preproc"):
                    uses.append((name, ["".join(word.split()) for word in listed.split(",") if word]))
        return uses

    def shows_every_test(self) -> bool:
        """Return whether the parse is good enough to list all the file's tests.

        A macro such as `int CDECL main()` is an error to any grammar, so only the test macros have to parse.
        """
        return all(arguments for _, arguments in self._uses) if self._uses else not self.root.has_error

    def tests(self) -> Outline:
        found = Outline(joiner=".")
        file = Declared(mark=Mark.MAY_SKIP if any(word in self.source for word in _SKIPPING) else Mark.NONE)
        functions = {self.name_of(node): node for node in descendants(self.root, "function_definition")}
        for name, arguments in self._uses:
            if text_of(name) == _RUNNING and arguments:
                test = _placed(file, name, functions.get(arguments[0], name))
                found.declared.append(test.child(Title(arguments[0]), is_group=False))
            elif len(arguments) == 2:
                _declare_in_suite(name, arguments, file, found)
        if not self._uses and any(b"unity" in (n.text or b"") for n in descendants(self.root, "preproc_include")):
            for title, function in functions.items():
                if title.startswith(_UNITY_PREFIXES) and not children(function, "storage_class_specifier"):
                    found.declared.append(_placed(file, function, function).child(Title(title), is_group=False))
        if any(_declares_tests(macro) for macro in descendants(self.root, "preproc_function_def")):
            found.declared.append(file.child(Title("tests that a macro declares", ".*"), is_group=False).conditional())
        return found


def _declares_tests(macro: Node) -> bool:
    """Return whether a `#define` expands to a test macro."""
    return any(f"{name}(" in text_of(field_of(macro, "value")) for name in (*_DEFINING, _RUNNING))


def _placed(scope: Declared, use: Node, definition: Node) -> Declared:
    """Return `scope` with a test's lines and comment, marked as conditional if an `#if`, `if` or loop encloses it."""
    while use.parent and use.type not in _CONDITIONS:
        use = use.parent
    scope = scope.conditional() if use.type in _CONDITIONS else scope
    return scope.at(lines_of(definition), documentation_of(definition))


def _declare_in_suite(name: Node, arguments: list[str], file: Declared, found: Outline) -> None:
    """Add a test such as `TEST(Suite, Name)` to the file's list of tests, along with its suite if that is new."""
    suite = file.child(Title(arguments[0]), is_group=True)
    if suite not in found.declared:
        found.declared.append(suite)
    is_disabled = text_of(name) == "IGNORE_TEST" or any(word.startswith("DISABLED_") for word in arguments)
    definition = (name.parent and name.parent.parent) or name
    test = _placed(suite, name, definition).child(
        Title(arguments[1]), is_group=False, mark=Mark.SKIP if is_disabled else Mark.NONE
    )
    found.declared.append(test.repeated(None) if text_of(name) in _REPEATED else test)

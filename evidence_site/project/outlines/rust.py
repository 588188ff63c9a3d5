"""Find the tests of a Rust file, the examples in its documentation, and the files of a crate's modules."""

import posixpath
import re
import textwrap
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar
from evidence_site.project.outlines.outline import Declared, Mark, Outline, Title
from evidence_site.project.outlines.syntax import (
    COMMENTS,
    children,
    descendants,
    documentation_of,
    field_of,
    lines_of,
    span_of,
    text_of,
)

_REPEATED = {"rstest", "test_case", "test_matrix"}
_TESTS = {"test", "quickcheck", *_REPEATED}
_TEST_ATTRIBUTE = re.compile(r"#\s*\[\s*(?:\w+::)*test\b")
# A code block with any other word after its fence is in another language.
_RUSTDOC_WORD = re.compile(r"rust|ignore(?:-.+)?|should_panic|no_run|compile_fail|edition\d+|test_harness|E\d{4}")
_DEEPEST_MODULE = 32


class DocTest(NamedTuple):
    """A code example in a Rust doc comment, which `cargo test` runs as a test."""

    # What it documents, as a symbol is named but joined by `::`. Empty for the file's own documentation.
    item: str
    # Of its opening fence, which rustdoc puts in the test's name.
    line: int
    ignored: bool


class Rust(Grammar):
    """A parsed Rust file."""

    grammar = "tree_sitter_rust:language"
    functions = ("function_item", "function_signature_item")
    types = (
        *("mod_item", "impl_item", "trait_item", "struct_item", "enum_item", "union_item"),
        *("macro_definition", "const_item", "static_item", "type_item"),
    )
    declarations = ("const_item", "static_item", "struct_item", "enum_item", "macro_definition", "macro_invocation")
    preamble = ("inner_attribute_item", "shebang")

    def name_of(self, node: Node) -> str:
        if node.type == "impl_item":
            implemented = field_of(node, "type")
            return text_of(next(descendants(implemented, "type_identifier"), implemented))
        return super().name_of(node).removeprefix("r#")

    def attributes_of(self, node: Node) -> dict[str, str]:
        """Map the name of each attribute on an item to its arguments. `#[tokio::test]` is named `test`."""
        inside = children(field_of(node, "body"), "inner_attribute_item")
        found: dict[str, str] = {}
        for attribute in (a for item in (*self.attributes_before(node), *inside) for a in children(item, "attribute")):
            name, *rest = children(attribute)
            key = text_of(name).rpartition("::")[2]
            found[key] = found.get(key, "") + "".join(text_of(part) for part in rest)
        return found

    def tests(self) -> Outline:
        found = Outline(joiner="::")
        self._visit(self.root, _under(self.attributes_of(self.root), Declared()), found)
        return found

    def _visit(self, parent: Node, around: Declared, found: Outline) -> None:
        for node in children(
            parent, "mod_item", "function_item", "macro_definition", "macro_invocation", "expression_statement"
        ):
            attributes = self.attributes_of(node)
            first = next(iter(self.attributes_before(node)), node)
            scope = _under(attributes, around).at(lines_of(node, first), documentation_of(first))
            if node.type == "mod_item":
                if body := self.body_of(node):
                    found.declared.append(scope.child(Title(self.name_of(node)), is_group=True))
                    self._visit(body, found.declared[-1], found)
            elif node.type != "function_item":
                if _TEST_ATTRIBUTE.search(text_of(node)):
                    title = Title("tests that a macro declares", ".*")
                    found.declared.append(around.child(title, is_group=False).conditional())
            elif not _TESTS.isdisjoint(attributes):
                mark = Mark.MAY_SKIP if "ignore" in attributes.get("cfg_attr", "") else Mark.NONE
                mark = Mark.SKIP if "ignore" in attributes else mark
                test = scope.child(Title(self.name_of(node)), is_group=False, mark=mark)
                found.declared.append(test if _REPEATED.isdisjoint(attributes) else test.repeated(None))

    def module_declarations(self, folder: str) -> Iterator[tuple[tuple[str, ...], list[str], bool]]:
        """Yield each `mod name;` in the file, which refers to another file.

        Each is its module path from this file, the paths where its file may be, and whether a `#[path]` attribute gave
        that.
        """
        waiting: list[tuple[Node, tuple[str, ...], str]] = [(self.root, (), folder)]
        while waiting:
            parent, around, inside = waiting.pop()
            for module in children(parent, "mod_item"):
                name, given = self.name_of(module), self.attributes_of(module).get("path", "").strip('"')
                given = given and posixpath.join(inside if around else posixpath.dirname(self.path), given)
                below = posixpath.join(inside, name)
                if body := self.body_of(module):
                    waiting.append((body, (*around, name), given or below))
                else:
                    yield (*around, name), [given] if given else [f"{below}.rs", f"{below}/mod.rs"], bool(given)

    def doc_tests(self) -> list[DocTest]:
        """Return the Rust code blocks in the file's doc comments."""
        from markdown_it import MarkdownIt

        comments = [comment for comment in descendants(self.root, *COMMENTS) if comment.child_by_field_name("doc")]
        markdown, found = MarkdownIt(), []
        for item, grouped in groupby(comments, _documented):
            lines = [
                line
                for comment in grouped
                for line in enumerate(
                    text_of(field_of(comment, "doc")).splitlines() or [""], span_of(comment).first_line
                )
            ]
            for block in markdown.parse(textwrap.dedent("\n".join(text for _, text in lines))):
                words = re.findall(r"[\w-]+", block.info)
                is_rust = "rust" in words or all(map(_RUSTDOC_WORD.fullmatch, words))
                if block.type in ("fence", "code_block") and block.map and is_rust:
                    found.append(DocTest(self._path_of(item), lines[block.map[0]][0], "ignore" in words))
        return found

    def _path_of(self, item: Node | None) -> str:
        """Return the name of an item within its file, such as `Stack::push`."""
        names = []
        while item:
            if item.type in (*self.functions, *self.types, "field_declaration", "enum_variant"):
                names.append(self.name_of(item))
            item = item.parent
        return "::".join(reversed(names))


def _under(attributes: dict[str, str], scope: Declared) -> Declared:
    """Return `scope`, marked as conditional if the attributes hold a `cfg` other than `cfg(test)`."""
    return scope if attributes.get("cfg", "(test)") == "(test)" else scope.conditional()


def _documented(comment: Node) -> Node | None:
    """Return the item that a doc comment documents."""
    if comment.child_by_field_name("inner"):
        return comment.parent
    item = comment.next_named_sibling
    while item and item.type in (*COMMENTS, "attribute_item"):
        item = item.next_named_sibling
    return item


def module_files(root: str, read: Callable[[str], bytes | None]) -> dict[tuple[str, ...], list[str]]:
    """Map each module path of a crate to its files, starting from the crate's root file.

    With `cfg`, one module may have several files.
    """
    found: dict[tuple[str, ...], list[str]] = {}
    waiting: list[tuple[tuple[str, ...], tuple[str, ...], bool]] = [((), (root,), True)]
    while waiting:
        module, (*above, path), owns_folder = waiting.pop()
        if path in above or len(above) > _DEEPEST_MODULE or (source := read(path)) is None:
            continue
        found.setdefault(module, []).append(path)
        folder = posixpath.dirname(path) if owns_folder or path.endswith("/mod.rs") else path.removesuffix(".rs")
        for names, places, is_given in Rust(path, source).module_declarations(folder):
            waiting += (((*module, *names), (*above, path, posixpath.normpath(place)), is_given) for place in places)
    return found

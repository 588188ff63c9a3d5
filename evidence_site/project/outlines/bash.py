"""Find the functions of shell scripts, and the tests of the Bats framework."""

import re
from functools import cached_property

from tree_sitter import Node

from evidence_site.project.outlines.grammar import Grammar, parse
from evidence_site.project.outlines.outline import Declared, Outline, Title
from evidence_site.project.outlines.syntax import children, descendants, field_of, lines_of, text_of

# `@test "title" {` is no shell. bats turns each such line into a function before the shell reads it, and so do we.
_TEST_LINE = re.compile(rb"^((?:\xef\xbb\xbf)?[ \t]*)@test[ \t]+(\S(?:.*?\S)??)[ \t]+\{(?=\s|$)", re.MULTILINE)
_TEST_COMMENT = re.compile(r"#\s*@test\s*")
_FOCUS_COMMENT = re.compile(r"#\s*bats \w+_tags=.*\bbats:focus\b")
_HOLE = re.compile(r"\$\{.*?\}|\$\(.*\)|\$\w+|`.*?`|\\.")


class Bash(Grammar):
    """A parsed shell script or Bats test file."""

    grammar = "tree_sitter_bash:language"
    functions = ("function_definition",)
    declarations = ("variable_assignment", "command")

    @cached_property
    def root(self) -> Node:
        def as_function(line: re.Match[bytes]) -> bytes:
            return (line[1] + b"_()").ljust(len(line[0]) - 1) + b"{"

        return parse(self.language(), _TEST_LINE.sub(as_function, self.source).replace(b"\r\n", b" \n"))

    @cached_property
    def _titles(self) -> dict[int, str]:
        """Map the byte offset of each `@test` line to its title as typed."""
        return {line.end(1): line[2].decode(errors="replace") for line in _TEST_LINE.finditer(self.source)}

    def name_of(self, node: Node) -> str:
        return "" if node.start_byte in self._titles else super().name_of(node)

    def tests(self) -> Outline:
        comments = descendants(self.root, "comment")
        found = Outline(exclusive=any(_FOCUS_COMMENT.match(text_of(comment)) for comment in comments))
        titles = dict(self._titles)
        for function in descendants(self.root, "function_definition"):
            typed = titles.pop(function.start_byte, None) or (self.name_of(function) if _is_marked(function) else "")
            if typed:
                declared = Declared().at(lines_of(function)).child(_title(typed), is_group=False)
                found.declared.append(declared if function.parent == self.root else declared.conditional())
        return found


def _is_marked(function: Node) -> bool:
    """Return whether a shell function has a `# @test` comment on its first line, which makes it a Bats test."""
    comments = children(field_of(function, "body"), "comment")[:1]
    return any(c.start_point[0] == function.start_point[0] and _TEST_COMMENT.fullmatch(text_of(c)) for c in comments)


def _title(typed: str) -> Title:
    """Turn a Bats title as typed into a `Title`, in which shell expansions match any text."""
    unquoted = typed[1:-1] if typed[0] in "\"'" and typed[0] == typed[-1] else typed
    return Title.with_wildcards(unquoted, _HOLE.split(re.sub(r'\\(["\'])', r"\1", unquoted)))

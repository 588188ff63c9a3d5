"""Reads reStructuredText, taking Sphinx's roles and directives for the text that they hold."""

import re
from collections.abc import Sequence
from typing import Any, cast

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

from evidence_site.project.documents.parsed import DocumentBuilder

_SETTINGS = {
    **dict.fromkeys(
        ("file_insertion_enabled", "raw_enabled", "doctitle_xform", "docinfo_xform", "warning_stream"), False
    ),
    "report_level": 5,
    "halt_level": 5,
    "_disable_config": True,
    "syntax_highlight": "none",
    "line_length_limit": 1_000_000,
}
_CODE = re.compile(
    r"code|sourcecode|code-block|doctest|test(?:code|output)|ipython|graphviz|math|mermaid|productionlist"
)
_SILENT = re.compile(
    r"toctree|index|highlight|literalinclude|contents|(?:\w+:)?(?:current)?module|test(?:setup|cleanup)"
)
_OPTION = re.compile(r":[\w-]+:(?: |$)")
_BLOCKS = {
    **dict.fromkeys(("paragraph", "line", "title", "subtitle", "rubric", "caption", "attribution"), "p"),
    **dict.fromkeys(("block_quote", "admonition", "topic", "sidebar", "footnote", "citation"), "blockquote"),
    **dict.fromkeys(("definition_list", "field_list", "option_list"), "dl"),
    **dict.fromkeys(("term", "field_name", "option_group"), "dt"),
    **dict.fromkeys(("definition", "field_body", "description"), "dd"),
    "bullet_list": "ul",
    "enumerated_list": "ol",
    "list_item": "li",
    "tgroup": "table",
    "row": "tr",
    "entry": "td",
    "thead": "thead",
    "tbody": "tbody",
}
_INLINE = {"emphasis": "em", "title_reference": "em", "strong": "strong", "literal": "code", "reference": "a"}
_INLINE |= {"superscript": "sup", "subscript": "sub"}
_UNSEEN = (nodes.comment, nodes.raw, nodes.system_message, nodes.substitution_definition, nodes.image, nodes.label)


class _AnyDirective(Directive):
    """Stands in for a directive that docutils does not know, and shows its content as prose, as code or not at all.

    The directive's argument and options arrive as the first lines of its content.
    """

    has_content = True

    def run(self) -> Sequence[nodes.Node]:
        argument = self.block_text.partition("\n")[0].partition(":: ")[2].strip()
        body = self.content[1:] if argument else self.content
        while body and (_OPTION.match(body[0]) or not body[0].strip()):
            body = body[1:]
        if _SILENT.fullmatch(self.name.lower()):
            return []
        if _CODE.fullmatch(self.name.lower()):
            return [nodes.literal_block("", "\n".join(body))]
        whole = nodes.block_quote()
        whole += nodes.rubric(
            "", "", nodes.strong("", f"{self.name} "), *self.state.inline_text(argument, self.lineno)[0]
        )
        self.state.nested_parse(body, self.content_offset + len(self.content) - len(body), whole)
        return [whole]


def _any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[nodes.Node], list[Any]]:
    """Stand in for a role that docutils does not know, and return the text that Sphinx would show for it."""
    shown = re.sub(r"(?<=\S)\s*<[^<>]*>\Z", "", text.replace("\0", "")).lstrip("!")
    shown = shown.rpartition(".")[2].lstrip("~") if shown.startswith("~") else shown.lstrip(".")
    is_words = name.lower() in ("ref", "doc", "term", "abbr", "guilabel", "dfn", "menuselection")
    node = nodes.inline(raw, shown) if is_words else nodes.literal(raw, shown)
    if target := re.search(r"(?<=\S)\s*<([^<>]*)>\Z", text):
        node["target"] = target[1]
    return [node], []


def read(text: str, builder: DocumentBuilder) -> None:
    """Give the builder the headings, blocks and text of a reStructuredText document."""
    for name in {name.lower() for name in re.findall(r"\.\. +([\w:.+-]+) ?::", text)}:
        if name not in en.directives or _CODE.fullmatch(name) or _SILENT.fullmatch(name) or name == "class":
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in re.findall(r":([\w.+-][\w:.+-]{0,60}):`", text)} - en.roles.keys():
        roles.register_local_role(name, cast(Any, _any_role))
    _DoctreeWalker(text.split("\n"), builder).walk(publish_doctree(text, settings_overrides=_SETTINGS), 0)


class _DoctreeWalker:
    """Passes the visible nodes of a docutils tree to a builder, keeping track of their line numbers."""

    def __init__(self, lines: list[str], builder: DocumentBuilder) -> None:
        self._lines, self._builder, self._line = lines, builder, 1

    def walk(self, node: nodes.Node, depth: int) -> None:
        """Pass a node and its children to the builder. `depth` is the number of sections around it."""
        builder = self._builder
        if isinstance(node, nodes.Text):
            builder.text(text := node.astext(), self._line)
            self._line += text.count("\n")
        if not isinstance(node, nodes.Element) or isinstance(node, _UNSEEN):
            return
        if isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline):
            self._line = node.line or self._line
        if isinstance(node, nodes.FixedTextElement):
            builder.code(node.astext(), self._line)
            return
        tag = "blockquote" if isinstance(node, nodes.Admonition) else _BLOCKS.get(node.tagname)
        if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            self._open_heading(node, node.parent["ids"], depth)
        elif tag:
            self._open_block(node, tag)
        elif node.tagname in _INLINE:
            builder.open_inline(_INLINE[node.tagname], node.get("refuri", ""))
        self._note_reference(node)
        for child in node.children:
            self.walk(child, depth + isinstance(node, nodes.section))
        if tag:
            builder.close()
        elif node.tagname in _INLINE:
            builder.close_inline()

    def _open_block(self, node: nodes.Element, tag: str) -> None:
        if isinstance(node, nodes.footnote | nodes.citation):
            self._builder.open(tag, kind="footnote", names=node["ids"])
        elif isinstance(node, nodes.Admonition):
            self._builder.open(tag, kind=node.tagname)
        elif tag == "td" and isinstance(node.parent.parent, nodes.thead):
            self._builder.open("th")
        else:
            self._builder.open(tag, node.get("start"))

    def _note_reference(self, node: nodes.Element) -> None:
        """Tell the builder what a node refers to, if it is a footnote's mark or a cross-reference."""
        if isinstance(node, nodes.footnote_reference | nodes.citation_reference):
            self._builder.refer_to_note(node.get("refid", ""))
        elif isinstance(node, nodes.reference) and "refid" in node:
            self._builder.link(f"#{node['refid']}")
        elif isinstance(node, nodes.Inline) and "target" in node:
            self._builder.link(node["target"])

    def _open_heading(self, title: nodes.title, names: list[str], depth: int) -> None:
        """Open a section's heading at its first line. docutils only gives the line of the underline."""
        underline = min(self._line, len(self._lines))
        has_overline = underline > 2 and self._lines[underline - 3].strip() == self._lines[underline - 1].strip()
        self._line = underline - 1
        self._builder.open_heading(names[0], title.astext(), depth, self._line - has_overline, tuple(names[1:]))

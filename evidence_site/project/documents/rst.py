"""Reads reStructuredText, taking Sphinx's roles and directives for the text that they hold."""

import re
from collections.abc import Sequence
from itertools import groupby, zip_longest
from textwrap import dedent
from typing import Any, cast

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

from evidence_site.model.specs import LeftOutReason
from evidence_site.project.documents.building import DocumentBuilder
from evidence_site.project.documents.directives import CODE_DIRECTIVE, SILENT_DIRECTIVE, split_options
from evidence_site.project.documents.html import HtmlReader

_SETTINGS = {
    **dict.fromkeys(
        ("file_insertion_enabled", "raw_enabled", "doctitle_xform", "docinfo_xform", "warning_stream"), False
    ),
    # A block that docutils objects to survives only inside its message.
    "report_level": 2,
    "halt_level": 5,
    "_disable_config": True,
    "syntax_highlight": "none",
    "line_length_limit": 1_000_000,
}
_DIRECTIVE = re.compile(r"\.\. +([\w:.+-]+) ?::(.*)")
_TABLE_BORDER = re.compile(r"\s*[-+=][-+= ]*")
_STRIKING_ROLES = frozenset(("del", "s", "strike", "strikethrough"))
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
_UNSEEN = (nodes.raw, nodes.image, nodes.label)
_ERROR_LEVEL = 3


class _AnyDirective(Directive):
    """Stands in for a directive that docutils does not know, and shows its content as prose, as code or not at all.

    The directive's argument and options arrive as the first lines of its content.
    """

    has_content = True

    def run(self) -> Sequence[nodes.Node]:
        name = self.name.lower()
        first, _, rest = self.block_text.partition("\n")
        argument = first.partition(":: ")[2].strip()
        options, option_lines = split_options(dedent(rest).split("\n"))
        body = self.content[bool(argument) + option_lines :]
        while body and not body[0].strip():
            body = body[1:]
        offset = self.content_offset + len(self.content) - len(body)
        whole: nodes.Element
        if SILENT_DIRECTIVE.fullmatch(name) or (name.endswith("module") and not body and "auto" not in name):
            whole = nodes.comment("", self.block_text, is_code=True, first_line=self.lineno)
        elif CODE_DIRECTIVE.fullmatch(name):
            whole = nodes.literal_block("", "\n".join(body), first_line=offset + 1)
        else:
            whole = nodes.block_quote(kind=name, given_id=options.get("id", ""))
            title = self.state.inline_text(argument, self.lineno)[0]
            whole += nodes.rubric("", "", nodes.strong("", f"{self.name} "), *title, first_line=self.lineno)
            self.state.nested_parse(body, offset, whole)
        return [whole]


def _any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[nodes.Node], list[Any]]:
    """Stand in for a role that docutils does not know, and return the text that Sphinx would show for it."""
    shown = re.sub(r"(?<=\S)\s*<[^<>]*>\Z", "", text.replace("\0", "")).lstrip("!")
    shown = shown.rpartition(".")[2].lstrip("~") if shown.startswith("~") else shown.lstrip(".")
    is_words = name.lower() in ("ref", "doc", "term", "abbr", "guilabel", "dfn", "menuselection")
    node = nodes.inline(raw, shown) if is_words else nodes.literal(raw, shown)
    if name.lower() in _STRIKING_ROLES:
        node = nodes.inline(raw, shown, classes=["strike"])
    if target := re.search(r"(?<=\S)\s*<([^<>]*)>\Z", text):
        node["target"] = target[1]
    return [node], []


def read(text: str, builder: DocumentBuilder, lines_before: int = 0) -> None:
    """Give the builder the headings, blocks and text of reStructuredText that starts after this many lines."""
    for name in {name.lower() for name in re.findall(r"\.\. +([\w:.+-]+) ?::", text)}:
        is_special = CODE_DIRECTIVE.fullmatch(name) or SILENT_DIRECTIVE.fullmatch(name) or name == "class"
        if name not in en.directives or is_special:
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in re.findall(r":([\w.+-][\w:.+-]{0,60}):`", text)} - en.roles.keys():
        roles.register_local_role(name, cast(Any, _any_role))
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    _DoctreeWalker(text.split("\n"), builder, lines_before).walk(tree, 0)


def _read_refused_directive(directive: re.Match[str], rest: str, line: int, builder: DocumentBuilder) -> None:
    """Read a directive that docutils objects to, or may not run. `rest` is its text below the first line."""
    name, argument, lines = directive[1].lower(), directive[2].strip(), dedent(rest).split("\n")
    options, option_lines = split_options(lines)
    body = "\n".join(lines[option_lines:])
    if name == "include":
        # A name in angle brackets is one of docutils' own lists of characters.
        if not argument.startswith("<") and not options.keys() & {"literal", "code"}:
            builder.include(argument, line)
    elif target := options.get("file") or options.get("url"):
        builder.include(target, line)
    elif name == "raw" and "html" in argument.split():
        html = HtmlReader(builder)
        html.read_block(body, line + option_lines + 1)
        html.close_all()
    elif name == "raw":
        builder.hide(body, line + option_lines + 1, LeftOutReason.CODE)
    else:
        builder.open("blockquote", kind=name)
        builder.title(name, line)
        read(f"{argument}\n" + "\n" * option_lines + body, builder, line - 1)
        builder.close()


def _read_malformed_table(text: str, first_line: int, builder: DocumentBuilder) -> None:
    """Read a table whose columns do not line up, by splitting its lines at the bars, or else at wide gaps."""
    builder.open("table")
    numbered = enumerate(text.split("\n"), first_line)
    for is_border, group in groupby(numbered, key=lambda one: bool(_TABLE_BORDER.fullmatch(one[1]))):
        if is_border:
            continue
        lines = [*group]
        is_grid = text.startswith("+")
        for row in [lines] if is_grid else ([one] for one in lines):
            builder.open("tr")
            split = (re.split(r"\|" if is_grid else " {2,}", one.strip("|")) for _, one in row)
            for cell in zip_longest(*split, fillvalue=""):
                builder.open("td")
                builder.text("\n".join(cell), row[0][0])
                builder.close()
            builder.close()
    builder.close()


class _DoctreeWalker:
    """Passes the visible nodes of a docutils tree to a builder, keeping track of their line numbers."""

    def __init__(self, lines: list[str], builder: DocumentBuilder, lines_before: int) -> None:
        self._lines, self._builder, self._lines_before = lines, builder, lines_before
        # The current line, counted within the file.
        self._line = lines_before + 1

    def walk(self, node: nodes.Node, depth: int) -> None:
        """Pass a node and its children to the builder. `depth` is the number of sections around it."""
        builder = self._builder
        if isinstance(node, nodes.Text):
            builder.text(text := node.astext(), self._line)
            self._line += text.count("\n")
        if not isinstance(node, nodes.Element) or isinstance(node, _UNSEEN) or "system-messages" in node["classes"]:
            return
        is_block = isinstance(node, nodes.TextElement) and not isinstance(node, nodes.Inline)
        if is_block and (line := node.get("first_line") or node.line):
            self._line = self._lines_before + line
        if isinstance(node, nodes.system_message):
            self._read_refused(node)
        elif isinstance(node, nodes.comment | nodes.substitution_definition):
            is_comment = isinstance(node, nodes.comment) and not node.get("is_code")
            text = node.astext() if isinstance(node, nodes.comment) else node.rawsource
            builder.hide(text, self._line, LeftOutReason.COMMENT if is_comment else LeftOutReason.CODE)
        elif isinstance(node, nodes.FixedTextElement):
            builder.code(node.astext(), self._line)
        else:
            self._walk_element(node, depth)

    def _walk_element(self, node: nodes.Element, depth: int) -> None:
        builder = self._builder
        tag = "blockquote" if isinstance(node, nodes.Admonition) else _BLOCKS.get(node.tagname)
        inline = _INLINE.get(node.tagname)
        if isinstance(node, nodes.inline) and _STRIKING_ROLES.intersection(node["classes"]):
            inline = "s"
        if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            self._open_heading(node, node.parent["ids"], depth)
        elif tag:
            self._open_block(node, tag)
        elif inline:
            builder.open_inline(inline, node.get("refuri", ""))
        self._note_reference(node)
        for child in node.children:
            self.walk(child, depth + isinstance(node, nodes.section))
        if tag:
            builder.close()
        elif inline:
            builder.close_inline()

    def _read_refused(self, message: nodes.system_message) -> None:
        """Read the block of reStructuredText that docutils replaced with this error message, if it replaced one."""
        text = "\n".join(block.astext() for block in message.findall(nodes.literal_block))
        first, _, rest = text.partition("\n")
        if not first.strip():
            return
        # A message's line may be anywhere in its block.
        near = min(message.get("line") or 1, len(self._lines))
        start = next((n for n in range(near, 0, -1) if first.strip() in self._lines[n - 1]), near)
        line = self._lines_before + start
        if directive := _DIRECTIVE.match(first):
            _read_refused_directive(directive, rest, line, self._builder)
        elif "table" in message.children[0].astext() and _TABLE_BORDER.fullmatch(first):
            _read_malformed_table(text, line, self._builder)
        elif message["level"] >= _ERROR_LEVEL and "title" in message.children[0].astext().lower():
            self._builder.title(" ".join(one for one in text.split("\n") if re.search(r"\w", one)), line)

    def _open_block(self, node: nodes.Element, tag: str) -> None:
        if isinstance(node, nodes.footnote | nodes.citation):
            self._builder.open(tag, kind="footnote", names=node["ids"])
        elif isinstance(node, nodes.Admonition):
            self._builder.open(tag, kind=node.tagname)
        elif tag == "td" and isinstance(node.parent.parent, nodes.thead):
            self._builder.open("th")
        else:
            self._builder.open(tag, node.get("start"), kind=node.get("kind", ""), given_id=node.get("given_id", ""))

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
        underline = min(self._line - self._lines_before, len(self._lines))
        has_overline = underline > 2 and self._lines[underline - 3].strip() == self._lines[underline - 1].strip()
        self._line = self._lines_before + underline - 1
        self._builder.open_heading(names[0], title.astext(), depth, self._line - has_overline, tuple(names[1:]))

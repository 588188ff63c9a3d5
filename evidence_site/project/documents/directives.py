"""What Sphinx's directives have in common, whether they are written in reStructuredText or in MyST Markdown."""

import re
from collections.abc import Sequence

# Directives whose content is shown as code. R Markdown and Quarto name a language in the same place.
CODE_DIRECTIVE = re.compile(
    r"code|sourcecode|code-block|code-cell|doctest|test(?:code|output)|ipython|graphviz|math|mermaid|productionlist"
    r"|r|python|julia|bash|sh|sql"
)
# Directives that show no text of their own.
SILENT_DIRECTIVE = re.compile(r"toctree|index|highlight|literalinclude|contents|test(?:setup|cleanup)")
_OPTION = re.compile(r":([\w-]+):(?: |$)(.*)")


def split_options(lines: Sequence[str]) -> tuple[dict[str, str], int]:
    """Return the `:name: value` options at the start of a directive's content, and how many lines they take."""
    options: dict[str, str] = {}
    for count, line in enumerate(lines):
        if not (option := _OPTION.match(line.strip())):
            return options, count
        options[option[1]] = option[2].strip()
    return options, len(lines)

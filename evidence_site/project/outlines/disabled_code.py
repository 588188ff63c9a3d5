"""Recognises tests and other definitions that were commented out, so that their links go to no other test."""

import re
from collections.abc import Iterable

_LONGEST_LINE = 400
_ATTRIBUTES = r"(?:(?:@[\w.]++(?:\([^)]*+\))?|#?\[[^\]]*+\])\s*+)*+"
_MODIFIER = r"(?:public|private|protected|internal|static|final|abstract|override|suspend|async|export|pub|await)\s++"
_BLOCK = r"(?:RSpec\.|t\.)?[xf]?(?:test|it|specify|describe|suite|context|feature|scenario|example)"
_PARAMETERS = r"(?:<.*>)?\((?:[^()]|\([^()]*\))*+"
# What follows a function's name: its parameters and the start of its body, or parameters that go on in the next line.
_SIGNATURE = rf"(?:\s*{_PARAMETERS}(?:$|\)(?:.*\{{|\s*(?:->|[:=])))|{_PARAMETERS}\)(?: throws .*)?$)"
# How a definition starts, in any of the languages. Each needs punctuation that a sentence would not have there.
_STARTS = (
    rf"(?:def|fn|fun|func(?: \(.*\))?|function|void|Task)\s+(?:\w+|`[^`]+`){_SIGNATURE}",
    r"def \w+[?!]?$",
    r"mod \w+ \{",
    r"(?:class|object) [A-Z_]\w*(?:\(.*|\s*:|\s*\{.*|\s+(?:<|:|extends|implements)\s.*)?$",
    # JavaScript, and Ruby with parentheses.
    rf"{_BLOCK}(?:\.\w+)*(?:\((?!\)|s\))|`)",
    # Ruby without them.
    rf"""{_BLOCK}\s+(?:\{{|do$|["'].*["']$|["':A-Z].*\s(?:do(?: \|.*\|)?$|\{{))""",
    r"\w+\.Run\([^)]",
    r"(?:\w+_)?TEST(?:_\w+)?\s*\(",
    # A function of C, Java or the shell, by the brace that opens its body.
    r"(?:[\w<>\[\],*:]+\s+)*\w+\s*\(\s*(?:void)?\)\s*(?:throws [\w., ]+)?\{",
)
_METHOD = rf"(?:{_MODIFIER})++[\w<>\[\],.]++\s++\w++{_SIGNATURE}"
_BATS_TEST = r"@test\s.*\{"
_DEFINITION = re.compile(rf"{_BATS_TEST}|{_ATTRIBUTES}(?:{_METHOD}|(?:{_MODIFIER})*+(?:{'|'.join(_STARTS)}))")
_MARKERS = re.compile(r"(?:[\s/*!]|#(?!\[))*")


def disabled_lines(lines: Iterable[tuple[int, str]]) -> set[int]:
    """Return the numbers of the lines that belong to a commented-out definition, among comment lines with no code
    between them. Each of `lines` has its number in the file, and its text with its indentation and comment markers.

    A definition has its first line, the lines directly above it, and the lines below it that are indented further.
    """
    disabled: set[int] = set()
    directly_above: list[int] = []
    definition_column: int | None = None
    for number, text in lines:
        text = text[:_LONGEST_LINE].expandtabs().rstrip().removesuffix("*/").rstrip()
        words = _MARKERS.sub("", text, count=1)
        column = len(text) - len(words)
        if directly_above and directly_above[-1] != number - 1:
            directly_above = []
        directly_above.append(number)
        if _DEFINITION.match(words):
            disabled.update(directly_above)
            directly_above = []
            definition_column = column if definition_column is None else min(column, definition_column)
        elif definition_column is not None and (column > definition_column or not words or words[0] in "{)"):
            # The brace that opens a body, or the end of a long signature, is as far left as the definition.
            disabled.add(number)
        else:
            definition_column = None
    return disabled

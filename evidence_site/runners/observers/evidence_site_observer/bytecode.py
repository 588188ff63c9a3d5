"""What a function's bytecode shows: the modules that it may reach, and whether it keeps a result for later calls."""

from __future__ import annotations

import sys

_loaded = set(sys.modules)
from opcode import opmap, opname  # noqa: E402

# A test may check which modules its own imports load.
for _name in set(sys.modules) - _loaded:
    del sys.modules[_name]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

# Words that stand for what the code does.
EVERY_MODULE, SETS_GLOBAL = "*", "="
# Before a string that may be a file's path.
PATH_MARK = "/"
_KEEPING_WORDS = ("cache", "memo", "lazy", "once", "singleton", "instances")
_PADDING = ("CACHE", "EXTENDED_ARG")
_ATTRIBUTE_SHIFT = 1 if sys.version_info >= (3, 12) else 0
_LONGEST_NAME = 200


def words_of(code: CodeType) -> set[str]:
    """The code's names and the parts of its dotted strings. Importing a loaded module leaves no trace but these."""
    constants = [item for value in code.co_consts for item in (value if isinstance(value, tuple) else (value,))]
    texts = [*code.co_names, *(text for text in constants if isinstance(text, str) and len(text) < _LONGEST_NAME)]
    words = {word for text in texts for word in text.replace(":", ".").split(".") if word.isidentifier()}
    words.update(PATH_MARK + text for text in texts if "." in text and text.isprintable() and not {*text} & {*" ,"})
    if "__import__" in words or {"sys", "modules"} <= words:
        words.add(EVERY_MODULE)
    if opmap["STORE_GLOBAL"] in code.co_code[::2]:
        words.add(SETS_GLOBAL)
    return words


def imports_anything(code: CodeType) -> bool:
    return opmap["IMPORT_NAME"] in code.co_code[::2]


def suggests_keeping(*names: str) -> bool:
    text = " ".join(names).lower()
    return any(word in text for word in _KEEPING_WORDS)


def is_caching_wrapper(code: CodeType) -> bool:
    """Such as `cached_property.__get__`, or a decorator of cachetools."""
    names = (code.co_filename.replace("\\", "/").rpartition("/")[2], getattr(code, "co_qualname", code.co_name))
    return code.co_name == "__get__" or suggests_keeping(*names, *code.co_freevars)


def keeps_results(code: CodeType) -> bool:
    """Whether it sets a global, fills a table that outlives the call, or is a getter that fills in its result."""
    operations = code.co_code[::2]
    if opmap["STORE_GLOBAL"] in operations:
        return True
    fills_table = opmap["STORE_SUBSCR"] in operations or "setdefault" in code.co_names
    sets_attribute = opmap["STORE_ATTR"] in operations and code.co_name != "__init__"
    outer_names = (*code.co_names, *code.co_freevars, *code.co_varnames[: code.co_argcount])
    if (fills_table and suggests_keeping(*outer_names)) or suggests_keeping(*code.co_freevars):
        return True
    if fills_table or (sets_attribute and code.co_argcount == 1):
        return _stores_for_later(code)
    return False


def _stores_for_later(code: CodeType) -> bool:
    """Return whether code writes into a global or enclosing table, or is a getter that returns what it just set."""
    operations = code.co_code[::2]
    steps = [(opname[op], value) for op, value in zip(operations, code.co_code[1::2]) if opname[op] not in _PADDING]
    stored = {value for name, value in steps if name == "STORE_ATTR"} if code.co_argcount == 1 else set()
    for (table, _), (last, value), (name, _) in zip(steps, steps[1:], steps[2:]):
        if name == "STORE_SUBSCR" and table in ("LOAD_GLOBAL", "LOAD_DEREF"):
            return True
        if name == "RETURN_VALUE" and last == "LOAD_ATTR" and value >> _ATTRIBUTE_SHIFT in stored:
            return True
    return False

"""Inspect a function's bytecode for the modules that it may use, and for signs that it caches its results."""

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
_CACHING_WORDS = ("cache", "memo", "lazy", "once", "singleton", "instances")
_PADDING = ("CACHE", "EXTENDED_ARG")
_ATTRIBUTE_SHIFT = 1 if sys.version_info >= (3, 12) else 0
_LONGEST_NAME = 200


def words_of(code: CodeType) -> set[str]:
    """Return the identifiers and possible file paths that a code object mentions, in its names and its strings.

    Using a module that is already imported leaves no other trace.
    """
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


def is_named_like_a_cache(*names: str) -> bool:
    """Return whether one of the names contains a word such as `cache`, `memo` or `lazy`."""
    text = " ".join(names).lower()
    return any(word in text for word in _CACHING_WORDS)


def is_caching_wrapper(code: CodeType) -> bool:
    """Return whether code looks like a wrapper that caches, such as `cached_property.__get__`."""
    names = (code.co_filename.replace("\\", "/").rpartition("/")[2], getattr(code, "co_qualname", code.co_name))
    return code.co_name == "__get__" or is_named_like_a_cache(*names, *code.co_freevars)


def may_cache_results(code: CodeType) -> bool:
    """Return whether a function may store a result for later calls, in a global, a table or an attribute."""
    operations = code.co_code[::2]
    if opmap["STORE_GLOBAL"] in operations:
        return True
    fills_table = opmap["STORE_SUBSCR"] in operations or "setdefault" in code.co_names
    sets_attribute = opmap["STORE_ATTR"] in operations and code.co_name != "__init__"
    outer_names = (*code.co_names, *code.co_freevars, *code.co_varnames[: code.co_argcount])
    if (fills_table and is_named_like_a_cache(*outer_names)) or is_named_like_a_cache(*code.co_freevars):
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

"""Generates the mutants of a source file, with the generator for the file's language."""

import posixpath
from collections.abc import Iterable

from evidence_site.challenge.breaks import Break
from evidence_site.challenge.grammar_edits import GoEdits, JavaScriptEdits
from evidence_site.challenge.python_edits import PythonEdits
from evidence_site.project.outlines import symbols_of
from evidence_site.project.outlines.symbols import Symbol

_LANGUAGES: dict[str, type[PythonEdits | GoEdits | JavaScriptEdits]] = {
    ".py": PythonEdits,
    ".go": GoEdits,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), JavaScriptEdits),
}


def is_breakable(path: str) -> bool:
    """Return whether mutants can be generated for this file, going by its extension."""
    return posixpath.splitext(path)[1] in _LANGUAGES


class Breakable:
    """A parsed source file for which mutants can be generated. A file that does not parse has none."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path, self.source, self.symbols = path, source, symbols_of(path, source)
        self._edits = _LANGUAGES[posixpath.splitext(path)[1]](path, source)
        self._known: dict[Symbol, list[Break]] = {}

    def functions(self, names: Iterable[str]) -> list[Symbol]:
        """Return the functions that are, or lie inside, the named symbols. The empty name is the whole file."""
        if not (symbols := self.symbols):
            return []
        return list({f: None for name in names for f in (symbols.functions_in(name) if name else symbols.functions)})

    def breaks_in(self, function: Symbol) -> list[Break]:
        """Return the mutants that change the body of this function."""
        if function not in self._known:
            self._known[function] = [Break(self.path, e, self.source, function) for e in self._edits.edits_in(function)]
        return self._known[function]

    def breaks_of_constants(self, names: Iterable[str]) -> list[Break]:
        """Return the mutants that change a constant in the named symbols, or anywhere for ""."""
        if not (symbols := self.symbols):
            return []
        spans = [symbol.whole for name in names for symbol in symbols.named(name)]
        edits = self._edits.edits_of_constants()
        inside = (edit for edit in edits if "" in names or any(s.start <= edit.start < s.end for s in spans))
        return [Break(self.path, edit, self.source) for edit in inside]

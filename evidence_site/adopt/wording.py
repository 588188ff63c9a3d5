"""Words a draft claim from its test's docstring or titles, and scores how well a text states a behaviour."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_NOISE = {"test", "tests", "spec", "suite"}
_PREAMBLE = re.compile(
    r"(?:this test |we |Test\w+ )?(?:tests?|testing|checks?|verif(?:y|ies)|ensures?|asserts?|makes? sure)"
    r"(?: to (?:ensure|check|verify|make sure))?(?: that| whether| if)?:? +",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.)\.(?: |$)| (?=>>>|:param|Args:)")
_CITATION = re.compile(
    r"https?://|#\d|\b(?:issues?|bugs?|gh|pr|ticket)\W?\d|\b(?:regression|todo|fixme)\b", re.IGNORECASE
)
_TEST_HELPER = re.compile(r"TestCase\b|\bassert[A-Z]\w+")
# Epytext's inline markup, such as L{URL.child} and C{None}.
_EPYTEXT = re.compile(r"\b[LCIB]\{([^{}]*)\}")
_ABOUT_TESTING = re.compile(r"^>>>|\btest(?:s|ing|ed)?\b", re.IGNORECASE)
_VERBS = frozenset(
    """
    should must can cannot cant will wont is are has have does doesnt do dont not never always
    accepts adds allows applies calls closes contains converts creates decodes defaults deletes emits encodes escapes
    expires fails falls finds gets gives handles ignores includes keeps leaves locks matches overrides panics parses
    passes preserves prevents produces raises reads refuses rejects removes replaces reports requires resolves respects
    retries returns sends sets skips sorts stops strips supports takes throws treats uses validates warns works writes
    yields
    """.split()  # noqa: SIM905
)
_CONDITIONS = frozenset("when if unless with without after before on for from only invalid empty missing".split())  # noqa: SIM905
_CHORES = frozenset(
    "smoke example examples benchmark bench fuzz repr helper misc coverage works work correctly properly".split()  # noqa: SIM905
)
# Without those that open an order to the reader.
_STATING_VERBS = _VERBS - {"do", "dont", "not", "never", "always"}
_PRIVATE = re.compile(r"\b_[a-z]|^test__| test__|(?i:internal|private|\bmock|regression|issue.?\d)")
_FILLERS = frozenset(("should", "a", "an", "the", "be"))
_ENDS_IN_S = re.compile("[^sui]s$")
_LONGEST = 160
_SMALL_WORDS = frozenset(
    """
    a an the of to in on at by for from with as or and if it its is are be been that this these which when can
    must should may shall will also any each all has have does do you your test tests
    s t doesn don but than so between same such into there their they them then just other
    """.split()  # noqa: SIM905
)


class Wording(NamedTuple):
    """The sentence proposed for a claim about a test, with a score by which such proposals are ranked."""

    sentence: str
    # For its id.
    words: list[str]
    # How much it reads as behaviour. Only the order means anything.
    score: float
    # A person wrote it as a sentence about public behaviour. A function's name never counts as one.
    is_sentence: bool = False


def words_of(name: str) -> list[str]:
    """Split a name in camelCase or snake_case into words, dropping those such as "test" at either end."""
    words: list[str] = _WORD.findall(name)
    while words and words[0].lower() in _NOISE:
        del words[0]
    while words and words[-1].lower() in _NOISE:
        del words[-1]
    return words


def significant_words(text: str) -> list[str]:
    """Return the words of a text or of code in lower case, without those that any sentence may have."""
    return [word for word in map(str.lower, words_of(text)) if word not in _SMALL_WORDS]


def wording_of(titles: Sequence[str], docstring: str, file_stem: str) -> Wording:
    """Make a sentence that says what a test checks, from its docstring, or else its title, or else its name.

    `titles` are those of the groups around the test, and then its own. A whole file has none.
    """
    *groups, title = [_spelled_out(title) for title in titles] or [""]
    groups = [group for group in groups if group]
    while len(groups) > 2 and len(", ".join([*groups, title])) > _LONGEST:
        del groups[1]
    subject = ", ".join(groups) or _spelled_out(file_stem)
    # A title is prose, as in `it("trims spaces")`, only if its author typed spaces in it.
    written_title = title if titles and " " in titles[-1] else ""
    for text in filter(None, (_first_sentence(_EPYTEXT.sub(r"\1", docstring)), written_title)):
        is_docstring = text != written_title
        words = _lower_words(text)
        opens_with_verb = _opens_with_verb(words)
        has_verb = opens_with_verb or _has_later_verb(words, is_docstring=is_docstring)
        if has_verb and len(words) > 1 and _is_about_public_behaviour(words, [*titles, text]):
            sentence = _with_subject(subject, text) if opens_with_verb else _capitalised(text)
            return Wording(sentence, _id_words(subject, title or text), score_of(text) + is_docstring, is_sentence=True)
    plain = title if words_of(title) else subject or "it"
    return Wording(_capitalised(plain), _id_words(subject, plain), 0)


def _opens_with_verb(words: Sequence[str]) -> bool:
    """Guess whether the first word of a test's title is a verb. Any word that ends in "s" is taken for one."""
    return bool(words) and (words[0] in _STATING_VERBS or bool(_ENDS_IN_S.search(words[0])))


def _has_later_verb(words: Sequence[str], *, is_docstring: bool) -> bool:
    """Guess whether the words of a test's title have a verb after their grammatical subject. In a docstring, any later
    word may be the verb.
    """
    if is_docstring:
        return any(word in _VERBS or _ENDS_IN_S.search(word) for word in words[1:])
    return not _STATING_VERBS.isdisjoint(words[1:-1])


def _is_about_public_behaviour(words: Sequence[str], texts: Sequence[str]) -> bool:
    """Guess whether a test is about what users see. `texts` are its titles, and last the sentence that describes it."""
    return _CHORES.isdisjoint(words) and not _PRIVATE.search(" ".join(texts)) and not _TEST_HELPER.search(texts[-1])


def _with_subject(subject: str, text: str) -> str:
    """Make a sentence by putting a subject before a text that starts with its verb."""
    first, _, rest = text.partition(" ")
    lowered = f"{first.lower()} {rest}".strip() if first.istitle() else text
    return _capitalised(f"{subject}{',' if ', ' in subject else ''} {lowered}".strip())


def _id_words(subject: str, title: str) -> list[str]:
    """Choose the words for a claim's id from a test's title. If the title has too few, the words of the sentence's
    subject go first.
    """
    words = [word for word in words_of(title) if word.lower() not in _FILLERS]
    return words if len(words) > 2 else list(dict.fromkeys([*_lower_words(subject)[-3:], *map(str.lower, words)]))


def _lower_words(text: str) -> list[str]:
    return [word.lower() for word in words_of(text.replace("'", ""))]


def _spelled_out(name: str) -> str:
    """Turn a test's name into plain words. A title that is already written as words is only tidied."""
    name = name.removesuffix("Case") if name.endswith("TestCase") else name
    if not re.fullmatch(r"\w+", name) or (name[0].islower() and not re.search("_|^test", name)):
        return " ".join(name.split()).rstrip(".:")
    return " ".join(word if word[1:2].isupper() else word.lower() for word in words_of(name))


def _first_sentence(docstring: str) -> str:
    """Return a docstring's first sentence without a preamble such as "Test that", or "" if it would make no claim."""
    paragraph = " ".join(re.split(r"\n\s*\n", docstring.strip())[0].split())
    sentence = _SENTENCE_END.split(paragraph)[0].rstrip(":").replace("``", "`")
    if preamble := _PREAMBLE.match(sentence):
        sentence = sentence[preamble.end() :]
    usable = len(sentence.split()) >= 3 and len(sentence) <= _LONGEST and sentence.isprintable()
    # One that still speaks of testing is about the test, and not about the code.
    return sentence if usable and not (_CITATION.search(sentence) or _ABOUT_TESTING.search(sentence)) else ""


def _capitalised(sentence: str) -> str:
    """Capitalise the first letter of a sentence, unless it starts with a name from the code."""
    first = sentence.partition(" ")[0].rstrip(":,")
    return sentence[0].upper() + sentence[1:] if first.isalpha() and first.islower() else sentence


def score_of(text: str) -> float:
    """Score how much a text reads as a statement of behaviour. Higher is better, and only the order matters."""
    words = _lower_words(text)
    score = min(len(words), 7) / 2 - max(len(words) - 18, 0) / 4
    if _VERBS.intersection(words) and len(words) > 3:
        score += 3
    if _CONDITIONS.intersection(words):
        score += 1
    if _CHORES.intersection(words) or _CITATION.search(text):
        score -= 4
    return score - sum(word.isdigit() for word in words) / 2

"""A first wording for the claim that a test stands behind, from its docstring, its titles or its name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_NOISE = {"test", "tests", "spec", "testcase", "suite"}
_PREAMBLE = re.compile(
    r"(?:this test |we |Test\w+ )?(?:tests?|testing|checks?|verif(?:y|ies)|ensures?|asserts?|makes? sure)"
    r"(?: to (?:ensure|check|verify|make sure))?(?: that| whether| if)?:? +",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.)\.(?: |$)| (?=>>>|:param|Args:)")
_CITATION = re.compile(
    r"https?://|#\d|\b(?:issues?|bugs?|gh|pr|ticket)\W?\d|\b(?:regression|todo|fixme)\b", re.IGNORECASE
)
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
_CHORES = frozenset("smoke example examples benchmark bench fuzz repr version helper misc coverage main".split())  # noqa: SIM905
_LONGEST = 200


class Wording(NamedTuple):
    sentence: str
    # For its id.
    words: list[str]
    # How much it reads as behaviour. Only the order means anything.
    score: float


def words_of(name: str) -> list[str]:
    return [word for word in _WORD.findall(name) if word.lower() not in _NOISE]


def wording_of(titles: Sequence[str], docstring: str, file_stem: str) -> Wording:
    """`titles` are those of the groups around the test, and then its own. A whole file has none."""
    *groups, title = [_spelled_out(title) for title in titles] or [""]
    groups = [group for group in groups if group][-2:]
    if documented := _first_sentence(docstring):
        subject = f"{groups[-1]}: " if groups and not _has_subject(documented) else ""
        sentence = _capitalised(subject + (documented[0].lower() + documented[1:] if subject else documented))
        return Wording(sentence, words_of(title or documented), _score(documented) + 1)

    subject = " ".join(groups) or _spelled_out(file_stem)
    own = [word.lower() for word in words_of(title)]
    if not own:
        sentence = f"{subject or 'It'} works as its tests expect"
    elif own[0] in _VERBS and own[0] != "not":
        sentence = f"{subject} {title[0].lower()}{title[1:]}"
    else:
        named = not groups and (_has_subject(title) or subject.lower() in title.lower())
        sentence = title if named or not subject else f"{subject}: {title}"
        if len(own) < 3 and _VERBS.isdisjoint(own):
            sentence += " works as its test expects"
    named_for = words_of(title) if len(own) > 2 else [*words_of(subject), *words_of(title)]
    return Wording(_capitalised(sentence.strip()), named_for, _score(title))


def _spelled_out(name: str) -> str:
    """A title that someone wrote as words stays as it is."""
    if not re.fullmatch(r"\w+", name) or (name[0].islower() and not re.search("_|^test", name)):
        return " ".join(name.split()).rstrip(".:")
    return " ".join(word if word[1:2].isupper() else word.lower() for word in words_of(name))


def _first_sentence(docstring: str) -> str:
    paragraph = " ".join(re.split(r"\n\s*\n", docstring.strip())[0].split())
    sentence = _SENTENCE_END.split(paragraph)[0].rstrip(":").replace("``", "`")
    if preamble := _PREAMBLE.match(sentence):
        sentence = sentence[preamble.end() :]
    usable = len(sentence.split()) >= 3 and len(sentence) <= _LONGEST and sentence.isprintable()
    return sentence if usable and not _CITATION.search(sentence) and not sentence.startswith(">>>") else ""


def _has_subject(text: str) -> bool:
    words = [word.lower() for word in words_of(text)]
    return bool(words) and words[0] not in _VERBS and not _VERBS.isdisjoint(words)


def _capitalised(sentence: str) -> str:
    """Unless it starts with a name from the code."""
    first = sentence.partition(" ")[0].rstrip(":,")
    return sentence[0].upper() + sentence[1:] if first.isalpha() and first.islower() else sentence


def _score(text: str) -> float:
    words = [word.lower() for word in words_of(text.replace("'", ""))]
    score = min(len(words), 7) / 2 - max(len(words) - 18, 0) / 4
    score += 3 if _VERBS.intersection(words) else 0
    score += 1 if _CONDITIONS.intersection(words) else 0
    score -= 4 if _CHORES.intersection(words) or _CITATION.search(text) else 0
    return score - sum(word.isdigit() for word in words) / 2

"""Guesses which sentences of an English document promise behaviour that a test could check.

The guess only chooses what `draft` and `link` offer. No verdict depends on it.
"""

import re

from evidence_site.project.documents.parsed import ParsedDocument


def _any_word(words: str) -> re.Pattern[str]:
    """Compile a pattern for any of these regular expressions as whole words. A `_` stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b", re.IGNORECASE)


# Sections that are about the project and its people, and not about what the software does.
_OTHER_SECTION = _any_word(
    r"""
    install\w* contribut\w* licen[cs]\w* copyright benchmarks? performance develop\w* testing running_(?:the_)?tests
    changelog history release\w* credits? acknowledg\w* thanks sponsor\w* donat\w* authors? maintainers? community
    related alternatives? similar see_also references contents roadmap todo motivation background contact citation
    conduct disclaimer building_from requirements_and_\w+ prerequisites getting_help more_info\w* links
    """
)
_FEATURE_SECTION = _any_word(r"features?|highlights|why|guarantees|capabilities")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")

# Verbs with which a sentence says what the software does.
_BEHAVIOUR = _any_word(
    r"""
    (?:accept|add|align|allow|call|check|compare|convert|create|decode|default|delete|detect|determine|disable|emit
    |enable|encode|enforce|ensure|escape|expand|expire|fail|fall|follow|generate|guarantee|handle|ignore|keep|leave|load
    |lock|normali[sz]e|omit|output|override|panic|parse|preserve|prevent|print|produce|raise|read|refuse|reject|remove
    |render|replace|report|resolve|respect|return|send|skip|sort|stop|strip|support|take|throw|treat|trim|truncate
    |validate|warn|wrap|write|yield)s
    (?:appl|retr|tr|specif|stringif|verif)ies matches passes does_not doesn't will won't never always automatically
    by_default the_default
    (?:is|are|be)_(?:\w+ly_|not_|also_)?(?!(?:us|design|intend|licen[cs]|inspir|bas|develop|maintain|test|recommend
    |document|describ|releas|publish|implement|deprecat|interest|requir|need|call|nam|ask|advis|encourag)ed)\w{2,}ed
    (?:and|or)_return (?:is|are|be)_(?:kept|thrown|left|read|set|sent|shown|split)
    """.replace("\n    |", "|")
)
# Words with which a sentence speaks of the project, of the document, or to the reader.
_OTHER_TALK = _any_word(
    r"""
    we our i my let's please see thanks welcome contribut\w* issues? pull_requests? licen[cs]e repository readme
    documentation docs examples? following_(?:code|snippet)s? below above(?=[.,:]) section benchmarks? pypi npm pip
    install\w* wheels? future planned recommend\w* useful hopefully probably might should you_(?:must|need|want|have)
    you'll you_will make_sure be_sure more_(?:information|details) was were
    helps? believed intends? convenient practical easy easier difficult coverage tested because
    """
)
# An order to the reader starts with one of these.
_ORDER = re.compile(r"(?:Use|Run|Add|Try|Check|Look|Read|Create|Import|Then|Now|First|Here|Consider|Just|To)\b")
_CONDITION = _any_word("if when unless otherwise only without instead default invalid empty missing")
_FEWEST_WORDS, _MOST_WORDS = 5, 50


def promise_score(document: ParsedDocument, place: int) -> float:
    """Score how much a document's statement at index `place` sounds like a commitment about the product's behaviour. It
    is 0 for not at all, and higher is more.
    """
    statement = document.statements[place]
    titles = [one.title for one in document.headings if one.first_line <= statement.line <= one.last_line]
    # The document's title is the project's name, which may be any word.
    if not statement.is_prose or any(map(_OTHER_SECTION.search, titles[1:])):
        return 0
    prose = " ".join("".join("code" if run.is_code else run.text for run in statement.runs).split())
    words = len(prose.split())
    is_only_link = all(any(tag.startswith(("<a", "<span")) for tag in run.tags) for run in statement.runs)
    if is_only_link or _is_other_talk(prose):
        return 0
    is_item = bool(_LIST_ITEM.match(document.lines[statement.line - 1]))
    if is_item and titles and _FEATURE_SECTION.search(titles[-1]) and words > 2 and not prose.endswith(":"):
        return 3
    if not _is_whole_statement(prose, is_item=is_item) or _ORDER.match(prose) or not _BEHAVIOUR.search(prose):
        return 0
    return 1 + bool(_CONDITION.search(prose)) + any(run.is_code for run in statement.runs) - prose.endswith(":") / 2


def _is_other_talk(prose: str) -> bool:
    """Return whether a sentence is too long to be one promise, asks a question, or is not about the product."""
    return len(prose.split()) > _MOST_WORDS or prose.endswith("?") or bool(_OTHER_TALK.search(prose))


def _is_whole_statement(prose: str, *, is_item: bool) -> bool:
    """Return whether a sentence or list item says something by itself, and is no fragment or short introduction."""
    words = len(prose.split())
    is_sentence = words >= _FEWEST_WORDS and (is_item or prose.endswith((".", ":", ")", "!")))
    # With so few words, what ends in a colon only introduces a list or an example.
    is_lead_in = prose.endswith(":") and words < 2 * _FEWEST_WORDS
    is_fragment = prose[:1].islower() and not is_item and _BEHAVIOUR.match(prose)
    return is_sentence and not is_lead_in and not is_fragment

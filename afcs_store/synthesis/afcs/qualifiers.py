"""Negation, hedges, attribution and conditions: the words whose loss turns a truth into a lie."""

import re
from functools import lru_cache

from afcs_store.synthesis.english import NEGATION
from afcs_store.synthesis.terms import spans

_KINDS = {
    "negation": NEGATION,
    "hedge": re.compile(
        r"\b(?:[Pp]robabl[ey]|[Pp]ossibl[ey]|[Pp]erhaps|(?:un)?likely|may|might|maybe|seem(?:s|ed)?"
        r"|[Pp]resumably|[Aa]pparently|[Aa]rguably|[Pp]otentially|appear(?:s|ed)? to"
        r"|[cw]ould have|considered|regarded|reckoned|deemed|viewed as|seen as"
        r"|(?:thought|believed|estimated|expected|presumed|assumed|planned|intended) to)\b"
    ),
    "attribution": re.compile(
        r"\b(?:according to|alleged(?:ly)?|reported(?:ly| to)|supposedly|purported(?:ly)?|rumou?red"
        r"|claim(?:s|ed|ing)? (?:to|that)|accus(?:ed|ing)|denie[sd]|proposed to|sa(?:y|ys|id|ying)"
        r"|t(?:old|ells) [^,;]{1,60} that"
        r"|(?:criticism|theory|view|belief|hypothesis|idea|speculation|suggestion)s? that"
        r"|(?:argu|believ|suggest|stat|speculat|assert|propos|think|thought|report|contend|maintain"
        r"|hold|held|wrote|writ|predict|felt|conclud|declar|insist|theori[sz]|estimat|recall|opin)"
        r"(?:e?s|e?d|e|ing)?(?: that|:|,? (?=[\"“])))(?!\w)"
    ),
    "condition": re.compile(r"\b(?:if|unless|provided that|as long as)\b"),
}
_CLAUSE_BREAK = re.compile(r"[,;:()—]|\b(?:but|although|while|whereas|because)\b")
_SENTENCE_BREAK = re.compile(r";|\b(?:but|although|whereas)\b")
_TRAILING_SOURCE = re.compile(r", according to |[\"”],? (?:\w+ ){0,3}(?:said|says|wrote)\b")
_SPEECH = re.compile(
    r'["“](?=\w)(?:[^"“”]* (?:is|are|was|were)|(?:[^"“”\s]+ ){3,}?[a-z]+ [a-z]+) [^"“”]*["”]'
)
"""A quoted clause, or six quoted words or more. The lower-case words tell it from a title."""
_FIRST_PERSON = re.compile(r"(?:^|[a-z,.] )I (?:am|was|have|had|felt|think|\w+ed)\b| my [a-z]")
_QUOTED = re.compile(r'["“][^"“”]*["”]')
_SUPERLATIVE = re.compile(r"(?:\bthe|'s) (?:first|last|only|most|\w{3,}est)\b")


@lru_cache(20_000)
def qualifiers(text: str) -> frozenset[str]:
    if "\n" in text:  # its lines have mostly been seen
        return frozenset().union(*map(qualifiers, text.split("\n")))
    # Three times as fast as ignoring case. Only a hedge needs it: "May" is none.
    lower = text.lower()
    found = [k for k, words in _KINDS.items() if words.search(text if k == "hedge" else lower)]
    return frozenset(found)


def governing(sentence: str, value: str) -> frozenset[str]:
    """The qualifiers that reach a value.

    Negation and hedges end with their clause. Attribution and conditions reach over commas.
    """
    if not qualifiers(sentence) and not _TRAILING_SOURCE.search(sentence):
        return frozenset()
    end = max((end for _, end in spans(sentence, value)), default=len(sentence))
    near = qualifiers(_CLAUSE_BREAK.split(sentence[:end])[-1])
    far = qualifiers(_SENTENCE_BREAK.split(sentence[:end])[-1])
    if _TRAILING_SOURCE.search(_SENTENCE_BREAK.split(sentence[end:])[0]):
        far |= {"attribution"}
    return near | (far & {"attribution", "condition"})


def unquotes(statement: str, sentence: str, value: str) -> bool:
    """Whether a statement gives somebody's quoted words as its own."""
    if "attribution" in qualifiers(statement) or _QUOTED.search(statement):
        return False
    if _FIRST_PERSON.search(_QUOTED.sub("", sentence)):
        return True  # a block quotation has no marks
    opens = re.search(r': ["“](?:\S+ ){3}', sentence)
    if opens and not spans(sentence[: opens.start()], value):
        return True  # it can hold further marks, so its end is not looked for
    is_quoted = any(spans(speech[0], value) for speech in _SPEECH.finditer(sentence))
    return is_quoted and not spans(_SPEECH.sub("", sentence), value)


def widens_superlative(statement: str, sentence: str) -> bool:
    """Whether "the first mayor of Osk to be born there" has become "the first mayor of Osk"."""
    ending = " ".join(statement.rstrip(".").split()[-2:])
    restricted = rf"{re.escape(ending)} (?:to|that|who|since|outside|among|of|in(?! \d))\b"
    return bool(_SUPERLATIVE.search(statement) and re.search(restricted, sentence))

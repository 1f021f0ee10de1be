"""Negation, hedges, attribution and conditions: the words whose loss turns a truth into a lie."""

import re

from afcs_store.synthesis.english import NEGATION
from afcs_store.synthesis.terms import spans

_KINDS = {
    "negation": NEGATION,
    "hedge": re.compile(
        r"\b(?:[Pp]robabl[ey]|[Pp]ossibl[ey]|[Pp]erhaps|(?:un)?likely|may|might|maybe|seem(?:s|ed)?"
        r"|[Pp]resumably|[Aa]pparently|[Aa]rguably|appear(?:s|ed)? to|could have"
        r"|(?:thought|believed|estimated|expected|presumed|assumed) to)\b"
    ),
    "attribution": re.compile(
        r"\b(?:according to|alleged(?:ly)?|reported(?:ly| to)|supposedly|purportedly|said to"
        r"|claim(?:s|ed)? (?:to|that)|rumou?red|accused|denie[sd]"
        r"|(?:argue|believe|suggest|state|speculate|assert|propose|say|said|think|thought|report"
        r"|contend|maintain|hold|held|wrote|predict)(?:s|e?d)? that)\b",
        re.IGNORECASE,
    ),
    "condition": re.compile(r"\b(?:if|unless|provided that|as long as)\b", re.IGNORECASE),
}
_CLAUSE_BREAK = re.compile(r"[,;:()—]|\b(?:but|although|while|whereas|because)\b")
_SENTENCE_BREAK = re.compile(r";|\b(?:but|although|whereas)\b")


def qualifiers(text: str) -> set[str]:
    return {kind for kind, words in _KINDS.items() if words.search(text)}


def governing(sentence: str, value: str) -> set[str]:
    """The qualifiers that stand before a value and reach it.

    Negation and hedges end with their clause. Attribution and conditions reach over commas.
    """
    end = max((end for _, end in spans(sentence, value)), default=len(sentence))
    near = qualifiers(_CLAUSE_BREAK.split(sentence[:end])[-1])
    far = qualifiers(_SENTENCE_BREAK.split(sentence[:end])[-1])
    return near | (far & {"attribution", "condition"})

"""The English words that `terms` knows. Other languages are compared word for word."""

import re


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


MONTHS = _words(
    "january february march april may june july august september october november december"
)
DATE_WORDS = frozenset((*MONTHS, "bc", "bce", "ad", "ce", "centuri"))
PRONOUN = re.compile(r"\b(?:he|she|it|they|his|her|its|their|him|them)\b", re.IGNORECASE)

_FUNCTION_WORDS = frozenset(
    _words("""
    a an the this that these those he she it they his her its their him them we you i our your
    is are was were be been being am has have had having do does did will would shall should can
    could may might must of in on at to for from by with as into onto upon and or but so than then
    also too there here which who whom whose what when where why how while whereas both such s
    """)
)
_COUNTS = _words("""
    two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty
    """)
_SAME = {
    **{word: str(count) for count, word in enumerate(_COUNTS, start=2)},
    **{month[:3]: month for month in MONTHS if month[:3] not in ("mar", "may")},
    **{month: month for month in MONTHS},
    "sept": "september",
    "percent": "%",
    **dict.fromkeys(("born", "birth"), "born"),
    **dict.fromkeys(("died", "death"), "died"),
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), "metre"),
    **dict.fromkeys(("km", "kilometre", "kilometres", "kilometer", "kilometers"), "km"),
    **dict.fromkeys(("ft", "foot", "feet"), "ft"),
    "zero": "0",
}
_OPENERS = frozenset(
    _words("""
    about after afterward afterwards again against all along although among another any around back
    because before besides between beyond born despite each earlier even ever every few first
    furthermore hence however if instead just known last later like many meanwhile more moreover
    most much nevertheless next no not now nowadays often once one only other others out over
    overall people perhaps plus second several since some sometimes soon still thereafter therefore
    though through throughout thus today together under unlike until up whether within without yet
    """)
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")


def stem(word: str) -> str | None:
    """A lower-case word without its ending, or `None` for a function word."""
    word = word.removesuffix("'s")
    if word in _FUNCTION_WORDS:
        return None
    if word in _SAME:
        return _SAME[word]
    bare = _ENDING.sub("", word)
    return bare[:-1] + "i" if len(bare) > 3 and bare.endswith("y") else bare


def can_open(word: str) -> bool:
    """Whether the word is one that commonly opens a sentence, rather than a name."""
    return word.lower() in _OPENERS or (len(word) > 5 and word.endswith(("ly", "ing", "ed")))

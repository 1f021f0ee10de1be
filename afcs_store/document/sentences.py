"""Cuts a paragraph into sentences, and tells which paragraphs are dense with numbers."""

import re
from collections.abc import Iterator
from heapq import merge

import sentencex

from afcs_store.document.text import names

_NUMBER = re.compile(r"[0-9][0-9,.]*")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9][,.]?")
_CHARACTERS_PER_NUMBER = 130
_ENUMERATOR = re.compile(r"[0-9]{1,3}\.")
_BEFORE_NAME = names(
    "Bvt, Brig, Cpl, Pvt, Cdr, Cmdr, Fr, Hon, Rt, Rev, Mt, Ft, Ste, v, vs, cf, viz, lit, transl"
)
_BEFORE_NUMBER = names(
    "vol, vols, no, nos, op, art, ch, p, pp, fig, figs, c, ca, fl, approx, est, rs, b, d, r, m"
)
_LAST_WORD = re.compile(r"\b(\w+)\.$")
_TIME_ZONE = re.compile(r"(?<=\b[ap]\.m\.) (?:[A-Z]{2,4}\b|Eastern|Pacific|Central)")
_FRENCH_ABBREVIATION = re.compile(r"\b(?:MM?|Mgr|St|av|apr|env)\. ")
_GERMAN_ORDINAL = re.compile(
    r"(?:\b(?i:d(?:e[mnrs]|ie|as)|[aiv]o?m|zu[mr]|beim|ins|(?:s?ein|ihr|jed|dies)\w*|als)"
    r"|\. (?:und|bis)) [0-9]{1,3}\. "
    r"|[0-9IVX]\. (?:Jahrh|Jahrt|Jh|Welt|Armee|Bundesliga|Liga|Platz|FC|Auflage)"
)
_NOT_ENDINGS = {"fr": _FRENCH_ABBREVIATION, "de": _GERMAN_ORDINAL}
_OPENERS = "The|It|Its|In|He|She|They|This|These|There|His|Her|Their|However|After|At|On|An?"
_MISSED_STOP = re.compile(
    r"\.(?:(?:(?<=\d [mlgt]\.)|(?<=\d (?:mi|ft|in|yd|lb|oz|km|cm|mm|kg|ha)\.))(?= [A-Z][a-z ])"
    rf"|(?<=[a-z]{{2}}\.)[)\]](?= [A-Z][a-z ])|(?<= [a-zA-Z]\.)(?= (?:{_OPENERS}) [a-z0-9]))"
)
"""The splitter misses these: after a unit, a closing bracket, or a single letter."""
_STOP_BEFORE_DIGIT = re.compile(r"。(?<=\D。)(?=\d)")
"""The splitter takes this for a decimal point, but many a sentence opens with a year."""
_BRACKETS = re.compile(r"「[^「」]{0,400}」|『[^『』]{0,200}』|（[^（）]{0,200}）")
_QUOTATIVE = ("と", "って", "の", "を", "が", "は", "、", "など")
"""After a Japanese quotation, these go on with the sentence that it stands in."""
_ASIDE = re.compile(r" \([^()]{0,400}+(?:\([^()]{0,99}+\)[^()]{0,200}+)*+\)(?:[,;]| [a-z])")
_LONGEST_ABBREVIATION = 8
_WINDOW = 20_000
"""The splitter's time grows faster than its input, so it gets a long paragraph in parts."""


def sentences(paragraph: str, language: str, title: str = "") -> Iterator[tuple[int, str]]:
    """Yield each sentence with its offset. At most one space lies between two."""
    start = 0
    stops = _STOP_BEFORE_DIGIT if "。" in paragraph else _MISSED_STOP
    missed = [stop.end() for stop in stops.finditer(paragraph)]
    found = _boundaries(paragraph, language)
    whole = _unbroken(paragraph, language, title)
    for end in merge(found, missed) if missed else found:
        is_inside = not start < end < len(paragraph) or end in whole
        if not is_inside and not _carries_on(paragraph, start, end):
            yield start, paragraph[start:end]
            start = end + (paragraph[end] == " ")
    yield start, paragraph[start:]


def _unbroken(paragraph: str, language: str, title: str) -> set[int]:
    """Return the offsets inside the page's title, a bracket or a language's own abbreviation."""
    patterns = [_BRACKETS] if language in ("ja", "zh") else []
    if language in _NOT_ENDINGS:
        patterns.append(_NOT_ENDINGS[language])
    name = title.partition(" (")[0]
    if ("!" in name or "?" in name or ". " in name) and name in paragraph:
        patterns.append(re.compile(re.escape(name)))
    if not patterns:
        return set()
    spans = (found.span() for pattern in patterns for found in pattern.finditer(paragraph))
    return {offset for start, end in spans for offset in range(start + 1, end)}


def _boundaries(paragraph: str, language: str) -> Iterator[int]:
    for offset in range(0, len(paragraph), _WINDOW):
        window = paragraph[offset : offset + _WINDOW]
        end = 0
        for piece in sentencex.segment(language, window)[:-1]:
            sentence = piece.strip()
            if sentence and (start := window.find(sentence, end)) >= 0:
                end = start + len(sentence)
                yield offset + end


def _carries_on(paragraph: str, start: int, end: int) -> bool:
    """Whether a boundary that the splitter found is none."""
    if paragraph[end] != " ":
        is_quoted = paragraph[end - 1] in "」』）" and paragraph.startswith(_QUOTATIVE, end)
        return is_quoted or (paragraph[end].isascii() and paragraph[end - 1].isascii())
    following = paragraph[end + 1]
    if following == "(" and _ASIDE.match(paragraph, end):
        return True
    # Text that is all in lower case still has sentences.
    if following in ",;:)]=" or (following.islower() and not paragraph[start].islower()):
        return True
    if _ENUMERATOR.fullmatch(paragraph, start, end):
        return True
    last = _LAST_WORD.search(paragraph, max(0, end - _LONGEST_ABBREVIATION), end)
    word = last[1] if last else ""
    if following.isdigit() and word.lower() in _BEFORE_NUMBER:
        return True
    return word in _BEFORE_NAME or (word == "m" and _TIME_ZONE.match(paragraph, end) is not None)


def is_numeric(paragraph: str) -> bool:
    """Years count half, since a plain narrative is full of them."""
    numbers = _NUMBER.findall(paragraph)
    if len(numbers) < 3:
        return False
    weight = sum(0.5 if _YEAR.fullmatch(number) else 1 for number in numbers)
    return weight >= max(3, len(paragraph) / _CHARACTERS_PER_NUMBER)

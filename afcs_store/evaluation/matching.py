"""Text as words that can be compared. No recipe's own checks are used to measure it."""

import re
import unicodedata
from functools import lru_cache

from afcs_store.synthesis import english

_ARTICLES = frozenset({"a", "an", "the"})
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_POINT = re.compile(r"(?<=\d)\.(?=\d)")


def words(text: str) -> list[str]:
    """The words without articles, unless they are all there is: a cell can be "A" for away."""
    found = all_words(text)
    return [word for word in found if word not in _ARTICLES] or found


def all_words(text: str) -> list[str]:
    """Letters and digits without case or accents. The power in "km²" is a word of its own."""
    plain = unicodedata.normalize("NFKD", re.sub("(?=[²³])", " ", text))
    letters = "".join(c for c in plain if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters.casefold())


def plain_words(text: str) -> list[str]:
    """`words`, with each number as one word, so that neither 3.5 nor 3,500 holds 3."""
    return words(_POINT.sub("p", _THOUSANDS.sub("", text)))


def phrase(text: str) -> str:
    """The plain words between spaces, so that `in` matches only whole words."""
    return f" {' '.join(plain_words(text))} "


def stems(text: str) -> tuple[str, ...]:
    """The words without case, accents, endings and function words."""
    return tuple(filter(None, map(_stem, plain_words(text))))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str | None:
    return word if word == "may" else english.stem(word)  # a month, and also a function word

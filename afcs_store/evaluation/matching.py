"""When a gold entry counts as found. The rules use none of any recipe's own checks."""

import re
import unicodedata
from collections.abc import Iterable

from afcs_store.evaluation.gold import Wanted

STATEMENT_SHARE = 0.8
"""Of a gold statement's words, which one text must have."""

_ARTICLES = frozenset({"a", "an", "the"})


def words(text: str) -> list[str]:
    """The words without articles, unless they are all there is: a cell can be "A" for away."""
    found = _all_words(text)
    return [word for word in found if word not in _ARTICLES] or found


def _all_words(text: str) -> list[str]:
    """Letters and digits without case or accents. The power in "km²" is a word of its own."""
    plain = unicodedata.normalize("NFKD", re.sub("(?=[²³])", " ", text))
    letters = "".join(c for c in plain if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters.casefold())


def has_entry(texts: Iterable[str], wanted: Wanted) -> bool:
    """Whether one text has the answer's words in a row, or most words of the statement."""
    if wanted.answer is not None:
        phrase = f" {' '.join(words(str(wanted.answer)))} "
        return any(phrase in f" {' '.join(words(text))} " for text in texts)
    said = set(words(wanted.statement or ""))
    return any(len(said.intersection(words(text))) >= STATEMENT_SHARE * len(said) for text in texts)


def has_cell(texts: Iterable[str], cell: str) -> bool:
    """Whether the texts have every word of a cell between them, since it may hold many values."""
    return {word for text in texts for word in _all_words(text)}.issuperset(words(cell))

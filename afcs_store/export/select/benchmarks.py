"""Recognise a benchmark's questions in a text: by their words, or by their subject and answer.

Shared n-grams cannot tell a question from a statement, because benchmarks word their questions
from the same articles. So a copy needs the whole question with its question mark: in "Lang, who was
the director of Metropolis, left" nothing ends where "Who was the director of Metropolis?" does.

Other wordings are found without a model, as a text on the question's subject that gives its answer.
What links the two is not compared, so this errs towards a match.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

from msgspec import Struct
from rapidfuzz.distance import Indel

from afcs_store.sources.questions import Question

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words. Each character counts as one."""
WORD = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}?]")
ACCENT = re.compile(r"[\u0300-\u036f]")
THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
QUALIFIER = re.compile(r" \(.*\)$|, .*")
CODE = re.compile(r"[A-Za-z]{1,3}")
"""An alias such as India's "IN", which says nothing where it is only a part of a text."""

FEWEST_WORDS = 3
LONG_QUESTION = 10
"""From this many words on, a question is still itself after a small change."""
NEAR_COPY = 0.85
SAME_ANSWER = 0.75
"""The share of the shorter answer's words that the longer must have."""

Words = tuple[str, ...]


class Item(Struct, frozen=True, eq=False):
    """A benchmark's question, cut into words."""

    benchmark: str
    text: str
    words: Words
    """Up to the last question mark, and so without instructions such as "Give the year."."""
    names: frozenset[str]
    """Its names and numbers. With any of them changed, it is another question."""
    titles: tuple[str, ...]
    answers: frozenset[Words]
    clues: tuple[frozenset[str], ...]
    """For each answer, the words that the question does not give away."""

    def is_asked_in(self, words: Words) -> bool:
        if _holds(words, self.words):
            return True
        return len(self.words) > LONG_QUESTION and any(
            self.names.issubset(asked)
            and Indel.normalized_similarity(self.words, asked) >= NEAR_COPY
            for asked in _before_question_marks(words, len(self.words))
        )

    def has_answer(self, answer: str) -> bool:
        """Whether this is its answer, a part of that, or that and more."""
        words = _words(answer)
        own = set(words).difference(self.words)
        return words in self.answers or any(
            own and len(own & clue) >= SAME_ANSWER * min(len(own), len(clue)) for clue in self.clues
        )

    def is_answered_in(self, words: Words) -> bool:
        return any(clue.issubset(words) for clue in self.clues)


class Benchmarks:
    """Questions, filed under their rarest words so that a text meets only a few."""

    def __init__(self, questions: Iterable[tuple[str, Question]]) -> None:
        self._items = [_parse(benchmark, question) for benchmark, question in questions]
        self._titled: dict[Words, list[Item]] = defaultdict(list)
        self._using: dict[str, list[Item]] = defaultdict(list)
        for item in self._items:
            for title in item.titles:
                self._titled[_words(title)].append(item)
            for word in dict.fromkeys(item.words):
                self._using[word].append(item)
        self._on_article = lru_cache(1024)(self._find_on_article)

    def asked_in(self, text: str, question: str | None = None) -> Item | None:
        """The question that a sample reproduces. The sample's own may lack the question mark."""
        words = _words(f"{text} {question}?" if question else text)
        pairs = filter(self._by_pair.__contains__, pairwise(words))
        suspects = (item for pair in pairs for item in self._by_pair[pair])
        return next((item for item in suspects if item.is_asked_in(words)), None)

    def reworded_by(self, title: str, text: str, answer: str) -> Item | None:
        """A question on the subject of this text which has this answer."""
        return next((x for x in self._on_subject(title, text) if x.has_answer(answer)), None)

    def answered_in(self, title: str, text: str) -> Item | None:
        """A question on the subject of this text whose answer stands anywhere in it."""
        items = self._on_subject(title, text)
        words = _words(text) if items else ()
        return next((item for item in items if item.is_answered_in(words)), None)

    def drawn_from(self, title: str) -> Item | None:
        """A question that lists this article, or that lists none and names it."""
        listing = self._titled.get(_words(title), [])
        return next((x for x in self._on_article(title) if x in listing or not x.titles), None)

    def _on_subject(self, title: str, text: str) -> list[Item]:
        """The questions on a text's article, and those whose subject the text names."""
        names = _names(text)
        filed = (entry for word in sorted(names) for entry in self._by_name.get(word, ()))
        return [*self._on_article(title), *(item for subject, item in filed if subject <= names)]

    def _find_on_article(self, title: str) -> list[Item]:
        name = _words(QUALIFIER.sub("", title))
        suspects = min((self._using.get(word, []) for word in name), key=len, default=[])
        naming = (
            item
            for item in suspects
            if _holds(item.words, name) and (item.names.intersection(name) or item.text.islower())
        )
        return [*self._titled.get(_words(title), ()), *naming]

    @cached_property
    def _by_pair(self) -> dict[tuple[str, str], list[Item]]:
        counts = Counter(pair for item in self._items for pair in pairwise(item.words))
        filed = defaultdict(list)
        for item in self._items:
            if len(item.words) >= FEWEST_WORDS:
                # One changed word breaks two pairs, so a near copy is filed under more.
                places = 5 if len(item.words) > LONG_QUESTION else 1
                for pair in sorted(pairwise(item.words), key=counts.__getitem__)[:places]:
                    filed[pair].append(item)
        return dict(filed)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[frozenset[str], Item]]]:
        filed = defaultdict(list)
        for item in self._items:
            subjects = {item.names, *(_names(QUALIFIER.sub("", title)) for title in item.titles)}
            for subject in subjects:
                if words := sorted(word for word in subject if not word.isdigit()):
                    rarest = min(words, key=lambda word: len(self._using.get(word, ())))
                    filed[rarest].append((subject, item))
        return dict(filed)


def _parse(benchmark: str, question: Question) -> Item:
    text = unicodedata.normalize("NFKC", question.text)
    asked = text[: text.rindex("?") + 1] if "?" in text else text
    words = _words(asked)
    telling = [*question.aliases[:1], *(x for x in question.aliases[1:] if not CODE.fullmatch(x))]
    clues = (frozenset(_words(alias)).difference(words) for alias in telling)
    return Item(
        benchmark=benchmark,
        text=question.text.replace("\0", ""),  # which Postgres cannot hold
        words=words,
        names=_names(WORD.sub("", asked, count=1)),  # the first word has a capital anyway
        titles=question.titles,
        answers=frozenset(filter(None, map(_words, question.aliases))),
        clues=tuple(filter(None, clues)),
    )


def _words(text: str) -> Words:
    return tuple(WORD.findall(_plain(text).casefold()))


def _names(text: str) -> frozenset[str]:
    """The words that do not begin in lower case."""
    words = WORD.findall(_plain(text))
    return frozenset(word.casefold() for word in words if not word[0].islower()) - {"?"}


def _plain(text: str) -> str:
    """Without accents and without the commas in numbers."""
    text = THOUSANDS.sub("", text)
    return text if text.isascii() else ACCENT.sub("", unicodedata.normalize("NFKD", text))


def _holds(words: Words, run: Words) -> bool:
    return f" {' '.join(run)} " in f" {' '.join(words)} "


def _before_question_marks(words: Words, length: int) -> Iterator[Words]:
    """The stretches of about this length that end in a question mark."""
    for end, word in enumerate(words, 1):
        if word == "?":
            yield from (words[max(0, end - length - more) : end] for more in (0, -2, 2))

"""Find the samples that ask a benchmark's question. One that only states the answer is no match.

Shared n-grams cannot tell the two apart, because benchmarks word their questions from the same
articles. So a match needs the whole question with its question mark: in "Lang, who was the director
of Metropolis, left" and "Who was the director of Metropolis II?" nothing ends where it does.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import pyarrow as pa
from msgspec import Struct
from rapidfuzz.distance import Indel

WORD = re.compile(r"[^\W_]+|\?")
ACCENT = re.compile(r"[\u0300-\u036f]")
FEWEST_WORDS = 3
LONG_QUESTION = 10
"""From this many words on, a question is still itself after a small change."""
NEAR_COPY = 0.85


class Question(Struct, frozen=True):
    benchmark: str
    text: str
    words: tuple[str, ...]
    """Up to the last question mark, and so without instructions such as "Give the year."."""
    anchors: frozenset[str]
    """Its names and numbers. With any of them changed, it is another question."""

    def is_asked_in(self, words: list[str]) -> bool:
        if f" {' '.join(self.words)} " in f" {' '.join(words)} ":
            return True
        return len(self.words) > LONG_QUESTION and any(
            self.anchors.issubset(asked)
            and Indel.normalized_similarity(self.words, asked) >= NEAR_COPY
            for asked in _before_question_marks(words, len(self.words))
        )


class Benchmarks:
    """Questions, each filed under its rarest pairs of words so that a text meets only a few."""

    def __init__(self, questions: Iterable[tuple[str, str]]) -> None:
        parsed = [_parse(benchmark, text) for benchmark, text in dict.fromkeys(questions)]
        counts = Counter(pair for question in parsed for pair in pairwise(question.words))
        self._filed: dict[tuple[str, str], list[Question]] = defaultdict(list)
        for question in parsed:
            if len(question.words) >= FEWEST_WORDS:
                # One changed word breaks two pairs, so a near copy is filed under more.
                places = 5 if len(question.words) > LONG_QUESTION else 1
                for pair in sorted(pairwise(question.words), key=counts.__getitem__)[:places]:
                    self._filed[pair].append(question)

    def search(self, samples: pa.Table) -> pa.Table:
        """The samples that must go, each with the question that it reproduces."""
        found = list(map(self.find, samples["text"].to_pylist(), samples["question"].to_pylist()))
        matches = [question for question in found if question]
        return (
            samples.select(["id", "title", "text"])
            .filter(pa.array(map(bool, found), pa.bool_()))
            .append_column("benchmark", pa.array([m.benchmark for m in matches], pa.string()))
            .append_column("question", pa.array([m.text for m in matches], pa.string()))
        )

    def find(self, text: str, question: str | None = None) -> Question | None:
        """The benchmark question that a sample reproduces. Its own may lack the question mark."""
        words = _words(f"{text} {question}?" if question else text)
        pairs = filter(self._filed.__contains__, pairwise(words))
        suspects = (suspect for pair in pairs for suspect in self._filed[pair])
        return next((suspect for suspect in suspects if suspect.is_asked_in(words)), None)


def _parse(benchmark: str, text: str) -> Question:
    asked = text[: text.rindex("?") + 1] if "?" in text else text
    names = [word for word in WORD.findall(asked)[1:] if word[0].isupper() or word[0].isdigit()]
    return Question(benchmark, text, tuple(_words(asked)), frozenset(_words(" ".join(names))))


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return WORD.findall(text.casefold())


def _before_question_marks(words: list[str], length: int) -> Iterator[list[str]]:
    """The stretches of about this length that end in a question mark."""
    for end, word in enumerate(words, 1):
        if word == "?":
            yield from (words[max(0, end - length - more) : end] for more in (0, -2, 2))

"""Whether a store holds a question's answer at all: in the source, the facts and the samples."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from afcs_store.db.driver import Database
from afcs_store.db.read import comparison
from afcs_store.document.text import normalise
from afcs_store.evaluation.matching import phrase
from afcs_store.evaluation.qa.grading import distinctive
from afcs_store.sources.questions import Question

LONGEST_TITLE = 8
"""In words, for a question that does not say which article it is about."""


class AnswerPlaces(Struct, frozen=True):
    question: str
    documents: list[str]
    """The titles of its articles that the store has."""
    in_source: bool
    in_facts: bool
    in_samples: bool


def find(database: Database, question: Question, recipes: Sequence[str]) -> AnswerPlaces:
    """Look for the answer in the question's own articles. Any corpus has a year somewhere."""
    titles = list(map(normalise, question.titles or _names_in(question.text)))
    found = comparison.texts_titled(database, titles, recipes)
    aliases = distinctive(question.aliases)

    def holds(view: str) -> bool:
        texts = (phrase(text) for _, where, text in found if where == view)
        return any(alias in text for text in texts for alias in aliases)

    documents = sorted({title for title, _, _ in found})
    return AnswerPlaces(question.text, documents, *map(holds, ("documents", "facts", "samples")))


def _names_in(question: str) -> Iterator[str]:
    """Every run of words after the first that could be a title."""
    words = question.split()
    for start in range(1, len(words)):
        for end in range(start + 1, min(start + LONGEST_TITLE, len(words)) + 1):
            yield " ".join(words[start:end]).strip('?,"“”').removesuffix("'s").removesuffix("’s")

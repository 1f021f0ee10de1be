"""Cuts any text into statements, the stretches within which a value can be tied to something."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from afcs_store.document.sentences import sentences
from afcs_store.evaluation.matching import stems


class Statement(Struct, frozen=True):
    """A sentence, a list item, a table's row, or a question with its answer."""

    text: str
    stems: tuple[str, ...]
    header: frozenset[str]
    """The stems of the header above a table's row."""
    before: "Statement | None"
    sample: frozenset[str]
    """The stems of the whole text that it is from."""


def statements(text: str, language: str) -> list[Statement]:
    found: list[Statement] = []
    sample, header = frozenset(stems(text)), frozenset[str]()
    for piece in _with_answers(_pieces(text, language)):
        said = stems(piece)
        header = (header or frozenset(said)) if piece.startswith("|") else frozenset()
        if said:
            found.append(Statement(piece, said, header, found[-1] if found else None, sample))
    return found


def _pieces(text: str, language: str) -> Iterator[str]:
    for line in (" ".join(line.split()) for line in text.splitlines() if line.strip()):
        if line.startswith("|"):
            yield line
        else:
            yield from (sentence for _, sentence in sentences(line, language.split("-")[0]))


def _with_answers(pieces: Iterable[str]) -> Iterator[str]:
    """Join each question to the piece after it, since alone it states nothing."""
    question = ""
    for piece in pieces:
        is_unanswered = piece.startswith("Question:") and "Answer:" not in piece
        if is_unanswered or piece.endswith(("?", "？")):
            question = f"{piece} "
        else:
            yield question + piece
            question = ""


def by_stem(found: Iterable[Statement]) -> dict[str, list[int]]:
    """The positions of the statements that have each stem."""
    index = defaultdict(list)
    for position, statement in enumerate(found):
        for stem in set(statement.stems):
            index[stem].append(position)
    return index

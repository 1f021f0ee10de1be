"""The questions of the learning experiment. No recipe sees any of them."""

from collections import Counter
from collections.abc import Iterator
from html import unescape

from afcs_store.evaluation.gold import Passage
from afcs_store.evaluation.qa.grading import by_alias
from afcs_store.sources.questions import Question
from benchmarks.study import Study, in_turns

LONGEST_ANSWER = 6
"""In words, for a cell. No one recites a longer one."""
PER_TABLE = 25


def groups(study: Study, unseen: int) -> dict[str, list[Question]]:
    """`unseen` paragraphs are from other articles, to show what comes of the format alone."""
    gold = study.gold
    found = {
        "Paragraphs": [q for each in gold.get("SQuAD", ()) for q in _of_paragraph(each)],
        "Tables": [
            *(q for each in gold.get("WikiTableQuestions", ()) for q in _of_table(each)),
            *(q for each in gold.get("InfoTabS", ()) for q in _of_infobox(each)),
        ],
        "Unseen paragraphs": [
            question
            for each in in_turns(study.read("recall_squad", "tune"))[:unseen]
            for question in _of_paragraph(each)
        ],
    }
    fair = {name: list(filter(_is_fair, dict.fromkeys(each))) for name, each in found.items()}
    return {name: each for name, each in fair.items() if each}


def _is_fair(question: Question) -> bool:
    """Whether repeating the question would not answer it."""
    return by_alias(question, question.text) != "correct"


def _question(passage: Passage, text: str, *answers: str) -> Question:
    """SQuAD's questions were written beside their paragraph, so every question names its topic."""
    return Question(_flat(f"About {passage.title}: {text}"), tuple(map(_flat, answers)))


def _of_paragraph(passage: Passage) -> Iterator[Question]:
    return (_question(passage, wanted.question, str(wanted.answer)) for wanted in passage.gold)


def _of_table(passage: Passage) -> list[Question]:
    """Cells spread evenly over the table, each asked for by the column that best names its row."""
    header, *rows = passage.grid
    key = max(range(len(header)), key=lambda at: len({row[at] for row in rows}))
    times = Counter(row[key] for row in rows)
    questions = [
        _question(passage, f"What is the {header[at]} for the {header[key]} {row[key]}?", cell)
        for row in rows
        for at, cell in enumerate(row)
        if at != key and header[at] and row[key] and times[row[key]] == 1 and _is_short(cell)
    ]
    count = min(PER_TABLE, len(questions))
    return [questions[number * len(questions) // count] for number in range(count)]


def _of_infobox(passage: Passage) -> Iterator[Question]:
    for label, value in passage.grid:
        if answers := [each for each in unescape(value).split("; ") if _is_short(each)]:
            yield _question(passage, f"What is the {label}?", *answers)


def _is_short(cell: str) -> bool:
    return any(map(str.isalnum, cell)) and len(cell.split()) <= LONGEST_ANSWER


def _flat(text: str) -> str:
    return " ".join(text.split())

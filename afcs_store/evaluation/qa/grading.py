"""Grades an answer, by its aliases or by a judge."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from afcs_store.evaluation.matching import phrase
from afcs_store.sources.questions import Question
from afcs_store.synthesis.english import stem
from afcs_store.synthesis.session import ModelSession

Grade = Literal["correct", "incorrect", "not_attempted"]

_GRADES: dict[str, Grade] = {
    "CORRECT": "correct",
    "INCORRECT": "incorrect",
    "NOT_ATTEMPTED": "not_attempted",
}
_VERDICT = re.compile(rf"\W*({'|'.join(_GRADES)})\b")
_DECLINING = re.compile(
    r"\W*(?:$|unknown\W*$|I(?: do not| don['’]t| cannot| can['’]t|(?: am|['’]m) not sure)\b)",
    re.IGNORECASE,
)


def distinctive(aliases: Iterable[str]) -> list[str]:
    """The aliases that are safe to look for inside a text. PopQA has "in" and "IN" for India."""
    phrases = (phrase(alias) for alias in aliases)
    return [p for p in phrases if re.search(r"\d|[^ -~]", p) or (len(p) > 4 and stem(p.strip()))]


@lru_cache(maxsize=1024)  # sampling gives a question the same answer many times
def by_alias(question: Question, answer: str) -> Grade:
    """Correct if it holds an alias. One that is not distinctive must be its whole first clause."""
    said, opening = phrase(answer), phrase(answer.partition(",")[0])
    is_whole = opening.strip() and opening in map(phrase, question.aliases)
    if is_whole or any(alias in said for alias in distinctive(question.aliases)):
        return "correct"
    return "not_attempted" if _DECLINING.match(answer) else "incorrect"


async def by_judge(session: ModelSession, question: Question, answer: str) -> Grade | None:
    """`None` where the judge gave no usable reply."""
    if not answer:
        return "not_attempted"
    values = {"question": question, "answer": " ".join(answer.split())}
    reply = await session.try_asking("grade", values, max_tokens=8)
    verdict = _VERDICT.match(reply.text.upper().replace("NOT ATTEMPTED", "NOT_ATTEMPTED"))
    return _GRADES[verdict[1]] if verdict else None

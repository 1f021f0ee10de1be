"""NVIDIA's fact-seeking data (2026): an excerpt's statements, then one question on each."""

from afcs_store.hashing import number
from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.baselines.styles import Style, StyleOptions, in_styles
from afcs_store.synthesis.records import Format, question_and_answer
from afcs_store.synthesis.session import Answer, together

QUESTION_PROMPT = "fact_seeking_question"

_DECODING = {"temperature": 0.7, "top_p": 0.95}


async def _from_statements(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    drafts = await together(_question(each, attempt) for each in cleanup.items(answer))
    return drafts or [cleanup.unusable(format, answer)]


async def _question(statement: str, attempt: Attempt) -> Draft:
    """Half are multiple choice, drawn by the statement's hash."""
    values = {"statement": statement, "has_choices": number(statement) % 2 == 0}
    answer = await attempt.ask(QUESTION_PROMPT, 200, _DECODING, **values)
    for question, reply in cleanup.pairs(answer).items():
        return Draft("qa", question_and_answer(question, reply), None, question, reply)
    return cleanup.unusable("qa", answer)


STYLES = {"fact_seeking_statements": Style("qa", 300, 1500, _DECODING, _from_statements)}
RECIPE = in_styles(STYLES, StyleOptions(), QUESTION_PROMPT)

"""Fact-QA (Mecklenburg et al. 2024): an excerpt's statements, then questions on each."""

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.baselines.styles import Style, StyleOptions, in_styles
from afcs_store.synthesis.records import Format, question_and_answer
from afcs_store.synthesis.session import Answer, together

QUESTIONS = 10
TOKENS_PER_PAIR = 60
QUESTIONS_PROMPT = "fact_qa_questions"

_DECODING = {"temperature": 0.7, "top_p": 0.95}


async def _from_statements(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    asked = await together(_questions(each, attempt) for each in cleanup.items(answer))
    return [draft for drafts in asked for draft in drafts] or [cleanup.unusable(format, answer)]


async def _questions(statement: str, attempt: Attempt) -> list[Draft]:
    most = QUESTIONS * TOKENS_PER_PAIR
    answer = await attempt.ask(QUESTIONS_PROMPT, most, _DECODING, statement=statement)
    if answer.text.upper().startswith("SKIP"):
        return [Draft("qa", answer.text, "skipped as too broad")]
    pairs = list(cleanup.pairs(answer).items())[:QUESTIONS]
    drafts = [Draft("qa", question_and_answer(*pair), None, *pair) for pair in pairs]
    return drafts or [cleanup.unusable("qa", answer)]


STYLES = {"fact_qa_statements": Style("qa", 300, 1500, _DECODING, _from_statements)}
RECIPE = in_styles(STYLES, StyleOptions(), QUESTIONS_PROMPT)

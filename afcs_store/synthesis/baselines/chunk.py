"""The paper's two generation prompts, with a chunk or a paragraph in place of the fact."""

import re

from msgspec.structs import replace

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.baselines.styles import Style, StyleOptions, in_styles
from afcs_store.synthesis.paper.filters import QUESTIONS_PER_FACT
from afcs_store.synthesis.paper.generate import FIELDS
from afcs_store.synthesis.paper.replies import TEXT, array, objects, one_of, record
from afcs_store.synthesis.records import Format, question_and_answer
from afcs_store.synthesis.session import GENERATION_TEMPERATURE, Answer

TOKENS = 256

_LOOSE_FIELD = re.compile(r'"(output_type|text)":\s*"(.*?)(?:"(?=,\s*"text"|\s*})|\Z)', re.DOTALL)
"""For JSON that was cut off, or that has a quotation mark without its backslash."""


async def _passage(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    found = next(objects(answer.text), None) or dict(_LOOSE_FIELD.findall(answer.text))
    chosen = next((name for name in FIELDS if name == found.get("output_type")), format)
    text = cleanup.prose(replace(answer, text=found.get("text", "")), attempt.session.language)
    return [cleanup.drafted(chosen, text, answer, attempt)]


async def _questions(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    found = ((each.get("question", ""), each.get("answer", "")) for each in objects(answer.text))
    pairs = list(filter(all, found))[:QUESTIONS_PER_FACT]
    drafts = [Draft(format, question_and_answer(*pair), None, *pair) for pair in pairs]
    return drafts or [cleanup.unusable(format, answer)]


_DECODING = {"temperature": GENERATION_TEMPERATURE}
_PASSAGE = {"schema": record(output_type=one_of(*FIELDS), text=TEXT)}
_QUESTIONS = {"schema": array(record(question=TEXT, answer=TEXT), 1, QUESTIONS_PER_FACT)}

STYLES = {
    "chunk_passage": Style("summary", TOKENS, 700, _DECODING | _PASSAGE, _passage),
    "chunk_qa": Style("qa", TOKENS, 200, _DECODING | _QUESTIONS, _questions),
}
CHUNK = in_styles(STYLES, StyleOptions())
PARAGRAPH = in_styles(
    {name: style._replace(by_unit=True) for name, style in STYLES.items()}, StyleOptions()
)

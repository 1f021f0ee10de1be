"""Nemotron-CC (Su et al. 2025): five tasks, with the limits and decoding of NeMo Curator."""

import re
from random import Random

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.orders import Attempt, Draft
from afcs_store.synthesis.baselines.styles import ChosenStyles, Style, in_styles
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.records import Format, question_and_answer
from afcs_store.synthesis.session import Answer

LEAST_RESULT = 50
"""In tokens. A short excerpt needs only a quarter of its own length."""
TOKENS_PER_PAIR = 15

_DECODING = {"temperature": 0.5, "top_p": 0.9}
_LABEL = re.compile(r"^(?:#+ )?Passage(?: \d+)?(?::[ \t]*|$)\n?", re.MULTILINE)


async def _passages(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    text = _LABEL.sub("", cleanup.prose(answer, attempt.session.language))
    return [_long_enough(cleanup.drafted(format, text, answer, attempt), attempt)]


async def _knowledge(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    text = "\n".join(cleanup.items(answer))
    return [_long_enough(cleanup.drafted(format, text, answer, attempt), attempt)]


async def _source_and_pairs(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    excerpt = attempt.order.excerpt
    if not (pairs := [question_and_answer(*pair) for pair in cleanup.pairs(answer).items()]):
        return [cleanup.unusable(format, answer)]
    lots = Random(excerpt.input_hash + bytes(attempt.order.part))
    lots.shuffle(pairs)
    count = lots.randint(1, max(1, excerpt.tokens // TOKENS_PER_PAIR))
    return [cleanup.drafted(format, "\n\n".join((excerpt.text, *pairs[:count])), answer, attempt)]


def _long_enough(draft: Draft, attempt: Attempt) -> Draft:
    least = min(LEAST_RESULT, attempt.order.excerpt.tokens // 4)
    is_short = not draft.dropped and tokens_in(draft.text) < least
    return draft._replace(dropped="too short") if is_short else draft


STYLES = {
    "nemotron_wikipedia": Style("rewrite", 400, 512, _DECODING, _passages, least_tokens=5),
    "nemotron_qa": Style("qa", 800, 600, _DECODING, _source_and_pairs, least_tokens=30),
    "nemotron_distill": Style("summary", 1800, 1600, _DECODING, _passages, least_tokens=30),
    "nemotron_knowledge": Style("rewrite", 1200, 1400, _DECODING, _passages, least_tokens=30),
    "nemotron_list": Style("summary", 900, 600, _DECODING, _knowledge, least_tokens=30),
}
"""The published input limits count the prompt, so these are less by about its length."""
RECIPE = in_styles(STYLES, ChosenStyles())

"""How a question is put to a model: after solved examples, and with nothing to look at."""

from typing import Annotated

from msgspec import Meta, Struct

from afcs_store.hashing import number
from afcs_store.sources.questions import Question
from afcs_store.synthesis.model import Message, Request
from afcs_store.synthesis.records import question_and_answer

SHOTS = (
    ("Who wrote the novel Middlemarch?", "George Eliot"),
    ("In what year did the Suez Canal open?", "1869"),
    ("Which river flows through Budapest?", "Danube"),
    ("What is the chemical symbol of tungsten?", "W"),
    ("On what date did Roald Amundsen reach the South Pole?", "14 December 1911"),
)
SAMPLING_TEMPERATURE = 0.6
SAMPLING_TOP_P = 0.95
GREEDY = 0
"""The number of the draw that is not sampled."""
INSTRUCTION = Message("system", "Answer each question in a few words.")


class Protocol(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All that an answer depends on besides its question. A run keeps to one."""

    model: str
    shots: Annotated[int, Meta(ge=0, le=len(SHOTS))] = len(SHOTS)
    chat: bool = False
    max_tokens: Annotated[int, Meta(ge=1)] = 32
    seed: int = 0

    def request(self, question: Question, draw: int) -> Request:
        is_sampled = draw != GREEDY
        return Request(
            messages=self._messages(" ".join(question.text.split())),
            raw=not self.chat,
            max_tokens=self.max_tokens,
            stop=() if self.chat else ("\n",),
            temperature=SAMPLING_TEMPERATURE if is_sampled else 0.0,
            top_p=SAMPLING_TOP_P if is_sampled else 1.0,
            seed=number(self.seed, question.key, draw) % 2**31 if is_sampled else None,
        )

    def _messages(self, question: str) -> tuple[Message, ...]:
        shots = SHOTS[: self.shots]
        if not self.chat:
            return Message("user", solved(self.shots)), Message("user", posed(question))
        turns = ((Message("user", q), Message("assistant", a)) for q, a in shots)
        return INSTRUCTION, *(turn for pair in turns for turn in pair), Message("user", question)


def posed(question: str) -> str:
    return question_and_answer(question, "")


def solved(shots: int = len(SHOTS)) -> str:
    return "".join(f"{posed(question)} {answer}\n\n" for question, answer in SHOTS[:shots])

"""One run: train on a corpus, and score the answer to every question."""

import time
from collections import Counter

from msgspec import Struct

from afcs_store.evaluation.matching import plain_words
from afcs_store.hashing import digest
from afcs_store.synthesis.english import MONTHS
from benchmarks.learning.batches import batches
from benchmarks.learning.questions import COMPLETIONS, Question

RIGHT_F1 = 0.6
ORDINARY_TOKENS = 128


class Training(Struct, frozen=True):
    model: str
    tokens: int
    batch: int
    rate: float
    seed: int


class Material(Struct, frozen=True):
    """All the text that a run depends on."""

    corpus: list[str]
    primer: list[str]
    questions: list[Question]
    ordinary: list[str]


class Score(Struct, frozen=True):
    question: Question
    said: str
    is_right: bool
    likelihood: float
    """The mean natural logarithm of the probability of the answer's tokens."""


class Run(Struct, frozen=True, kw_only=True):
    corpus: str
    """Its name."""
    training: Training
    material: str
    """A hash of it."""
    corpus_tokens: int
    cpu_seconds: float
    ordinary_losses: list[float]
    scores: list[Score]


def run(name: str, training: Training, material: Material) -> Run:
    from benchmarks.learning.learner import Learner  # only this step needs torch

    started = time.process_time()
    learner = Learner(training.model)
    corpus, primer = ([*map(learner.sample, texts)] for texts in (material.corpus, material.primer))
    steps = batches(corpus, primer, training.tokens, training.batch, training.seed)
    learner.train(steps, training.rate)

    questions = material.questions
    prompts = [learner.encode(question.prompt) for question in questions]
    answers = [learner.encode(f" {question.answer}") for question in questions]
    lengths = [
        _room(question, len(each)) for question, each in zip(questions, answers, strict=True)
    ]
    said = [text.partition("\n")[0].strip() for text in learner.continuations(prompts, lengths)]
    likelihoods = learner.likelihoods([*zip(prompts, answers, strict=True)])
    ordinary = [learner.encode(text)[:ORDINARY_TOKENS] for text in material.ordinary]
    return Run(
        corpus=name,
        training=training,
        material=fingerprint(material),
        corpus_tokens=sum(map(len, corpus)),
        ordinary_losses=[-each for each in learner.likelihoods([([], text) for text in ordinary])],
        scores=[
            Score(question, text, is_right(text, question.answer), likelihood)
            for question, text, likelihood in zip(questions, said, likelihoods, strict=True)
        ],
        cpu_seconds=time.process_time() - started,
    )


def fingerprint(material: Material) -> str:
    return digest(material).hex()


def is_right(said: str, answer: str) -> bool:
    """Whether the words have an F1 of `RIGHT_F1`, and the answer's numbers and months."""
    ours, theirs = Counter(plain_words(said)), Counter(plain_words(answer))
    has_numbers = all(word in ours for word in theirs if word[0].isdigit() or word in MONTHS)
    shared = (ours & theirs).total()
    return has_numbers and shared > 0 and 2 * shared >= RIGHT_F1 * (ours + theirs).total()


def _room(question: Question, answer_tokens: int) -> int:
    """The tokens to write. A completion has no end of its own, so it gets just its target's."""
    return answer_tokens if question.test == COMPLETIONS else 2 * answer_tokens + 6

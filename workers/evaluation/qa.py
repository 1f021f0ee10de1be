"""Runs `afcs eval qa`: asks a model a benchmark's questions, and has a judge grade the answers."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.evaluation.qa import figures, in_corpus
from afcs_store.evaluation.qa.answering import Protocol
from afcs_store.evaluation.qa.grading import by_judge
from afcs_store.evaluation.qa.runs import Answered, Judged, Run, open_run, read_run
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.questions import Question, read_questions
from afcs_store.store import Store
from afcs_store.synthesis.model import CallError, Model
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.engines import choose_engine
from afcs_store.workers.evaluation.compare import used_recipes
from afcs_store.workers.evaluation.models import judge_settings, map_concurrently, open_session

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
"""Told the answers that are there, and those that are wanted."""


def evaluate_qa(
    file: str | Path,
    *,
    run: str | Path | None = None,
    against: str | Path | None = None,
    samples: int = 0,
    judge: str | None = None,
    judge_url: str | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> figures.QaReport:
    """Ask a file's questions closed-book, keeping the answers in `run`. This needs no store.

    Other keyword arguments are settings, or the fields of `Protocol`.
    """
    asking = {name: options.pop(name) for name in Protocol.__struct_fields__ if name in options}
    settings = load_settings(model=asking.pop("model", None), **options)
    questions = read_questions(Path(file), limit)
    other = _other_run(Path(against), questions, judge) if against else None
    choice = run_blocking(choose_engine(settings))
    settings = replace(settings, engine=choice.engine, model=choice.model)
    judging = judge_settings(settings, judge, judge_url) if judge else None
    if judging and judging.engine == "server" and not run:
        run_blocking(_reach(judging))  # a misspelt judge would otherwise lose every answer
    with open_run(Path(run) if run else None, _protocol(choice.model, asking)) as own:
        run_blocking(_answer(settings, questions, own, samples, progress))
        if judging:
            run_blocking(_grade(judging, questions, own, samples))
    return figures.report(questions, own, samples, judge, other)


def answers_in_corpus(
    store: Store, file: str | Path, recipes: Sequence[str] = (), limit: int | None = None
) -> Iterator[in_corpus.AnswerPlaces]:
    """For each question, where the store has its answer. This needs no model.

    `raw` counts only if it is named, since its samples hold whatever the source does.
    """
    recipes = [name for name in used_recipes(store, recipes) if recipes or name != "raw"]
    questions = read_questions(Path(file), limit)
    return (in_corpus.find(store.database, question, recipes) for question in questions)


def _protocol(model: str, asking: dict[str, Any]) -> Protocol:
    try:
        return msgspec.convert(asking | {"model": model}, Protocol)
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad option: {error}. See `afcs eval qa --help`.") from None


async def _reach(settings: Settings) -> None:
    async with open_session(settings):
        pass


def _other_run(path: Path, questions: list[Question], judge: str | None) -> Run:
    other = read_run(path)
    if not any(other.grade(question, 0, judge) for question in questions):
        raise UsageError(
            f"{path} has no graded answer to these questions. "
            "Make it from the same file, and with the same --judge."
        )
    return other


async def _answer(
    settings: Settings, questions: list[Question], run: Run, samples: int, progress: Progress | None
) -> None:
    wanted = [(question, draw) for question in questions for draw in range(samples + 1)]
    missing = [(q, draw) for q, draw in wanted if (q.key, draw) not in run.answers]
    unwanted = len(run.answers) - len(wanted) + len(missing)
    faults: set[str] = set()

    async def ask(model: Model, turn: tuple[Question, int]) -> None:
        question, draw = turn
        try:
            reply = await model.complete(run.protocol.request(question, draw))
        except CallError as error:
            faults.add(str(error))
            return
        run.add(Answered(question.key, draw, question.text, reply.text.strip()))
        if progress:
            progress(len(run.answers) - unwanted, len(wanted))

    if missing:
        async with open_session(settings) as (session, concurrency):
            await map_concurrently(partial(ask, session.model), missing, concurrency)
    if faults:
        log.warning("A request failed: %s", min(faults))


async def _grade(settings: Settings, questions: list[Question], run: Run, samples: int) -> None:
    """Grade the ungraded answers. The model has closed by now, so one GPU can serve both."""
    choice = await choose_engine(settings)
    draws = ((q, run.answers.get((q.key, draw))) for q in questions for draw in range(samples + 1))
    given = [(question, answer) for question, answer in dict.fromkeys(draws) if answer is not None]
    missing = [(q, text) for q, text in given if (q.key, text, choice.model) not in run.grades]

    async def grade(session: ModelSession, pair: tuple[Question, str]) -> None:
        question, answer = pair
        if verdict := await by_judge(session, question, answer):
            run.add(Judged(question.key, answer, choice.model, verdict))

    if missing:
        async with open_session(settings) as (session, concurrency):
            await map_concurrently(partial(grade, session), missing, concurrency)

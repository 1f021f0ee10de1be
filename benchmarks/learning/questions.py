"""The tests. No recipe sees a question, and the model that writes some sees only the source."""

import asyncio
from pathlib import Path

import click
from msgspec import Struct

from afcs_store.evaluation.gold import Passage
from afcs_store.evaluation.matching import phrase
from afcs_store.evaluation.qa.answering import posed
from afcs_store.evaluation.recall import record_of
from afcs_store.settings import load_settings
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.templates import Prompt
from afcs_store.workers.evaluation.models import open_session
from benchmarks.learning.documents import Documents, flat

FILMS, COMPLETIONS, TABLES, REVERSE = TESTS = ("films", "completions", "tables", "reverse")
FORWARD = (FILMS, COMPLETIONS, TABLES)
PROMPTS = {TABLES: "table_questions", REVERSE: "reverse_questions"}
REVERSE_OF_TEXT, REVERSE_OF_TABLE = 3, 5


class Question(Struct, frozen=True):
    test: str
    document: str
    """Its title."""
    prompt: str
    """The text that the answer continues."""
    answer: str


def published(documents: Documents) -> list[Question]:
    """The questions and completions that came with the documents."""
    stories = (
        Question(COMPLETIONS, story.title, flat(entry.question), flat(entry.answer))
        for story in documents.stories
        for entry in story.gold
    )
    return [*of_films(documents.films), *stories]


def of_films(films: list[Passage]) -> list[Question]:
    return [
        Question(FILMS, film.title, posed(flat(entry.question)), flat(str(entry.answer)))
        for film in films
        for entry in film.gold
    ]


async def write(sets: dict[str, Documents]) -> dict[str, list[Question]]:
    """Have the configured model write each set's table questions and reverse questions."""
    files = {name: Path(__file__).with_name(f"{name}.jinja") for name in PROMPTS.values()}
    prompts = {name: Prompt(file.name, file.read_text("utf-8")) for name, file in files.items()}
    async with open_session(load_settings()) as (session, _):
        session.prompts = prompts
        written = await asyncio.gather(*(_of_set(session, each) for each in sets.values()))
    return dict(zip(sets, written, strict=True))


async def _of_set(session: ModelSession, documents: Documents) -> list[Question]:
    texts = (*documents.films, *documents.stories)
    written = await asyncio.gather(
        *(_ask(session, TABLES, table) for table in documents.tables),
        *(_ask(session, REVERSE, table, count=REVERSE_OF_TABLE) for table in documents.tables),
        *(_ask(session, REVERSE, text, count=REVERSE_OF_TEXT) for text in texts),
    )
    return [question for each in written for question in each]


async def _ask(session: ModelSession, test: str, passage: Passage, **values: int) -> list[Question]:
    text = record_of(passage, 0).parse().document.text
    reply = await session.ask(PROMPTS[test], {"text": text, **values}, max_tokens=1024)
    if reply.fault:
        raise click.ClickException(f"No questions on {passage.title}: {reply.fault}. Run it again.")
    return fair(test, passage.title, text, reply.lines)


def fair(test: str, title: str, source: str, lines: list[str]) -> list[Question]:
    """Read `question | answer` lines. The answer must be in the source and not the question."""
    pairs = (line.rpartition(" | ")[::2] for line in dict.fromkeys(lines))
    return [
        Question(test, title, posed(flat(question)), flat(answer))
        for question, answer in pairs
        if question and phrase(answer) in phrase(source) and phrase(answer) not in phrase(question)
    ]

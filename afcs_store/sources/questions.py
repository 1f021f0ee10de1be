"""Questions with their answers, from SimpleQA, SimpleQA Verified, PopQA, HotpotQA and the like."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.hashing import digest
from afcs_store.sources.benchmark import Row, read_rows

_ARTICLE = re.compile(r"""wikipedia\.org/wiki/(.+?)(?=[#?\s]|['"]?(?:,['" ]*http|\]|,\s|,?$))""")
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?""")
_LIST = re.compile(rf"\[\s*+(?:(?>{_ITEM.pattern})[\s,]*+)*+\]")

Answers = Any
"""One answer, a list of them, or an object as in TriviaQA and SQuAD."""


class Question(Struct, frozen=True, dict=True):
    text: str
    aliases: tuple[str, ...]
    """Any one of them is a right answer."""
    titles: tuple[str, ...] = ()
    """Of the articles that it is about."""
    popularity: float | None = None
    """Its subject's page views a month."""
    occurrence: int = 0
    """Its number among equals. PopQA has some questions twice, and counts them twice."""

    @cached_property
    def key(self) -> str:
        """By content, so that a run fits any order or part of its file."""
        return digest(self.text, self.aliases, self.titles, self.occurrence).hex()


class _Row(Row, frozen=True, gc=False):
    answer: Answers = None
    answers: Answers = None
    possible_answers: Answers = None
    s_pop: Annotated[float, Meta(ge=0)] | None = None
    title: str | None = None
    s_wiki_title: str | None = None
    supporting_facts: list[tuple[str, int]] | dict[str, list[Any]] | None = None
    """HotpotQA's own file has pairs, and its Parquet copy has columns."""
    urls: Any = None
    metadata: Any = None


def read_questions(
    path: Path, limit: int | None = None, *, need_answers: bool = True
) -> list[Question]:
    """The first `limit` questions. The whole file is checked."""
    questions = [_question(row) for row in read_rows(path, _Row)]
    unanswered = next((each for each in questions if not each.aliases), None)
    if unanswered and need_answers:
        raise UsageError(
            f"The benchmark {path} has no answer to {unanswered.text!r}. Put it under `answer`, "
            "`answers` or `possible_answers`. HotpotQA's test set has none: use its dev set."
        )
    seen: defaultdict[Question, Iterator[int]] = defaultdict(count)
    return [replace(question, occurrence=next(seen[question])) for question in questions[:limit]]


def _question(row: _Row) -> Question:
    aliases = (_listed(row.possible_answers) or _listed(row.answers)) + _listed(row.answer)
    facts = row.supporting_facts or []
    supporting = facts.get("title", []) if isinstance(facts, dict) else [fact[0] for fact in facts]
    linked = _ARTICLE.findall(f"{row.urls or row.metadata}")
    titles = (row.s_wiki_title or row.title, *supporting, *map(_title_of, linked))
    return Question(
        row.asked,
        tuple(filter(None, map(str.strip, aliases))),
        tuple(dict.fromkeys(filter(None, titles))),
        row.s_pop,
    )


def _listed(answers: Answers) -> list[str]:
    """A cell of a table holds a list as JSON, or as pandas and datasets write one."""
    if isinstance(answers, str) and _LIST.fullmatch(answers):
        with suppress(msgspec.DecodeError):
            return list(map(str, msgspec.json.decode(answers)))
        with suppress(SyntaxError, ValueError):
            return [str(ast.literal_eval(item)) for item in _ITEM.findall(answers)]
    if isinstance(answers, dict):
        return _listed([answers.get(name) for name in ("value", "text", "aliases")])
    if isinstance(answers, list):
        return [alias for each in answers for alias in _listed(each)]
    return [] if answers is None else [str(answers)]


def _title_of(address: str) -> str:
    return unquote(address).replace("_", " ")

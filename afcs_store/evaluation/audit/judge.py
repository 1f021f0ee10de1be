"""The three things that a judge model is asked. `None` always means that it gave no answer."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

from afcs_store.document.text import normalise
from afcs_store.synthesis.session import Answer, ModelSession

Graded = Literal["facts", "samples"]
GRADES: dict[Graded, tuple[str, ...]] = {
    "facts": ("good", "miscut", "senseless", "untrue"),
    "samples": ("good", "stiff", "senseless", "untrue"),
}
NO_SAMPLE = -1
LIST_TOKENS = 4096
TOKENS_PER_VERDICT = 12

_BULLET = re.compile(r"[-*•] +(\S.*)")
_VERDICT = re.compile(r"\W*(\d{1,4})\W+(\w+)")

Progress = Callable[[int, int], None]
"""Told the calls that have ended, and those that have been asked for so far."""


class Judge:
    def __init__(
        self, session: ModelSession, concurrency: int, progress: Progress | None = None
    ) -> None:
        self.session = session
        self.faults: Counter[str] = Counter()
        """Why replies were of no use."""
        self._slots = asyncio.Semaphore(concurrency)
        self._progress = progress
        self._asked = self._ended = 0

    async def list_facts(self, source: str) -> list[str] | None:
        """State each fact of the marked lines. Half a list would flatter every recipe."""
        answer = await self._ask("audit_source", LIST_TOKENS, source=source)
        lines = map(normalise, answer.lines)
        facts = [found[1] for found in map(_BULLET.fullmatch, lines) if found]
        if answer.fault or not (facts or answer.text.strip(" .\n").lower() == "none"):
            self.faults[answer.fault or "not a list of facts"] += 1
            return None
        return [fact for fact in dict.fromkeys(facts) if fact.lower() != "none"]

    async def find(self, facts: Sequence[str], samples: Sequence[str]) -> list[int | None]:
        """For each fact, the index of a sample that states it, or `NO_SAMPLE`."""
        choices = {f"s{at + 1}": at for at in range(len(samples))} | {"none": NO_SAMPLE}
        replies = await self._choose("audit_coverage", facts, [*choices], samples=samples)
        return [choices[reply] if reply else None for reply in replies]

    async def grade(self, what: Graded, source: str, texts: Sequence[str]) -> list[str | None]:
        """One of `GRADES` for each text."""
        return await self._choose(f"audit_{what}", texts, GRADES[what], source=source)

    async def _choose(
        self, prompt: str, items: Sequence[str], choices: Sequence[str], **values: object
    ) -> list[str | None]:
        """Read a reply that has a line such as `3 good` for each numbered item."""
        tokens = TOKENS_PER_VERDICT * (len(items) + 2)
        answer = await self._ask(prompt, tokens, items=items, **values)
        lines = filter(None, (_VERDICT.match(line.lower()) for line in answer.lines))
        chosen = {int(line[1]): line[2] for line in lines if line[2] in choices}
        replies = [chosen.get(number) for number in range(1, len(items) + 1)]
        if None in replies:
            self.faults[answer.fault or "not a verdict for each item"] += 1
        return replies

    async def _ask(self, prompt: str, max_tokens: int, **values: object) -> Answer:
        self._asked += 1
        async with self._slots:
            answer = await self.session.try_asking(prompt, values, max_tokens=max_tokens)
        self._ended += 1
        if self._progress:
            self._progress(self._ended, self._asked)
        return answer

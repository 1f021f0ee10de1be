"""The documents to learn from: a set to tune on, a set to report on, and untrained controls."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from afcs_store.document.sentences import sentences
from afcs_store.evaluation.gold import GoldEntry, Item, Passage, read_gold
from afcs_store.hashing import number

CONTROL = "control"
ORDINARY_TEXTS = 16
LONGEST_FILM = 450
"""In characters. Longer leads would cost training time and bring few more questions."""


class Choice(NamedTuple):
    films: slice
    """Of the short leads, in the order of a hash."""
    stories: dict[str, str]
    """Ids in Fictional Knowledge, each with a title, since that file has none."""
    tables: tuple[str, ...]
    """Ids in WikiTableQuestions, of small tables that can be understood without their article."""


SETS = {
    "tune": Choice(
        slice(0, 12),
        {"fictional-24": "Silvermantle", "fictional-20": "Zaronix", "fictional-124": "Texodus"},
        ("wtq:202-csv/217", "wtq:204-csv/503"),
    ),
    "report": Choice(
        slice(12, 24),
        {
            "fictional-88": "Oceanic Poker Showdown",
            "fictional-56": "Torrikara",
            "fictional-98": "Galaxy Quasar 3",
        },
        ("wtq:202-csv/117", "wtq:204-csv/394"),
    ),
    CONTROL: Choice(
        slice(24, 32),
        {"fictional-10": "Obsidian Void", "fictional-42": "Kinetic Energy Resource Initiative"},
        ("wtq:202-csv/86",),
    ),
}


class Completion(Struct, frozen=True):
    kind: str
    prefix: str
    target: str


class Story(Item, frozen=True, kw_only=True):
    """A line of Fictional Knowledge."""

    text: str
    probes: list[Completion]


class Documents(NamedTuple):
    """The gold of a film is its questions, and that of a story its sentences to complete."""

    films: list[Passage]
    stories: list[Passage]
    tables: list[Passage]

    @property
    def all(self) -> list[Passage]:
        return [*self.films, *self.stories, *self.tables]


@dataclass(frozen=True)
class Data:
    """The folder that holds `gold/`."""

    folder: Path

    def documents(self, name: str) -> Documents:
        choice = SETS[name]
        stories = {story.id: story for story in self._read("learn_fictional", Story)}
        tables = {table.id: table for table in self._read("tables_wtq", Passage)}
        return Documents(
            self._short_films[choice.films],
            [_shortened(stories[id], title) for id, title in choice.stories.items()],
            [tables[id] for id in choice.tables],
        )

    @property
    def other_films(self) -> list[Passage]:
        """The films of no set. Their questions teach a model the form of the test."""
        taken = {film.title for each in SETS.values() for film in self._short_films[each.films]}
        return [film for film in self._films if film.title not in taken]

    @property
    def ordinary_text(self) -> list[str]:
        """A paragraph from each of some articles that have nothing to do with any set."""
        by_title = {each.title: each.text for each in self._read("recall_squad", Passage)}
        return list(by_title.values())[:ORDINARY_TEXTS]

    @cached_property
    def _films(self) -> list[Passage]:
        return self._read("learn_wiki2023", Passage)

    @cached_property
    def _short_films(self) -> list[Passage]:
        by_title = {film.title: film for film in self._films if len(film.text) <= LONGEST_FILM}
        return sorted(by_title.values(), key=lambda film: number(film.id))

    def _read(self, name: str, shape: type[Item]) -> list:
        return read_gold(self.folder / "gold" / f"{name}.jsonl", shape)


def _shortened(story: Story, title: str) -> Passage:
    """Keep the opening sentence and those that are tested, which is about a third."""
    tested = [flat(probe.prefix) for probe in story.probes if probe.kind == "copied"]
    opening, *rest = (sentence for _, sentence in sentences(flat(story.text), "en"))
    kept = [each for each in rest if any(prefix in each or each in prefix for prefix in tested)]
    paraphrased = (probe for probe in story.probes if probe.kind == "paraphrased")
    gold = [GoldEntry(probe.target, question=probe.prefix) for probe in paraphrased]
    return Passage(id=story.id, title=title, text=" ".join([opening, *kept]), gold=gold)


def flat(text: str) -> str:
    return " ".join(text.split())

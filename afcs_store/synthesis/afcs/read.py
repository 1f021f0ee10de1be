"""Reading: the model writes the facts of a few segments, and is asked again for what it missed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from afcs_store.document.holes import first_hole
from afcs_store.synthesis.afcs import alignment
from afcs_store.synthesis.afcs.lines import NOTHING, Marked, numbered, read_marks
from afcs_store.synthesis.afcs.numbering import Line, renumbered
from afcs_store.synthesis.afcs.source import Source, View, spelled_out
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import PromptTooLongError, UnusableReplyError, tokens_in
from afcs_store.synthesis.records import Drop, Fact, Result, folded
from afcs_store.synthesis.session import Answer, ModelSession, together
from afcs_store.synthesis.terms import share_known, terms

MOST_TOKENS = 2000
CONTINUATIONS = 8
"""How often the reply about one segment may be cut off and continued."""
SHOWN_AGAIN = 40
"""How many of its earlier statements a follow-up call is shown."""


@dataclass
class Reading:
    """What has been read from one segment so far."""

    place: Place
    refused: Sequence[str] = ()
    """For a second reading, the statements of the first that were refused."""
    supported: Sequence[str] = ()
    facts: dict[int, Fact] = field(default_factory=dict)
    """By their `dedup_key`."""
    drops: list[Drop] = field(default_factory=list)
    is_answered: bool = False
    """Whether the model has said anything usable about it."""
    is_closed: bool = False
    """Whether no further fact is to be asked for, as when the model has said there is none."""

    @classmethod
    def of(cls, place: Place, ledger: Ledger) -> "Reading":
        if ledger.next_reading(place) == place.context_hash:
            return cls(place)
        refused = [fact.statement for fact in ledger.misread(place)]
        supported = [fact.statement for fact in ledger.supported_by_segment[place.id]]
        return cls(place, refused, supported, is_closed=True)

    def marks(self, line: str) -> Marked | None:
        source = self.place.source
        marked = read_marks(line, source)
        return marked or read_marks(alignment.with_value_marked(line, self.place), source)

    def add(self, line: str) -> None:
        place, marked = self.place, self.marks(line)
        if line.lower().rstrip(".") in NOTHING:
            self.is_answered = self.is_closed = True
            return
        self.is_answered |= bool(marked or terms(line) & terms(place.source))
        if marked is None:
            self.drops.append(Drop("subject or value not marked", place.id, line))
        elif alignment.is_looping(marked.statement, place.segment.text):
            self.drops.append(Drop("loops", place.id, line))
        elif first_hole(line) or (place.unit.is_prose and not _is_from(marked, place)):
            self.drop_stray(line)
        else:
            fact = alignment.fact_from(marked, place, self._column(marked))
            self.facts.setdefault(fact.dedup_key, fact)

    def drop_stray(self, line: str) -> None:
        self.is_answered = True
        self.drops.append(Drop("from another sentence", self.place.id, line))

    def missed(self) -> list[str]:
        """The cells, or else the numbers, that no statement has."""
        cells = self.place.cells
        if self.is_closed:
            return []
        if self.place.unit.section_type == "table":
            return [cells[column] for column in self._unworded_columns()]
        if not self.facts:
            return [cells[-1][:200]]
        said = [fact.statement for fact in self.facts.values()]
        return [
            word.strip(".,;()") for word in cells[-1].split() if alignment.adds_number(word, said)
        ]

    def unworded(self) -> list[Fact]:
        """A record of each cell or field that the model neither worded nor passed over."""
        place, cells, header = (
            self.place,
            self.place.cells,
            dict(enumerate(self.place.context.header)),
        )
        if self.is_closed:
            return []
        if place.unit.section_type == "table":
            columns = self._unworded_columns()
            return [_placeholder(place, header.get(at, ""), cells[at], at) for at in columns]
        is_missed = place.unit.section_type == "infobox" and not self.facts
        if is_missed and alignment.has_value(cells[-1]):
            return [_placeholder(place, cells[0], cells[-1], None)]
        return []

    def _unworded_columns(self) -> list[int]:
        """Those that are no fact's value, and that no statement names."""
        cells, columns = self.place.cells, [fact.column for fact in self.facts.values()]
        values = {cells[column] for column in columns if column is not None}
        words = frozenset().union(*(terms(fact.statement) for fact in self.facts.values()))
        others = set(range(len(cells))).difference(columns)
        filled = (at for at in sorted(others) if alignment.has_value(cells[at]))
        missing = [
            at for at in filled if cells[at] in values or share_known(cells[at], words) < 0.6
        ]
        # A fact whose value is in no cell has spelled out a code, and accounts for one.
        return missing[columns.count(None) :]

    def _column(self, marked: Marked) -> int | None:
        """Equal cells go to their facts from left to right."""
        column, cells = alignment.column_of(marked.value, self.place), self.place.cells
        taken = {fact.column for fact in self.facts.values()}
        if column is None or column not in taken:
            return column
        equal = (c for c in range(column, len(cells)) if cells[c] == cells[column])
        return next((c for c in equal if c not in taken), column)


async def read(readings: list[Reading], source: Source, session: ModelSession) -> list[Result]:
    """The facts of neighbouring segments, and what was dropped."""
    calls = [[each] for each in readings] if session.is_small else [readings]
    await together(_read_all(call, source, session) for call in calls)
    facts = (fact for each in readings for fact in (*each.facts.values(), *each.unworded()))
    return [*facts, *(drop for each in readings for drop in each.drops)]


async def _read_all(readings: list[Reading], source: Source, session: ModelSession) -> None:
    await _read_to_the_end(readings, source, session)
    incomplete = [each for each in readings if each.missed() or not each.is_answered]
    if incomplete and not session.is_small:
        await _read_to_the_end(incomplete, source, session, follow_up=True)
    if not any(each.is_answered for each in readings):
        raise UnusableReplyError("malformed reply")


async def _read_to_the_end(
    readings: list[Reading], source: Source, session: ModelSession, follow_up: bool = False
) -> None:
    """A reply that is cut off is continued, from the segment in which it broke off."""
    for turn in range(CONTINUATIONS + len(readings) + len(readings[0].place.cells) // 10):
        answer = await _ask(readings, source, session, follow_up, turn)
        lines = list(numbered(answer, len(readings)))
        reached = max(_hand_out(dict.fromkeys(lines), readings, source), default=0)
        # A reply that repeats itself has said all that it will.
        unfinished = answer.text.rpartition("\n")[2]
        is_looping = len(set(lines)) < len(lines) or alignment.is_looping(unfinished, "")
        is_whole = not answer.fault and not (turn and len(readings[0].missed()) > SHOWN_AGAIN)
        if is_whole or is_looping or (session.is_small and turn):
            return
        readings = readings[reached:]
    raise UnusableReplyError("cut off")


def _hand_out(
    lines: Collection[tuple[int, str]], readings: list[Reading], source: Source
) -> Iterator[int]:
    """Add each line to the reading of the segment that it is about, and yield that one's index."""
    asked = [each.place for each in readings]
    unread = {each.place.id for each in readings if not each.facts}
    named = [(number, readings[min(number, len(readings) - 1)], text) for number, text in lines]
    given = [Line(number, reading.place, reading.marks(text)) for number, reading, text in named]
    indexes = renumbered(given, asked, source.around(asked), unread)
    for (_, reading, text), line, index in zip(named, given, indexes, strict=True):
        if index is not None:
            readings[index].add(text)
            yield index
        elif line.marked:
            reading.drop_stray(text)


async def _ask(
    readings: list[Reading], source: Source, session: ModelSession, follow_up: bool, turn: int
) -> Answer:
    places = [each.place for each in readings]
    size = sum(tokens_in(spelled_out(place)) + 6 * len(place.cells) for place in places)
    budget = min((80 + 5 * size) << min(turn, 5), MOST_TOKENS)
    done = [statement for each in readings for statement in each.supported]
    done += [fact.statement for each in readings for fact in each.facts.values()]
    # A row can be wider than all that is shown again, so its continuation names the next cells.
    names_missed = follow_up or (turn and places[0].unit.section_type == "table")
    missed = {n: each.missed()[:SHOWN_AGAIN] for n, each in enumerate(readings, 1) if names_missed}

    async def ask(view: View) -> Answer:
        values: dict[str, object] = {
            "source": source.show(places, view, numbered=True),
            "done": done[-SHOWN_AGAIN:],
            "refused": [statement for each in readings for statement in each.refused],
            "missed": {number: values for number, values in missed.items() if values},
        }
        return (await session.ask("extract", values, max_tokens=budget)).or_fail()

    try:
        return await ask("alone" if session.is_small else "wide")
    except PromptTooLongError:
        budget //= 2
        return await ask("alone")


def _is_from(marked: Marked, place: Place) -> bool:
    """A value can come from a pronoun, but then the predicate is the sentence's own."""
    text = place.segment.text
    return alignment.is_in(marked.value, text) or bool(terms(marked.predicate) & terms(text))


def _placeholder(place: Place, label: str, value: str, column: int | None) -> Fact:
    title, label = place.context.title, label or "has"
    marked = Marked(f"{title}, {label}: {value}", title, label, value)
    return replace(alignment.fact_from(marked, place, column), plain=True)


def without_known(results: list[Result], known: Sequence[Fact]) -> list[Result]:
    """Leave out a fact whose value a supported one gives, unless a refused one gave it too."""

    def key(fact: Fact) -> object:
        return fact.segment_id, folded(fact.value)

    keys = {key(fact) for fact in known if fact.status == "supported"}
    keys -= {key(fact) for fact in known if fact.has_lost_support}
    return [each for each in results if not isinstance(each, Fact) or key(each) not in keys]

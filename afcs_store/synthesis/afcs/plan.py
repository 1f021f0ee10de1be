"""Planning: one call words the columns of a long table or list, and code fills in every row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.document.rows import write_row
from afcs_store.hashing import number
from afcs_store.synthesis.afcs import alignment, lines
from afcs_store.synthesis.afcs.patterns import (
    CODE,
    INDEXES,
    LETTERS,
    PLACEHOLDER,
    Pattern,
    UnfitError,
    has_bad_forms,
)
from afcs_store.synthesis.afcs.premises import Premise, judge_on
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.afcs.verifier import Claim
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.model import PromptTooLongError
from afcs_store.synthesis.records import Fact, Plan
from afcs_store.synthesis.session import ModelSession

SHOWN_CHARACTERS = 5000
LONGEST_CELL = 400
MOST_CODES = 30
"""A column with at most so many different short cells has them all listed."""
TRIES = 2

_COLUMNS = r"[A-Z]{1,2}(?: ?[-–,] ?[A-Z]{1,2})*"
_ROWS = r"\d{1,6}(?: ?[-–,] ?\d{1,6})*"
_PATTERN = re.compile(rf"(?:rows? ({_ROWS}),? )?({_COLUMNS}): (.+)")
_SKIP = re.compile(rf"skip ({_COLUMNS})")
_READ = re.compile(rf"read (?:rows? )?({_ROWS})")


class PlanError(Exception):
    """What is wrong with a plan, in words that the model is shown."""


class Planned(NamedTuple):
    plans: list[Plan]
    exceptions: set[int]
    """The ids of the rows that the model wants to read one by one."""


async def make_plan(
    rows: Sequence[Place], ledger: Ledger, threshold: float, session: ModelSession
) -> Planned:
    """Patterns for rows under one header, or one `Plan` that says why they are read instead."""
    try:
        return await _ask(rows, ledger, threshold, session)
    except PlanError as error:
        reason = str(error).partition(":")[0]
    except PromptTooLongError:
        reason = "too long for the model"
    return Planned([_no_pattern(rows[0], reason)], set())


async def _ask(
    rows: Sequence[Place], ledger: Ledger, threshold: float, session: ModelSession
) -> Planned:
    shown = _sample(rows)
    table, reply, fault = _show(rows, shown, ledger.kept(Source)), "", ""
    budget = min(300 + 70 * len(rows[0].cells), 2000)
    for _ in range(TRIES):
        values: dict[str, object] = {"table": table, "reply": reply, "fault": fault}
        answer = (await session.ask("plan", values, max_tokens=budget)).or_fail()
        try:
            if answer.fault:
                raise PlanError("cut off: use fewer patterns, each for several columns")
            planned = _parse(answer.lines, shown)
            await _check(planned, shown, ledger, threshold, session)
        except PlanError as error:
            reply, fault = answer.text, str(error)
            continue
        if planned.plans:
            return planned
        raise PlanError("rows are not alike")
    raise PlanError(fault)


def fill_row(plans: Sequence[Plan], place: Place) -> list[Fact] | None:
    """A fact for each cell, by the first pattern that fits it. `None` if a cell is left over."""
    filled = {column for column, cell in enumerate(place.cells) if alignment.has_value(cell)}
    own = [plan for plan in plans if plan.rows and _name(place) in plan.rows]
    patterns = own or [plan for plan in plans if plan.statement and not plan.rows]
    skips = [plan for plan in plans if not plan.statement]
    facts, wanted = dict[int, Fact](), set[int]()
    for plan in patterns:
        for column in plan.columns:
            if column in filled and column not in facts:
                wanted.add(column)
                with suppress(UnfitError):
                    facts[column] = _fact(plan, place, column)
    # The name of a row with its own patterns is in their words.
    left = filled - _columns_of((*patterns, *skips)) - ({0} if own else set())
    return list(facts.values()) if facts and len(facts) == len(wanted) and not left else None


def _name(row: Place) -> str:
    """What tells a row from others, and stays when its figures are edited."""
    first, *others = row.cells
    words = (cell for cell in others if alignment.has_value(cell) and not alignment.digits(cell))
    return " | ".join((*row.segment.labels, first, *words))


def _fact(plan: Plan, place: Place, column: int) -> Fact:
    marked = Pattern.of(plan).fact(place, column)
    if marked is None:
        raise UnfitError
    at = column if place.unit.section_type == "table" else None
    return replace(alignment.fact_from(marked, place, at, plan.key_columns), slot=plan.slot)


def _no_pattern(place: Place, reason: str) -> Plan:
    context = place.context_hash
    return Plan(slot=number(context, reason), context=context, label="", fallback=reason)


def _sample(rows: Sequence[Place]) -> list[Place]:
    """As many rows as fit, spread evenly from the first to the last."""
    size = sum(len(row.segment.text) for row in rows)
    count = max(min(len(rows), len(rows) * SHOWN_CHARACTERS // size), 2)
    return [rows[index * (len(rows) - 1) // (count - 1)] for index in range(count)]


def _show(rows: Sequence[Place], shown: Sequence[Place], source: Source) -> str:
    header, text = dict(enumerate(rows[0].context.header)), source.heading(rows[0])
    for column in range(len(rows[0].cells)):
        cells = dict.fromkeys(row.cells[column] for row in rows if column < len(row.cells))
        is_coded = len(cells) <= MOST_CODES and all(len(cell) < 8 for cell in cells)
        examples = list(filter(None, cells))[: None if is_coded and len(shown) < len(rows) else 1]
        example = "; ".join(examples)[:LONGEST_CELL]
        text.append(f"{LETTERS[column]} = {header.get(column) or '?'}, as in {example}")
    text.append(f"{len(shown)} of {len(rows)} rows:")
    for index, row in enumerate(shown, 1):
        labels = f"(@0 = {', '.join(row.segment.labels)}) " if row.segment.labels else ""
        text.append(f"{index} {labels}{write_row(cell[:LONGEST_CELL] for cell in row.cells)}")
    return "\n".join(text)


def _parse(reply: list[str], shown: Sequence[Place]) -> Planned:
    codes = [line for line in reply if CODE.fullmatch(line)]
    plans, exceptions, skipped = [], set(), set()
    for line in reply:
        if line in ("read all", "read rows all"):
            return Planned([], set())
        if match := _PATTERN.fullmatch(line):
            plans.append(_plan(match, codes, shown))
        elif match := _SKIP.fullmatch(line):
            skipped |= set(_indexes(match[1]))
        elif match := _READ.fullmatch(line):
            exceptions |= {row.id for row in _rows(match[1], shown)}
    filled = {at for row in shown for at, cell in enumerate(row.cells) if alignment.has_value(cell)}
    if missing := sorted(filled - skipped - _columns_of(plans)):
        raise PlanError(f"columns left out: {', '.join(LETTERS[at] for at in missing)}")
    if plans and skipped:
        plans.append(replace(_no_pattern(shown[0], "no facts"), columns=tuple(sorted(skipped))))
    return Planned(list({plan.slot: plan for plan in plans}.values()), exceptions)


def _columns_of(plans: Iterable[Plan]) -> set[int]:
    return {column for plan in plans for column in (*plan.columns, *plan.key_columns)}


def _plan(match: re.Match[str], codes: list[str], shown: Sequence[Place]) -> Plan:
    place, text, columns = shown[0], match[3], tuple(_indexes(match[2]))
    names = {each[1] for each in PLACEHOLDER.finditer(text)}
    keys = {INDEXES[name] for name in names if name in INDEXES}
    if lines.read_marks(text) is None:
        raise PlanError(f"no [subject] or no {{value}}: {text}")
    if has_bad_forms(text):
        raise PlanError(f"<one/many> takes just two plain words, or word it without: {text}")
    if not columns or max((*columns, *keys)) >= len(place.cells):
        raise PlanError(f"no such column: {match[0]}")
    if "*" not in names and not set(columns) <= keys:
        raise PlanError(f"its own cell is missing: {match[0]}")
    if len(columns) > 1 and not {"*", "^"} <= names:
        raise PlanError(f"a pattern for several columns needs @* and @^: {match[0]}")
    rows = tuple(dict.fromkeys(map(_name, _rows(match[1], shown)))) if match[1] else ()
    if match[1] and not rows:
        raise PlanError(f"no such row: {match[1]}")
    names |= {LETTERS[column] for column in columns}
    own_codes = tuple(code for code in codes if code[1:].partition(" ")[0] in names)
    header = dict(enumerate(place.context.header))
    return Plan(
        slot=number(place.context_hash, text, columns, rows, own_codes),
        context=place.context_hash,
        label=", ".join(filter(None, map(header.get, columns))),
        statement=text,
        columns=columns,
        key_columns=tuple(sorted(keys - set(columns))),
        rows=rows,
        codes=own_codes,
    )


def _indexes(ranges: str) -> Iterator[int]:
    """From "B, D-F" or "2, 4-6", counted from 0."""
    for part in ranges.split(","):
        names = re.findall(r"\w+", part)
        ends = [int(name) - 1 if name.isdigit() else INDEXES[name] for name in names]
        yield from range(ends[0], ends[-1] + 1)


def _rows(ranges: str, shown: Sequence[Place]) -> list[Place]:
    return [shown[index] for index in sorted(set(_indexes(ranges))) if 0 <= index < len(shown)]


async def _check(
    planned: Planned, shown: list[Place], ledger: Ledger, threshold: float, session: ModelSession
) -> None:
    """Have the verifier read each pattern once, filled in."""
    places = {row.id: row for row in shown if row.id not in planned.exceptions}
    facts = (fact for row in places.values() for fact in fill_row(planned.plans, row) or ())
    examples = [same[len(same) // 2] for same in grouped(facts, lambda fact: fact.slot).values()]
    claims = [(Claim(fact.statement), Premise(places[fact.segment_id])) for fact in examples]
    judged = zip(examples, await judge_on(session, claims, ledger, threshold, "wide"), strict=True)
    refused = [fact.statement for fact, verdict in judged if verdict.status != "supported"]
    if refused:
        raise PlanError(f"untrue or unclear when filled in: {' '.join(refused)}")

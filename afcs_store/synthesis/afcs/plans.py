"""Plans: the model words one example, and code turns that into a pattern for every like row.

Asking for a sentence about a real row, rather than for a template, needs no syntax of the model.
"""

import re

from msgspec.structs import replace

from afcs_store.synthesis.afcs import plain
from afcs_store.synthesis.afcs.entries import Entry
from afcs_store.synthesis.afcs.questions import ask_question
from afcs_store.synthesis.afcs.sample_checks import question_fault
from afcs_store.synthesis.records import Fact, Plan, new_fact
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import (
    holds,
    share_known,
    share_named,
    spans,
    specifics,
    terms,
    value_type,
)

ROWS_FOR_A_QUESTION = 12
"""With fewer rows, so few get a question that a pattern would save nothing."""

_AS_OF = re.compile(r"(?:\w+ ){0,3}?as of\b", re.IGNORECASE)
_ARTICLE = r"\b(?:[Aa]n?|[Tt]he) "


async def make_plan(
    session: ModelSession, entries: list[Entry], key_columns: tuple[int, ...]
) -> Plan:
    """Plan the slot that these entries share."""
    example = max(entries[:20], key=_clarity)
    place = example.place
    plan = Plan(
        slot=example.slot, context=place.context_hash, key_columns=key_columns, label=example.label
    )
    is_lone_key = place.unit.section_type == "table" and not example.anchors
    if is_lone_key or example.value == place.context.title:
        return plan  # there is nothing to tie the value to, so a model would invent something
    values: dict[str, object] = {
        "topic": place.topic,
        "lead_in": _lead_in(example),
        "anchors": example.anchors,
        "label": example.label,
        "value": example.value,
    }
    length = sum(map(len, (example.value, *map(str, example.anchors))))
    answer = await session.ask("plan", values, max_tokens=50 + min(length // 2, 300), stop=("\n",))
    sentence = answer.text.strip()
    if fault := answer.fault or _wording_fault(sentence, example):
        return replace(plan, fallback=fault.partition(":")[0])
    pattern = _pattern(sentence, example)
    if pattern.count("{value}") != 1:
        return replace(plan, fallback="wording lacks the value, or repeats it")
    plan = replace(plan, statement=_qualified(pattern, example))
    if len(entries) >= ROWS_FOR_A_QUESTION and example.anchors:
        fact = planned_fact(example, plan)
        question = await ask_question(session, fact, place, variant=None)
        if not (question.fault or question_fault(question.text, fact, place)):
            plan = replace(plan, question=_question_pattern(question.text.strip(), example))
    return plan


def planned_fact(entry: Entry, plan: Plan) -> Fact:
    if plan.statement is None:
        return plain_fact(entry)
    subject = ", ".join(anchor.text for anchor in entry.anchors) or entry.place.context.title
    return _fact(entry, subject, entry.fill(plan.statement))


def plain_fact(entry: Entry) -> Fact:
    subject = ", ".join((entry.place.topic, *(anchor.text for anchor in entry.anchors)))
    return replace(_fact(entry, subject, plain.statement(entry)), plain=True)


def _fact(entry: Entry, subject: str, statement: str) -> Fact:
    path = entry.place.context.section_path
    predicate = entry.label or (path[-1] if path else "includes")
    fact = new_fact(entry.place.id, entry.evidence, (subject, predicate, entry.value), statement)
    return replace(fact, slot=entry.slot)


def _lead_in(example: Entry) -> str:
    """Not a date of validity, which a model takes for a cell. `_qualified` adds that."""
    lead_in = example.place.context.lead_in
    return "" if _AS_OF.match(lead_in) else lead_in


def _clarity(entry: Entry) -> tuple[bool, bool]:
    """A good example has cells that cannot be mistaken for each other, and no singular "1"."""
    parts = [entry.value, entry.place.topic, entry.label, *map(str, entry.anchors)]
    is_distinct = not any(terms(entry.value) & terms(other) for other in parts[1:])
    return is_distinct, entry.value not in ("0", "1")


def _wording_fault(sentence: str, example: Entry) -> str | None:
    parts = (example.place.topic, _lead_in(example), example.label, example.value)
    shown = "\n".join((*parts, *map(str, example.anchors)))
    known = terms(shown)
    if not specifics(sentence) <= known:
        return "wording adds a name or number"
    has_marks = any(mark in sentence and mark not in shown for mark in ("|", "?", ":", ", and "))
    if has_marks or len(terms(sentence) - known) > 2:
        return "wording is no plain statement"
    # A verifier will pass "born in" for "Alma mater", and "scored 12" fits any column of numbers.
    if share_named(example.label.rpartition(" / ")[2], sentence) < 0.5:
        return "wording lacks the header"
    return "wording lacks the header" if _misplaces_key(sentence, example) else None


def _misplaces_key(sentence: str, example: Entry) -> bool:
    """The first key is what the row is about. Any other, or a place, needs its header."""
    for index, anchor in enumerate(example.anchors):
        is_place = re.search(rf"\b(?:in|at) {re.escape(anchor.text)}", sentence)
        has_role = (index or is_place) and value_type(anchor.text) != "date"
        if has_role and holds(sentence, anchor.text) and share_named(anchor.label, sentence) < 0.5:
            return True
    return False


def _pattern(sentence: str, example: Entry) -> str:
    """Put a placeholder wherever the sentence has a cell of the example, longest cell first."""
    cells = {str(index): anchor.text for index, anchor in enumerate(example.anchors)}
    cells["value"] = example.value
    holes: dict[tuple[int, int], str] = {}
    title = example.place.context.title
    taken = [match.span() for match in re.finditer(re.escape(title), sentence)]
    for name, text in sorted(cells.items(), key=lambda cell: (-len(cell[1]), cell[0] != "value")):
        exact = re.finditer(rf"(?<!\w){re.escape(text)}(?!\w|[.,]\d)", sentence)
        for start, end in [match.span() for match in exact] or list(spans(sentence, text)):
            inside_title = len(text) < len(title) and any(a <= start < b for a, b in taken)
            if not inside_title and not any(start < b and a < end for a, b in holes):
                holes[start, end] = name
    pattern, done = "", 0
    for (start, end), name in sorted(holes.items()):
        words = sentence[done:start]
        if re.match(_ARTICLE, cells[name]):  # the cell brings its own
            words = re.sub(f"{_ARTICLE}$", "", words)
        pattern += _literal(words) + "{" + name + "}"
        done = end
    pattern += _literal(sentence[done:])
    return "" if _keeps_example(pattern, example) else pattern


def _keeps_example(pattern: str, example: Entry) -> bool:
    """Whether part of a cell is left in the pattern, where it would be said of every row."""
    context = example.place.context
    fixed = (example.place.topic, context.lead_in, example.label, *context.header)
    cells = "\n".join((example.value, *(anchor.text for anchor in example.anchors)))
    rest = re.sub(r"\{\w+\}", " ", pattern)
    return bool(terms(rest) & terms(cells) - terms("\n".join(fixed)))


def _qualified(pattern: str, example: Entry) -> str:
    """Add in brackets whatever identifies the row and the model left out."""
    title = example.place.context.title
    missing = [] if share_known(title, terms(example.fill(pattern))) >= 0.5 else [_literal(title)]
    *upper, _ = example.label.split(" / ")
    if example.place.unit.section_type == "table":  # "Semi-final 1" changes what every cell says
        context = example.place.context
        upper[:0] = filter(None, (*context.section_path[-1:], context.caption))
    missing += [_literal(part) for part in upper if share_named(part, pattern) < 1]
    if _AS_OF.match(lead_in := example.place.context.lead_in):
        missing.append(_literal(lead_in.rstrip(":. ")))
    for index, anchor in enumerate(example.anchors):
        if f"{{{index}}}" not in pattern:
            missing.append(f"{_literal(anchor.label)} {{{index}}}".strip())
    return f"{pattern.removesuffix('.')} ({', '.join(missing)})." if missing else pattern


def _question_pattern(question: str, example: Entry) -> str | None:
    pattern = _pattern(question, example)
    return pattern if re.search(r"\{\d+\}", pattern) and "{value}" not in pattern else None


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")

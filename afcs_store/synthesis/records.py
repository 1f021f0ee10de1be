"""What the stages produce. An `id` is 0 until the record is stored."""

from typing import Literal

from msgspec import Struct, field

from afcs_store.hashing import number
from afcs_store.synthesis.model import Message
from afcs_store.synthesis.terms import ValueType, terms, tokens, value_type

Stage = Literal["extract", "verify", "generate"]
Status = Literal["pending", "supported", "unsupported", "not_found", "rejected"]
Format = Literal["summary", "rewrite", "continuation", "qa", "source"]

STAGES: tuple[Stage, ...] = ("extract", "verify", "generate")


class Fact(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    id: int = 0
    segment_id: int
    start: int
    """Of the evidence, within the segment."""
    end: int
    subject: str
    predicate: str
    value: str
    value_type: ValueType
    statement: str
    dedup_key: int = field(name="gist")
    """Equal for twins: facts of one document that say the same thing."""
    slot: int | None = None
    """The plan that worded it, for a fact from a cell or a short item."""
    plain: bool = False
    """Worded from the headers alone, because its plan failed."""
    antecedent: int | None = None
    """Where the subject was read from a pronoun, a hash of who was last named."""
    status: Status = "pending"
    was_supported: bool | None = None
    """In any other context than today's; `None` if it was verified in no other."""
    premises: tuple[int, ...] = ()
    """Hashes of the premises that a verifier found to support it in other contexts."""
    score: float | None = None
    """Today's, or else its best in another context."""


def new_fact(
    segment_id: int, evidence: tuple[int, int], triple: tuple[str, str, str], statement: str
) -> Fact:
    subject, predicate, value = triple
    said = [token.term for token in tokens(value)] or [value]
    return Fact(
        segment_id=segment_id,
        start=evidence[0],
        end=evidence[1],
        subject=subject,
        predicate=predicate,
        value=value,
        value_type=value_type(value),
        statement=statement,
        dedup_key=number(said, sorted(terms(statement)), _ordered_specifics(statement, said)),
    )


def _ordered_specifics(statement: str, value: list[str]) -> list[str]:
    """Order tells "A beat B in 1990" from "B beat A in 1990", which have the same terms."""
    found = tokens(statement)
    return [t.term for t in found if (t.is_name or t.is_number) and t.term not in value]


class Extraction(Struct, frozen=True):
    """Word that a segment has been extracted in a context, or why that failed."""

    segment_id: int
    context: bytes
    error: str | None = None


class Plan(Struct, frozen=True, kw_only=True, array_like=True):
    """How one slot is worded: a column in rows of one shape, an infobox field, or a list's items.

    The patterns hold `{value}`, and `{0}`, `{1}`, ... for the cells that identify the row.
    """

    slot: int
    context: bytes
    key_columns: tuple[int, ...]
    label: str
    statement: str | None = None
    question: str | None = None
    fallback: str | None = None
    """Why the slot has plain wording instead."""


class Verdict(Struct, frozen=True, kw_only=True):
    fact_id: int
    context: bytes
    status: Status
    score: float | None = None
    reason: str | None = None
    premise: int | None = None
    """A hash of the text that the verifier read."""
    failed: bool = False
    """The verifier gave no usable reply. `afcs retry` asks again."""


class Sample(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    """One try at writing training text. A dropped one is kept so that tries stay bounded."""

    id: int = 0
    format: Format
    text: str
    hash: bytes
    tokens: int
    question: str | None = None
    answer: str | None = None
    filled: bool = False
    segment_ids: tuple[int, ...]
    columns: tuple[int, ...] = ()
    """For a question about a row, the parts of the row that it names."""
    part: tuple[int, ...] = ()
    """For a sample that is written from no facts, what tells it from the others of its excerpt."""
    input_hash: bytes = field(name="basis")
    written_from: tuple[int, ...]
    states: tuple[int, ...]
    dropped: str | None = None
    failed: bool = False
    """The model gave no usable reply. `afcs retry` asks again."""
    rejected: bool = False
    current: bool = False
    style: str | None = None
    """For a sample that is written from text and not from facts, the prompt that wrote it."""


def question_and_answer(question: str, answer: str) -> str:
    """The text of a `qa` sample."""
    return f"Question: {question}\nAnswer: {answer}".rstrip()


class Listing(Struct, frozen=True, kw_only=True, array_like=True):
    """The entities that a model found in an excerpt."""

    id: int = 0
    segment_ids: tuple[int, ...]
    input_hash: bytes = field(name="basis")
    entities: tuple[str, ...]
    keys: tuple[str, ...] = ()
    """Each entity as it is matched across documents. This and the rest are for finding paths."""
    text: str = ""
    embedder: str | None = None
    embedding: tuple[float, ...] = ()


class Drop(Struct, frozen=True):
    """Something that a model wrote and afcs did not keep, to be counted under its reason."""

    reason: str


class Call(Struct, frozen=True):
    """A prompt and its raw reply, kept on request."""

    model: str
    prompt: str
    messages: tuple[Message, ...]
    reply: str
    cut_off: bool


Result = Fact | Extraction | Plan | Verdict | Sample | Listing | Drop

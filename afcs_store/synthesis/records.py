"""What the stages produce. An `id` is 0 until the record is stored."""

from typing import Literal

from msgspec import Struct, field

from afcs_store.hashing import number
from afcs_store.synthesis.model import Message
from afcs_store.synthesis.terms import ValueType, value_type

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
    """Equal for twins: facts of one document whose parts differ only in case and spacing."""
    slot: int | None = None
    """The plan that worded it, for a fact from a cell or a short item."""
    plain: bool = False
    """Only a header and a cell, which no model has worded."""
    status: Status = "pending"
    was_supported: bool | None = None
    """In any other context than today's; `None` if it was verified in no other."""
    premises: tuple[int, ...] = ()
    """Hashes of the premises that a verifier found to support it in other contexts."""
    score: float | None = None
    """Today's, or else its best in another context."""
    wide_premise: int | None = None
    """The hash of the premise of today's verdict, if that is wide."""
    failed: bool = False
    """Whether the call for today's verdict has failed."""
    is_old: bool = False
    """Made by release 0.1.0, which let some statements pass unread."""
    column: int | None = None
    """The cell of its row that its value is from, counted from 0."""

    @property
    def has_lost_support(self) -> bool:
        """Refused today, unless it has been refused in every other context too."""
        is_refused = self.status in ("unsupported", "not_found") and not self.failed
        return is_refused and self.was_supported is not False


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def new_fact(
    segment_id: int,
    evidence: tuple[int, int],
    triple: tuple[str, str, str],
    statement: str,
    column: int | None = None,
) -> Fact:
    subject, predicate, value = triple
    return Fact(
        segment_id=segment_id,
        start=evidence[0],
        end=evidence[1],
        subject=subject,
        predicate=predicate,
        value=value,
        value_type=value_type(value),
        statement=statement,
        dedup_key=number(*map(folded, triple)),
        column=column,
    )


class Extraction(Struct, frozen=True):
    """Word that a segment has been extracted in a context, or why that failed."""

    segment_id: int
    context: bytes
    error: str | None = None


class Plan(Struct, frozen=True, kw_only=True, array_like=True):
    """How some columns of a table, or a list's items, are worded. See `afcs.patterns`."""

    slot: int
    context: bytes
    label: str
    statement: str | None = None
    columns: tuple[int, ...] = ()
    """Those that it gives a fact for."""
    key_columns: tuple[int, ...] = ()
    """The others that it names."""
    rows: tuple[str, ...] = ()
    """The names of the rows that it is for. With none, it is for all other rows."""
    codes: tuple[str, ...] = ()
    fallback: str | None = None
    """Why there is no pattern, and the rows are read one by one."""


class Verdict(Struct, frozen=True, kw_only=True):
    fact_id: int
    context: bytes
    status: Status
    score: float | None = None
    reason: str | None = None
    premise: int | None = None
    """A hash of the text that it rests on."""
    wide: bool = False
    """Whether it lapses when that text changes, even in the same context."""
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
    """What tells it from the others of its style that were written from the same.

    In the `afcs` recipe: its turn, and the stamp that says whether it can be reused.
    """
    input_hash: bytes = field(name="basis")
    written_from: tuple[int, ...]
    states: tuple[int, ...]
    dropped: str | None = None
    failed: bool = False
    """The model gave no usable reply. `afcs retry` asks again."""
    rejected: bool = False
    current: bool = False
    style: str | None = None
    """The prompt that wrote it, or its kind within the `afcs` recipe."""
    rank: int = 0
    """Of a fact's samples, a budget takes the lowest first."""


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
    segment_id: int | None = None
    text: str = ""
    """For a line that extraction dropped, what the model wrote."""


class Call(Struct, frozen=True):
    """A prompt and its raw reply, kept on request."""

    model: str
    prompt: str
    messages: tuple[Message, ...]
    reply: str
    cut_off: bool


Result = Fact | Extraction | Plan | Verdict | Sample | Listing | Drop

"""Questions and their answers as chat messages, for fine-tuning: gzipped JSON Lines."""

from collections.abc import Iterable
from functools import partial

import pyarrow as pa
from msgspec import Struct

from afcs_store.export.formats.format import TextFormat
from afcs_store.export.formats.jsonl import Metadata, line_ids, metadata, open_lines


class Message(Struct, gc=False):
    role: str
    content: str


class Chat(Struct, gc=False):
    id: str
    messages: tuple[Message, Message]
    metadata: Metadata


def _chats(samples: pa.Table) -> Iterable[Chat]:
    questions = (Message("user", text) for text in samples["question"].to_pylist())
    answers = (Message("assistant", text) for text in samples["answer"].to_pylist())
    return map(Chat, line_ids(samples), zip(questions, answers, strict=True), metadata(samples))


FORMAT = TextFormat(
    folder="messages",
    suffix=".jsonl.gz",
    config=True,
    open=partial(open_lines, lines=_chats),
    questions_only=True,
    numbers_copies=True,
)

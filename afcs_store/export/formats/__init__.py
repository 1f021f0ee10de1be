"""The formats that a release can take. To add one, write its module and list it here."""

from afcs_store.export.formats import chat, datatrove, jsonl, megatron, olmo, packed, parquet
from afcs_store.export.formats.format import Format

FORMATS: dict[str, Format] = {
    "jsonl": jsonl.FORMAT,
    "parquet": parquet.FORMAT,
    "chat": chat.FORMAT,
    "olmo": olmo.FORMAT,
    "megatron": megatron.FORMAT,
    "datatrove": datatrove.FORMAT,
    "packed": packed.FORMAT,
}

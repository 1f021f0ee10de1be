"""Dolma documents: gzipped JSON Lines."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from afcs_store.export.formats.format import TextFormat, Write

LEVEL = 3


class Metadata(Struct, gc=False, rename={"id": "sample_id"}):
    """Its fields are named after the columns that fill them."""

    id: int
    document_id: int
    source_id: str
    title: str
    language: str
    url: str | None
    revision_id: int | None
    license: str | None
    recipe: str
    format: str
    model: str
    tokens: int
    fact_ids: list[int]


class Document(Struct, gc=False, omit_defaults=True):
    id: str
    text: str
    source: str
    metadata: Metadata
    created: str | None = None  # Dolma refuses a null


@contextmanager
def open_lines(path: Path, lines: Callable[[pa.Table], Iterable[Struct]]) -> Iterator[Write]:
    encoder = msgspec.json.Encoder()
    with gzip.GzipFile(path, "wb", LEVEL, mtime=0) as file:

        def write(samples: pa.Table) -> None:
            file.write(encoder.encode_lines(lines(samples)))

        yield write


def line_id(sample_id: int, copy: int) -> str:
    """Dolma wants ids unique, so the second copy of sample 7 under `--repeat` is `7.1`."""
    return f"{sample_id}.{copy}" if copy else str(sample_id)


def line_ids(samples: pa.Table) -> Iterable[str]:
    return map(line_id, samples["id"].to_pylist(), samples["copy"].to_pylist())


def metadata(samples: pa.Table) -> Iterable[Metadata]:
    return map(Metadata, *(samples[name].to_pylist() for name in Metadata.__struct_fields__))


def _documents(samples: pa.Table) -> Iterable[Document]:
    seconds = samples["revised_at"].cast(pa.timestamp("s"), safe=False).cast(pa.string())
    created = pc.binary_join_element_wise(pc.replace_substring(seconds, " ", "T"), "Z", "")
    return map(
        Document,
        line_ids(samples),
        samples["text"].to_pylist(),
        samples["source"].to_pylist(),
        metadata(samples),
        created.to_pylist(),
    )


FORMAT = TextFormat(
    folder="documents",
    suffix=".jsonl.gz",
    open=partial(open_lines, lines=_documents),
    numbers_copies=True,
)

"""datatrove's token files, which Nanotron reads: `.ds`, `.ds.index` and `.ds.metadata`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from afcs_store.export.formats.format import Encoding, TokenFormat, Write, token_ends


@contextmanager
def _open(path: Path, encoding: Encoding) -> Iterator[Write]:
    position = 0
    with path.open("wb") as tokens, path.with_suffix(".ds.index").open("wb") as index:

        def write(samples: pa.Table) -> None:
            nonlocal position
            ends = token_ends(samples, position)
            index.write(ends.astype("<u8").tobytes())
            tokens.write(encoding.to_bytes(samples))
            position = int(ends[-1])

        yield write
    metadata = f"{encoding.vocabulary.name}|{encoding.width}\n{position}\n{_in_short(position)}"
    path.with_suffix(".ds.metadata").write_text(metadata, encoding="utf-8")


def _in_short(tokens: int) -> str:
    """Such as `12.3 MT`."""
    thousands = (len(str(tokens)) - 1) // 3
    return f"{tokens / 1000**thousands:.3g} {('', 'k', 'M', 'G', 'T')[thousands]}T"


FORMAT = TokenFormat(
    folder="tokens",
    suffix=".ds",
    open=_open,
    dtype=lambda size: "uint16" if size <= 65_536 else "uint32",
)

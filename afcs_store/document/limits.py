"""The most that one record may hold. Each limit is well above anything on Wikipedia."""

from afcs_store.errors import AfcsError

RECORD_BYTES = 64 * 2**20
NESTING = 100
CELLS = 2_000_000
"""In all the tables of a document, after spans are expanded."""


class LimitError(AfcsError):
    """A record is beyond a limit."""


def check_size(size: int) -> None:
    if size > RECORD_BYTES:
        raise LimitError(f"larger than {RECORD_BYTES >> 20} MiB; split it into several documents")


def check_nesting(depth: int) -> None:
    if depth > NESTING:
        raise LimitError(f"nested more than {NESTING} deep; look for markup that is never closed")


class Allowance:
    """What the tables of one document have taken, since spans make much out of little input."""

    def __init__(self) -> None:
        self._cells = 0
        self._characters = 0

    def take(self, cells: int, characters: int) -> None:
        self._cells += cells
        self._characters += characters
        if self._cells > CELLS:
            raise LimitError(f"tables of over {CELLS:,} cells; check their spans or split them")
        check_size(self._characters)

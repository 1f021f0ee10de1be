"""Read the questions of a benchmark from the file that it is published as."""

from pathlib import Path

from afcs_store.sources.benchmark import Row, read_rows


def read_questions(path: Path) -> list[str]:
    return [row.asked for row in read_rows(path, Row)]

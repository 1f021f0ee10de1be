from collections.abc import Iterator
from pathlib import Path

import pytest

from afcs_store.db.connection import create_engine
from tests.export.stores import Corpus, Sample, qa
from tests.export.vocabularies import byte_level

AWKWARD = [
    "The marker <|endoftext|> and <|im_start|> are only text here.",
    '  Spaces, "quotes", a \\ and a\ttab stay.\r\n\n',
    "東京 has 13,960,000 people 🙂; cafe\u0301\u2028next line",
]


@pytest.fixture
def corpus(database_url: str) -> Iterator[Corpus]:
    engine = create_engine(database_url)
    yield Corpus(engine)
    engine.dispose()


@pytest.fixture
def towns(corpus: Corpus) -> Corpus:
    """Ten documents of four samples and three facts each, and one of three awkward texts."""
    for number in range(10):
        town = f"Town{number}"
        samples = [
            Sample(f"{town} lies in the north and was founded in {1200 + number}.", "ab"),
            Sample(f"In short, {town} has a mill.", "c", "summary"),
            Sample(f"The mill of {town} turns to this day.", "c", "continuation"),
            qa(f"When was {town} founded?", str(1200 + number), "b"),
        ]
        corpus.add(town, samples, revised_at="2024-05-06 07:08:09.5+02")
    corpus.add("Awkward", [Sample(text, "a") for text in AWKWARD])
    return corpus


@pytest.fixture
def out(tmp_path: Path) -> Path:
    return tmp_path / "out"


@pytest.fixture(scope="session")
def narrow(tmp_path_factory: pytest.TempPathFactory) -> str:
    return byte_level(tmp_path_factory.mktemp("narrow") / "tokenizer.json")


@pytest.fixture(scope="session")
def wide(tmp_path_factory: pytest.TempPathFactory) -> str:
    return byte_level(tmp_path_factory.mktemp("wide") / "tokenizer.json", 70_000)

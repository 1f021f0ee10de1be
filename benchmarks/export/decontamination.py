"""Measure what each level of decontamination drops, and what it leaves.

    python -m benchmarks.export.decontamination ../shared/data/gold [RECIPE]

The store that the settings name must hold samples of articles from `learn_wiki2023.jsonl`. The
questions on every second one are the benchmark, with no titles. PopQA is on other subjects, so all
that it drops there is dropped wrongly. What is left is judged by the evaluations' own matching
of phrases, which shares no code with the export.
"""

import gzip
import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from afcs_store import Store
from afcs_store.evaluation.matching import phrase
from afcs_store.export.options import LEVELS

Row = dict[str, Any]


def read_lines(content: bytes) -> list[Row]:
    return list(map(json.loads, content.splitlines()))


def sample_ids(store: Store, folder: Path, **options: Any) -> set[int]:
    store.export(folder, fresh=True, **options)
    shards = (gzip.decompress(path.read_bytes()) for path in folder.glob("documents/*/*"))
    return {line["metadata"]["sample_id"] for shard in shards for line in read_lines(shard)}


def leaks(articles: list[Row], samples: list[Row], column: str) -> int:
    """The questions whose answer stands in this column of a sample of their article."""
    return sum(
        any(
            sample["title"] == article["title"]
            and phrase(pair["answer"]) in phrase(sample[column] or "")
            for sample in samples
        )
        for article in articles
        for pair in article["gold"]
    )


def main(work: Path, gold: Path, recipe: str = "afcs") -> None:
    with Store() as store:
        exported = partial(sample_ids, store, work / "release", recipe=[recipe])
        every = exported()
        query = "SELECT to_jsonb(samples) FROM samples"
        samples = [row for (row,) in store.sql(query) if row["id"] in every]
        titles = {sample["title"] for sample in samples}
        films = read_lines((gold / "learn_wiki2023.jsonl").read_bytes())
        tested = [film for film in films if film["title"] in titles][::2]
        questions = [pair for film in tested for pair in film["gold"]]
        (benchmark := work / "wiki2023.json").write_text(json.dumps(questions))
        own = {s["id"] for s in samples if s["title"] in {film["title"] for film in tested}}
        print(f"{len(questions)} questions on {len(tested)} articles, with {len(own)} samples.")
        print(f"The other articles have {len(every - own)} samples.")
        print("level, still asked, still stated, dropped there, dropped elsewhere, by PopQA")
        for level in (None, *LEVELS):
            kept, by_popqa = (
                exported(decontaminate=[file], decontaminate_level=level) if level else every
                for file in (benchmark, gold / "bench_popqa.jsonl")
            )
            left = [sample for sample in samples if sample["id"] in kept]
            counts = (own - kept, every - own - kept, every - by_popqa)
            found = (leaks(tested, left, "answer"), leaks(tested, left, "text"))
            print(level or "none", *found, *map(len, counts), sep=", ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(Path(work), Path(sys.argv[1]), *sys.argv[2:])

"""A chain of `--since` releases keeps a trainer's copy equal to the store."""

import random
from pathlib import Path

import pytest

from afcs_store.errors import UsageError
from afcs_store.export import export
from tests.export.releases import ids, lines, texts
from tests.export.stores import Corpus, Sample, qa


def stale(folder: Path) -> list[int]:
    return list(map(int, (folder / "stale.txt").read_text().split()))


def test_a_delta_has_the_new_samples_and_lists_the_stale(towns: Corpus, tmp_path: Path) -> None:
    base = export(towns.engine, tmp_path / "base")
    towns.set_current([3, 9], False)
    towns.run("DELETE FROM afcs.samples WHERE id = 12")
    new = towns.add("New", [Sample("Just in.", "a")])
    by_folder = export(towns.engine, tmp_path / "one", since=str(tmp_path / "base"))
    assert (ids(tmp_path / "one"), stale(tmp_path / "one")) == (new, [3, 9, 12])
    assert (by_folder.since, by_folder.stale) == (base.id, 3)
    assert export(towns.engine, tmp_path / "two", since=base.id) == by_folder


def test_applying_each_delta_gives_the_current_samples(towns: Corpus, tmp_path: Path) -> None:
    chance = random.Random(0)
    release = export(towns.engine, tmp_path / "0")
    held = set(ids(tmp_path / "0"))
    for step in range(1, 6):
        towns.set_current(chance.sample(range(1, 44), 8), False)
        towns.set_current(chance.sample(range(1, 44), 20), True)
        release = export(towns.engine, folder := tmp_path / str(step), since=release.id)
        assert held.issuperset(stale(folder)) and held.isdisjoint(ids(folder))
        held = held.difference(stale(folder)).union(ids(folder))
        assert held == {row[0] for row in towns.run("SELECT id FROM samples")}


@pytest.mark.parametrize("format", ["parquet", "megatron"])
def test_a_delta_can_be_empty(towns: Corpus, tmp_path: Path, narrow: str, format: str) -> None:
    base = export(towns.engine, tmp_path / "base")
    towns.set_current(range(1, 44), False)
    options = {"since": base.id, "format": format, "tokenizer": narrow, "tokens": 50}
    assert export(towns.engine, tmp_path / "delta", **options).samples == 0
    assert stale(tmp_path / "delta") == list(range(1, 44))


def test_a_copy_of_a_held_text_is_new_only_when_that_goes(corpus: Corpus, tmp_path: Path) -> None:
    held = corpus.add("A", [Sample("Water is wet.")])
    base = export(corpus.engine, tmp_path / "base")
    for title in "BCDE":
        corpus.add(title, [Sample("Water is wet.")])
    assert export(corpus.engine, tmp_path / "delta", since=base.id).samples == 0
    corpus.set_current(held, False)
    export(corpus.engine, tmp_path / "delta", since=base.id)
    assert (texts(tmp_path / "delta"), stale(tmp_path / "delta")) == (["Water is wet."], held)


def test_what_a_budget_passed_over_is_not_new(towns: Corpus, tmp_path: Path) -> None:
    base = export(towns.engine, tmp_path / "base", tokens=50)
    new = towns.add("New", [Sample("Just in.", "a")])
    export(towns.engine, tmp_path / "delta", since=base.id)
    assert ids(tmp_path / "delta") == new


def test_a_sample_that_is_only_filtered_out_is_not_stale(towns: Corpus, tmp_path: Path) -> None:
    base = export(towns.engine, tmp_path / "base")
    assert export(towns.engine, tmp_path / "d", since=base.id, where="id < 5").stale == 0


def test_a_delta_keeps_out_what_its_base_kept_out(towns: Corpus, tmp_path: Path) -> None:
    Path("quiz.csv").write_text("question\nWhen was Town1 founded?\n")
    options = {"where": "format = 'qa'", "decontaminate": ("quiz.csv",), "recipe": ("afcs",)}
    base = export(towns.engine, tmp_path / "base", **options)
    new = towns.add("New", [qa("Is it new?", "Yes"), qa("When was Town1 founded?", "Long ago")])
    export(towns.engine, tmp_path / "delta", since=base.id)
    assert ids(tmp_path / "delta") == new[:1]


def test_a_delta_that_would_mislead_is_refused(towns: Corpus, out: Path, tmp_path: Path) -> None:
    base = export(towns.engine, out, mix={"qa": 1})
    with pytest.raises(UsageError, match="which is no release of this store"):
        export(towns.engine, tmp_path / "delta", since="0123")
    with pytest.raises(UsageError, match="would replace"):
        export(towns.engine, out, since=base.id, mix={"qa": 1})


def test_stale_lists_every_copy_that_the_shards_hold(towns: Corpus, tmp_path: Path) -> None:
    base = export(towns.engine, tmp_path / "base", tokens=800, repeat=True)
    held = {line["id"] for line in lines(tmp_path / "base")}
    towns.set_current(range(1, 21), False)
    export(towns.engine, tmp_path / "delta", since=base.id)
    listed = (tmp_path / "delta/stale.txt").read_text().split()
    assert sorted(listed) == sorted(id for id in held if float(id) < 21)
    assert {id.partition(".")[2] for id in listed} == {"", "1", "2"} and len(listed) < 60


def test_a_delta_keeps_its_base_s_format_and_mix_but_not_its_size(
    towns: Corpus, tmp_path: Path, narrow: str
) -> None:
    options = {"format": "megatron", "tokenizer": narrow, "mix": {"qa": 0.5, "summary": 0.5}}
    base = export(towns.engine, tmp_path / "base", tokens=200, probe=2, **options)
    towns.add("New", [qa("Is it new?", "Yes", "a"), Sample("No part of the mix.", "a")])
    delta = export(towns.engine, tmp_path / "delta", since=base.id)
    assert (delta.format, delta.tokenizer, delta.probe) == ("megatron", base.tokenizer, 0)
    assert (list(delta.formats), delta.samples) == (["qa"], 1)
    assert export(towns.engine, tmp_path / "delta") == delta


def test_a_held_sample_that_a_new_benchmark_asks_is_stale(towns: Corpus, tmp_path: Path) -> None:
    base = export(towns.engine, tmp_path / "base")
    Path("quiz.csv").write_text("question\nWhen was Town1 founded?\n")
    export(towns.engine, tmp_path / "delta", since=base.id, decontaminate=("quiz.csv",))
    assert stale(tmp_path / "delta") == [8]

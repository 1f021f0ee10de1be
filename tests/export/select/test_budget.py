"""A budget buys the most facts, fairly among documents, in the mix that was asked for."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.errors import AfcsError
from afcs_store.export import ExportOptions, export
from afcs_store.export.select.budget import allot
from afcs_store.export.select.ranking import priorities
from afcs_store.hashing import digest
from tests.export.releases import ids, lines
from tests.export.stores import Corpus, Sample, qa
from tests.stores import ARTICLE


def add(corpus: Corpus, title: str, facts: str, ways: int, format: str = "rewrite") -> None:
    """State each fact in some ways, in three tokens each."""
    samples = [
        Sample(f"{title} {fact} {way}", fact, format) for fact in facts for way in range(ways)
    ]
    corpus.add(title, samples)


def statements(folder: Path) -> Counter[int]:
    return Counter(fact for line in lines(folder) for fact in line["metadata"]["fact_ids"])


def samples_by(field: str, folder: Path) -> Counter[str]:
    return Counter(line["metadata"][field] for line in lines(folder))


def test_every_fact_is_stated_once_before_any_twice(corpus: Corpus, out: Path) -> None:
    add(corpus, "A", "abcdef", 3)
    add(corpus, "B", "ab", 5)
    manifest = export(corpus.engine, out, tokens=26)
    assert (manifest.tokens, manifest.coverage, manifest.dropped) == (24, 1, {"over_budget": 20})
    export(corpus.engine, out, tokens=33)
    assert sorted(statements(out).values()) == [1] * 5 + [2] * 3


def test_realizations_state_fewer_facts_more_often(corpus: Corpus, out: Path) -> None:
    add(corpus, "A", "abcdef", 4)
    export(corpus.engine, out, tokens=33, realizations=3)
    assert list(statements(out).values()) == [3, 3, 3]


def test_a_large_document_cannot_crowd_out_the_others(corpus: Corpus, out: Path) -> None:
    add(corpus, "Votes", "abcdefghijklmnopqrstuvwxyz", 1)
    for title in "ABC":
        add(corpus, title, "ab", 2)
    export(corpus.engine, out, tokens=30)
    assert samples_by("title", out) == {"Votes": 4, "A": 2, "B": 2, "C": 2}
    manifest = export(corpus.engine, out, tokens=36, document_share=0.25)
    assert samples_by("title", out) == {"Votes": 3, "A": 3, "B": 3, "C": 3}
    assert manifest.dropped == {"over_document_share": 26}
    with pytest.raises(AfcsError, match="raise --document-share"):
        export(corpus.engine, out, tokens=36, document_share=0.2)


def test_a_mix_sets_each_format_s_share_of_tokens(corpus: Corpus, out: Path) -> None:
    add(corpus, "Q", "abcdefghij", 2, "qa")
    add(corpus, "R", "abcd", 2)
    add(corpus, "S", "abcd", 1, "summary")
    export(corpus.engine, out, mix={"qa": 0.25})
    assert samples_by("format", out) == {"qa": 4, "rewrite": 8, "summary": 4}
    export(corpus.engine, out, mix={"qa": 0.7, "summary": 0.3}, tokens=30)
    assert samples_by("format", out) == {"qa": 7, "summary": 3}
    with pytest.raises(AfcsError, match="needs 30 tokens of summary, and the selection has 12"):
        export(corpus.engine, out, mix={"summary": 0.5}, tokens=60)
    with pytest.raises(AfcsError, match="no samples of continuation"):
        export(corpus.engine, out, mix={"continuation": 0.5})


def test_a_budget_beyond_the_corpus_needs_repeat(corpus: Corpus, out: Path) -> None:
    add(corpus, "A", "abcdefghij", 2)
    with pytest.raises(AfcsError, match=r"needs 150 tokens, and the selection has 60.*--repeat"):
        export(corpus.engine, out, tokens=150)
    assert export(corpus.engine, out, tokens=150, repeat=True).tokens == 150
    first, second = ids(out)[:20], ids(out)[20:40]
    assert first != second and sorted(first) == sorted(second) == list(range(1, 21))
    assert set(statements(out).values()) == {5}
    assert len({line["id"] for line in lines(out)}) == 50


def test_a_budget_too_small_for_a_sample_is_an_error(towns: Corpus, out: Path) -> None:
    with pytest.raises(AfcsError, match=r"every sample was left out \(43 over_budget\)"):
        export(towns.engine, out, tokens=1)


def test_a_budget_counts_the_tokenizer_s_tokens(towns: Corpus, out: Path, narrow: str) -> None:
    manifest = export(towns.engine, out, format="olmo", tokenizer=narrow, tokens=900)
    assert 840 < manifest.tokens <= 900
    assert (out / "tokens/train/part-00000.npy").stat().st_size == 2 * manifest.tokens


def test_validation_is_outside_the_budget_and_never_repeats(towns: Corpus, out: Path) -> None:
    manifest = export(towns.engine, out, tokens=1000, repeat=True, validation=0.4)
    assert 990 < manifest.splits["train"].tokens <= 1000
    assert sorted([*set(ids(out)), *ids(out, "validation")]) == list(range(1, 44))


def test_a_share_is_met_and_listed_for_olmo(towns: Corpus, out: Path, narrow: str) -> None:
    options = {
        "format": "olmo",
        "tokenizer": narrow,
        "share": 0.00005,
        "of": 18_000_000,
        "base": ("web/*.npy",),
    }
    assert 900 <= export(towns.engine, out, **options).tokens < 960
    assert yaml.safe_load((out / "olmo-sources.yaml").read_text())["sources"] == [
        {"source_name": "base", "target_ratio": 0.99995, "paths": ["web/*.npy"]},
        {"source_name": "afcs", "target_ratio": 0.00005, "paths": ["out/tokens/train/*.npy"]},
    ]


def in_order(specs: list[tuple[str, int, int, set[int]]], **options: int) -> list[int]:
    """Rank one document's samples, each given as its format, rank, tokens and facts."""
    formats, ranks, tokens, facts = zip(*specs, strict=True)
    samples = pa.table(
        {
            "document_id": [1] * len(specs),
            "hash": pa.array(map(digest, range(len(specs))), pa.binary(16)),
            "format": formats,
            "rank": ranks,
            "tokens": tokens,
            "fact_ids": list(map(sorted, facts)),
        }
    )
    return priorities(samples, ExportOptions(**options)).argsort(kind="stable").tolist()


def written(facts: int) -> list[tuple[str, int, int, set[int]]]:
    """For each fact two questions, and three passages that it shares with three others."""
    fours = [set(range(start, start + 4)) for start in range(0, facts, 4)]
    passages = [("summary", rank, 48, four) for rank in (1, 3, 4) for four in fours]
    return [("qa", rank, 20, {fact}) for rank in (0, 2) for fact in range(facts)] + passages


SPECS = st.tuples(
    st.sampled_from(["qa", "rewrite"]),
    st.integers(0, 3),
    st.integers(1, 30),
    st.sets(st.integers(0, 5), min_size=1),
)


@given(st.lists(SPECS, min_size=1), st.integers(0, 9))
def test_no_sample_only_repeats_while_a_fact_is_unstated(specs, seed: int) -> None:
    specs = [(*spec[:3], {min(spec[3])} if spec[0] == "qa" else spec[3]) for spec in specs]
    unstated = {fact for *_, facts in specs for fact in facts}
    for row in in_order(specs, seed=seed):
        assert not unstated or unstated & specs[row][3]
        unstated -= specs[row][3]


@pytest.mark.parametrize("seed", range(3))
def test_questions_stay_under_half_until_nothing_else_is_left(seed: int) -> None:
    specs = written(40)
    tokens, passages_left = Counter(), 30
    for row in in_order(specs, seed=seed):
        format, _, size, _ = specs[row]
        tokens[format] += size
        passages_left -= format != "qa"
        assert tokens["qa"] < tokens["summary"] or not passages_left


def test_a_fact_s_most_useful_samples_go_first() -> None:
    specs = written(40)
    taken = [specs[row] for row in in_order(specs)]
    first_round = taken[: np.searchsorted(np.cumsum([len(x[3]) for x in taken]), 40) + 1]
    assert sorted(fact for *_, facts in first_round for fact in facts) == list(range(40))
    assert {rank for _, rank, *_ in first_round} == {0, 1}
    for fact in range(40):
        ranks = [rank for _, rank, _, facts in taken if fact in facts]
        assert ranks.index(0) < ranks.index(2) and ranks.index(1) < ranks.index(3) < ranks.index(4)


def test_a_fact_that_only_a_question_states_is_covered(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample("Short.", "a"), Sample("Again.", "a"), qa("What of b?", "Much", "b")])
    assert export(corpus.engine, out, tokens=7).coverage == 1


def test_realizations_beyond_the_store_are_reported(corpus: Corpus, out: Path, caplog) -> None:
    add(corpus, "A", "ab", 3)
    add(corpus, "B", "abc", 2)
    export(corpus.engine, out, tokens=36, realizations=2)
    assert not caplog.text
    export(corpus.engine, out, realizations=3)
    assert "3 of 5 facts have fewer than the 3 samples" in caplog.text


@given(st.dictionaries(st.integers(0, 2**64 - 2), st.integers(1, 50), min_size=1), st.data())
def test_the_cut_takes_the_longest_run_that_fits(
    tokens: dict[int, int], data: st.DataObject
) -> None:
    budget = data.draw(st.integers(1, sum(tokens.values())))
    ranked = pa.table({"priority": pa.array(tokens, pa.uint64()), "tokens": list(tokens.values())})
    (quota,) = allot([ranked[:2], ranked[2:]], ExportOptions(tokens=budget))
    fitting = np.cumsum([tokens[priority] for priority in sorted(tokens)]) <= budget
    assert [bool(quota.passes) or at < quota.cut for at in sorted(tokens)] == fitting.tolist()


def test_the_default_recipe_under_a_budget(store, put, out: Path) -> None:
    put(ARTICLE)
    whole = store.export(out)
    manifest = store.export(out, tokens=whole.tokens // 2)
    assert manifest.facts == whole.facts
    assert 0 < manifest.formats["qa"].tokens < manifest.tokens / 2

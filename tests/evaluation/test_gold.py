"""Reading labelled files, and the rules and intervals that they are scored by."""

import pytest

from afcs_store import UsageError
from afcs_store.evaluation.gold import Claim, GoldEntry, Passage, read_gold
from afcs_store.evaluation.rates import Agreement, Rate
from afcs_store.evaluation.recall import has_cell, has_entry

LINE = '{"evidence": "It opened in 1911.", "claim": "It opened."}'


def test_the_splits_halve_a_file_and_keep_pairs_together(shared):
    file = shared / "gold" / "verify_vitaminc_real.jsonl"
    tune, test = (read_gold(file, Claim, split) for split in ("tune", "test"))

    assert len(tune) + len(test) == 1000
    assert 400 < len(test) < 600
    assert not {claim.pair for claim in tune} & {claim.pair for claim in test}
    assert read_gold(file, Claim, "test", limit=5) == test[:5]


def test_every_shared_file_is_read_whole(shared):
    for kind, shape in (("verify", Claim), ("recall", Passage), ("tables", Passage)):
        files = list((shared / "gold").glob(f"{kind}_*.jsonl"))
        assert files
        for file in files:
            assert len(read_gold(file, shape)) == file.read_bytes().count(b"\n")


def test_a_file_from_windows_is_read_and_lines_stand_in_for_ids(tmp_path):
    file = tmp_path / "claims.jsonl"
    file.write_bytes(f"\ufeff{LINE}\r\n\r\n{LINE}".encode())

    assert [claim.id for claim in read_gold(file, Claim)] == [1, 3]


@pytest.mark.parametrize(
    ("content", "shape", "message"),
    [
        (f'{LINE}\n{{"claim": "x"}}', Claim, "line 2: Object missing required field `evidence`"),
        (LINE.replace("}", ', "label": "SUPPORTS"}'), Claim, "line 1: Invalid enum value"),
        (LINE, Passage, "line 1: Expected `text` and `gold`, or `html` and `grid`"),
        ("\n", Claim, "has no items"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, content, shape, message):
    file = tmp_path / "gold.jsonl"
    file.write_text(content)

    with pytest.raises(UsageError, match=message):
        read_gold(file, shape)


@pytest.mark.parametrize(
    ("wanted", "is_found"),
    [
        (GoldEntry("the river ORME"), True),
        (GoldEntry(120), True),
        (GoldEntry("12"), False),
        (GoldEntry("Orme river"), False),
        (GoldEntry(statement="River Orme is 120 km"), True),
        (GoldEntry(statement="River Orme floods Leeds"), False),
    ],
)
def test_gold_is_found_by_whole_words_in_one_text(wanted, is_found):
    assert has_entry(["River Ormé is 120 km long.", "It floods Leeds."], wanted) is is_found


def test_a_cell_is_found_in_the_texts_between_them():
    assert has_cell(["Varn covers 50 km².", "It has 9 isles."], "50 km 2; 9 isles")
    assert has_cell(["The venue was A."], "A")
    assert not has_cell(["The venue was H."], "A")


def test_intervals_are_wilsons():
    estimate = Rate(8, 10).estimate
    balanced = Agreement(Rate(8, 10), Rate(60, 100)).balanced_accuracy

    assert (estimate.low, estimate.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert balanced.share == pytest.approx(0.7)
    assert (balanced.low, balanced.high) == pytest.approx((0.5375, 0.7848), abs=1e-3)
    assert Agreement(Rate(8, 10), Rate(0, 0)).balanced_accuracy is None

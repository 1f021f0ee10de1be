"""The edit benchmarks count what they say they count."""

import pytest

from afcs_store.sources import read
from afcs_store.workers import work
from benchmarks import edits, stale_values
from benchmarks.meter import PROMPT_WEIGHT, Meter

RISE, LENGTH = "The Orle rises at Brenn.", "The Orle is 48 km long. It has 3 dams."


@pytest.fixture
def parse(tmp_path):
    def parse(*paragraphs):
        path = tmp_path / "Orle.md"
        path.write_text("\n\n".join(paragraphs))
        [record] = read([str(path)])
        return record.parse().document

    return parse


def test_the_meter_charges_what_a_worker_spends_over_http(store, put, parse):
    put(f"{RISE}\n\n{LENGTH}", title="Orle", drain=False)
    spent = work(store)
    meter, document = Meter(store), parse(RISE, LENGTH)
    cost = spent.output_tokens + PROMPT_WEIGHT * spent.prompt_tokens
    assert [meter.from_scratch([document]) for _ in range(2)] == [cost, cost] != [0, 0]
    assert [meter.edit("rivers", [document]) for _ in range(2)] == [cost, 0]


def test_the_paragraph_baseline_pays_for_no_text_that_it_has_ever_seen(parse):
    longer, seen = LENGTH.replace("48", "52"), set()
    versions = (parse(RISE, LENGTH), parse(RISE, longer), parse(LENGTH, "## Source", RISE))
    assert [len(edits.unseen_units(version, seen)) for version in versions] == [2, 1, 0]


def test_a_value_is_removed_only_if_neither_the_new_sentence_nor_the_title_has_it():
    before = "The Orle passes Brenn and Tave , and has 3 dams over 48 km ."
    after = "It passes Tave , and has three dams over 52 km ."
    assert stale_values.Edit("1", "Orle", before, after).removed == {"brenn", "48"}


def test_a_heading_that_only_gains_spaces_costs_no_call(put, model):
    put("## Voyage on HMSBeagle\n\nAda Brook sailed to Brenn in 1831.")
    calls = len(model.requests)
    put("## Voyage on HMS Beagle\n\nAda Brook sailed to Brenn in 1831.")
    assert len(model.requests) == calls
    put("## Legends\n\nAda Brook sailed to Brenn in 1831.")
    assert len(model.requests) > calls

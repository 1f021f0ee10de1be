from hypothesis import given
from hypothesis import strategies as st

from afcs_store.document.blocks import Heading, Paragraph, Row, Table
from afcs_store.document.layout import Layout
from afcs_store.hashing import number
from afcs_store.synthesis.baselines.excerpts import cut
from afcs_store.synthesis.ledger import Ledger, places_of
from afcs_store.synthesis.records import Listing

MOST = 40
paragraphs = st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=5), min_size=1, max_size=6)


def ledger_of(blocks):
    units = Layout("Ada Brook", blocks, "en").units
    ids = {segment.hash: number(segment.hash) for unit in units for segment in unit.segments}
    return Ledger("Ada Brook", "en", places_of("Ada Brook", units, ids))


def prose(sizes):
    sentences = ([f"She went {'far ' * size}away." for size in each] for each in sizes)
    return ledger_of([Paragraph(" ".join(each)) for each in sentences])


def remember(earlier, excerpts):
    for each in excerpts:
        if each.input_hash not in {listing.input_hash for listing in earlier}:
            fields = {
                "segment_ids": each.segment_ids,
                "input_hash": each.input_hash,
                "entities": (),
            }
            earlier.append(Listing(id=len(earlier), **fields))


@given(st.lists(paragraphs, min_size=1, max_size=4), st.booleans())
def test_cuts_cover_the_text_once_hold_still_and_come_back_on_a_revert(versions, by_unit):
    earlier = []
    for ledger in map(prose, versions):
        excerpts = cut(ledger, MOST, earlier, by_unit=by_unit)
        assert [id for each in excerpts for id in each.segment_ids] == list(ledger.places)
        assert all(each.tokens <= MOST or len(each.places) == 1 for each in excerpts)
        remember(earlier, excerpts)
        assert cut(ledger, MOST, earlier, by_unit=by_unit) == excerpts
    first = prose(versions[0])
    assert cut(first, MOST, earlier, by_unit=by_unit) == cut(first, MOST, [], by_unit=by_unit)


def test_a_longer_sentence_moves_no_later_cut():
    earlier = []
    remember(earlier, before := cut(prose([list(range(10, 16))]), MOST, []))
    edited = prose([[25, *range(11, 16)]])
    input_hashes = [each.input_hash for each in before[1:]]
    assert [
        each.input_hash for each in cut(edited, MOST, earlier)[-len(input_hashes) :]
    ] == input_hashes
    assert [each.input_hash for each in cut(edited, MOST, [])[-len(input_hashes) :]] != input_hashes


def test_a_short_new_sentence_is_not_read_alone():
    earlier = []
    remember(earlier, cut(prose([[5, 6]]), MOST, []))
    assert len(cut(prose([[5, 6, 0]]), MOST, earlier)) == 1


def test_each_part_of_a_table_has_its_heading_caption_and_header():
    rows = [Row((str(year), f"Film {year}")) for year in range(2000, 2012)]
    excerpts = cut(
        ledger_of([Heading(2, "Work"), Table("Films", ("Year", "Film"), rows)]), MOST, []
    )
    assert len(excerpts) == 2
    assert all(each.text.startswith("## Work\n\nFilms\n| Year | Film |\n| 20") for each in excerpts)

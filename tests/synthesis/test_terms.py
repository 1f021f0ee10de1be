import pytest
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.synthesis.terms import holds, mentions, spans, specifics, value_type


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("She was born on May 3, 1921 in Rome.", "3 May 1921"),
        ("She was born on the 3rd of May 1921.", "May 3, 1921"),
        ("It opened on 1921-05-03.", "3 May 1921"),
        ("It opened on 3 Sept. 1921.", "3 September 1921"),
        ("It has 18400 seats.", "18,400 seats"),
        ("It has twelve arches.", "12 arches"),
        ("It rose by 5 percent.", "5%"),
        ("He met Zoë's aunt.", "Zoe"),
        ("The answer was no.", "No"),
        ("居里夫人出生于1867年。", "1867年"),
    ],
)
def test_a_value_is_found_however_it_is_written(text, value):
    assert holds(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("It has 120 arches.", "12"),
        ("It is 1.25 metres long.", "25"),
        ("It has 10⁶ cells.", "106"),
        ("It fell to −5 degrees.", "5 degrees"),
        ("It is 12 miles long.", "12 kilometres"),
        ("From 3 May 1920 to 4 June 1921.", "3 May 1921"),
        ("She was born in 1921.", "3 May 1921"),
        ("He met Ada Lovell.", "Ada Brook"),
        ("It is in the north.", "No"),
    ],
)
def test_another_value_is_not_mistaken_for_it(text, value):
    assert not holds(text, value)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("3 May 1921", "date"),
        ("1921", "date"),
        ("2009–10", "date"),
        ("44 BC", "date"),
        ("1,921", "number"),
        ("412 metres", "number"),
        ("€18 million", "number"),
        ("the University of Calder", "name"),
        ("Apollo 11", "name"),
        ("a steel bridge", "text"),
    ],
)
def test_values_are_typed(value, kind):
    assert value_type(value) == kind


def test_mentions_are_whole_names_dates_and_numbers():
    text = "Later, Ada Brook left the Bank of Calder on May 3, 1921 with 40 clerks."
    assert mentions(text) == ("Ada Brook", "Bank of Calder", "May 3, 1921", "40")


def test_a_name_counts_also_where_it_opens_a_sentence():
    assert specifics("However, it fell. Napoleon won.") == {"napoleon"}


@given(st.text(), st.text(min_size=1))
def test_spans_lie_within_the_text(text, phrase):
    assert all(0 <= start < end <= len(text) for start, end in spans(text, phrase))


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_a_number_matches_only_itself(written, asked):
    assert holds(f"It counts {written:,} heads.", str(written))
    assert holds(f"It counts {written:,} heads.", str(asked)) == (written == asked)

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from afcs_store.cli.page import marks

STATUSES = st.sampled_from(["supported", "unsupported", "pending", "rejected", "not_found"])


def segment(text, *spans):
    facts = [SimpleNamespace(id=a, char_start=a + 9, char_end=b + 9, status=s) for a, b, s in spans]
    return SimpleNamespace(text=text, char_start=9, facts=facts)


@given(st.text(min_size=1), st.data())
def test_the_runs_are_the_text_and_mark_exactly_the_evidence(text, data):
    offsets = st.integers(0, len(text))
    spans = data.draw(st.lists(st.tuples(offsets, offsets, STATUSES), max_size=5))
    runs = marks.evidence(segment(text, *spans))
    assert "".join(run.text for run in runs) == text
    for at, kind in enumerate(run.kind for run in runs for _ in run.text):
        statuses = {status for start, end, status in spans if start <= at < end}
        assert (kind == "supported") == (statuses == {"supported"})
        assert kind.partition(" ")[0] in (statuses or {""})


def test_a_cell_is_marked_where_its_pipe_is_escaped():
    row = segment(r"| a\|b | 1921 |", (2, 13, "supported"), (9, 13, "unsupported"))
    assert marks.cells(row) == [[("a|b", "supported")], [("1921", "unsupported partly")]]


def test_an_edit_marks_whole_numbers_and_nothing_in_new_text():
    assert marks.differences(["Has 1,200 men."], ["Has 1,300 men."]) == [
        [("Has ", ""), ("1,200", "differs"), (" men.", "")]
    ]
    assert marks.differences(["All new."], []) == [[("All new.", "")]]

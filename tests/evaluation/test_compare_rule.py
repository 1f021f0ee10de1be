"""When a text covers a reference fact, and which samples a budget takes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.evaluation.compare import corpus
from afcs_store.evaluation.compare.references import Source, from_gold
from afcs_store.evaluation.compare.rule import Text
from afcs_store.evaluation.compare.statements import statements
from afcs_store.evaluation.gold import GoldEntry, Passage
from afcs_store.evaluation.recall import record_of
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Sample

PROSE = Passage(
    title="Ada Brook",
    text="Ada Brook was born on 3 May 1921. Mara Quill founded the Varn Institute in 1950. "
    "The institute employs 2,310 people.",
    gold=[
        GoldEntry("3 May 1921", question="When was Brook born?"),
        GoldEntry("Mara Quill", question="Who founded the Varn Institute?"),
        GoldEntry("2,310", question="How many people does the institute employ?"),
        GoldEntry("Ada Brook", question="Who was born in 1921?"),
        GoldEntry("Oslo", question="Where did she die?"),
    ],
)
GRID = [
    ["Year", "Club", "Goals"],
    ["2001", "Calder Rovers", "12"],
    ["2002", "Calder Rovers", "7"],
    ["2003", "Wick Town", "9"],
]
ROWS = ("".join(f"<td>{cell}</td>" for cell in row) for row in GRID)
HTML = f"<table><tr>{'</tr><tr>'.join(ROWS)}</tr></table>".replace("td>", "th>", 6)
TABLE = Passage(title="Emil Rask", html=HTML, grid=GRID)


def references(passage):
    document = record_of(passage, 0).parse().document
    source = Source(document.title, document.text, "en")
    return source, *source.checkable(from_gold(passage, source))


def covered(passage, sample):
    text, (_, kept, _) = Text(statements(sample, "en")), references(passage)
    return [each.value for each in kept if list(text.covering(each.target))]


@pytest.mark.parametrize(
    ("sample", "values"),
    [
        ("Brook's birth was on May 3, 1921.", ["3 May 1921"]),
        ("Brook was born in May 1921.", []),
        ("Emil Rask was born on 3 May 1921.", []),
        ("Question: Who set up the Varn Institute?\nAnswer: Mara Quill", ["Mara Quill"]),
        ("Did Mara Quill found the Varn Institute?", []),
        ("The Varn Institute is old. Mara Quill founded it.", ["Mara Quill"]),
        ("The Varn Institute is old. Mara Quill liked tea.", []),
        ("Some 2310 people work there.", ["2,310"]),
        ("The institute employs 310 people.", []),
        ("Ada Brook\nShe had a long life.", []),
        ("1921 saw the birth of Ada Brook.", ["Ada Brook"]),
        ("1950, Mara Quill, 2,310", []),
    ],
)
def test_a_value_in_prose_must_be_tied_to_its_question(sample, values):
    assert covered(PROSE, sample) == values


@pytest.mark.parametrize(
    ("sample", "values"),
    [
        ("In 2003 he scored 9 goals for Wick Town.", ["2003", "Wick Town", "9"]),
        ("Year: 2003\nGoals: 9", ["9"]),
        ("He had 9 goals in 2003.", ["2003", "9"]),
        ("In 2001 he scored 7 goals. In 2002 he scored 12 goals.", []),
        ("In 2001 he was new. In 2003 he scored 12 goals.", []),
        ("He scored 7 goals for Calder Rovers.", []),
        ("In 2003 he played 9 games.", ["2003"]),
        ("2001, 2002, 2003", []),
    ],
)
def test_a_cell_must_be_tied_to_its_row_and_a_number_to_its_column(sample, values):
    assert covered(TABLE, sample) == values


def test_facts_that_the_source_does_not_state_are_left_out_and_the_rest_have_kinds():
    source, kept, left_out = references(PROSE)
    assert [source.kinds(each) for each in kept] == [["exact date"], ["secondary entity"], [], []]
    assert left_out == 1
    assert len(references(TABLE)[1]) == 9


def test_copying_counts_words_in_runs_of_eight():
    copying = corpus.Copying("one two three four five six seven eight nine ten")
    assert copying.of(["So two three four five.", "Six seven eight nine."]) == [(4, 5), (4, 4)]
    assert copying.of(["one two three four five six seven"]) == [(0, 7)]


def test_diversity_is_the_share_of_distinct_runs():
    assert corpus.distinct_share(["b c d e f", "b c d e g"]) == 3 / 4


@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 99))
def test_a_budget_takes_one_sample_of_each_part_before_a_second(parts, styles, seed):
    fixed = {"hash": b"", "tokens": 0, "input_hash": b"", "written_from": (), "states": ()}
    samples = [
        Sample(format="rewrite", text=f"{part} {style}", segment_ids=(part,), current=True, **fixed)
        for part in range(parts)
        for style in range(styles)
    ]
    budget = corpus.Budget(None, corpus.estimated, seed)
    drawn = corpus.drawn([Ledger("", "en", {}, samples=samples)], budget)

    assert len({sample.text[0] for sample in drawn[:parts]}) == parts
    assert [sample.end for sample in drawn] == list(range(1, parts * styles + 1))

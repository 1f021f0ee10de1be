import pytest

from afcs_store.db.write.likeness import Claim, repeats

ROW = "| Ormby | 3 | 3 |"
WON, LOST = (
    Claim(id, 1, ROW, "Ormby", "3", f"Ormby {verb} 3 matches.")
    for id, verb in ((1, "won"), (2, "lost"))
)


@pytest.mark.parametrize(
    ("old_text", "old_value", "text", "subject", "value", "is_held"),
    [
        ("Ormby has 310 shops.", "310", "Ormby now has 310 shops.", "The town", "310 shops", True),
        ("Ormby has 310 shops.", "310", "Ormby has 310,000 shops.", "Ormby", "310,000", False),
        ("Ormby has 3 people.", "3", "Ormby has 3 million people.", "Ormby", "3 million", False),
        ("3 May 1921.", "3 May 1921", "May 3, 1921.", "Ormby", "May 3, 1921", True),
        ("3 May 1921.", "3 May 1921", "4 May 1921.", "Ormby", "4 May 1921", False),
        ("Holt leads Ormby.", "Holt", "Holt still leads Ormby.", "Holt", "Ormby", True),
        ("Ormby has 310 shops.", "310", "A ferry sank with 310 aboard.", "A ferry", "310", False),
        ("镇的市长是霍尔特。", "霍尔特", "镇的现任市长是霍尔特。", "镇", "霍尔特", True),
    ],
)
def test_an_edited_sentence_repeats_a_claim_if_it_gives_the_same_value(
    old_text, old_value, text, subject, value, is_held
):
    rejected = Claim(1, 1, old_text, "Ormby", old_value, old_text)
    new = Claim(2, 2, text, subject, value, text)
    assert repeats(rejected, [], [new], {2: text}) == [new] * is_held


def test_of_two_cells_with_one_value_only_the_rejected_one_is_held():
    won = WON._replace(id=3, statement="The club Ormby won 3 of its matches.")
    lost = LOST._replace(id=4, statement="The club Ormby lost 3 of its matches.")
    assert repeats(WON, [], [won, lost], {1: ROW}) == [won]


def test_a_neighbour_is_not_held_once_the_rejected_cell_is_corrected():
    row = "| Ormby | 4 | 3 |"
    assert repeats(WON, [LOST], [LOST._replace(id=3, segment_id=2, source=row)], {2: row}) == []

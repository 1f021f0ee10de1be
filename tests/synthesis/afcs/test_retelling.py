import pytest
from aiohttp import web

from afcs_store import Store
from afcs_store.workers import work
from tests.standin.afcs import extract, plan, row, verify
from tests.standin.replies import rule_for
from tests.synthesis.afcs.test_plan import PLAN, SEASONS, TOTAL

TOLD = "SELECT text FROM samples WHERE style = 'row' ORDER BY text"
SHUFFLED = "SELECT count(*) FROM samples WHERE style = 'shuffled' AND text ~ '19'"
PATTERN = "In @A, Harrow were @C of the cup and had @B <loss/losses>, and @D scored @E."
REPLIES = {plan: PLAN, extract: TOTAL}


@pytest.fixture
def told(put, script, verdicts, select):
    def told(reply, text=SEASONS, refused=()):
        script(REPLIES | {row: reply, verify: verdicts(refused)})
        put(text, title="Harrow")
        return select(TOLD)

    return told


def test_one_call_tells_every_row_with_its_codes_and_plurals(told, model, select):
    assert told(f"1 {PATTERN}") == [
        "In 1987, Harrow were runners-up of the cup and had 1 loss, and Iain Moll scored 14.",
        "In 1988, Harrow were winners of the cup and had 2 losses, and Ross Keir scored 9.",
        "In 1989, Harrow were winners of the cup and had 0 losses, and Ross Keir scored 21.",
        "In 1990, Harrow were runners-up of the cup and had 5 losses, and Alan Roy scored 1.",
    ]
    assert len(model.prompts(row)) == 1
    linked = "SELECT count(*) FROM sample_facts JOIN samples ON id = sample_id WHERE style = 'row'"
    assert select(linked) == [12]
    assert select(SHUFFLED) == [0]


@pytest.mark.parametrize(
    ("pattern", "refused"),
    [
        (PATTERN.replace("@D", "its best man"), {}),
        (PATTERN.replace("@E", "@E and @Z"), {}),
        (PATTERN.replace("the cup", "the 64 cups"), {}),
        (PATTERN.replace("and @D", "because @D"), {"because": "no"}),
        (PATTERN.replace("@D", "Iain Moll or @D"), {"Iain Moll or": "no"}),
    ],
)
def test_rows_with_no_sound_pattern_get_shuffled_statements(told, select, pattern, refused):
    assert told(f"1 {pattern}", refused=refused) == []
    assert select(SHUFFLED) == [4]


def test_an_edit_retires_only_its_row_and_the_facts_stay_in_passages(told, select):
    before = told(f"1 {PATTERN}")
    after = told(f"1 {PATTERN}", SEASONS.replace("| 21 |", "| 22 |"))
    assert set(before) - set(after) == {before[2]}
    assert select("SELECT text FROM samples WHERE text ~ '21'") == []
    assert select("SELECT count(*) FROM samples WHERE format <> 'qa' AND text ~ '22'") >= [3]


def test_a_failed_call_waits_for_a_retry(put, script, verdicts, model, store, select):
    script(REPLIES | {row: f"1 {PATTERN}", verify: verdicts()})
    working, refusal = model.tamper, {"error": {"message": "no rows today"}}
    model.tamper = lambda body, reply: (
        web.json_response(refusal, status=400)
        if rule_for(body["messages"]) is row
        else working(body, reply)
    )
    put(SEASONS, title="Harrow")
    assert select("SELECT DISTINCT error ~ 'no rows today' FROM failures") == [True]
    assert select(TOLD) == []
    model.tamper = working
    store.retry()
    work(store)
    assert len(select(TOLD)) == 4
    assert select(SHUFFLED) == [0]


@pytest.mark.parametrize(
    ("options", "tellings", "orders"),
    [({}, 3, 0), ({"realizations": 2}, 6, 0), ({"fluent_share": 0}, 0, 2)],
)
def test_options_set_how_often_a_row_is_told(
    put, script, verdicts, select, options, tellings, orders
):
    script(REPLIES | {verify: verdicts()})
    put(SEASONS, title="Harrow", drain=False)
    with Store(recipes={"afcs": options}) as store:
        work(store)
    styles = select("SELECT style FROM samples WHERE text ~ 'Alan Roy'")
    assert (styles.count("row"), styles.count("shuffled")) == (tellings, orders)

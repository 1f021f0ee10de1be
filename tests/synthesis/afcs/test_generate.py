import pytest

from afcs_store import Store
from afcs_store.workers import work
from tests.standin.replies import extract, passage, question, rows, rule_for, verify

TEXT = "Tom Vane probably settled in Osk. Ada Brook settled in Calder in 1957."
FACTS = {
    "Tom": "- Tom Vane probably settled in Osk.",
    "Ada": "- Ada Brook settled in Calder in 1957.",
}
GOOD = "In 1957, Ada Brook settled in Calder, and it is probably in Osk that Tom Vane settled."


@pytest.fixture
def written(database_url, model, tmp_path):
    """Run TEXT with fixed replies for passages or questions. Returns a way to query the store."""
    stores = []

    def written(replies, text=TEXT, facts=FACTS, **options):
        def tamper(body, reply):
            rule, prompt = rule_for(body["messages"]), body["messages"][-1]["content"]
            if rule is extract:
                return next(line for key, line in facts.items() if f"sentence: {key}" in prompt)
            return "yes" if rule is verify else replies.get(rule, reply)

        model.tamper = tamper
        options = {"passages": {"summary": 1}, "question_share": 0, "tries": 1} | options
        stores.append(store := Store(database_url, recipes={"afcs": options}))
        (tmp_path / "settlers.md").write_text(f"# Settlers\n\n{text}")
        store.ingest("settlers.md")
        work(store)
        return lambda sql: [row[0] for row in store.sql(sql)]

    yield written
    for store in stores:
        store.close()


STATED = "SELECT value FROM facts JOIN sample_facts ON fact_id = id ORDER BY id"
DROPS = "SELECT reason FROM drops WHERE stage = 'generate'"


def test_a_passage_is_kept_under_its_title_with_the_facts_that_it_states(written):
    select = written({passage: GOOD})
    assert select("SELECT text FROM samples") == [f"Settlers\n{GOOD}"]
    assert select(STATED) == ["Osk", "1957"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty reply"),
        (GOOD[:-1] + ", and so it went" * 40, "cut off"),
        ("Ada Brook settled in Calder in 1957, " * 2, "loops"),
        (TEXT, "copies its source"),
        ("- Ada Brook settled in Calder in 1957.", "is a record, not prose"),
        ("Ada Brook settled in Calder in 1975.", "adds a name or number"),
        ("Ada Brook settled in Calder in 1957 with Ines.", "adds a name or number"),
        ("The facts say that Ada Brook settled in Calder in 1957.", "speaks of its prompt"),
        ("Ada Brook never settled in Calder in 1957.", "negation added"),
        ("Tom Vane settled in Osk, and Ada Brook in Calder in 1957.", "hedge lost"),
        ("Ada Brook, a shy and gifted young painter, came in 1957.", "strays from its source"),
        ("Ada Brook settled.", "states none of its facts"),
    ],
)
def test_a_bad_passage_is_dropped_and_counted(written, reply, reason):
    select = written({passage: reply})
    assert (select("SELECT text FROM samples"), select(DROPS)) == ([], [reason])


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("So it went" + " and went" * 60, "cut off"),
        ("She was a shy and gifted painter.", "strays from its source"),
        ("Tom Vane settled in Osk.", "loops"),
        ("Ada Brook left in 1975.", "adds a name or number"),
    ],
)
def test_a_passage_that_goes_astray_keeps_its_sound_opening(written, ending, reason):
    select = written({passage: f"{GOOD} {ending}"})
    assert select("SELECT text FROM samples") == [f"Settlers\n{GOOD}"]
    assert (select(STATED), select(DROPS)) == (["Osk", "1957"], [f"passage shortened ({reason})"])


@pytest.mark.parametrize(("share", "formats"), [(0.001, ["qa", "qa"]), (0, [])])
def test_a_fact_that_no_passage_states_gets_a_question(written, share, formats):
    select = written({passage: "Nothing."}, question_share=share)
    assert select("SELECT format FROM samples") == formats


def test_swapped_values_are_caught(written):
    facts = {"Tom": "- Tom Vane settled in Osk.", "Ada": "- Ada Brook settled in Calder."}
    swapped = "Tom Vane settled in Calder, while Ada Brook settled in Osk."
    select = written(
        {passage: swapped}, "Tom Vane settled in Osk. Ada Brook settled in Calder.", facts
    )
    assert select(DROPS) == ["gives a value to the wrong subject"]


def test_a_fact_that_was_left_out_is_asked_for_again_but_not_for_ever(written, model):
    select = written({passage: "In 1957, Ada Brook settled in Calder."}, tries=3)
    assert select(STATED) == ["1957"]
    assert [prompt.count("\n- ") for prompt in model.prompts(passage)] == [2, 1, 1]


def test_a_fact_stated_twice_shares_one_sample(written, model):
    sentence = "Ada Brook settled in Calder in 1957."
    select = written({}, f"{sentence}\n\n## Life\n\n{sentence}")
    assert select(STATED) == ["1957", "1957"]
    assert len(model.prompts(passage)) == 1


def test_realizations_sets_how_often_a_fact_is_stated(written, model):
    both = {"summary": 1, "continuation": 1}
    select = written({}, realizations=2, tries=8, passages=both)
    assert select("SELECT count(*) FROM sample_facts GROUP BY fact_id") == [2, 2]


def ask(written, reply):
    text = "Ada Brook settled in Calder in 1957."
    return written({question: reply}, text, passages={}, question_share=1)


def test_a_question_has_the_value_as_its_answer(written):
    select = ask(written, "When did Ada Brook settle in Calder?")
    assert select("SELECT text FROM samples") == [
        "Question: When did Ada Brook settle in Calder?\nAnswer: 1957"
    ]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Ada Brook settled in Calder.", "is not one question"),
        ("Did Ada Brook settle in Calder?", "asks for yes or no"),
        ("When in 1957 did Ada Brook settle in Calder?", "holds its answer"),
        ("When did Ada Brook settle, by the passage?", "speaks of its prompt"),
        ("When did she settle in Calder?", "does not name its subject"),
        ("Where did Ada Brook settle in Calder?", "asks for something else"),
        ("What is Ada Brook's name?", "asks for something else"),
        ("When was Ada Brook born?", "asks for something else"),
    ],
)
def test_a_bad_question_is_dropped_and_counted(written, reply, reason):
    select = ask(written, reply)
    assert (select("SELECT text FROM samples"), select(DROPS)) == ([], [reason])


def test_a_question_that_puts_something_else_in_the_blank_is_dropped(written):
    text = "Osk Hall was modeled after Tarn Hall."
    reply = "Which hall was modeled after Osk Hall?"
    facts = {"Osk": f"- {text}"}
    select = written({question: reply}, text, facts, passages={}, question_share=1)
    assert select(DROPS) == ["asks for something else"]


def test_a_question_that_two_rows_fit_is_dropped(written):
    table = "| Film | Role |\n| --- | --- |\n| Salt | Anna |\n| Salt | Mira |\n| Tide | Jo |"
    select = written({}, table, passages={}, cell_question_share=1)
    assert select("SELECT answer FROM samples WHERE question LIKE '%role%'") == ["Jo"]


def test_only_generation_is_sampled(put, model):
    put(TEXT)
    temperatures = {(rule_for(body["messages"]), body["temperature"]) for body in model.requests}
    assert temperatures >= {(extract, 0), (verify, 0), (passage, 0.7)}
    assert {rule for rule, temperature in temperatures if temperature} <= {passage, question}


GOALS = (
    "| Club | League goals | Cup goals |\n| --- | --- | --- |\n| Osk | 7 | 2 |\n| Tarn | 9 | 3 |"
)


@pytest.mark.parametrize(
    ("reply", "stated", "drops"),
    [
        ("Osk had 7 league goals and 2 cup goals.", ["Osk", "7", "2"], []),
        ("Osk had 2 league goals and 7 cup goals.", [], ["misplaces a number"]),
        ("Tarn had 7 league goals.", [], ["gives a value to the wrong subject"]),
        ("Osk had 7 league goals and 7 cup goals.", [], ["gives a number to the wrong column"]),
        ("So Club: Osk; League goals: 7; Cup goals: 2", [], ["is a record, not prose"]),
    ],
)
def test_a_number_counts_only_under_its_own_row_and_header(written, reply, stated, drops):
    select = written({rows: reply}, GOALS, cell_question_share=0)
    assert (select(STATED), select(DROPS)) == (stated, drops)


def test_rows_that_free_wording_fails_on_are_restated(written, model):
    select = written({}, GOALS, cell_question_share=0, tries=2)
    assert len(select(STATED)) == 6
    assert "- For Club Osk, the League goals is 7 and the Cup goals is 2." in model.prompts(rows)[0]
    model.requests.clear()
    written({rows: "Nothing."}, GOALS.replace("Cup", "Away"), cell_question_share=0, tries=2)
    systems = [
        b["messages"][0]["content"] for b in model.requests if rule_for(b["messages"]) is rows
    ]
    assert [system.split()[1] for system in systems] == ["put", "mend", "mend"]


def test_a_fact_that_the_writer_only_copies_opens_a_continuation(written):
    copy = "Tom Vane probably settled in Osk."
    formats = {"summary": 1, "continuation": 1e-9}
    select = written({passage: "In 1957, Ada Brook settled in Calder."}, passages=formats, tries=3)
    assert select("SELECT text FROM samples WHERE format = 'continuation'") == [
        f"Settlers\n{copy} In 1957, Ada Brook settled in Calder."
    ]


def test_a_header_with_brackets_labels_its_number(written):
    table = "| Farm | Oats and rye (t) | b (pm) |\n|---|---|---|\n| Osk | 7 | 2 |"
    reply = "For the farm Osk, the oats and rye (t) are 7 and the b (pm) is 2."
    assert written({rows: reply}, table, cell_question_share=0)(STATED) == ["Osk", "7", "2"]

import pytest

from afcs_store import Store
from afcs_store.synthesis.afcs import generate
from afcs_store.synthesis.afcs.writing import QUESTIONS, WORDINGS
from afcs_store.workers import work
from tests.standin.afcs import extract, passage, verify, wordings
from tests.stores import ARTICLE

TEXT = "Tom Vane probably settled in Osk. Ada Brook settled in Calder in 1957."
FACTS = "1 [Tom Vane] probably settled in {Osk}.\n2 [Ada Brook] settled in Calder in {1957}."
TOM = "1 Where did Tom Vane probably settle? | - | - | - | - | Tom Vane's home was probably Osk."
ADA = (
    "2 When did Ada Brook settle in Calder? | In what year did Ada Brook move to Calder? "
    "| What year did Ada Brook come to Calder? | Who settled in Calder in 1957? "
    "| When did Calder become Ada Brook's home? | In 1957 Ada Brook settled in Calder. "
    "| Ada Brook moved to Calder in 1957."
)
FLUENT = "Ada Brook settled in Calder in 1957, and Tom Vane probably in Osk."


@pytest.fixture
def written(put, script, verdicts, select):
    """Run TEXT with fixed replies, and return the samples by style."""

    def written(replies=None, refused=(), text=TEXT, **options):
        usual = {extract: FACTS, wordings: f"{TOM}\n{ADA}", passage: FLUENT}
        script(usual | {verify: verdicts(refused)} | (replies or {}))
        put(text, drain=False)
        with Store(recipes={"afcs": {"fluent_share": 0} | options}) as store:
            work(store)
        return dict(select("SELECT style, array_agg(text ORDER BY id) FROM samples GROUP BY 1"))

    return written


def test_each_fact_gets_a_passage_its_wordings_and_its_questions_in_two_calls(written, select):
    assert written() == {
        "statements": [TEXT],
        "wording": [
            "Tom Vane's home was probably Osk.",
            "In 1957 Ada Brook settled in Calder.",
        ],
        "question": [
            "Question: Where did Tom Vane probably settle?\nAnswer: Osk",
            "Question: When did Ada Brook settle in Calder?\nAnswer: 1957",
        ],
        "shuffled": ["Ada Brook settled in Calder in 1957. Tom Vane probably settled in Osk."],
        "second_question": ["Question: In what year did Ada Brook move to Calder?\nAnswer: 1957"],
        "third_question": ["Question: What year did Ada Brook come to Calder?\nAnswer: 1957"],
        "fourth_question": ["Question: When did Calder become Ada Brook's home?\nAnswer: 1957"],
        "second_wording": ["Ada Brook moved to Calder in 1957."],
        "reverse": ["Question: Who settled in Calder in 1957?\nAnswer: Ada Brook"],
    }
    assert select("SELECT calls FROM usage WHERE stage = 'generate'") == [2]


@pytest.mark.parametrize(
    ("word", "reason"), [("no", "not supported"), ("vague", "makes no sense alone")]
)
def test_the_verifier_reads_every_question_with_its_answer(written, select, word, reason):
    samples = written(refused={"probably settle? A: Osk": word, "In 1957 Ada": word}, tries=1)
    assert len(samples["question"]) == len(samples["wording"]) == 1
    assert select("SELECT reason, count FROM drops") == [(reason, 2)]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("When in 1957 did Ada Brook settle?", "holds its answer"),
        ("When did Ada Brook, aged 36, settle?", "number not in source"),
        ("Ada Brook settled in Calder.", "is no question"),
        ("When was that?", "does not say what it asks about"),
        ("When did Ada Brook" + " go to live in the old town" * 2 + "?", "loops"),
        ("-", "not written"),
    ],
)
def test_a_bad_question_is_dropped_and_asked_for_once_more(written, select, question, reason):
    again = "In which year did Ada Brook settle in Calder?"
    bad = ADA.replace("When did Ada Brook settle in Calder?", question)
    samples = written({wordings: [f"{TOM}\n{bad}", f"1 {again}"]})
    assert samples["question"][1] == f"Question: {again}\nAnswer: 1957"
    assert select("SELECT reason FROM drops") == [reason]


def test_a_question_that_takes_words_from_another_fact_retires_with_it(written, select):
    written({wordings: f"{TOM}\n{ADA.replace('When did', 'After Osk, when did')}"})
    written(
        {extract: "1 [Tom Vane] probably settled in {Varn}.", wordings: "1 -"},
        text=TEXT.replace("Osk", "Varn"),
    )
    assert select("SELECT count(*) FROM samples WHERE style = 'reverse'") == [1]
    assert select("SELECT text FROM samples WHERE text ~ 'Osk'") == []


@pytest.fixture
def short_passages(monkeypatch):
    monkeypatch.setattr(generate, "FACTS_WORTH_A_PASSAGE", 2)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        (TEXT, 0),
        (f"{TEXT} Cy Dow left Varn. Di Eve met Flo.", 1),
        ("| Year | Goals |\n| --- | --- |\n" + "".join(f"| {n} | {n}1 |\n" for n in range(6)), 0),
    ],
)
def test_the_model_retells_only_long_passages_of_facts_that_it_read(put, model, text, calls):
    put(text)
    assert len(model.prompts(passage)) == calls


@pytest.mark.usefixtures("short_passages")
def test_a_fluent_passage_is_verified_and_states_the_facts_that_it_has(written, select):
    samples = written(
        {passage: "Ada Brook settled in Calder in 1957."}, fluent_share=1, passages={"rewrite": 1}
    )
    assert samples["passage"] == ["Ada Brook settled in Calder in 1957."]
    stated = """
        SELECT f.value FROM samples s JOIN sample_facts ON sample_id = s.id
        JOIN facts f ON f.id = fact_id WHERE style = 'passage'
    """
    assert select(stated) == ["1957"]
    assert select("SELECT DISTINCT format FROM samples ORDER BY 1") == ["qa", "rewrite"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (f"{FLUENT} {FLUENT}", "loops"),
        (FLUENT.replace("1957", "1975"), "number not in source"),
        (FLUENT.replace("probably ", "surely "), "not supported"),
        ("He went to Osk. Tom Vane did.", "does not name its subject"),
        (FLUENT[:-1] + " and on" * 200, "cut off"),
    ],
)
@pytest.mark.usefixtures("short_passages")
def test_a_bad_fluent_passage_is_dropped(written, select, reply, reason):
    options = {"fluent_share": 1, "passages": {"summary": 1}}
    assert "passage" not in written({passage: reply}, {"surely": "no"}, **options)
    assert select("SELECT reason FROM drops") == [reason]


def test_a_minor_fact_gets_one_question_and_is_not_asked_about_again(written, model, select):
    samples = written({wordings: f"1 Where did Tom Vane probably settle?\n{ADA}"})
    assert {style for style, texts in samples.items() if "Osk" in "".join(texts)} == {
        "question",
        "statements",
        "shuffled",
    }
    assert ["No fact is minor" in prompt for prompt in model.prompts(wordings)] == [False]
    assert select("SELECT reason FROM drops") == []


@pytest.mark.parametrize("options", [{"questions": 2}, {"question_share": 0}])
def test_no_fact_is_minor_where_one_question_is_not_what_is_wanted(written, model, options):
    written(**options)
    assert ["No fact is minor" in prompt for prompt in model.prompts(wordings)] == [True]


def test_questions_only(written):
    assert written(passages={}, questions=1).keys() == {"question"}


def test_realizations_scale_every_style_in_other_words_and_orders(put, select):
    put(f"{TEXT} Cy Dow left Varn. Di Eve met Flo. Gil Hay won Gold.", drain=False)
    with Store(recipes={"afcs": {"realizations": 2, "fluent_share": 0}}) as store:
        work(store)
    counts = "SELECT style, count(DISTINCT text) FROM samples WHERE text ~ 'Osk' GROUP BY 1"
    worded = dict.fromkeys((*QUESTIONS, *WORDINGS, "reverse"), 2)
    assert dict(select(counts)) == worded | {"statements": 1, "shuffled": 5}


def test_an_edit_rewrites_only_the_samples_of_the_facts_that_it_touches(put, model, select):
    put(ARTICLE)
    before = set(select("SELECT id, text FROM samples"))
    model.requests.clear()
    put(ARTICLE.replace("310 people", "475 people"))
    assert all(
        "310" in text or "people" in text
        for _, text in before - set(select("SELECT id, text FROM samples"))
    )
    [asked] = model.prompts(wordings)
    assert all("employs" in line for line in asked.splitlines() if line[0].isdigit())


EDITED = TEXT.replace("Ada Brook settled", "Ada Brook, a poet, settled")
POET = "1 [Ada Brook] settled in Calder in {1957}.\n1 [Ada Brook] was a {poet}."
ABOUT_1957 = "SELECT text FROM samples WHERE text ~ '1957' AND NOT filled ORDER BY 1"


def test_a_fact_that_outlives_an_edit_of_its_sentence_is_not_worded_again(written, model, select):
    written()
    before = select(ABOUT_1957)
    model.requests.clear()
    written({extract: POET, wordings: "1 What was Ada Brook?"}, text=EDITED)
    [asked] = model.prompts(wordings)
    assert asked.endswith("\n1 [Ada Brook] was a {poet}.")
    assert len(before) == 7
    assert select(ABOUT_1957) == before


def test_reused_text_is_verified_again_and_asked_for_if_it_fails(written, select):
    written()
    replies = ["1 What was Ada Brook?", "1 In which year did Ada Brook reach Calder?"]
    refused = {"When did Ada Brook settle": "vague"}
    samples = written({extract: POET, wordings: replies}, refused, text=EDITED)
    assert [text for text in samples["question"] if "1957" in text] == [
        "Question: In which year did Ada Brook reach Calder?\nAnswer: 1957"
    ]


AFTER_OSK = f"{TOM}\n{ADA.replace('Who settled', 'After Osk, who settled')}"
ADA_ALONE = ADA.replace("2 ", "1 ", 1)
REVERSE = "SELECT question FROM samples WHERE style = 'reverse'"


@pytest.mark.parametrize("text", [TEXT, EDITED], ids=["the same fact", "a twin"])
def test_a_sample_is_written_again_without_a_fact_that_it_took_words_from(written, select, text):
    written({wordings: AFTER_OSK})
    assert select(REVERSE) == ["After Osk, who settled in Calder in 1957?"]
    reply = f"{ADA_ALONE}\n2 What was Ada Brook?"
    written({extract: POET, wordings: reply}, text=text.partition(". ")[2])
    assert select(REVERSE) == ["Who settled in Calder in 1957?"]
    assert len(select(ABOUT_1957)) == 7
    assert select("SELECT text FROM samples WHERE text ~ 'Osk'") == []


def test_a_sample_is_reused_if_a_fact_that_it_took_words_from_outlives_an_edit(
    written, model, select
):
    written({wordings: AFTER_OSK})
    before = select(ABOUT_1957)
    model.requests.clear()
    written({extract: FACTS.partition("\n")[0]}, text=TEXT.replace("Vane", "Vane, too,"))
    assert model.prompts(wordings) == []
    assert select(ABOUT_1957) == before


@pytest.mark.parametrize(
    ("reply", "refused"), [("1 When did Ada Brook arrive?", {}), (ADA_ALONE, {"Who": "vague"})]
)
def test_a_lost_sample_is_asked_for_only_once(written, model, select, reply, refused):
    written({wordings: AFTER_OSK})
    model.requests.clear()
    written({wordings: reply}, refused, text=TEXT.partition(". ")[2])
    [asked] = model.prompts(wordings)
    assert "No fact is minor." in asked
    assert select(REVERSE) == []
    assert len(select(ABOUT_1957)) == 6


def test_any_style_is_asked_for_if_its_reused_text_is_refused(written, select):
    written()
    replies = ["1 What was Ada Brook?", ADA_ALONE.replace("Who settled", "Who arrived")]
    written({extract: POET, wordings: replies}, {"Who settled": "vague"}, text=EDITED)
    assert select(REVERSE) == ["Who arrived in Calder in 1957?"]


def test_what_can_be_reused_is_kept_while_the_rest_is_asked_for(written, select):
    written({wordings: AFTER_OSK})
    others = [text for text in select(ABOUT_1957) if "Osk" not in text]
    reply = "1 When did Ada Brook arrive?\n2 What was Ada Brook?"
    written({extract: POET, wordings: reply}, text=EDITED.partition(". ")[2])
    assert select(ABOUT_1957) == others


@pytest.mark.parametrize(
    "change", [{"title": "Ada Brook (poet)"}, {"language": "sco"}, {"place": "CALDER"}]
)
def test_text_is_reused_only_for_the_same_title_language_and_spelling(
    store, script, verdicts, select, change
):
    def ingest(verb, place="Calder", **fields):
        fact, question = f"1 [Ada] left {place} in {{1957}}.", f"When did Ada {verb} {place}?"
        script({extract: fact, wordings: f"1 {question}", verify: verdicts()})
        record = {"id": "1", "title": "Ada", "language": "en", "text": f"Ada left {place} in 1957."}
        store.ingest_records([record | fields])
        work(store)
        return question

    ingest("leave")
    asked = ingest("quit", **change)
    assert select("SELECT question FROM samples WHERE format = 'qa'") == [asked]


def test_a_sample_retires_with_a_fact_whose_words_it_took_from_an_earlier_sample(written, select):
    parts = ["Calder is a town.", "Tom Vane left Osk.", "Ada Brook is a spy.", TEXT.split(". ")[1]]
    facts = "1 [Calder] is a {town}.\n2 [Tom Vane] left {Osk}.\n3 [Ada Brook] is a {spy}.\n4"
    first = ADA.replace("2 When did", "4 When did the spy").replace("Who", "After Osk, who")
    replies = {extract: facts + FACTS.partition("\n2")[2], wordings: first}
    written(replies, text=" ".join(parts))
    del parts[1]
    written({wordings: ADA_ALONE.replace("Who", "Which spy")}, text=" ".join(parts))
    assert select(REVERSE) == ["Which spy settled in Calder in 1957?"]
    del parts[1]
    written({wordings: ADA_ALONE}, text=" ".join(parts))
    assert select("SELECT text FROM samples WHERE text ~ 'spy'") == []


def test_text_is_not_reused_after_redo(written, store, select):
    written()
    written({extract: POET, wordings: "1 What was Ada Brook?"}, text=EDITED)
    store.redo("generate")
    written({wordings: "1 When did Ada Brook arrive?\n2 What was Ada Brook?"}, text=EDITED)
    assert select(ABOUT_1957) == ["Question: When did Ada Brook arrive?\nAnswer: 1957"]


def test_a_rejected_passage_is_joined_again_in_another_order(put, store, select):
    put(f"{TEXT} Cy Dow left Varn. Di Eve met Flo.")
    joined = "SELECT text FROM samples WHERE style = 'statements'"
    [before] = select(joined)
    store.reject("samples", where="style = 'statements'")
    work(store)
    [after] = select(joined)
    assert after != before
    assert sorted(after.split()) == sorted(before.split())


def test_a_wording_retires_with_common_words_that_it_borrowed(written, select):
    facts = "1 [Ada] is a convicted fraudster from {Leeds}.\n2 [Ada] attended {Durham}."
    text = "Ada is a convicted fraudster from Leeds. Ada attended Durham."
    reply = "2 Where did Ada study? | - | - | - | - | The fraudster Ada attended Durham."
    written(
        {extract: facts, wordings: reply},
        text=text,
    )
    assert select("SELECT count(*) FROM samples WHERE text ~ 'The fraudster'") == [1]
    edited = {extract: "1 [Ada] is a geologist from {Leeds}.", wordings: "1 -"}
    written(edited, text=text.replace("convicted fraudster", "geologist"))
    assert select("SELECT text FROM samples WHERE text ~ 'fraudster'") == []

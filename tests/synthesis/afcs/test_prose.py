import pytest

from afcs_store.workers import work
from tests.standin.replies import extract, extract_missed, rule_for

SENTENCE = "Ada Brook founded the Calder Herbarium in 1957."
GOOD = "- Ada Brook founded the Calder Herbarium in 1957."


@pytest.fixture
def replying(model):
    """Make the model give fixed replies to the first reading and to the second."""

    def replying(first, second="none"):
        replies = {extract: first, extract_missed: second}
        model.tamper = lambda body, reply: replies.get(rule_for(body["messages"]), reply)

    return replying


def test_a_fact_has_its_sentence_as_evidence(put, select, replying):
    replying(GOOD)
    put(f"𝒜 is a letter. {SENTENCE}")
    assert select("""
        SELECT subject, predicate, value, value_type, evidence,
               substr(d.text, char_start + 1, char_end - char_start)
        FROM facts JOIN documents d ON d.id = document_id
    """) == [("Ada Brook", "founded the Calder Herbarium in", "1957", "date", SENTENCE, SENTENCE)]


def test_a_full_date_also_gives_its_year(put, select, replying):
    replying("- Ada Brook was born on 3 May 1921.")
    put("Ada Brook was born on 3 May 1921.")
    assert select("SELECT predicate, value, statement FROM facts ORDER BY id") == [
        ("was born on", "3 May 1921", "Ada Brook was born on 3 May 1921."),
        ("was born in", "1921", "Ada Brook was born in 1921."),
    ]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Sure, here are the facts:", "malformed line"),
        (GOOD, "repeated line"),
        ("- Odile Varnay joined the Brenmoor Institute.", "value not in evidence"),
        ("- Odile Varnay founded the Calder Herbarium.", "name or number not in source"),
        ("- Ada Brook founded 2 herbaria in 1957.", "name or number not in source"),
        ("- She founded the Calder Herbarium.", "subject not named"),
        ("- Ada Brook never founded the Calder Herbarium.", "negation added"),
        (
            "- Ada Brook sold rare dried ferns to the Calder Herbarium.",
            "says more than its sentence",
        ),
    ],
)
def test_a_bad_line_is_counted_and_the_good_one_kept(put, select, replying, line, reason):
    replying(f"{GOOD}\n{line}")
    put(SENTENCE)
    assert select("SELECT statement FROM facts") == [GOOD[2:]]
    assert select("SELECT reason, count FROM drops WHERE stage = 'extract'") == [(reason, 1)]


@pytest.mark.parametrize(
    ("sentence", "line", "reason"),
    [
        ("The moa probably died out in 1445.", "- The moa died out in 1445.", "hedge lost"),
        ("The moa did not live in Fiji.", "- The moa lived in Fiji.", "negation lost"),
        (
            "Owen claimed that the moa lived in Fiji.",
            "- The moa lived in Fiji.",
            "attribution lost",
        ),
        (
            "The moa lived in Fiji, according to Owen.",
            "- The moa lived in Fiji.",
            "attribution lost",
        ),
        ('Owen left, since "the moa is a myth".', "- The moa is a myth.", "attribution lost"),
        ("The moa is considered a ratite.", "- The moa is a ratite.", "hedge lost"),
        ("Osk was the first port to ban nets.", "- Osk was the first port.", "restriction lost"),
        ("Osk is a swamp, and I hated it.", "- Osk is a swamp.", "attribution lost"),
        (
            "Owen told the press that moas lived in Fiji.",
            "- Moas lived in Fiji.",
            "attribution lost",
        ),
        ('Owen ends so: "Of "moa" birds, one flew".', "- One moa flew.", "attribution lost"),
        ("If it is cold, the moa nests in May.", "- The moa nests in May.", "condition lost"),
    ],
)
def test_a_fact_that_drops_its_qualifier_is_refused(put, select, replying, sentence, line, reason):
    replying(line)
    put(sentence)
    assert select("SELECT id FROM facts") == []
    assert select("SELECT reason FROM drops") == [reason]


@pytest.mark.parametrize(
    ("text", "line", "is_kept"),
    [
        ("Corvane is a network. It grew in 1980.", "Ada Brook grew in 1980.", False),
        ("Corvane is a network. It grew in 1980.", "Corvane grew in 1980.", True),
        ("Tom Vane kept bees in 1980.", "Ada Brook kept bees in 1980.", False),
        ("Brook kept bees in 1980.", "Ada Brook kept bees in 1980.", True),
        ("She kept bees in 1980.", "Ada Brook kept bees in 1980.", True),
        ("Tom Vane left. In 1979 he met Osk. He farmed in 1980.", "Tom Vane farmed in 1980.", True),
        ("Osk consists of eight boroughs.", "Osk is eight boroughs.", False),
        ("Osk, a borough, has a quay.", "Osk is a borough.", True),
        ("Tom Vane was born here in 1961.", "Tom Vane was born here in 1961.", False),
        ("Osk, regarded as a port, burned in 1902.", "Osk burned in 1902.", True),
    ],
)
def test_a_fact_needs_the_subject_and_verb_of_its_sentence(
    put, select, replying, text, line, is_kept
):
    replying(f"- {line}")
    put(text)
    assert select("SELECT statement FROM facts") == [line] * is_kept


def test_a_long_fact_that_only_joins_shorter_ones_is_left_out(put, select, replying):
    first = "Ada Brook founded the Calder Herbarium at the old quay in 1957"
    second = "Tom Vane closed the Osk Mill at the new weir in 1960"
    replying(f"- {first}.\n- {second}.\n- {first}, and {second}.")
    put(f"{first}, and {second}.")
    assert select("SELECT value FROM facts ORDER BY id") == ["1957", "1960"]


@pytest.mark.parametrize(
    "thought", ["<think>\n- Ada Brook founded Calder.\n</think>\n", "Hm.</think>"]
)
def test_thinking_makes_no_facts(put, select, replying, thought):
    replying(thought + GOOD)
    put(SENTENCE)
    assert select("SELECT statement FROM facts") == [GOOD[2:]]


def test_the_unfinished_line_of_a_cut_reply_is_dropped(put, select, replying):
    replying(f"{GOOD}\n- Ada Brook founded the Calder{' ' * 2000}Herbarium.")
    put(SENTENCE)
    assert select("SELECT statement FROM facts") == [GOOD[2:]]
    assert select("SELECT reason FROM drops WHERE stage = 'extract'") == ["cut off"]


def test_values_that_no_fact_holds_get_a_second_call(put, select, replying, model):
    replying("- Ada Brook founded the Calder Herbarium.", GOOD)
    put(SENTENCE)
    assert [prompt.splitlines()[-1] for prompt in model.prompts(extract_missed)] == [
        f"Complete this part only: {SENTENCE[:-1]}"
    ]
    assert select("SELECT value FROM facts ORDER BY id") == ["the Calder Herbarium", "1957"]


@pytest.mark.parametrize(
    ("reply", "error"),
    [("", "empty reply"), ("<think>It never ends", "empty reply"), ("{}", "malformed reply")],
)
def test_no_usable_reply_is_asked_again_and_then_fails_visibly(
    put, store, select, replying, model, reply, error
):
    replying(reply, reply)
    put(SENTENCE, drain=False)
    assert work(store).failures == 1
    assert len(model.requests) == 2
    assert select("SELECT text, error FROM failures") == [(SENTENCE, error)]


def test_a_sentence_with_no_fact_is_no_failure(put, select, replying, model):
    replying("none")
    put("Much more could be said.")
    assert (select("SELECT error FROM failures"), len(model.requests)) == ([], 1)


def test_an_overlong_sentence_is_read_in_parts(put, select, model):
    put("Ada Brook grew " + ", ".join(f"rose {n}" for n in range(3000, 3400)) + ".")
    asked = model.prompts(extract)
    assert len(asked) > 3
    assert max(map(len, asked)) < 1000
    assert select("""
        SELECT bool_and(evidence = substr(d.text, char_start + 1, char_end - char_start)),
               bool_or(value LIKE '%3399%')
        FROM facts JOIN documents d ON d.id = document_id
    """) == [(True, True)]


def test_earlier_sentences_are_shown_only_to_one_that_refers_back(put, model):
    put("Ada Brook lived in Calder. Tom Vane lived in Osk. He kept bees.")
    shown = {p.splitlines()[-1]: p.splitlines()[1:-1] for p in model.prompts(extract)}
    assert shown["Split this sentence: Tom Vane lived in Osk."] == []
    assert shown["Split this sentence: He kept bees."] == ["Before: Tom Vane; Osk"]


def test_another_language_is_asked_for_by_name(store, model, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 1, "text": "Ada wohnte in Ulm.", "language": "de"}')
    store.ingest("a.jsonl")
    work(store)
    assert model.prompts(extract)[0].startswith("Write in German.")


@pytest.mark.parametrize(
    ("before", "statements"),
    [("Tom Vane lived in Osk.", ["Tom Vane kept bees."]), ("A farm stood in Osk.", [])],
)
def test_a_pronoun_left_in_gets_a_name_only_where_it_is_clear(
    put, select, replying, before, statements
):
    replying("- He kept bees.")
    put(f"{before} He kept bees.")
    assert select("SELECT statement FROM facts") == statements


def test_text_without_spaces_gives_facts_and_samples(store, select, tmp_path):
    text = "北京是中国的首都。2020年人口为2189万人。"
    (tmp_path / "a.jsonl").write_text(f'{{"id": 1, "text": "{text}", "language": "zh"}}')
    store.ingest("a.jsonl")
    work(store)
    assert "".join(select("SELECT evidence FROM facts ORDER BY char_start")) == text
    assert select("SELECT sum(facts), sum(covered) FROM coverage") == [(2, 2)]


def test_a_clause_that_no_fact_touches_gets_a_second_call(put, replying, model):
    replying(GOOD)
    put("Ada Brook founded the Calder Herbarium in 1957 and collected rare mosses.")
    assert model.prompts(extract_missed)[0].endswith("this part only: collected rare mosses")

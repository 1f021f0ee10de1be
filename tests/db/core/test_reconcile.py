"""The rules of what is current, for every kind of edit."""

import random
import time

import pytest

from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, assert_true_to_text, contents, wait_until

SURVEY, MUSEUM = (f"{paragraph}\n\n" for paragraph in ARTICLE.split("\n\n")[4:6])
ROW = "| 2008 | Long Water | Clara |\n"


@pytest.fixture
def article(put, model):
    put(ARTICLE)
    model.requests.clear()


@pytest.fixture
def edit(article, store, put):
    """Store another text, check the store before and after the work, and return its calls."""

    def edit(text, **options):
        put(text, drain=False, **options)
        assert_true_to_text(store)
        calls = work(store).calls
        assert_settled(store)
        return calls

    return edit


@pytest.fixture
def says(select):
    """Whether one current sample has all these words."""
    return lambda *words: any(
        all(word.lower() in text for word in words)
        for text in select("SELECT lower(text) FROM samples")
    )


@pytest.fixture
def extracted(article, select):
    """The segments extracted since the article came, with no call or with one."""
    sql = "SELECT s.text FROM afcs.extractions e JOIN afcs.segments s ON s.id = e.segment_id"
    before = select(sql)

    def extracted():
        texts = select(sql)
        for text in before:
            texts.remove(text)
        return sorted(texts)

    return extracted


def test_a_changed_value_costs_its_sentence(edit, extracted, says, select):
    edit(ARTICLE.replace("310 people", "475 people"))
    assert extracted() == ["The Varn Institute employs 475 people."]
    assert says("475")
    assert not says("310")
    assert select("SELECT sum(facts - covered) FROM coverage") == [0]


def test_stale_samples_retire_before_any_worker_runs(article, put, says):
    assert says("310")
    put(ARTICLE.replace("310 people", "475 people"), drain=False)
    assert not says("310")
    assert says("Red Shore")


def test_an_inserted_sentence_is_all_that_is_extracted(edit, extracted, says):
    edit(ARTICLE.replace("The Tarn Survey", "The Lorn Mine shut in 1966. The Tarn Survey"))
    assert extracted() == ["The Lorn Mine shut in 1966."]
    assert says("Lorn Mine", "1966")


def test_the_neighbours_of_a_deleted_sentence_are_covered_again(edit, extracted, says):
    edit(ARTICLE.replace(" The Tarn Survey began in 1971.", ""))
    assert extracted() == []
    assert not says("1971")
    assert says("310")
    assert says("45")


def test_moving_a_paragraph_within_its_section_costs_no_extraction(edit, extracted, select):
    samples = set(select("SELECT id FROM samples"))
    edit(ARTICLE.replace(SURVEY + MUSEUM, MUSEUM + SURVEY))
    assert extracted() == []
    assert set(select("SELECT id FROM samples")) == samples


@pytest.mark.parametrize(
    "text",
    [
        ARTICLE,
        ARTICLE.replace("Leeds", "[**Leeds**](leeds.md)").replace("| Nora |", "|   *Nora* |"),
        ARTICLE.replace("1971. ", "1971.\n\n"),
        ARTICLE.replace(ROW, "").replace("| 2001 |", f"{ROW}| 2001 |"),
    ],
    ids=["unchanged", "markup only", "split paragraph", "moved row"],
)
def test_an_edit_that_changes_no_meaning_costs_nothing(edit, select, text):
    samples = set(select("SELECT id FROM samples"))
    assert edit(text) == 0
    assert set(select("SELECT id FROM samples")) == samples


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (ARTICLE.replace("310 people", "475 people"), {}),
        (ARTICLE.replace("Mara Quill", "Ines Holt"), {}),
        (ARTICLE.replace("## Career", "## Work").replace("| Role |", "| Part |"), {}),
        (ARTICLE, {"title": "Ada Brook (geologist)"}),
        ("", {}),
        ("Ada Brook smells of Cheese.", {}),
    ],
    ids=["value", "antecedent", "heading and header", "page move", "blanking", "vandalism"],
)
def test_a_revert_costs_nothing_and_brings_back_what_was_there(store, edit, text, options):
    before = contents(store)
    edit(text, **options)
    assert edit(ARTICLE) == 0
    assert contents(store) == before


def test_a_renamed_heading_is_verified_and_not_extracted(edit, extracted, select):
    assert edit(ARTICLE.replace("## Career", "## Work")) > 0
    assert extracted() == []
    query = "SELECT DISTINCT section_path, status FROM facts WHERE evidence LIKE '%1971%'"
    assert select(query) == [(["Work"], "supported")]


def test_a_row_added_to_a_long_table_reuses_its_plan(edit, says, select):
    rows = "".join(f"| {1700 + n} | Film {n} | Part {n} |\n" for n in range(150))
    edit(ARTICLE.replace(ROW, ROW + rows))
    spent = select("SELECT calls FROM usage WHERE stage = 'extract'")
    assert edit(ARTICLE.replace(ROW, f"{ROW}| 2011 | Last Light | Vera |\n{rows}")) <= 5
    assert select("SELECT calls FROM usage WHERE stage = 'extract'") == spent
    assert says("Last Light", "2011")


def test_a_changed_header_retires_what_was_worded_from_it(edit, extracted, says, select):
    edit(ARTICLE.replace("| Role |", "| Director |"))
    assert len(extracted()) == 3
    assert select("SELECT id FROM facts WHERE statement ILIKE '%role%'") == []
    assert says("director", "Nora")
    assert not says("role")


def test_a_second_row_that_fits_a_question_retires_it(store, put, select):
    table = "| Year | Prize |\n| --- | --- |\n| 2001 | Gold Bell |\n| 2004 | Iron Leaf |\n"
    asked = "SELECT answer FROM samples WHERE question LIKE :year AND style = 'question'"
    put(table)
    assert select(asked, year="%2004%") == ["Iron Leaf"]
    put(f"{table}| 2004 | Blue Star |\n", drain=False)
    assert select(asked, year="%2004%") == []
    work(store)
    assert not {"Iron Leaf", "Blue Star"} & set(select(asked, year="%2004%"))
    assert select(asked, year="%2001%") == ["Gold Bell"]


def test_a_sentence_that_occurs_twice_stays_covered_when_one_goes(edit, says, select):
    sentence = "The Tarn Survey began in 1971."
    edit(f"{ARTICLE}\n## Legacy\n\n{sentence}\n")
    assert len(select("SELECT DISTINCT char_start FROM facts WHERE value = '1971'")) == 2
    edit(f"{ARTICLE.replace(sentence, '')}\n## Legacy\n\n{sentence}\n")
    assert select("SELECT section_path FROM facts WHERE value = '1971'") == [["Legacy"]]
    assert says("1971")


@pytest.mark.parametrize(
    "text",
    [
        ARTICLE.replace("Mara Quill", "Ines Holt"),
        ARTICLE.replace("1950. She", "1950. Ines Holt joined in 1955. She"),
    ],
    ids=["replaced", "still nearby"],
)
def test_a_pronoun_that_now_means_another_loses_its_old_fact(edit, select, text):
    movers = "SELECT DISTINCT subject FROM facts WHERE status = 'supported' AND value = 'Oslo'"
    assert select(movers) == ["Mara Quill"]
    edit(text)
    assert select(movers) == ["Ines Holt"]


def test_a_moved_page_keeps_no_sample_with_its_old_title(put, store, says):
    put("It opened in 1911. The Varn Institute employs 310 people.", title="Old Bridge")
    assert says("Old Bridge", "1911")
    put("It opened in 1911. The Varn Institute employs 310 people.", title="New Bridge")
    assert not says("Old Bridge")
    assert says("New Bridge", "1911")
    assert_settled(store)


def test_a_removed_page_leaves_nothing_and_is_restored_for_nothing(store, edit, select):
    before = contents(store)
    assert store.remove("Ada Brook") == 1
    for view in ("documents", "units", "facts", "samples", "sample_facts", "plans", "tasks"):
        assert select(f"SELECT 1 FROM {view}") == []
    store.remove("Ada Brook", undo=True)
    assert edit(ARTICLE) == 0
    assert contents(store) == before


def test_queued_text_that_is_gone_is_never_sent(put, model):
    put(ARTICLE, drain=False)
    put(ARTICLE.replace("310 people", "475 people"))
    assert not any("310" in prompt for prompt in model.prompts())


def test_claimed_text_that_goes_before_its_turn_is_never_sent(store, put, model, background):
    put(ARTICLE, drain=False)
    model.hold = lambda prompt: "Leeds" in prompt
    worker = background(work, store, concurrency=1, lease=2)
    wait_until(lambda: model.held)
    put(ARTICLE.replace("900 maps", "950 maps"), drain=False)
    leases = set()
    while len(leases) < 3:  # a whole heartbeat has come after the edit
        leases.update(store.sql("SELECT lease_until FROM afcs.tasks"))
        time.sleep(0.05)
    model.hold = None
    worker.result()
    assert not any("900" in prompt for prompt in model.prompts())
    assert_settled(store)


@pytest.mark.parametrize("done", [[], ["extract"], ["extract", "verify"]], ids=str)
@pytest.mark.parametrize("first", ["edit", "commit"])
def test_an_edit_is_safe_while_a_worker_holds_the_old_text(
    store, put, model, background, says, select, done, first
):
    put(ARTICLE, drain=False)
    if done:
        work(store, stages=done)
    [(task, stage)] = select("SELECT id, stage FROM tasks")
    model.hold = lambda prompt: "310" in prompt
    worker = background(work, store, stages=[stage])
    wait_until(lambda: model.held)
    if first == "commit":
        model.hold = None
    wait_until(lambda: first == "edit" or task not in select("SELECT id FROM tasks"))
    put(ARTICLE.replace("310 people", "475 people"), drain=False)
    model.hold = None
    worker.result()
    assert_true_to_text(store)
    work(store)
    assert_settled(store)
    assert says("475")
    assert select("SELECT sum(facts - covered) FROM coverage") == [0]


def random_edit(lots, versions):
    """The next text: a revert, or the last with a line changed, added, moved, doubled or lost."""
    lines = versions[-1].splitlines()
    at, number = lots.randrange(len(lines) or 1), lots.randrange(1000, 10_000)
    match lots.choice(["revert", "value", "sentence", "row", "heading", "move", "double", "cut"]):
        case "revert":
            return lots.choice(versions)
        case "value":
            old = lots.choice([word for word in versions[-1].split() if word.isdigit()] or ["?"])
            return versions[-1].replace(f" {old} ", f" {number} ", 1)
        case "sentence":
            lines.insert(at, f"\n{lots.choice(['She', 'Ines Holt'])} sold {number} maps.\n")
        case "row":
            return versions[-1].replace("| 2004 |", f"| {number} | Blue Hour | Vera |\n| 2004 |", 1)
        case "heading":
            lines.insert(at, f"\n## {lots.choice(['Life', 'Career', 'Later'])}\n")
        case "move":
            lines.insert(lots.randrange(len(lines)), lines.pop(at))
        case "double":
            lines.insert(at, lines[at])
        case "cut":
            del lines[at]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_hold_through_random_edits(store, put, background, select, seed):
    lots = random.Random(seed)
    versions = [ARTICLE]
    workers = []
    for _ in range(25):
        versions.append(random_edit(lots, versions))
        put(versions[-1], title=lots.choice(["Ada Brook"] * 9 + ["Ada Quill"]), drain=False)
        assert_true_to_text(store)
        match lots.choice(["nothing", "during", "during", "budget", "drain", "remove", "prune"]):
            case "during":
                workers.append(background(work, store, concurrency=lots.choice([1, 8])))
            case "budget":
                work(store, max_tokens=lots.randrange(8000))
            case "drain":
                work(store)
                assert_settled(store)
            case "remove":
                store.remove("1")
                assert_true_to_text(store)
                store.remove("1", undo=True)
            case "prune":
                store.prune()
        assert_true_to_text(store)
    assert [worker.result().failed_tasks for worker in workers] == [0] * len(workers)
    work(store)
    assert_settled(store)

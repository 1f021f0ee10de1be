from datetime import UTC, datetime

from afcs_store.workers import work
from tests.cli.look.changing import change
from tests.stores import ARTICLE, execute


def changes(store, **conditions):
    rows = store.changes(**conditions)
    named = (dict(zip(rows.columns, row, strict=True)) for row in rows)
    return {(row["change"], row["old_value"], row["new_value"]) for row in named}


def test_changes_sets_old_and_new_values_side_by_side(store, put):
    put(ARTICLE)
    assert changes(store) == set()
    edited = ARTICLE.replace("Nora", "Vera").replace("- Under Ice\n", "")
    put(f"{edited}\n## Later\n\nThe Lorn Mine shut in 1966.")
    expected = {
        ("changed", "Nora", "Vera"),
        ("retired", "Under Ice", None),
        ("added", None, "1966"),
    }
    assert changes(store) == expected


def test_changes_can_be_narrowed_by_time_and_title(store, put, afcs):
    put(ARTICLE)
    put(ARTICLE.replace("Nora", "Vera"))
    execute(store, "UPDATE afcs.edits SET edited_at = '2020-01-01Z'")
    put(ARTICLE)
    assert changes(store, since=datetime(2021, 1, 1, tzinfo=UTC)) == {("changed", "Vera", "Nora")}
    assert changes(store, title="Nobody") == set()
    assert afcs("changes", "--since", "3d").stdout.count("Vera") == 1
    assert afcs("changes", "--since", "2019-12-01").stdout.count("Vera") == 2


def test_a_fact_that_waits_for_its_verdict_has_not_changed(store, put):
    edited = ARTICLE.replace("employs 310", "employs 320")
    put(ARTICLE)
    put(edited, drain=False)
    assert "pending" in dict(store.status().facts)
    assert changes(store) == {("retired", "310", None)}
    put(ARTICLE)
    assert changes(store) == {("retired", "310", None), ("added", None, "310")}


def test_a_fact_that_goes_while_it_waits_is_retired_by_that_edit(store, put):
    put(ARTICLE)
    put(ARTICLE.replace("employs 310", "employs 320"), drain=False)
    put(ARTICLE.replace("The Tarn Survey began in 1971. ", ""))
    assert ("retired", "1971", None) in changes(store)


def test_a_new_title_heading_or_header_is_a_rename(store, put, select):
    put(ARTICLE, drain=False)
    edited = ARTICLE.replace("## Career", "## Work").replace("| Role |", "| Part |")
    put(f"{edited}\n## Later\n\nThe Lorn Mine shut.", title="Ada Quill", drain=False)
    assert select("SELECT change, predicate, old_value, new_value FROM changes") == [
        ("renamed", "title", "Ada Brook", "Ada Quill"),
        ("renamed", "heading", "Career", "Work"),
        ("renamed", "header", "| Year | Film | Role |", "| Year | Film | Part |"),
    ]
    store.remove("Ada Quill")
    assert len(select("SELECT change FROM changes")) == 3


def test_facts_as_of_a_time_are_those_that_the_store_then_held(store, put, select, afcs):
    def held(rows):
        named = (dict(zip(rows.columns, row, strict=True)) for row in rows)
        return {(r["id"], r["title"], r["evidence"]) for r in named if r["status"] == "supported"}

    edited = ARTICLE.replace("310", "320").replace("Nora", "Vera")
    steps = [
        lambda: None,
        lambda: put(ARTICLE),
        lambda: put(edited),
        lambda: put(edited, title="Ada Quill"),
        lambda: put(ARTICLE.replace("Oslo", "Bergen"), drain=False),
        lambda: put(ARTICLE),
        lambda: store.remove("Ada Brook"),
    ]
    past = []
    for step in steps:
        step()
        past.append((*select("SELECT now()"), held(store.facts())))
    assert [held(store.facts(as_of=time)) for time, _ in past] == [facts for _, facts in past]
    for title in ("Ada Brook", "Ada Quill"):
        assert "Vera" in afcs("facts", "--as-of", past[2][0].isoformat(), "--title", title).stdout


def test_a_verdict_that_lapses_outside_its_context_leaves_the_past_as_it_was(store, put, select):
    """Once two rows have the same key, a statement that names only the key fits neither."""
    rows = "".join(f"| {2000 + n} | Film{n} | Role{n} |\n" for n in range(6))
    table = f"| Year | Film | Role |\n|-|-|-|\n{rows}"
    supported = "SELECT id FROM facts WHERE status = 'supported' ORDER BY id"
    put(table)
    before, [then] = select(supported), select("SELECT now()")
    put(f"{table}| 2003 | Film9 | Role9 |\n", drain=False)
    lapsed = select("SELECT id FROM facts WHERE status = 'pending' ORDER BY id")
    assert lapsed
    assert changes(store) == set()
    work(store)
    change(
        store,
        f"UPDATE afcs.verdicts SET status = 'not_found' WHERE fact_id = {lapsed[0]}"
        " AND context IN (SELECT afcs.short(context) FROM afcs.segments)",
    )
    assert lapsed[0] in select("SELECT old_fact_id FROM changes")
    assert [row[0] for row in store.facts(as_of=then, status="supported")] == before


def test_facts_meet_every_condition(put, afcs):
    put(ARTICLE)
    result = afcs("facts", "--section-type", "infobox", "--value-type", "date")
    assert "3 May 1921" in result.stdout
    assert "Geologist" not in result.stdout
    assert "Leeds" not in result.stdout
    assert result.stderr == ""


def test_a_table_of_facts_says_when_it_is_cut_short(put, afcs):
    put("".join(f"- Book {number}\n" for number in range(60)))
    assert "first 50" in afcs("facts").stderr
    assert len(afcs("facts", "--csv").stdout.splitlines()) > 60


def test_a_query_can_come_from_standard_input(afcs):
    assert afcs("sql", "-", "--csv", input="\ufeffSELECT 'é' AS a;\r\n").stdout == "a\né\n"


def test_a_table_without_rows_gives_way_to_a_hint(afcs):
    for command in (["facts"], ["changes"], ["search", "Leeds"]):
        result = afcs(*command, "--title", "ada brook")
        assert (result.stdout, result.stderr[:18]) == ("", "Nothing was found.")
    assert afcs("facts", "--csv").stdout.startswith("id,")

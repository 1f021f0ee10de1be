from datetime import UTC, datetime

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

import csv
import json
import subprocess
import sys

import pytest

from afcs_store.cli.output import counted, print_rows

TEXT = "\x1b]0;title\x07 \x9b31m \u202eevil [bold]as is[/bold] :smile:"


@pytest.mark.parametrize("as_csv", [False, True])
def test_escape_codes_and_markup_are_shown_and_not_obeyed(capsys, as_csv):
    print_rows(["text"], [[TEXT]], as_json=False, as_csv=as_csv)
    shown = r"\x1b]0;title\x07 \x9b31m \u202eevil [bold]as is[/bold] :smile:"
    assert capsys.readouterr().out.splitlines()[-1] == shown


def test_json_keeps_the_text_and_holds_no_control_character(capsys):
    print_rows(["text"], [[TEXT]], as_json=True)
    line = capsys.readouterr().out.removesuffix("\n")
    assert line.isprintable()
    assert json.loads(line) == {"text": TEXT}


def test_a_formula_stays_text_in_csv_and_a_number_stays_a_number(capsys):
    cells = ["=1+1", " @SUM(A1)", "-2+3", "-2.5", -3, 'a, "b"\nc']
    print_rows(list("abcdef"), [cells], as_json=False, as_csv=True)
    _, row = csv.reader(capsys.readouterr().out.splitlines(keepends=True))
    assert row == ["'=1+1", "' @SUM(A1)", "'-2+3", "-2.5", "-3", 'a, "b"\nc']


def test_only_a_section_path_reads_as_a_path(capsys):
    print_rows(["section_path", "recipes"], [[["=A", "B"], ["raw"]]], as_json=False, as_csv=True)
    assert capsys.readouterr().out.splitlines()[1] == """'=A > B,"[""raw""]\""""


def test_a_warning_spells_out_escape_codes():
    script = (
        "import logging; from afcs_store.cli import main; main.callback(); "
        "logging.warning('a \\x1b[2J')"
    )
    warned = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert warned.stderr == "a \\x1b[2J\n"


def test_counts_come_largest_first_with_the_rest_summed():
    assert counted({"a": 1, "b": 3000, "c": 2, "d": 0}, most=1) == "3,000 b, 3 other"
    assert counted({"a": 0}) == "none"


def test_values_of_every_type_are_readable_and_inert_in_csv(afcs):
    query = """SELECT jsonb '{"a": null}', '\\x1b'::bytea, ARRAY['=A', 'B'], ARRAY[1, NULL],
        -0.50, 0.123456789::float8, NULL, '＝1', E'\\t=1' AS "=name" """
    header, row = csv.reader(afcs("sql", query, "--csv").stdout.splitlines())
    assert header[-1] == "'=name"
    expected = ['{"a": null}', "1b", '["=A", "B"]', "[1, null]", "-0.50", "0.123456789", ""]
    assert row == [*expected, "'＝1", "'\t=1"]
    assert "Choose one" in afcs("sql", query, "--csv", "--json", status=2).stderr

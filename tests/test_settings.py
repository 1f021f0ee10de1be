from pathlib import Path

import pytest

from afcs_store import UsageError
from afcs_store.settings import FILE, load_settings


def test_options_win_over_variables_and_variables_over_the_file(monkeypatch):
    FILE.write_text('model = "file"\nhome = "file"\ncontact = "file"\n')
    monkeypatch.setenv("AFCS_MODEL", "variable")
    monkeypatch.setenv("AFCS_HOME", "variable")
    settings = load_settings(home=Path("option"), model=None)
    assert (settings.home, settings.model, settings.contact) == ("option", "variable", "file")


def test_tables_merge_key_by_key(monkeypatch):
    FILE.write_text("[recipes.afcs]\ntries = 2\nthreshold = 0.6\n")
    monkeypatch.setenv("AFCS_RECIPES", '{"afcs": {"tries": 5}}')
    assert load_settings().recipes == {"afcs": {"tries": 5, "threshold": 0.6}}


def test_a_file_from_windows_is_read():
    FILE.write_bytes(b'\xef\xbb\xbfmodel = "a"\r\n')
    assert load_settings().model == "a"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'modle = "a"', "unknown field `modle`"),
        (b'engine = "gpt"', "'gpt'"),
        (b"model = a", "not valid TOML.*line 1"),
        ('model = "a"'.encode("utf-16"), "in UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    FILE.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_settings()


def test_settings_show_no_password():
    assert "secret" not in repr(load_settings(database_url="postgresql://me:secret@db/afcs"))

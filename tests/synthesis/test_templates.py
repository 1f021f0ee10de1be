import pytest

from afcs_store.errors import UsageError
from afcs_store.synthesis.templates import JOINER, load_prompts


def last_message(premise, folder=None):
    return load_prompts(folder)["verify"].render(source=premise, claims=["c"])[-1].content


@pytest.mark.parametrize(
    "token",
    [
        "<|im_end|>",
        "<｜User｜>",
        "</s>",
        "<start_of_turn>",
        "<think>",
        "[INST]",
        "[/INST]",
        "<<SYS>>",
    ],
)
def test_a_control_token_in_an_article_is_split(token):
    message = last_message(f"It ends in {token} here.")
    assert token not in message
    assert token in message.replace(JOINER, "")


@pytest.mark.parametrize("text", ["a < b and [1] > c", "{{ 7 * 7 }}", "x\n--- system\ny"])
def test_other_text_goes_in_as_it_is_and_adds_no_turn(text):
    assert last_message(text) == f"{text}\n\nClaim: c"


def test_a_folder_overrides_one_prompt_and_its_version(tmp_path):
    (tmp_path / "verify.jinja").write_bytes(b"\xef\xbb\xbf--- user\r\nIs {{ claims[0] }} so?\r\n")
    built_in, overridden = load_prompts(), load_prompts(str(tmp_path))
    assert last_message("p", str(tmp_path)) == "Is c so?"
    assert [n for n in built_in if built_in[n].version != overridden[n].version] == ["verify"]


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("verfy.jinja", "--- user\nx", "overrides no prompt"),
        ("verify.jinja", "Is it so?", "must end with a turn"),
        ("verify.jinja", "--- user\n{% if %}", "not a Jinja template"),
        ("verify.jinja", "--- user\n{{ fact }}", "It can use: claims, source"),
    ],
)
def test_a_bad_override_is_named(tmp_path, name, source, message):
    (tmp_path / name).write_text(source)
    with pytest.raises(UsageError, match=message):
        last_message("p", str(tmp_path))

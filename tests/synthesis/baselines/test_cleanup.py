import pytest

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.session import Answer

BORN = "Ada Brook was born in Leeds."


@pytest.mark.parametrize(
    "reply",
    [
        BORN,
        f"Here is the paraphrase:\n\n{BORN}",
        f"Sure! Here's a simpler version of the text: {BORN}",
        f'Distilled text: "{BORN}"',
        "**Ada Brook** was born in [Leeds](https://leeds.example).",
        f"```\n{BORN}\n```",
        f"{BORN} {BORN}\n{BORN}",
    ],
)
def test_prose_loses_its_wrapping_and_its_loops(reply):
    assert cleanup.prose(Answer(text=reply), "en") == BORN


@pytest.mark.parametrize(
    "text",
    ["Sure Start opened in 1999.", "It is 2 * 3 * 4 or 2*3*4.", '"Red" beat "Grey"', "A\n\nB"],
)
def test_prose_keeps_what_only_looks_like_wrapping(text):
    assert cleanup.prose(Answer(text=text), "en") == text


def test_a_reply_that_was_cut_off_keeps_what_it_finished():
    assert cleanup.prose(Answer(text=f"{BORN} She won 1", fault="cut off"), "en") == BORN
    assert cleanup.items(Answer(text="- Leeds\n- Dur", fault="cut off")) == ["Leeds"]
    assert cleanup.pairs(Answer(text="Q: Who? A: Ada\nQ: When? A: 19", fault="cut off")) == {
        "Who?": "Ada"
    }


@pytest.mark.parametrize(
    "reply",
    [
        "Question: Who?\nAnswer: Ada\nQuestion: Where?\nAnswer: Leeds",
        "Some questions.\n- Question: Who? Answer: Ada\n- Question: Where? Answer: Leeds\n\nEnjoy!",
        "1. **Question 1:** Who?\n   **Answer:** Ada\n\n2. Q: Where?\nA: Leeds\nQ: Who? A: Bo",
        "1. Who?\nAda\n2. Where? Answer: Leeds\n3. Why? A) Cold B) Wet",
    ],
)
def test_pairs_are_read_in_the_shapes_that_models_give_them(reply):
    assert cleanup.pairs(Answer(text=reply)) == {"Who?": "Ada", "Where?": "Leeds"}


@pytest.mark.parametrize("reply", ["The names\n- Ada\n* Leeds\n1. Ada", "Ada\nLeeds"])
def test_items_are_the_bullets_or_else_the_lines(reply):
    assert cleanup.items(Answer(text=reply)) == ["Ada", "Leeds"]

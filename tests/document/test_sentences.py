import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.document.sentences import is_numeric, sentences
from afcs_store.document.text import normalise


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["Dr. Vale met J. R. Orme in the U.S. Army.", "It cost $3.50."]),
        ("en", ["Songs, Vol. 2 aired at 8 p.m. Eastern.", "Why Not? and Hey! followed."]),
        ("en", ["it rained.", "It stopped."]),
        ("de", ["Er kam am 3. Mai an.", "Sie ging."]),
        ("en", ["It is 4 ft.", "Brenn is 9 m.", "It leaks (see below.)", "Vale knew."]),
        ("en", ["Go Home! (Spanish: ¡A casa!) is a film.", "It ran."]),
        ("de", ["Im 12. und 13. Jahrhundert kam der 1. FC Orle.", "Es waren 98.", "Er ging."]),
        ("fr", ["Il vit MM. Orme et M. Vale.", "Ils partent."]),
        ("ja", ["彼は「行く。明日だ。」と言った。", "『あ！い』は本だ。"]),
        ("zh", ["北京是首都。", "它很大。"]),
        ("zh", ["北京是首都。", "2020年有2189万人。"]),
        ("ja", ["東京は首都です。", "大きい。"]),
    ],
)
def test_sentences_follow_the_language(language: str, expected: list[str]) -> None:
    paragraph = ("" if language in ("zh", "ja") else " ").join(expected)
    assert [text for _, text in sentences(paragraph, language)] == expected


def test_no_sentence_ends_inside_the_pages_title() -> None:
    text = "Stop! The Dam is a film. It ran."
    found = [sentence for _, sentence in sentences(text, "en", "Stop! The Dam (film)")]
    assert found == ["Stop! The Dam is a film.", "It ran."]


@settings(derandomize=True, database=None)
@given(st.text('aB1 .?!"()。𐀀', min_size=1).map(normalise).filter(bool))
def test_sentences_slice_back_and_lose_nothing(paragraph: str) -> None:
    found = list(sentences(paragraph, "en"))
    assert all(text and paragraph[at : at + len(text)] == text for at, text in found)
    assert "".join(text for _, text in found).replace(" ", "") == paragraph.replace(" ", "")


def test_measures_make_a_paragraph_numeric_sooner_than_years() -> None:
    assert is_numeric("It is 48 km long, 12 m deep and drains 310 km².")
    assert not is_numeric("She came in 1921, married in 1923 and left in 1930.")

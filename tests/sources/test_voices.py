"""Quotations, lists and inline marks keep who says a thing and what it is about."""

import pytest

from tests.sources.reading import html, parsed_as, texts, wikitext

CLAIM = "The dam leaks. Its builders knew."
QUOTED = f"“{CLAIM}” — Ann Vale"


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        ("wikitext", f"{{{{blockquote|text={CLAIM}|author=[[Ann Vale]]}}}}"),
        ("wikitext", f"{{{{cquote|{CLAIM}|20px||Ann Vale}}}}"),
        ("wikitext", f"<blockquote>\n{CLAIM}\n\n— Ann Vale\n</blockquote>"),
        ("html", f"<blockquote><p>{CLAIM}</p><footer>— Ann Vale</footer></blockquote>"),
        ("html", f'<blockquote>"{CLAIM}"</blockquote><p><cite>—Ann Vale</cite></p>'),
        (
            "html",
            f"<figure><blockquote>{CLAIM}</blockquote><figcaption>Ann Vale</figcaption></figure>",
        ),
        ("markdown", "> The dam leaks.\nIts builders knew.\n> — Ann Vale"),
        ("markdown", f"> {QUOTED}"),
        ("finewiki", f"{CLAIM}\n—Ann Vale"),
    ],
)
def test_a_block_quotation_is_one_segment_with_its_speaker(markup: str, source: str) -> None:
    document = parsed_as(markup, source).document
    assert (texts(document), document.text) == ([QUOTED], f"# Orle\n\n> {QUOTED}")


def test_each_part_of_a_long_quotation_is_marked_and_introduces_nothing() -> None:
    document = html(f"<blockquote>{f'{CLAIM} ' * 50}<cite>Ann Vale</cite></blockquote><ul><li>A")
    *parts, _ = texts(document)
    assert len(parts) == 3
    assert all(part.startswith("“") and part.endswith("” — Ann Vale") for part in parts)
    assert document.units[-1].lead_in == ""


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        (
            "html",
            "It has <strike>4</strike> <u style='text-decoration:line-through'>5</u> 6 gates.",
        ),
        ("wikitext", "It has {{strikethrough|4}} 6 gates."),
        ("markdown", "It has ~~4~~ 6 gates."),
    ],
)
def test_struck_out_text_is_left_out_and_counted(markup: str, source: str) -> None:
    result = parsed_as(markup, source)
    assert (texts(result.document), result.left_out) == (["It has 6 gates."], ("struck-out text",))


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        ("wikitext", "* Weir\n: Built in 1821.\n* Leat\n: Dry."),
        ("wikitext", "; Weir : Built in 1821.\n; [[Leat]]\n: Dry."),
        ("html", "<dl><div><dt>Weir<dd>Built in 1821.</div><div><dt>Leat<dd>Dry.</div></dl>"),
        ("markdown", "- Weir\n\n  Built in 1821.\n\n- Leat\n\n  Dry."),
        ("markdown", "Weir\n: Built in 1821.\n\nLeat\n\n: Dry."),
    ],
)
def test_a_detail_or_definition_stays_under_its_item(markup: str, source: str) -> None:
    (unit,) = parsed_as(markup, source).document.units
    found = [(*segment.labels, segment.text) for segment in unit.segments]
    assert found == [("Weir",), ("Weir", "Built in 1821."), ("Leat",), ("Leat", "Dry.")]


@pytest.mark.parametrize(
    ("markup", "source", "numbers"),
    [
        ("html", "<ol reversed start=9><li>A<li>B<li>C", "9 8 7"),
        ("html", "<ol><li>A<li value=1>B<li value=3>C<li>D", "1 1 3 4"),
        ("markdown", "1. A\n1. B\n1. C", "1 2 3"),
        ("markdown", "3. A\n3. B\n5. C", "3 3 5"),
    ],
)
def test_items_keep_the_numbers_that_are_shown(markup: str, source: str, numbers: str) -> None:
    lines = parsed_as(markup, source).document.text.split("\n")[2:]
    assert [line.partition(".")[0] for line in lines] == numbers.split()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("* {{cite book|last=Vale|first=Ann|title=Weirs|year=1950}}", "Ann Vale (1950). Weirs"),
        ("* {{cite odd|4}}", "⟦missing: cite odd⟧"),
        ("Said {{IPAc-en|uk|ɔː|l}} {{respell|OR|lee}}.", "Said UK: /ɔːl/ OR-lee."),
        ("She made [[qx:Flood]].[[de:Flut]]", "She made qx:Flood."),
    ],
)
def test_nothing_that_a_reader_sees_vanishes_in_silence(source: str, expected: str) -> None:
    assert texts(wikitext(source)) == [expected]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<math><msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup></math>", "$x_{i}^{2}$"),
        ("<math><msqrt><mn>2</mn><mi>g</mi></msqrt></math>", r"$\sqrt{2g}$"),
        (
            '<math><semantics><mi>y</mi><annotation encoding="application/x-tex">y_0</annotation>'
            '</semantics></math><span class="katex-html">y0</span>',
            "$y_0$",
        ),
        (
            """河<span data-mw-variant='{"twoway":[{"l":"zh-hans","t":"发"}]}'>""",
            "河发",
        ),
        (
            '<div class="admonition error"><p class="admonition-title">Error'
            '<p>Do <a class="reference">not</a>',
            "Do not",
        ),
    ],
)
def test_formulas_variants_and_documentation_pages(source: str, expected: str) -> None:
    assert texts(html(source)) == [expected]


def test_one_script_of_a_variant_is_shown_only_on_wikis_that_have_them() -> None:
    source = "-{H|zh-cn:甲;zh-tw:乙}-河-{zh-cn:鼠标; zh-tw:滑鼠}-与-{后}-"
    assert texts(parsed_as("wikitext", source, "zh").document) == ["河鼠标与后"]
    assert texts(wikitext("a -{b}- c")) == ["a -{b}- c"]


@pytest.mark.parametrize("heading", ["انظر أيضًا", "外部鏈接", "Externa länkar", "같이 보기"])
def test_closing_sections_of_other_wikis_are_left_out(heading: str) -> None:
    assert texts(wikitext(f"Text.\n== {heading} ==\n* Link")) == ["Text."]

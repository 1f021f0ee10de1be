"""Renders other people's words and works: quotations, and citations that stand in the text."""

from afcs_store.sources.wikitext.call import Call, Renderer, each
from afcs_store.sources.wikitext.phrases import as_lines


def _quotation(call: Call) -> str:
    text = call.first("text", "quote", "Text", "quotetext", 1)
    at = 4 if call.name == "cquote" else 2  # There, two sizes come before the speaker.
    credits = (
        call.first("author", "sign", "Autor", at),
        call.first("title", "source", "Quelle", at + 1),
    )
    paragraphs = "".join(f"<p>{as_lines(part)}</p>" for part in text.split("\n\n"))
    speaker = as_lines(", ".join(filter(None, credits)))
    return f"\n<blockquote>{paragraphs}<footer>{speaker}</footer></blockquote>\n"


def _work(call: Call) -> str | None:
    """Render a citation as `Ina Holt (1950). The Wet Year. Harl Press`, without its apparatus."""
    title = call.first("title", "titre", "Titel", "título")
    if not title:
        # French Wikipedia's template of this name is a quotation.
        return f"« {call[1]} »" if call.name == "citation" and call[1] else None
    authors = ", ".join(filter(None, (_author(call, number) for number in ("", *"1234"))))
    date = call.first("year", "date", "année", "Jahr")
    parts = [call["chapter"], title, call.first("journal", "work", "magazine", "newspaper")]
    if authors:
        parts = [f"{authors} ({date})" if date else authors, *parts, call["publisher"]]
    else:
        parts += [", ".join(filter(None, (call["publisher"], date)))]
    return as_lines(". ".join(part.removesuffix(".") for part in parts if part))


def _author(call: Call, number: str) -> str:
    return call[f"author{number}"] or f"{call[f'first{number}']} {call[f'last{number}']}".strip()


def _author_and_year(call: Call) -> str:
    *authors, year = call.values or [""]
    return f"{' & '.join(authors)} ({year})"


RENDERERS: dict[str, Renderer] = {
    **each(
        """quote, blockquote, block quote, quotation, cquote, bquote, quote box, quotebox,
        quote frame, poem quote, poemquote, zitat, citation bloc, cita""",
        _quotation,
    ),
    **each("citation, ouvrage, literatur", _work),
    **each("harvtxt, harvnb, harvcoltxt", _author_and_year),
}

FAMILIES: list[tuple[str, Renderer]] = [(r"cite\b.*", _work)]

"""What all wiki formats share: a page's identity, and which of its sections state no facts."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

from afcs_store.document.blocks import Block, Heading, LeftOut
from afcs_store.document.text import names, normalise
from afcs_store.sources.page import Identity

LICENSE = "CC-BY-SA-4.0"
REDIRECT = "redirect"
DISAMBIGUATION = "disambiguation page"
OTHER_NAMESPACE = "other namespace"

_REFERENCES = names(
    """see also, references, reference, notes and references, references and notes, footnotes,
    citations, notes and citations, references and sources, notes and sources, explanatory notes,
    siehe auch, einzelnachweise, anmerkungen, voir aussi, notes et références, références,
    véase también, referencias, voci correlate, ver também, referências, zie ook, referenties,
    zobacz też, przypisy, см. также, примечания, 関連項目, 脚注, 出典, 注釈,
    参见, 參見, 参考资料, 參考資料, 注释, 註釋"""
)
_FURTHER = names(
    """external links, external link, further reading, works cited, cited works, cited sources,
    general references, references and further reading, general and cited references,
    general and cited sources, general bibliography, weblinks, liens externes, enlaces externos,
    collegamenti esterni, altri progetti, ligações externas, externe links, linki zewnętrzne,
    ссылки, 外部リンク, 参考文献, 參考文獻, 外部链接, 外部連結"""
)
_AMBIGUOUS = names(
    """notes, note, notas, sources, bibliography, literature, literatur, bibliographie,
    bibliografía, bibliografia, литература"""
)
"""Before the references these can be a river's sources or an author's works."""

_BACK_MATTER = _REFERENCES | _FURTHER | _AMBIGUOUS


def wiki_identity(
    *,
    wiki: str,
    page_id: int,
    title: str,
    language: str = "en",
    url: str | None = None,
    revision_id: int | None = None,
    revised_at: datetime | None = None,
) -> Identity:
    """The same whichever format brought the page. `wiki` is a database name such as `enwiki`."""
    title, language = normalise(title), normalise(language).lower()
    wiki = normalise(wiki) or f"{language}wiki"
    if revised_at:
        revised_at = revised_at.replace(tzinfo=revised_at.tzinfo or UTC).astimezone(UTC)
    if not url and wiki.endswith("wiki"):
        host = wiki.removesuffix("wiki").replace("_", "-")
        url = page_url(f"https://{host}.wikipedia.org/wiki/", title)
    return Identity(
        source=wiki,
        source_id=str(page_id),
        title=title,
        language=language,
        url=url and normalise(url),
        revision_id=revision_id,
        revised_at=revised_at,
        license=LICENSE,
    )


def page_url(base: str, title: str) -> str:
    return base + quote(title.replace(" ", "_"), safe="/:(),!*;@$")


def wiki_of(url: str) -> str:
    """The database name of a Wikimedia site, and the host of any other."""
    host = urlsplit(url).hostname or ""
    match host.split("."):
        case [language, family, "org"] if family.startswith(("wiki", "wikt")):
            return language.replace("-", "_") + ("wiki" if family == "wikipedia" else family)
        case _:
            return host


def without_back_matter(blocks: Iterable[Block]) -> Iterator[Block]:
    """Leave out references, links and the like, with their subsections."""
    page = list(blocks)
    apparatus = _apparatus({at: block for at, block in enumerate(page) if type(block) is Heading})
    dropped_level = 0
    for at, block in enumerate(page):
        if isinstance(block, Heading) and (not dropped_level or block.level <= dropped_level):
            dropped_level = block.level if at in apparatus else 0
            if dropped_level:
                yield LeftOut("reference section")
        if not dropped_level:
            yield block


def _apparatus(headings: dict[int, Heading]) -> set[int]:
    """The positions of the headings over back matter."""
    titles = {at: heading.text.casefold().rstrip(":") for at, heading in headings.items()}
    tops = [at for at, heading in headings.items() if heading.level <= 2]
    last_own = max((at for at in tops if titles[at] not in _BACK_MATTER), default=-1)
    references = min((at for at in tops if titles[at] in _REFERENCES), default=-1)

    def is_apparatus(at: int, name: str) -> bool:
        if name in _AMBIGUOUS:
            return at > last_own and (at > references or name.startswith("not"))
        return name in _BACK_MATTER

    return {at for at, name in titles.items() if is_apparatus(at, name)}

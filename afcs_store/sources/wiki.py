"""What all wiki formats share: a page's identity, and which of its sections state no facts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import quote, urlsplit

from afcs_store.document.blocks import Block, Heading, LeftOut
from afcs_store.document.text import names, normalise
from afcs_store.sources.page import Identity

LICENSE = "CC-BY-SA-4.0"
REDIRECT = "redirect"
DISAMBIGUATION = "disambiguation page"
OTHER_NAMESPACE = "other namespace"


def _folded(heading: str) -> str:
    """Fold case, accents and vowel marks, which Arabic headings above all spell in many ways."""
    letters = unicodedata.normalize("NFKD", heading.casefold().rstrip(": "))
    return (
        letters
        if letters.isascii()
        else "".join(c for c in letters if not unicodedata.combining(c))
    )


def _headings(text: str) -> frozenset[str]:
    return frozenset(map(_folded, names(text)))


_REFERENCES = _headings(
    """see also, references, reference, notes and references, references and notes, footnotes,
    citations, notes and citations, references and sources, notes and sources, explanatory notes,
    siehe auch, einzelnachweise, anmerkungen, voir aussi, notes et références, références,
    véase también, referencias, voci correlate, ver também, referências, zie ook, referenties,
    zobacz też, przypisy, см. также, примечания, 関連項目, 脚注, 出典, 注釈,
    参见, 參見, 参考资料, 參考資料, 注释, 註釋, 参看, 參看, 另见, 另見, 参阅,
    參閱, 相关条目, 相關條目, 腳註, 註腳, 注脚, 参考来源, 參考來源, 资料来源,
    資料來源, 参考, 參考, 延伸阅读, 延伸閱讀,
    انظر أيضا, طالع أيضا, اقرأ أيضا, مراجع, المراجع, هوامش, جستارهای وابسته, منابع, پانویس, ראו גם,
    הערות שוליים, belege, fußnoten, articles connexes, annexes, veja também, vegeu també,
    referències, se även, se også, referenser, referanser, referencer, katso myös, lähteet,
    viitteet, související články, odkazy, kapcsolódó szócikkek, jegyzetek, vezi și, referințe,
    див. також, примітки, вижте също, види још, референце, ayrıca bakınız, kaynakça,
    δείτε επίσης, παραπομπές, 같이 보기, 각주, xem thêm, tham khảo, chú thích,
    lihat pula, referensi, ดูเพิ่ม, อ้างอิง, इन्हें भी देखें, सन्दर्भ,
    আরও দেখুন, তথ্যসূত্র, மேற்கோள்கள், voetnoten"""
)
_FURTHER = _headings(
    """external links, external link, further reading, works cited, cited works, cited sources,
    general references, references and further reading, general and cited references,
    general and cited sources, general bibliography, weblinks, liens externes, enlaces externos,
    collegamenti esterni, altri progetti, ligações externas, externe links, linki zewnętrzne,
    ссылки, 外部リンク, 参考文献, 參考文獻, 外部链接, 外部連結, 外部鏈接, 外部连结, 外部链结,
    外部鏈結, 外部连接, 外部連接, وصلات خارجية, روابط خارجية, پیوند به بیرون, קישורים חיצוניים,
    lien externe, enlace externo, externe link, links externos, enllaços externs, externa länkar,
    eksterne lenker, eksterne henvisninger, aiheesta muualla, externí odkazy, további információk,
    legături externe, посилання, външни препратки, спољашње везе, dış bağlantılar,
    εξωτερικοί σύνδεσμοι, 외부 링크, liên kết ngoài, pranala luar, แหล่งข้อมูลอื่น, बाहरी कड़ियाँ,
    বহিঃসংযোগ, வெளி இணைப்புகள், sekundärliteratur"""
)
_AMBIGUOUS = _headings(
    """notes, note, notas, sources, bibliography, literature, literatur, bibliographie,
    bibliografía, bibliografia, литература, література, literatura, literatuur, bronnen, källor,
    quellen, fuentes, источники, джерела, مصادر, المصادر, ملاحظات, források"""
)
"""Before the references these can be a river's sources or an author's works."""

_OF_SOURCES = re.compile(r"(?:sources|bibliography|reading|cited|references)$")
"""After the references, a heading that ends so is over more of them."""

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
    wikidata_id: str | None = None,
    categories: Iterable[str] = (),
) -> Identity:
    """Identify a page alike in every format. `wiki` is a database name such as `enwiki`."""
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
        wikidata_id=normalise(wikidata_id or "") or None,
        categories=tuple(categories),
    )


def page_url(base: str, title: str) -> str:
    return base + quote(title.replace(" ", "_"), safe="/:(),!*;@$")


def wiki_of(url: str) -> str:
    """Return the database name of a Wikimedia site, or the host of any other."""
    host = urlsplit(url).hostname or ""
    match host.split("."):
        case [language, family, "org"] if family.startswith(("wiki", "wikt")):
            return language.replace("-", "_") + ("wiki" if family == "wikipedia" else family)
        case _:
            return host


def without_back_matter(blocks: Iterable[Block]) -> Iterator[Block]:
    """Leave out references, links and the like, with their subsections."""
    page = list(blocks)
    starts = [at for at, block in enumerate(page) if type(block) is Heading]
    dropped = back_matter([block for block in page if type(block) is Heading])
    yield from page[: starts[0]] if starts else page
    for number, (start, end) in enumerate(pairwise([*starts, len(page)])):
        if number not in dropped:
            yield from page[start:end]
        elif dropped[number]:
            yield LeftOut("reference section")


def back_matter(headings: Sequence[Heading]) -> dict[int, bool]:
    """Number the sections of back matter, each with whether it is not just a subsection of one."""
    apparatus = _apparatus(dict(enumerate(headings)))
    dropped = {}
    level = 0
    for number, heading in enumerate(headings):
        is_outermost = not level or heading.level <= level
        if is_outermost:
            level = heading.level if number in apparatus else 0
        if level:
            dropped[number] = is_outermost
    return dropped


def _apparatus(headings: dict[int, Heading]) -> set[int]:
    titles = {at: _folded(heading.text) for at, heading in headings.items()}
    tops = [at for at, heading in headings.items() if heading.level <= 2]
    last_own = max((at for at in tops if titles[at] not in _BACK_MATTER), default=-1)
    references = min((at for at in tops if titles[at] in _REFERENCES), default=-1)

    def is_apparatus(at: int, name: str) -> bool:
        if 0 <= references < at and headings[at].level <= 2 and _OF_SOURCES.search(name):
            return True
        if name in _AMBIGUOUS:
            return at > last_own and (at > references or name.startswith("not"))
        return name in _BACK_MATTER

    return {at for at, name in titles.items() if is_apparatus(at, name)}

"""Renders what stands in double brackets: links, pictures, categories and language links."""

import re
from html import escape

from afcs_store.document.marks import CLOSE, MIDDLE, OPEN, mark, unmarked
from afcs_store.sources.wikitext.codes import LANGUAGES

_CATEGORY = (
    "category|kategorie|catégorie|categoría|categoria|categorie|kategoria|kategori|категория"
    "|категорія|分类|分類|カテゴリ|분류|تصنيف|رده|קטגוריה|thể loại"
)
_PICTURE = re.compile(
    r"\s*(?:(?i:file|image|datei|bild|fichier|archivo|imagen|immagine|ficheiro|plik|файл|ファイル|画像)"
    r"\s*:|[^|:]+:(?=[^|]+\.(?i:jpe?g|png|svg|gif|tiff?|webp|og[gv]|webm)\s*(?:\||$)))"
)
_FRAMED = re.compile(r"\|\s*(?:thumb|frame\b|mini|vignette|мини|サムネイル|تصغير)")
_SIZE = re.compile(r"\|\s*(?:([0-9]{1,4})(?:x[0-9]+)?|x([0-9]{1,4})) ?px")
_PLACEMENT = re.compile(r".*px|.*=.*|left|right|cent(?:er|re)|none|border|frameless|upright|middle")
_CODE = re.compile(r"\s*(?!wikt|doi|voy|mw)([a-z]{2,3}|simple)(?:-[a-z-]+)?:[^|]*")
# The empty groups keep places for the marks. With no colon, it is no picture or category.
_PLAIN_LINK = re.compile(
    r"\[\[()(?=([^\[\]{}<>|:=\n]++))(?:\2\|)?+()([^\[\]{}|:\n]++)\]\]([a-z]*+)()"
)
_INNERMOST_LINK = re.compile(
    r"\[\[(?!\[)((?:[^\[\]]++|\[(?!\[)[^\[\]]*+\]|\[(?!\[)|\](?!\]))*+)\]\]"
)
_LINK_DEPTH = 3
_PREFIXED = r"\[\[([^\W\d][\w-]*+):([^\s\[\]|][^\[\]|\n]*+)(?:\|[^\[\]\n]*+)?\]\]"
_PREFIXED_LINE = re.compile(rf"\n(?:{_PREFIXED} *+)++(?![^\n])")
_FILE_ENDING = re.compile(r"\.\w{3,4}\s*$")


def without_categories(text: str, prefix: str) -> tuple[str, list[str]]:
    """Take out a page's categories, and return the rest with their names.

    `prefix` is what the wiki calls them, if that is known. Whatever it calls them, a prefixed link
    on a line of its own is one, or else a language link or a picture.
    """
    prefixes = f"{_CATEGORY}|{re.escape(prefix)}" if prefix else _CATEGORY
    pieces = re.split(rf"\[\[ *+(?i:{prefixes}) *+:([^\[\]|\n]*+)(?:\|[^\[\]\n]*+)?\]\]", text)
    names = pieces[1::2]

    def take(line: re.Match[str]) -> str:
        if _PICTURE.match(line[0][len("\n[[") :].partition("]]")[0]):
            return line[0]
        links = re.findall(_PREFIXED, line[0])
        names.extend(
            n for p, n in links if not (p.isascii() and p.islower()) and not _FILE_ENDING.search(n)
        )
        return "\n"

    return _PREFIXED_LINE.sub(take, "".join(pieces[::2])), [n for n in names if "{{" not in n]


def with_plain_links(text: str) -> str:
    """Mark most links, so that their pipes are gone before templates are split into arguments."""
    # Splitting keeps each group, and unlike `sub` it calls no Python for a match.
    pieces = _PLAIN_LINK.split(text)
    count = len(pieces) // 7
    pieces[1::7], pieces[3::7], pieces[6::7] = [OPEN] * count, [MIDDLE] * count, [CLOSE] * count
    return "".join(pieces)


def with_other_links(text: str) -> str:
    for _ in range(_LINK_DEPTH):
        text, count = _INNERMOST_LINK.subn(_link, text)
        if not count:
            break
    return text


def _link(link: re.Match[str]) -> str:
    if picture := _PICTURE.match(link[1]):
        return _image(link[1][picture.end() :])
    code = _CODE.fullmatch(link[1])
    if code and (code[1] in LANGUAGES or code[1] == "simple"):
        return ""
    target, _, label = link[1].partition("|")
    target = unmarked(target).lstrip(": ")
    return mark(target, label or target) if _is_title(target) else label or target


def _is_title(target: str) -> bool:
    return not any(sign in target for sign in "<>[]\n⟦")


def _image(inside: str) -> str:
    """Write a picture as HTML, whose reader knows icons. A framed one is only an illustration."""
    size = _SIZE.search(inside)
    if not size or _FRAMED.search(inside):
        return ""
    file, *options = (option.strip() for option in unmarked(inside).split("|"))
    alts = [option[len("alt=") :] for option in options if option.startswith("alt=")]
    captions = [option for option in options if not _PLACEMENT.fullmatch(option)]
    links = [option[len("link=") :] for option in options if option.startswith("link=")]
    return icon(next(filter(None, alts + captions + links), ""), file, size[1] or size[2])


def icon(name: str, file: str = "", width: str = "23") -> str:
    name, file = (escape(" ".join(unmarked(text).split())) for text in (name, file))
    return f'<img alt="{name}" src="{file}" width="{width}">'

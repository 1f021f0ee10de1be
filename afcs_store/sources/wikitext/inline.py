"""Renders links and emphasis as the text that a reader sees."""

import re

_PICTURE = "file|image|datei|bild|fichier|archivo|imagen|immagine|ficheiro|plik|файл|ファイル|画像"
_CATEGORY = "category|kategorie|catégorie|categoría|categoria|kategoria|категория|分类|分類"
_UNSHOWN = re.compile(
    rf"\s*(?:(?i:{_PICTURE}|{_CATEGORY})\s*:|(?!wikt|doi|voy|mw)(?:[a-z]{{2,3}}(?:-[a-z-]+)?|simple):"
    r"[^|]*$|[^|:]+:[^|]+\.(?i:jpe?g|png|svg|gif|tiff?|webp|og[gv]|webm)\s*(?:\||$))"
)
# With no colon it is no picture or category, so the pattern can find what is shown by itself.
_PLAIN_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]*+\|)?+([^\[\]{}|:\n]++)\]\]")
_INNERMOST_LINK = re.compile(
    r"\[\[(?!\[)((?:[^\[\]]++|\[(?!\[)[^\[\]]*+\]|\[(?!\[)|\](?!\]))*+)\]\]"
)
_LINK_DEPTH = 3
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:|mailto:)?//[^\s\[\]<]*+ *+([^\[\]\n]*+)\]")
_EMPHASIS = re.compile(r"''+")
_BOLD_CELL = re.compile(r"\| *+'''([^'|\n]++)''' *+(?=\|\||\n)")
_SWITCH = re.compile(r"__[A-Z_]{3,25}__")
_TRANSPARENT_TAG = re.compile(r"</?(?:noinclude|onlyinclude|section)\b[^<>]*+>")
_STRAY_BRACKET = re.compile(
    r"<(?!/?(?i:abbr|b|bd[io]|big|blockquote|br|caption|center|cite|code|d[dlt]|del|dfn|div|em|font"
    r"|h[1-6r]|i|ins|kbd|li|mark|[ou]l|p|pre|q|r[bpt]|ruby|s|samp|small|span|strike|strong|su[bp]"
    r"|table|t[dhrt]|time|u|var|wbr)(?:[\s/][^<>]*+)?>)"
)
# What a silent template leaves behind: "Paris (; born ...)" and "Paris ( )".
_EMPTY_OPENING = re.compile(r"\((?:\s*+[;,])++\s*+")
_EMPTY_CLOSING = re.compile(r"[,;] ++\)")
_EMPTY_BRACKETS = re.compile(r" \(\s*+\)")


def without_plain_links(text: str) -> str:
    """Most links, so that their pipes are gone before templates are split into arguments."""
    # Splitting keeps each group, and unlike `sub` it calls no Python for a match.
    return "".join(_PLAIN_LINK.split(text))


def finish_inline(text: str) -> str:
    for _ in range(_LINK_DEPTH):
        text = _INNERMOST_LINK.sub(_link, text)
    text = "".join(_EXTERNAL_LINK.split(text))
    text = _BOLD_CELL.sub(r"|<b>\1</b>", text)
    text = _SWITCH.sub("", _EMPHASIS.sub(_apostrophes, text))
    text = _EMPTY_BRACKETS.sub("", _EMPTY_CLOSING.sub(")", _EMPTY_OPENING.sub("(", text)))
    return _STRAY_BRACKET.sub("&lt;", _TRANSPARENT_TAG.sub("", text))


def _link(link: re.Match[str]) -> str:
    if _UNSHOWN.match(link[1]):
        return ""
    target, _, label = link[1].partition("|")
    return label or target.lstrip(": ")


def _apostrophes(run: re.Match[str]) -> str:
    """Four are an apostrophe and bold; so, in practice, are three before a possessive s."""
    is_possessive = len(run[0]) == 3 and run.string[run.end() : run.end() + 2] == "s "
    return "'" if len(run[0]) == 4 or (is_possessive and _closes_italics(run)) else ""


def _closes_italics(run: re.Match[str]) -> bool:
    before = run.string[max(0, run.start() - 100) : run.start()]
    return _EMPHASIS.findall(before)[-1:] == ["''"]

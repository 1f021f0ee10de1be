"""Renders links, emphasis and script variants as the text that a reader sees."""

import re

from afcs_store.sources.wikitext.links import with_other_links

_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:|mailto:)?//[^\s\[\]<]*+ *+([^\[\]\n]*+)\]")
_EMPHASIS = re.compile(r"''+")
_BOLD_CELL = re.compile(r"\| *+'''((?:[^'|\n]++|'(?!'))++)''' *+(?=\|\||\n)")
_SWITCH = re.compile(r"__[A-Z_]{3,25}__")
_TRANSPARENT_TAG = re.compile(r"</?(?:noinclude|onlyinclude|section)\b[^<>]*+>")
_STRAY_BRACKET = re.compile(
    r"<(?!/?(?i:abbr|b|bd[io]|big|blockquote|br|caption|center|cite|code|d[dlt]|del|dfn|div|em|font"
    r"|h[1-6r]|i|img|footer|ins|kbd|li|mark|[ou]l|p|pre|q|r[bpt]|ruby|s|samp|small|span|strike|strong|su[bp]"
    r"|table|t[dhrt]|time|u|var|wbr)(?:[\s/][^<>]*+)?>)"
)
_VARIANTS = re.compile(r"-\{(?!\{)((?:(?!\}-|-\{).){0,2000}+)\}-")
_VARIANT = re.compile(r"(?:[^;:]*=>)?\s*[a-z]{2,3}(?:-[A-Za-z]+)*\s*:([^;]*)")
_RULE_FLAGS = re.compile(r"[HTD-]\s*(?:;|$)")
_WITH_VARIANTS = ("zh", "sr", "kk", "uz", "gan", "wuu", "yue", "lzh", "sh", "tg", "ku", "crh")
# What a silent template leaves behind: "Paris (; born ...)" and "Paris ( )".
_EMPTY_OPENING = re.compile(r"\((?:\s*+[;,])++\s*+")
_EMPTY_CLOSING = re.compile(r"[,;] ++\)")
_EMPTY_BRACKETS = re.compile(r" \(\s*+\)")


def with_one_variant(text: str, language: str) -> str:
    """Only the wikis that are written in several scripts have this markup."""
    return _VARIANTS.sub(_variant, text) if language.split("-")[0] in _WITH_VARIANTS else text


def finish_inline(text: str) -> str:
    text = "".join(_EXTERNAL_LINK.split(with_other_links(text)))
    text = _BOLD_CELL.sub(r"|<b>\1</b>", text)
    text = _SWITCH.sub("", _EMPHASIS.sub(_apostrophes, text))
    text = _EMPTY_BRACKETS.sub("", _EMPTY_CLOSING.sub(")", _EMPTY_OPENING.sub("(", text)))
    return _STRAY_BRACKET.sub("&lt;", _TRANSPARENT_TAG.sub("", text))


def _variant(markup: re.Match[str]) -> str:
    """Show the first script of `-{zh-hans:A; zh-hant:B}-`, and nothing of a rule for the page."""
    flags, bar, text = markup[1].rpartition("|")
    if bar and _RULE_FLAGS.search(flags):
        return ""
    first = _VARIANT.match(text)
    return first[1].strip() if first else text


def _apostrophes(run: re.Match[str]) -> str:
    """Four are an apostrophe and bold; so, in practice, are three before a possessive s."""
    is_possessive = len(run[0]) == 3 and run.string[run.end() : run.end() + 2] == "s "
    return "'" if len(run[0]) == 4 or (is_possessive and _closes_italics(run)) else ""


def _closes_italics(run: re.Match[str]) -> bool:
    before = run.string[max(0, run.start() - 100) : run.start()]
    return _EMPHASIS.findall(before)[-1:] == ["''"]

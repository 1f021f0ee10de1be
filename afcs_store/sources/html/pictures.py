"""Reads the icons that stand for words: ticks, crosses, arrows, medals and flags."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from afcs_store.document.holes import hole
from afcs_store.document.marks import ICON, PICTURE, mark, marks_in

_WIDEST_ICON = 59
_LONGEST_NAME = 255
_PLACING = re.compile(r"(?:Gold|Silver|Bronze) medal.*|(?:First|Second|Third|1st|2nd|3rd) place.*")
_WORDS = {
    "yes": "Yes",
    "no": "No",
    "green tick": "Yes",
    "red x": "No",
    "increase": "▲",
    "decrease": "▼",
    "positive decrease": "▼",
    "negative increase": "▲",
}
_FILE = re.compile(r"(?:[0-9]+px-)?(.*?)(?:\.(?:svg|png|gif|jpe?g|webp))+", re.IGNORECASE)
_TICK = re.compile(r"(?:(?:yes|green|dark|light|black|blue)[ -]?)*(?:check|tick|yes)(?:[ -]?mark)?")
_CROSS = re.compile(r"(?:(?:no|red|dark|black)[ -]?)*(?:x|cross|no)(?:[ -]?mark)?")
_FLAG = re.compile(r"Flag of (?:the )?([^(]*[^( ])(?: \(.*)?")


def picture_text(image: LexborNode) -> str:
    """Return the word that an icon stands for, or else a mark that only a bare cell will use."""
    attributes = image.attrs
    alt, width = attributes.get("alt") or "", attributes.get("width") or ""
    if _PLACING.fullmatch(alt):
        return f"{alt} "
    if alt.lower() in _WORDS:
        return _WORDS[alt.lower()]
    if width.isdecimal() and (len(width) > 2 or int(width) > _WIDEST_ICON):
        return mark(PICTURE, "")
    named = _FILE.fullmatch(
        unquote((attributes.get("src") or "").rpartition("/")[2][:_LONGEST_NAME])
    )
    file = named[1].replace("_", " ") if named else ""
    if _TICK.fullmatch(file.lower()) or _CROSS.fullmatch(file.lower()):
        return "Yes" if _TICK.fullmatch(file.lower()) else "No"
    title = (image.parent.attrs.get("title") if image.parent else "") or ""
    name = next(
        (text for text in (alt, title) if text and not _FILE.fullmatch(text[-_LONGEST_NAME:])), ""
    )
    flag = _FLAG.fullmatch(name or file)
    return mark(ICON + (flag[1] if flag else name), "") if width or name else ""


def icon_names(marked: str) -> list[str]:
    """Name the icons of a cell that holds nothing else. One with no name is a hole."""
    icons = (value[1:] for _, value, _ in marks_in(marked) if value[:1] == ICON)
    return [name or hole("icon") for name in icons]

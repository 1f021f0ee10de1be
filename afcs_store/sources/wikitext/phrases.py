"""Renders the templates that wrap words: styles, languages, names, links, lists and cells."""

import re
from html import escape

from afcs_store.document.marks import OPEN, TOOLTIP, mark, unmarked
from afcs_store.document.text import names, normalise
from afcs_store.sources.wikitext.call import PIPE, Call, Renderer, each
from afcs_store.sources.wikitext.codes import COUNTRIES, LANGUAGES
from afcs_store.sources.wikitext.links import icon

_CHARACTERS = {
    "nbsp, thinsp, hsp, space, spaces, figure space, sp, ensp, emsp, nbs, wrap": "&nbsp;",
    "ndash, en dash, --, endash": "–",
    "mdash, em dash, emdash": "—",
    "snd, snds, spnd, sndash, spaced ndash, spaced en dash, dash": " – ",
    "·, dot, middot, •, bull, *, break, br": "<br>",
    "', `": "&#39;",
    "'s": "&#39;s",
    "' \"": '&#39;"',
    "\" '": '"&#39;',
    "=": "&#61;",
    "!": PIPE,
    "!!": 2 * PIPE,
    "(!": "{" + PIPE,
    "!), end": PIPE + "}",
    "!-": PIPE + "-",
    "pipe": "&#124;",
    "nbhyph": "-",
    "kia": "(killed in action)",
    "pow": "(prisoner of war)",
    "okina": "ʻ",
    "dagger, extinct": "†",
    "double-dagger, double dagger": "‡",
    "increase, increasenegative, increase negative, gain, profit, up": "▲",
    "decrease, decreasepositive, decrease positive, loss, down": "▼",
    "steady, nochange": "▬",
    "tick, y, aye, check mark, ya, yes check, check mark-n": "Yes",
    "cross, n, nay, x mark, xmark, x mark-n": "No",
    "ditto": "〃",
    "uk": "United Kingdom",
    "us": "United States",
    "eu": "European Union",
}
_VERDICTS = {"nom": "Nominated", "n/a": "N/A", "na": "N/A", "tba": "TBA", "yes2": "", "no2": ""}
_VERDICTS |= {word: word.title() for word in names("yes, no, won, partial, pending, unknown")}
_IPA_REGION = re.compile(r"(?:US|UK|CA|AU|NZ|us|uk)(?:also)?")
_IPA_LABELS = names("lang, pron, local, also, ipa, alt, icon")
_NOT_IN_A_MARK = re.compile(r"<[^<>]*>|[<>=|\[\]!]")
_BREAK = re.compile(r"<(?i:/?br)\s*/?>")
_BULLET = re.compile(r"^(?!#[0-9A-Fa-f]{3,6}$)[*#:;]+", re.MULTILINE)


def _constant(text: str) -> Renderer:
    return lambda call: text


def country(call: Call) -> str | None:
    """A template named by a country's code, such as `{{FRA}}`."""
    return _linked(COUNTRIES.get(call.name.upper()))


def _flag(call: Call) -> str | None:
    return call["name"] or _linked(COUNTRIES.get(call[1], call[1]))


def _in_language(call: Call) -> str | None:
    """`{{lang-fr|mot}}` and `{{langx|fr|mot}}`."""
    code, *words = call.values if call.name == "langx" else (call.name[5:], *call.values)
    language = LANGUAGES.get(code.partition("-")[0].lower())
    text = ", ".join(words) or call["text"]
    return f"{language}: {text}" if language else text


def _japanese(call: Call) -> str:
    name, *others = call.values or [""]
    return f"{name} ({', '.join(others)})" if others else name


def _chinese(call: Call) -> str:
    labels = {"c": "Chinese", "s": "simplified Chinese", "t": "traditional Chinese"}
    labels |= {"p": "pinyin", "l": "literally"}
    return (
        "; ".join(f"{label}: {call[key]}" for key, label in labels.items() if call[key]) or call[1]
    )


def _last(call: Call) -> str:
    return call.values[-1] if call.values else call["text"]


def as_lines(text: str) -> str:
    """Write the lists and lines in an argument as one line of HTML."""
    return (
        _BULLET.sub("<br>", _BREAK.sub("<br>", text.strip()))
        .replace("\n", " ")
        .removeprefix("<br>")
    )


def _list(call: Call) -> str:
    return "<br>".join(map(as_lines, call.values))


def _releases(call: Call) -> str:
    pairs = zip(call.values[::2], call.values[1::2], strict=False)
    return "".join(f"<br>{region}: {date}" for region, date in pairs) + "<br>"


def _flag_icon(call: Call) -> str:
    return icon(COUNTRIES.get(call[1], call[1]))


def _tooltip(call: Call) -> str:
    meaning = " ".join(_NOT_IN_A_MARK.sub(" ", normalise(call[2])).split())
    return mark(TOOLTIP + meaning, unmarked(call[1])) if meaning else call[1]


def _swatch(colour: str, symbol: str) -> str:
    style = escape(colour)
    return f'<span class="legend-color" style="background:{style}">{symbol}</span>'


def _legend(call: Call) -> str:
    line = f"{_swatch(call[1], call['text'])} {as_lines(call[2])}"
    return f"<div>{line}</div>" if call.name == "legend" else line


def _pronunciation(call: Call) -> str:
    """Render `{{IPAc-en|US|t|ɑːr|n}}` as `US: /tɑːrn/`."""
    regions = [word[:2].upper() for word in call.values if _IPA_REGION.fullmatch(word)]
    sounds = [word for word in call.values if not _IPA_REGION.fullmatch(word)]
    spoken = "".join(word for word in sounds if word not in _IPA_LABELS)
    spoken = spoken.replace("_", " ").replace("'", "ˈ")
    return "".join(f"{region}: " for region in regions) + f"/{spoken}/"


def _linked(name: str | None) -> str | None:
    return name and (name if OPEN in name or "=" in name else mark(name, name))


def _verdict(call: Call) -> str:
    return f'class="verdict"{PIPE}{call[1] or _VERDICTS[call.name]}'


def _name_and_value(call: Call) -> str:
    return f"{call.name.upper()} {call[1]}"


def _enclosed(opening: str, closing: str) -> Renderer:
    return lambda call: f"{opening}{call[1]}{closing}"


RENDERERS: dict[str, Renderer] = {
    **{
        name: renderer
        for aliases, text in _CHARACTERS.items()
        for name, renderer in each(aliases, _constant(text)).items()
    },
    **each(
        """nowrap, nobr, nobreak, small, smaller, big, larger, large, huge, center, centre, left,
        right, nobold, noitalic, em, strong, b, i, u, var, mvar, math, code, mono, kbd, samp, sc,
        smallcaps, small caps, sc1, sc2, lbs, no self-redirect,
        unicode, polytonic, nastaliq, nq, vr,
        vanchor, visible anchor, overline, underline, ipalink, ipa link, ipablink, ipaslink, iast,
        annotated link, url, not a typo, proper name, as written, keypress, key press,
        baseball year, by, mlby, nfl year, nba year, fy, citation needed span, reference necessary,
        clarify span, midsize, avoid wrap, notatypo,
        nihongo2, flagathlete, flagiocathlete, no wrap, railgauge, track gauge""",
        lambda call: call.first(1, "text"),
    ),
    **each(
        """transl, transliteration, tlit, script, color, colour, font color, fontcolor, resize,
        font, longitem, sort, align, background color, audio, equationref""",
        _last,
    ),
    **each(
        "lang, wikt-lang, rtl-lang, native phrase, native name, hover title",
        lambda call: call.first(2, "text"),
    ),
    **each(
        "ill, 仮リンク, interlanguage link, interlanguage link multi",
        lambda call: call.first("lt", 1),
    ),
    **each(
        "flag, flagcountry, flagu, flag country, linkflag, fb, fbw, ru, cr, bk, ih",
        _flag,
    ),
    **each("nihongo, nihongo3, nihongo4", _japanese),
    **each("zh, lang-zh", _chinese),
    **each(
        """plainlist, plain list, flatlist, flat list, hlist, ubl, ubli, ublist, unbulleted list,
        bulleted list, blist, ordered list, collapsible list, vunblist, cslist, grid list,
        br separated entries""",
        _list,
    ),
    **each("columns-list, column list, div list", lambda call: f"\n{_last(call)}\n"),
    **each("vgrelease, video game release, vgr", _releases),
    **each("flagicon, flag icon, flagdeco, flagicon2, fbicon", _flag_icon),
    **each("abbr, tooltip, abbrlink, explain text", _tooltip),
    **each("legend, legend2, legend inline, legend-inline, legend0, legend striped", _legend),
    **each("colorbox, color box, colour box, color sample", lambda c: _swatch(c[1], c[2])),
    **each("strikethrough, strike, s, del", _enclosed("<s>", "</s>")),
    **each("ipac-en, ipac en", _pronunciation),
    **each("respell", lambda call: "-".join(call.values).replace("-_-", " ")),
    "#tag": lambda call: "" if call[1].lower() in ("ref", "references") else None,
    "coat of arms": lambda call: "" if call["text"] == "none" else call["text"] or _flag(call),
    "lbc": lambda call: f"{call[1]}-class",
    **each(",".join(_VERDICTS), _verdict),
    **each("uss, hms, hmas, hmcs, sms, ss, rms, mv", _name_and_value),
    **each("isbn, issn, oclc, rfc", _name_and_value),
    **each("pagename, basepagename, fullpagename, pagenamebase", lambda call: call.page.title),
    **each("post-nominals, postnominals, postnom", lambda call: " ".join(call.values)),
    **each("angbr, angle bracket, angbr ipa, grapheme", _enclosed("⟨", "⟩")),
    **each("sic, linktext", lambda call: "".join(call.values)),
    **each("lit, lit., literally, literal translation", _enclosed("lit. &#39;", "&#39;")),
    **each("section link, slink", lambda call: " § ".join(call.values)),
    "gloss": _enclosed("&#39;", "&#39;"),
    "sup": _enclosed("<sup>", "</sup>"),
    "sub": _enclosed("<sub>", "</sub>"),
    "sqrt": _enclosed("√(", ")"),
    "us patent": _enclosed("U.S. patent ", ""),
    "née": lambda call: f"née {call[1]}".strip(),
    "pi": _constant("π"),
    "ipa": lambda call: f"&#91;{call[2]}&#93;" if call[2] else call[1],
    "sortname": lambda call: f"{call[1]} {call[2]}",
    "ship": lambda call: f"{call[1]} {call[2]}",
    "unichar": lambda call: f"U+{call[1]} {call[2].upper()}",
    "bibleverse": lambda call: " ".join(call.values[:2]),
    "langx": _in_language,
    "updated": lambda call: f"As of {call[1]}",
    **each("composition bar, infobox political party/seats", lambda c: f"{c[1]} of {c[2]}"),
    "fossil range": lambda call: call[3] or "–".join(call.values[:2]),
}

FAMILIES: list[tuple[str, Renderer]] = [
    (r"lang-[a-z-]+", _in_language),
    (r"ipa-[a-z-]+", _enclosed("&#91;", "&#93;")),
    (r"script/.+", _last),
    (r"party shading/.+", _constant('class="shaded"')),
]

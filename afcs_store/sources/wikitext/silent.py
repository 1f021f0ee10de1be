"""The templates that state no fact: citations, notices, navigation, pictures and layout."""

import re

from afcs_store.document.text import names
from afcs_store.sources.wikitext.call import Call

_SILENT = names(
    """
    r, rp, snf, ref, note, refn, cref, cref2, cnote, cnote2, ref label, note label, notetag,
    notefoot, notes, notelist, reflist, refbegin, refend, harv, harvp, harvid,
    webarchive, wayback, dead link, subscription required, subscription, registration required,
    in lang, cn, fact, clarify, when, who, whom, by whom, which, where, why, how, dubious,
    vague, or, sic?, who says, explain, qn, request quotation, quote without source,
    nihongo foot, according to whom, failed verification, verify source, verify credibility,
    original research, unreliable source?, self-published source, specify, quantify, update,
    update after, disputed, peacock term, weasel words, pov, npov, multiple issues, confusing,
    tone, advert, orphan, sync, main, main article, main list, main category, see, see also,
    seealso, also, further, further2, further information, details, about, for, for2, for multi,
    distinguish, hatnote, dablink, rellink, selfref, broader, short description, shortdesc,
    defaultsort, displaytitle, persondata, authority control, taxonbar, good article,
    featured article, featured list, link fa, link ga, no footnotes, spanish name,
    related articles, technical reasons, details3, clear-left, italic title, italictitle,
    lowercase title, lowercase, bots, nobots, engvarb, spoken wikipedia, portal, portal bar,
    portalbar, subject bar, library resources box, succession box, sidebar, clear, clear left,
    clear right, clr, -, anchor, anchors, shy, zwsp, wbr, 0, pad, nowrap begin, nowrap end,
    end div col, colbegin, colend, endplainlist, endflatlist, hidden begin, hidden end,
    flagicon image, noflag,
    icon, multiple image, double image, triple image, wide image, tall image, panorama, gallery,
    photomontage, css image crop, annotated image, listen, external media, maplink, map caption,
    legend-line, rint,
    rail icon, pronunciation, inflation-fn, inflation/fn,
    coord missing, ntsh, hs, hidden sort key, static row numbers, sticky header,
    table alignment, sort under, tooltip icon, better source, pb, collapsed infobox section begin,
    collapsed infobox section end, hauptartikel, siehe auch, absatz, 要出典, مفصلة, article détaillé
    """
)
_FAMILIES = re.compile(
    r"""(?:sfn|efn|notelist|use\ |pp$|pp-|s-|col-|div\ col|col\ div|toc|commons|wiktionary
        |wiki(?:quote|source|books|news|voyage|species|versity|atlas|pedia\ books)|sister
        |redirect|other\ ?(?:uses|people|places)|navbox|refimprove|unreferenced|more\ |blp|expand
        |cleanup|merge|split|location\ map|campaignbox|ahnentafel|contains\ |excessive|r\ from
        |citation\ ).*
    |.*(?:[ -]needed|[ -]inline|-stub|\ sidebar|\ toc|/meta/color|\ icon|\ english)""",
    re.VERBOSE,
)


def is_silent(name: str) -> bool:
    return name in _SILENT or _FAMILIES.fullmatch(name) is not None


def render(call: Call) -> str:
    return ""

"""The words around numbers and dates that CLDR does not list. Each field is a regular expression.

A language that is missing here still has its separators, months, eras, scale words and units.
"""

from typing import NamedTuple


class Words(NamedTuple):
    about: str
    """Before a value that is approximate."""
    bound: str
    """Before a number that is only a limit."""
    to: str
    """Between the ends of a range."""
    when: str
    """Right before a year."""
    filler: str
    """In a date, and adding nothing to it."""
    years: str
    """In a label whose values are years. This and the rest match any part of the label."""
    counts: str
    """In a label whose values are counts or measures."""
    events: str
    """In a label whose values are years, unless it also names a count."""


ENGLISH = Words(
    about=r"c\.?|ca\.?|circa|about|around|approx\.?|approximately|nearly|almost|roughly|some"
    r"|(?:an )?estimated|est\.|close to|~|≈",
    bound=r"(?:just |well )?(?:over|under)|above|below|(?:more|less|fewer) than|at (?:least|most)"
    r"|up to|in excess of|[<>≤≥]=?",
    to="to|until|till|through",
    when="in|since|until|till|during|circa|year|early|late|mid",
    filler="the|of|on|in|since|from|between|during|until|as|early|late|mid|spring|summer|autumn"
    "|fall|winter|season|year",
    years=r"(?<!per )(?<!per-)(?<!a )year(?!ly)|\byrs?\b|(?<!candi)(?<!man)date|\bas of$"
    r"|^(?:born|died|founded|established|built|reign)$",
    counts=r"votes?\b|ballots|voters|electorate|turnout|majority|populat|\bpop\b|inhabitants"
    r"|residents|people|persons|households|families|males|\bmen\b|women|children|students|pupils"
    r"|enrol|staff|employees|workers|members\b|soldiers|troops|strength|casualties|deaths|births"
    r"|injur|passengers|visitors|viewers|spectators|attendance|crowd|capacity|seats|number|total"
    r"|\bcount\b|amount|quantity|average|\bavg\b|points|\bpts\b|score|goals|\bruns\b|yards|\byds\b"
    r"|games\b|matches|\bapps\b|\bhits\b|minutes|laps|rating|\belo\b|rank|area|elev(?!en)|altitude"
    r"|height|length|width|depth|distance|weight|mass\b|volume|density|speed|power|tonnage"
    r"|displacement|price|cost|revenue|income|sales|copies|units|pages|episodes|species|\bage\b",
    events=r"\w{3}ed\b|born|birth|death|built|made|held|\bwon\b|sold|lost|sunk|began|begun|start"
    r"|\bend\b|open|close|found|formation|establish|incept|release|launch|complet|construct|debut"
    r"|first|last|since|from|until|\bto\b|season|term|tenure|period|reign|active|election|edition"
    r"|census|class\b|draft|when|time|span|career|service|office|publica|premiere|independence"
    r"|final|prev|next|left",
)

BETWEEN = r"^(?:between|zwischen|entre|tra) (.+?) (?:and|und|et|y|e) "
"""Without the first word, "2007 and 2014" is two values."""
DURATIONS = r"\blength\b|running time|runtime"
"""In a label under which 3:45 is minutes and seconds."""
NAMES = (
    r"\b(?:title|name|film|album|song|single|book|model|version|code|codes|zip|postcode|postal"
    r"|id|ids|isbn|issn|oclc|fips|gnis|phone|telephone|address|coordinates|catalog|catalogue)"
    r"(?:\(s\)|:| is)?$"
)
"""Ends a label whose values are names or identifiers, even if they are written in digits."""
SCORES = r"score|result|record|\bagg|\bleg\b|\bsets?\b|\bw\W{1,3}l\b|\bcup\b|\bround\b|play-?off"
"""In a label under which 21–25 is no range, and 1/4 no fraction."""

OTHERS = {
    "de": Words(
        about="etwa|rund|ungefähr|um|knapp|fast|gut",
        bound="über|unter|mehr als|weniger als|mindestens|höchstens|bis zu",
        to="bis",
        when="seit|ab|bis|jahre?",
        filler="am|im|vom|von|zum|seit|ab|zwischen|den|dem|des|jahre?n?|saison|anfang|mitte|ende",
        years="jahr|datum",
        counts="stimmen|einwohner|bevölkerung|zahl|mitglieder|mitarbeiter|zuschauer|punkte|höhe"
        "|länge|fläche|plätze|menschen",
        events=r"\bge\w+(?:t|en)\b|gründung|eröffn|erbaut|errichtet|erschien|bauzeit|saison|wahl",
    ),
    "es": Words(
        about=r"aproximadamente|aprox\.|alrededor de|cerca de|unos|unas|casi|hacia",
        bound="más de|menos de|al menos",
        to="a|al|hasta",
        when="en|desde|hasta|año",
        filler="el|del|en|desde|entre|año|temporada",
        years="año|fecha",
        counts="votos|habitantes|población|número|miembros|puntos|altitud|superficie|personas",
        events="fundaci|nacimiento|fallecimiento|inaugura|construcci|creaci|estreno|temporada",
    ),
    "fr": Words(
        about=r"environ|env\.|vers|près de|presque",
        bound="plus de|moins de|au moins",
        to="à|au",
        when="en|depuis|dès|an|année",
        filler="le|du|de|en|depuis|entre|année|saison",
        years="année|date",
        counts="voix|habitants|nombre|membres|effectif|hauteur|longueur|superficie|personnes",
        events="fondation|naissance|décès|ouverture|création|sortie|saison|début",
    ),
    "it": Words(
        about="quasi|intorno al",
        bound="oltre|più di|meno di|almeno",
        to="a|al",
        when="nel|dal|anno",
        filler="il|del|nel|dal|tra|anno|stagione",
        years="anno|data",
        counts="voti|abitanti|popolazione|numero|punti|altitudine|superficie|persone",
        events="fondazione|nascita|morte|apertura|costruzione|stagione",
    ),
    "ja": Words(
        about="約|およそ",
        bound="最大",
        to="から",
        when="西暦",
        filler="年度",
        years="年",
        counts="票|人口|数|面積|標高",
        events="設立|創立|開業|生誕|死没|発売",
    ),
    "pt": Words(
        about="cerca de|aproximadamente|quase|por volta de",
        bound="mais de|menos de|pelo menos",
        to="a|até",
        when="em|desde|até|ano",
        filler="em|desde|entre|ano|temporada",
        years=r"\bano|data",
        counts="votos|habitantes|população|número|membros|pontos|área|pessoas",
        events="fundação|nascimento|morte|inauguração|lançamento|temporada",
    ),
    "ru": Words(
        about=r"около|ок\.|примерно|почти",
        bound="более|менее|свыше",
        to="по|до",
        when="год",
        filler="в|с|года?|году|годах|годы|гг",
        years="год|дата",
        counts="голос|населени|жител|числ|количеств|человек|высота|площадь",
        events="основан|родил|умер|открыт|построен|сезон",
    ),
    "zh": Words(
        about="大?约|大?約",
        bound="超过|超過|至少",
        to="至|到",
        when="公元",
        filler="年度",
        years="年|日期",
        counts="票|人口|数|數|面积|面積|海拔",
        events="成立|建立|出生|逝世|发行|發行",
    ),
}

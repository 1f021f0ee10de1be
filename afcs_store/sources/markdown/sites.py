"""Takes out of Markdown what only a site's generator reads: imports, components and directives."""

import re
from collections.abc import Iterable, Iterator

FENCE = re.compile(r"[ \t]*+(```+(?!.*`)|~~~+)")

_MYST = re.compile(r"[ \t]*+```+\{(?:note|warning|tip|important|caution|admonition|hint|danger)\}")
_ADMONITION = re.compile(
    r"[ \t]*+(?:(?:!!!|\?\?\?\+?) ?[\w-]+(?: [\w -]*+)?|=== (?=\")"
    r"|:::+ ?(?:\{?[\w.-]+\}?)?|```+\{\w+\})"
    r" ?[\"\[]?(.*?)[\"\]]?"
)
_DIRECTIVE = re.compile(
    r"[ \t]*+(?:\{\{[<%].*[>%]\}\}|\{%.*%\}|\{: .*\}|\{/\*.*\*/\}|\[TOC\]|\[\[_?(?i:toc)_?\]\]"
    r"|--8<--.*|\*\[[^\]]+\]: .*"
    r"|(?:</?(?:[A-Z][\w.]*|div|details|section|center)(?:\s[^<>]*+)?/?> *+)++) *+"
)
_STATEMENT = re.compile(
    r"import (?:[\w{}*, $]+ from )?['\"]|import (?:\w+, )?\{[\w, ]*$"
    r"|export (?:const|default|function) "
)
_OPEN_COMPONENT = re.compile(r"[ \t]*+(?:<[A-Z][\w.]*(?: \w+=[^<>]*+)?|\{/\*(?:(?!\*/).)*+)")
_LONGEST_NAME = 3
"""Words. A longer title of an admonition is a statement."""


def without_site_markup(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines, with an empty one in place of each that is only markup."""
    fence = ""
    in_admonition = False
    remaining = iter(lines)
    for line in remaining:
        opening = FENCE.match(line)
        if fence:
            fence = "" if line.lstrip().startswith(fence) else fence
            yield line
        elif opening and in_admonition and line.strip() == opening[1]:
            in_admonition = False
            yield ""
        elif opening and not _MYST.match(line):
            fence = opening[1]
            yield line
        elif admonition := _ADMONITION.fullmatch(line.rstrip()):
            in_admonition |= bool(opening)
            yield from ("", admonition[1] if admonition[1].count(" ") >= _LONGEST_NAME else "", "")
        elif _STATEMENT.match(line):
            yield next((rest for rest in remaining if not rest.strip()), "")
        elif _OPEN_COMPONENT.fullmatch(line):
            next((rest for rest in remaining if rest.rstrip().endswith((">", "*/}"))), "")
            yield ""
        else:
            yield "" if _DIRECTIVE.fullmatch(line) else line

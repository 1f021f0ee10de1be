"""Parses HTML into a tree, unless it is nested so deep that the parser would take minutes."""

import re
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser

from afcs_store.document.limits import NESTING, check_nesting

_NEED_NO_END = (
    "area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr|path|use|rect|circle|mspace"
    "|p|li|dd|dt|tr|td|th|tbody|thead|tfoot|caption|option"
)
_TAG = re.compile(rf"<(/?+)(?!(?:{_NEED_NO_END})\b)[a-z][\w-]*+[\s>]", re.IGNORECASE | re.ASCII)
_STEPS = {"": 1, "/": -1}
_SLACK = 30
"""Counting overstates the depth, since the parser closes much that authors leave open."""


def parse_tree(html: str) -> LexborHTMLParser:
    if html.count("<") > _SLACK * NESTING:
        depths = accumulate(map(_STEPS.__getitem__, _TAG.findall(html)))
        check_nesting(max(depths, default=0) // _SLACK)
    return LexborHTMLParser(html)

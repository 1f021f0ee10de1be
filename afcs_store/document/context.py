"""What is needed to read a segment, and so what its verdicts depend on."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from afcs_store.document.tree import Segment, Unit
from afcs_store.hashing import digest

SENTENCES_BEFORE = 2


class Context(Struct, frozen=True, gc=False):
    """The surroundings of a segment. Rows under one header share a context."""

    title: str
    section_path: tuple[str, ...]
    caption: str = ""
    lead_in: str = ""
    header: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    legend: tuple[str, ...] = ()

    @property
    def hash(self) -> bytes:
        parts = self.title, self.section_path, self.caption, self.lead_in, self.header, self.before
        # Contexts were stored before there were legends, and those with none keep their hash.
        return digest(*parts, self.legend) if self.legend else digest(*parts)


def contexts(title: str, units: Iterable[Unit]) -> Iterator[tuple[Unit, Segment, Context]]:
    """Every segment in order, with its context.

    The sentences before are counted within the section, not the paragraph: a paragraph can open
    with "She", and splitting a paragraph then changes nothing.
    """
    section: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    for unit in units:
        if unit.section_path != section:
            section, before = unit.section_path, ()
        for segment in unit.segments:
            if unit.is_prose:
                yield unit, segment, Context(title, section, before=before)
                before = (*before, segment.text)[-SENTENCES_BEFORE:]
            else:
                header = segment.header or unit.header
                context = Context(
                    title, section, unit.caption, unit.lead_in, header, legend=unit.legend
                )
                yield unit, segment, context

"""What an ingest did, or would do."""

from collections import Counter
from dataclasses import dataclass, field, fields

from afcs_store.sources.record import Fault, Skip

FAULTS_KEPT = 1000


@dataclass
class IngestReport:
    """Counts of documents, except where the name says otherwise."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    older: int = 0
    """Passed over, because the store has a newer revision."""
    kept_out: int = 0
    """Passed over, because a user has removed the document or rolled this edit back."""
    removed: int = 0
    spared: int = 0
    """Missing from a mirrored input, and kept because they are newer or from other files."""
    failed: int = 0
    faults: list[Fault] = field(default_factory=list)
    """The first thousand of the failures."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Pages that are no articles and files that were not read, by reason."""
    unread_files: list[str] = field(default_factory=list)
    """The first thousand of the files that are of no known format."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Parts of documents that will make no facts, by reason."""

    @property
    def can_mirror(self) -> bool:
        """Whether the input was whole: it had documents and no fault."""
        documents = (self.new, self.changed, self.unchanged, self.older, self.kept_out)
        return not self.failed and any(documents)

    def pass_over(self, found: Skip | Fault) -> None:
        if isinstance(found, Skip):
            self.skipped[found.reason] += 1
            if found.file and len(self.unread_files) < FAULTS_KEPT:
                self.unread_files.append(found.file)
            return
        self.failed += 1
        if len(self.faults) < FAULTS_KEPT:
            self.faults.append(found)

    def add(self, part: "IngestReport") -> None:
        for name in (each.name for each in fields(IngestReport)):
            setattr(self, name, getattr(self, name) + getattr(part, name))
        del self.faults[FAULTS_KEPT:]


@dataclass
class Bill(IngestReport):
    """What an ingest would do. The costs are `None` until the store has averages of its own."""

    facts_retired: int = 0
    samples_retired: int = 0
    segments_to_extract: int = 0
    calls: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None

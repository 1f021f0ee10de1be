"""Count what goes into a release, and what is left out of it."""

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.export.files.manifest import Size
from afcs_store.export.select.idset import IdSet, id_set

GROUPS = ("split", "format", "recipe")


class Tally:
    def __init__(self) -> None:
        self.selected = IdSet()
        self.eligible = IdSet()
        """The samples that competed for a budget, or went to the probe."""
        self.contaminated = IdSet()
        self.samples = IdSet()
        self.repeated: dict[int, IdSet] = defaultdict(IdSet)
        """The samples that have copies, by the number of their last."""
        self.documents = IdSet()
        self.facts = IdSet()
        self.scarce_facts = IdSet()
        """Those with fewer samples than `realizations` asks for."""
        self.pins: set[int] = set()
        self.dropped: Counter[str] = Counter()
        self.sizes: dict[str, dict[str, Size]] = {group: defaultdict(Size) for group in GROUPS}

    @property
    def total(self) -> Size:
        splits = self.sizes["split"].values()
        return Size(sum(size.samples for size in splits), sum(size.tokens for size in splits))

    @property
    def passed_over(self) -> IdSet:
        return self.eligible - self.samples

    @property
    def reasons(self) -> dict[str, int]:
        """How many selected samples were left out, and why."""
        over_budget = (
            len(self.passed_over) - self.dropped["over_document_share"] - self.dropped["probe"]
        )
        return dict(sorted((self.dropped + Counter(over_budget=over_budget)).items()))

    def by(self, group: str) -> dict[str, Size]:
        return dict(sorted(self.sizes[group].items()))

    def drop(self, samples: pa.Table, mask: NDArray[np.bool_], reason: str) -> pa.Table:
        """Take out the samples that the mask marks, and count them."""
        if not mask.any():
            return samples
        self.dropped[reason] += int(mask.sum())
        return samples.filter(~mask)

    def add(self, samples: pa.Table) -> None:
        self.samples |= id_set(samples["id"])
        self.documents |= id_set(samples["document_id"])
        self.facts |= id_set(pc.list_flatten(samples["fact_ids"]))
        self.pins.update(pc.unique(samples["pin_id"]).to_pylist())
        # A sample's copies come in order.
        for copy in sorted(filter(None, pc.unique(samples["copy"]).to_pylist())):
            ids = id_set(samples["id"].filter(pc.equal(samples["copy"], copy)))
            self.repeated[copy - 1] -= ids
            self.repeated[copy] |= ids
        for group, sizes in self.sizes.items():
            for name in pc.unique(samples[group]).to_pylist():
                tokens = samples["tokens"].filter(pc.equal(samples[group], name))
                size = sizes[name]
                sizes[name] = Size(size.samples + len(tokens), size.tokens + pc.sum(tokens).as_py())

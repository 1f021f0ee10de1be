"""A release's README: a Hugging Face dataset card, with the notice that its licences ask for."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from afcs_store.db.read.coverage import Completeness
from afcs_store.export.files.companions import NO_LICENSE, PROBE, SOURCES, STALE
from afcs_store.export.files.manifest import Manifest
from afcs_store.export.files.shards import SPLITS
from afcs_store.export.formats.format import Layout
from afcs_store.web import one_line

SHARE_ALIKE = re.compile(r"CC-BY-SA-(\d\.\d)", re.IGNORECASE)
LICENSE_URL = "https://creativecommons.org/licenses/by-sa/{}/"


def write_card(release: Path, manifest: Manifest, layouts: Sequence[Layout]) -> None:
    header = [*_license_tag(manifest), *_configs(release, layouts)]
    paragraphs = ["# An afcs release", *_summary(manifest), "## Sources", *_notices(manifest)]
    if header:
        paragraphs.insert(0, "\n".join(["---", *header, "---"]))
    (release / "README.md").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")


def coverage(manifest: Manifest) -> str | None:
    """A sentence on how complete a release is. A delta, or a recipe without facts, has none."""
    known = Completeness(manifest.facts, manifest.supported_facts, manifest.missed)
    return (
        f"Coverage of what was extracted: {known}." if known.whole and not manifest.since else None
    )


def _license_tag(manifest: Manifest) -> Iterator[str]:
    """Only where it is true of every sample. Adaptations may move to the later version."""
    if manifest.licenses and all(map(SHARE_ALIKE.fullmatch, manifest.licenses)):
        yield "license: cc-by-sa-4.0"


def _configs(release: Path, layouts: Sequence[Layout]) -> Iterator[str]:
    listed = [layout for layout in layouts if layout.config and (release / layout.folder).exists()]
    if listed:
        yield "configs:"
    for layout in listed:
        yield f"- config_name: {layout.folder}"
        if layout is listed[0]:
            yield "  default: true"
        yield "  data_files:"
        for split in SPLITS:
            if (release / layout.folder / split).exists():
                yield f'  - {{split: {split}, path: "{layout.folder}/{split}/*{layout.suffix}"}}'


def _summary(manifest: Manifest) -> Iterator[str]:
    origin = f"state {manifest.facts:,} facts from" if manifest.facts else "come from"
    yield (
        f"{manifest.samples:,} training samples ({manifest.tokens:,} tokens) in the format "
        f"`{manifest.format}`. They {origin} {manifest.documents:,} documents. "
        "`manifest.json` has the recipes, the selection, the prompt versions and the checksums."
    )
    if sentence := coverage(manifest):
        yield f"{sentence} `afcs audit` measures what extraction passed over."
    if (vocabulary := manifest.tokenizer) and manifest.dtype:
        yield (
            f"Tokens are `{manifest.dtype}` ids of {_code(vocabulary.name)}. Each sample ends in "
            f"{_code(vocabulary.eos_token)} ({vocabulary.eos_id}). `lineage/` leads from any token "
            "back to its sample, facts and revision."
        )
    if manifest.probe:
        yield f"`{PROBE}` has {manifest.probe:,} questions on these facts. Do not train on it."
    if manifest.since:
        yield (
            f"This release adds to release {manifest.since}. `{STALE}` lists the "
            f"{manifest.stale:,} earlier samples that are no longer current."
        )


def _notices(manifest: Manifest) -> Iterator[str]:
    models = ", ".join(sorted({_code(pin.model) for pin in manifest.models if pin.prompts}))
    change = f"rewritten by a model ({models})" if models else "converted to plain Markdown"
    yield (
        f"`{SOURCES}` gives the title, URL, revision and licence of each source document. The text "
        f"is changed: the sources were {change}. It can hold errors, and comes with no warranty."
    )
    for name, count in manifest.licenses.items():
        if share_alike := SHARE_ALIKE.fullmatch(name):
            yield (
                f"{count:,} documents are by the contributors that their pages' histories list, "
                f"under CC BY-SA {share_alike[1]} ({LICENSE_URL.format(share_alike[1])}). What is "
                f"derived from them is under CC BY-SA 4.0 ({LICENSE_URL.format('4.0')}). Keep this "
                f"notice and `{SOURCES}` with it, and share it on the same terms."
            )
        elif name == NO_LICENSE:
            yield f"{count:,} documents came with no licence, and none is claimed for them."
        else:
            yield f"{count:,} documents are under {_code(name)}, whose terms apply to their text."


def _code(text: str) -> str:
    """Text from outside as one code span, in which no Markdown or HTML is read."""
    return "`" + one_line(text).replace("`", "'") + "`"

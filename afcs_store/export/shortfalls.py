"""Say where an export fell short of what was asked, and what would help."""

from collections.abc import Iterator

from afcs_store.db.driver import Database
from afcs_store.db.read.selection import read_totals
from afcs_store.export.files.manifest import Manifest
from afcs_store.export.job import Job
from afcs_store.export.select.tally import Tally


def shortfalls(manifest: Manifest, tally: Tally) -> Iterator[str]:
    options = manifest.options
    # A delta holds few documents, which may well lie on one side.
    for split, change in (("validation", "Raise"), ("train", "Lower")):
        if options.validation and not manifest.since and split not in manifest.splits:
            yield (
                f"The {split} split is empty: --validation {options.validation} put no sample of "
                f"{manifest.documents:,} documents there. {change} it."
            )
    if scarce := len(tally.scarce_facts & tally.facts):
        wanted = options.realizations
        yield (
            f"{scarce:,} of {manifest.facts:,} facts have fewer than the {wanted} samples that "
            f"--realizations asks for. Write more with `afcs topup --realizations {wanted}`."
        )
    if manifest.probe < options.probe:
        yield (
            f"The probe has {manifest.probe:,} questions, not {options.probe:,}. It takes one "
            "question a fact, and only on a fact that other samples of the release state."
        )


def why_empty(database: Database, job: Job, tally: Tally) -> str:
    if tally.selected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.reasons.items())
        return f"Nothing to export: every sample was left out ({reasons}). Widen the selection."
    filters = [f"--recipe {name}" for name in job.options.recipe]
    filters += [f"the formats {', '.join(job.sample_formats)}"] if job.sample_formats else []
    filters += [f"--where {job.options.where!r}"] if job.options.where else []
    totals = read_totals(database, job.options.recipe)
    if filters and (totals.of("samples", "format") or not totals.rows):
        return (
            f"Nothing to export: no current sample matches {' and '.join(filters)}. "
            "See what there is with `afcs status`."
        )
    tasks = {row.name for row in totals.rows if row.measure == "tasks"}
    measures = {row.measure for row in totals.rows}
    if tasks - {"failed"}:
        advice = "Run `afcs work --drain` first."
    elif tasks or "failures" in measures:
        advice = "Model calls failed: `afcs status` says why, and `afcs retry` tries them again."
    elif measures & {"drops", "facts"}:
        advice = (
            "All that the model wrote was dropped or rejected: `afcs status` says why. To try "
            "another model, run `afcs redo --stage extract` and `afcs work --repin --drain`."
        )
    else:
        advice = "No work is left, and no text has given any. Add documents with `afcs ingest`."
    return f"Nothing to export: the store has no current samples. {advice}"

"""A release is one selection of the store, described by its manifest."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from afcs_store.db.core import totals
from afcs_store.db.read import selection
from afcs_store.db.write import releases
from afcs_store.errors import AfcsError, UsageError
from afcs_store.export import export
from afcs_store.export.files.manifest import Pin, Size, read_manifest
from afcs_store.export.formats import FORMATS, format_named
from afcs_store.export.select import shuffle
from tests.export.releases import contents, ids, lines, rows, texts
from tests.export.stores import Corpus, Sample, qa


def test_every_current_sample_leaves_once_and_shuffled(towns: Corpus, out: Path) -> None:
    towns.set_current([1], False)
    export(towns.engine, out)
    stored = dict(towns.run("SELECT id, text FROM samples"))
    assert sorted(ids(out)) == list(range(2, 44)) != ids(out)
    assert texts(out) == [stored[sample_id] for sample_id in ids(out)]


def test_the_manifest_counts_and_checks_what_is_there(towns: Corpus, out: Path) -> None:
    manifest = export(towns.engine, out, where="format = 'qa'")
    assert manifest == read_manifest(out)
    assert (manifest.samples, manifest.tokens, manifest.documents) == (10, 70, 10)
    assert (manifest.facts, manifest.supported_facts, manifest.coverage) == (10, 31, 0.322581)
    assert manifest.formats == {"qa": Size(10, 70)}
    assert manifest.models == [Pin("afcs", "writer-1", "model", {"qa": "v1"}, {})]
    assert manifest.options.where == "format = 'qa'"
    files = contents(out)
    del files["manifest.json"]
    assert {file.path: file.sha256 for file in manifest.files} == {
        path: hashlib.sha256(data).hexdigest() for path, data in files.items()
    }


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_store_and_seed_give_the_same_bytes(
    towns: Corpus, tmp_path: Path, narrow: str, format: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    def files(name: str, seed: int) -> dict[str, bytes]:
        options = {"format": format, "tokenizer": narrow, "seed": seed}
        export(towns.engine, tmp_path / name, **options)
        return contents(tmp_path / name)

    first = files("first", 7)
    towns.run("UPDATE afcs.samples SET filled = filled WHERE id % 3 = 0")  # moves them on disk
    monkeypatch.setattr(shuffle, "RUN_BYTES", 4000)
    assert files("second", 7) == first
    shard = min(path for path in first if path.startswith(format_named(format).folder))
    assert files("third", 8)[shard] != first[shard]


def test_order_and_choice_do_not_depend_on_ids(corpus: Corpus, tmp_path: Path) -> None:
    def exported(titles: str) -> list[tuple[str, str]]:
        corpus.run("DELETE FROM afcs.documents")
        for title in titles:
            own = [Sample(f"{title} says {letter} {n}", letter) for letter in "ab" for n in "123"]
            corpus.add(title, [*own, Sample("All say this", "c")])
        export(corpus.engine, tmp_path / titles, tokens=50)
        return [(line["text"], line["metadata"]["title"]) for line in lines(tmp_path / titles)]

    assert exported("VWXYZ") == exported("ZXVYW")


def test_a_text_in_several_documents_leaves_once(corpus: Corpus, out: Path) -> None:
    for title in "ABC":
        corpus.add(title, [Sample("Water is wet.", "a"), Sample(f"{title} is a letter.", "b")])
    manifest = export(corpus.engine, out)
    assert texts(out).count("Water is wet.") == 1
    assert (manifest.samples, manifest.dropped) == (4, {"duplicate": 2})


def test_validation_takes_whole_documents_whatever_the_seed(towns: Corpus, out: Path) -> None:
    def titles(seed: int) -> list[set[str]]:
        export(towns.engine, out, validation=0.4, seed=seed)
        splits = (lines(out, split) for split in ("train", "validation"))
        return [{line["metadata"]["title"] for line in split} for split in splits]

    train, validation = titles(1)
    assert train and validation and len(train) + len(validation) == len(train | validation) == 11
    assert titles(2) == [train, validation]


def test_shards_close_at_their_size(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample(f"Ten bytes{digit}") for digit in range(10)])
    export(corpus.engine, out, format="parquet", shard_size=40)
    names = sorted(path.name for path in (out / "samples/train").iterdir())
    assert names == [f"part-0000{number}.parquet" for number in range(3)]
    assert len(rows(out / "samples/train")) == 10


def test_recipe_and_where_choose_the_samples(towns: Corpus, out: Path) -> None:
    other = towns.add("Other", [Sample("It is 100% true: yes.", "a")], recipe="entity")
    assert export(towns.engine, out, recipe=("entity",)).coverage == 1
    assert ids(out) == other
    odd = "text LIKE '%0\\% true: %' -- {odd}"
    export(towns.engine, out, recipe=("afcs", "entity"), where=odd)
    assert ids(out) == other
    towns.run("CREATE TABLE liked AS SELECT 'Town1' AS name")
    export(towns.engine, out, where="title IN (SELECT name FROM liked);")
    assert sorted(ids(out)) == [5, 6, 7, 8]


@pytest.mark.parametrize(
    "where",
    ["nonsense = 1", "format =", "tokens / 0 = 1", "nextval('afcs.samples_id_seq') > 0", "'x'"],
)
def test_a_bad_where_is_named_and_leaves_nothing(towns: Corpus, out: Path, where: str) -> None:
    with pytest.raises(UsageError, match="--where takes a condition on the samples view"):
        export(towns.engine, out, where=where)
    assert list(out.parent.iterdir()) == []


def test_an_empty_selection_is_an_error(corpus: Corpus, out: Path) -> None:
    with pytest.raises(AfcsError, match="the store has no current samples"):
        export(corpus.engine, out)
    corpus.add("A", [Sample("A text.")])
    with pytest.raises(AfcsError, match="no current sample matches --recipe wrap"):
        export(corpus.engine, out, recipe=("wrap",), tokens=10)
    assert list(out.parent.iterdir()) == []
    assert corpus.run("SELECT FROM afcs.releases") == []


def test_edits_during_an_export_do_not_reach_it(
    towns: Corpus, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(selection, "BATCH_SAMPLES", 4)
    export(towns.engine, tmp_path / "before", format="parquet")

    def edit(done: int, total: int) -> None:
        if done == 0:
            towns.set_current(range(1, 30), False)
            towns.add("Late", [Sample("Too late.", "a")])
            towns.run("UPDATE afcs.documents SET revision_id = 101, title = 'x', fingerprint = ''")
            towns.run("UPDATE afcs.units SET char_start = 50")

    export(towns.engine, tmp_path / "during", edit, format="parquet")
    assert rows(tmp_path / "during/samples/train") == rows(tmp_path / "before/samples/train")
    no_place = dict.fromkeys(("section_type", "section_path", "char_start", "char_end"))
    facts = [fact | no_place for fact in rows(tmp_path / "before/facts/train")]
    assert rows(tmp_path / "during/facts/train") == facts


def test_no_transaction_outlasts_a_step(towns: Corpus, out: Path) -> None:
    """A lock that waits for every open transaction is granted at each report of progress."""
    reports = []

    def lock(done: int, total: int) -> None:
        towns.run("SET LOCAL lock_timeout = '20s'; LOCK afcs.samples")
        reports.append((done, total))

    export(towns.engine, out, lock, format="parquet")
    assert reports == sorted(reports)
    assert (reports[0], reports[-1]) == ((0, 129), (129, 129))


def test_samples_pruned_during_an_export_stop_it(towns: Corpus, out: Path) -> None:
    with pytest.raises(AfcsError, match="deleted before it read them"):
        export(towns.engine, out, progress=lambda *_: towns.run("DELETE FROM afcs.samples"))
    assert not out.exists()


def test_the_store_records_each_release_once(towns: Corpus, out: Path) -> None:
    for _ in range(2):
        manifest = export(towns.engine, out, where="title = 'Town0'")
    recorded = towns.run("SELECT id, folder, format, samples, tokens FROM releases")
    assert recorded == [(manifest.id, str(out), "jsonl", 4, manifest.tokens)]
    assert towns.run("SELECT sample_id FROM release_samples") == [(1,), (2,), (3,), (4,)]
    assert list(releases.sample_ids(towns.engine, "held")) == [1, 2, 3, 4]


def test_the_card_credits_sources_and_claims_only_their_licences(corpus: Corpus, out: Path) -> None:
    corpus.add("Wiki", [Sample("From a wiki.")])
    corpus.add("Mine", [Sample("My own.")], license=None, url=None)

    def card(where: str) -> str:
        export(corpus.engine, out, where=where)
        return (out / "README.md").read_text()

    assert card("title = 'Wiki'").startswith("---\nlicense: cc-by-sa-4.0\n")
    source = json.loads((out / "sources.ndjson").read_text())
    assert (source["url"], source["revision_id"]) == ("https://wiki.example/Wiki", 100)
    assert "by-sa" not in card("title = 'Mine'").lower()
    both = card("true")
    assert "license:" not in both
    assert "https://creativecommons.org/licenses/by-sa/4.0/" in both
    assert "rewritten by a model (`writer-1`)" in both


def test_a_licence_stays_text_in_the_card(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample("A text.")], license="MIT`\n\n# Own <img src=x> [link](y)")
    export(corpus.engine, out)
    html = MarkdownIt().render((out / "README.md").read_text())
    assert "<code>MIT' # Own &lt;img src=x&gt; [link](y)</code>" in html


def test_the_card_counts_what_was_missed(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample("A text.", "ab")])
    with corpus.engine.begin() as connection:
        totals.add(connection, {("afcs", "missed", "reason", "unsupported"): 6})
    assert export(corpus.engine, out).coverage == 0.25
    assert "25.0% (facts stated: 2; refused by the verifier: 6)" in (out / "README.md").read_text()


def test_one_question_with_two_answers_is_no_duplicate(corpus: Corpus, out: Path) -> None:
    for title, year in zip("ABCDE", "12121", strict=True):
        corpus.add(title, [qa("When was it founded?", year)])
    corpus.run("UPDATE afcs.samples SET hash = :hash", hash=bytes(16))  # as 0.1.0's baselines did
    assert export(corpus.engine, out).dropped == {"duplicate": 3}


def test_an_empty_validation_split_is_reported(towns: Corpus, out: Path, caplog) -> None:
    export(towns.engine, out, validation=0.4)
    assert not caplog.text
    export(towns.engine, out, validation=0.001)
    assert "The validation split is empty" in caplog.text


def test_a_sample_of_several_documents_credits_all_and_joins_no_splits(
    corpus: Corpus, out: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(selection, "BATCH_SAMPLES", 1)  # so that some batches have no samples
    for number in range(16):
        corpus.add(f"Town{number}", [Sample(f"Text {number}.")])
    export(corpus.engine, out, validation=0.4)
    (start, crossing, cited, *_), (held_out, *_) = ids(out), ids(out, "validation")
    corpus.add_path(start, cited)
    corpus.add_path(crossing, held_out)
    manifest = export(corpus.engine, out, where=f"id IN ({start}, {crossing})")
    assert (ids(out), manifest.dropped) == ([start], {"in_both_splits": 1})
    sources = map(json.loads, (out / "sources.ndjson").read_text().splitlines())
    assert {row["document_id"] for row in sources} == {start, cited}
    title = corpus.run("SELECT title FROM documents WHERE id = :id", id=cited)[0][0]
    Path("quiz.csv").write_text(f"question,title\nWhat is it\0 for?,{title}\n")
    options = {"decontaminate": ["quiz.csv"], "decontaminate_level": "article", "validation": 0}
    export(corpus.engine, out, format="parquet", **options)
    assert corpus.run("SELECT sample_id FROM contaminated") == [(start,)]


@pytest.mark.parametrize(
    ("total", "advice"),
    [
        (("tasks", "extract", "pending"), "afcs work --drain"),
        (("failures", "generate", "call failed"), "afcs retry"),
        (("drops", "generate", "cut off"), "was dropped"),
        (("documents", "all", "all"), "afcs ingest"),
    ],
)
def test_an_empty_store_gets_the_advice_that_helps(corpus: Corpus, out: Path, total, advice):
    with corpus.engine.begin() as connection:
        totals.add(connection, {("afcs", *total): 1})
    for recipe in ((), ("afcs",)):
        with pytest.raises(AfcsError, match=advice):
            export(corpus.engine, out, recipe=recipe)


def test_importing_the_package_loads_nothing_heavy() -> None:
    code = "import sys, afcs_store.cli.make.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "sqlalchemy", "tokenizers"}.intersection(loaded)

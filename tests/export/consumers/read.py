"""Open a release with its consumer's own reader, and print what that finds as JSON.

This runs in the consumers' environment, where afcs is not installed: read.py READER FOLDER...
"""

import gzip
import importlib.util
import json
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

WINDOW = 16


def tokenizer_of(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "manifest.json").read_text())["tokenizer"]


def dolma(folder: Path) -> dict[str, Any]:
    import msgspec

    # Importing the package would load every tagger and download NLTK's data.
    package = Path(importlib.util.find_spec("dolma").origin).parent
    record = runpy.run_path(str(package / "core/data_types.py"))["InputSpecWithMetadata"]
    shards = sorted(folder.glob("documents/**/*.jsonl.gz"))
    lines = (line for shard in shards for line in gzip.open(shard))  # noqa: SIM115
    documents = list(map(msgspec.json.Decoder(record).decode, lines))
    return {name: [getattr(each, name) for each in documents] for name in ("id", "text", "source")}


def datasets(folder: Path) -> dict[str, Any]:
    from datasets import get_dataset_config_names, load_dataset

    names = {"default": None} | {name: name for name in get_dataset_config_names(str(folder))}
    with tempfile.TemporaryDirectory() as cache:
        return {
            label: {
                split: rows.to_list()
                for split, rows in load_dataset(str(folder), name, cache_dir=cache).items()
            }
            for label, name in names.items()
        }


def olmo(folder: Path) -> dict[str, Any]:
    from olmo_core.data import NumpyFSLDatasetConfig
    from olmo_core.data.utils import iter_document_indices, load_array_slice

    tokenizer = _olmo_tokenizer(folder)
    paths = sorted(map(str, folder.glob("tokens/train/*.npy")))
    with tempfile.TemporaryDirectory() as work:
        config = NumpyFSLDatasetConfig(
            paths=paths, sequence_length=WINDOW, tokenizer=tokenizer, work_dir=work
        )
        dataset, dtype = config.build(), config.get_dtype()
        windows = [dataset[at]["input_ids"].tolist() for at in range(len(dataset))]

    def documents(**route: Any) -> list[list[int]]:
        return [
            load_array_slice(path, start, end, dtype).tolist()
            for path in paths
            for start, end in iter_document_indices(path, dtype=dtype, **route)
        ]

    return {
        "windows": windows,
        "documents": documents(use_array_if_local=True, eos_token_id=tokenizer.eos_token_id),
        "by_sidecar": documents(use_array_if_local=False),
    }


def olmo_mix(folder: Path) -> dict[str, Any]:
    from olmo_core.data import NumpyFSLDatasetConfig
    from olmo_core.data.source_mixture import SourceMixtureDatasetConfig, SourceMixtureList

    total = json.loads((folder / "manifest.json").read_text())["options"]["of"]
    sources = SourceMixtureList.from_yaml(folder / "olmo-sources.yaml")
    mix = SourceMixtureDatasetConfig(
        source_list=sources, requested_tokens=total, global_batch_size=WINDOW, render_tables=False
    )
    with tempfile.TemporaryDirectory() as work:
        dataset = NumpyFSLDatasetConfig.from_src_mix(
            mix, tokenizer=_olmo_tokenizer(folder), sequence_length=WINDOW, work_dir=work
        ).build()
        dataset.prepare()
        return {"windows": [dataset[at]["input_ids"].tolist() for at in range(len(dataset))]}


def _olmo_tokenizer(folder: Path) -> Any:
    from olmo_core.data import TokenizerConfig

    size, eos = (tokenizer_of(folder)[name] for name in ("size", "eos_id"))
    return TokenizerConfig(vocab_size=size, eos_token_id=eos, pad_token_id=size - 1)


def megatron(folder: Path) -> dict[str, Any]:
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    prefixes = sorted(str(path.with_suffix("")) for path in folder.glob("tokens/train/*.idx"))
    return {
        "documents": [
            dataset[int(sequence)].tolist()
            for dataset in map(IndexedDataset, prefixes)
            for sequence in dataset.document_indices[:-1]
        ]
    }


def datatrove(folder: Path) -> dict[str, Any]:
    from datatrove.utils.dataset import DatatroveFileDataset, DatatroveFolderDataset

    shards = sorted(folder.glob("tokens/train/*.ds"))
    width = int(Path(f"{shards[0]}.metadata").read_text().splitlines()[0].rpartition("|")[2])
    documents: list[list[int]] = []
    for shard in shards:
        whole = shard.stat().st_size // width - 1
        item = DatatroveFileDataset(str(shard), whole, width, return_positions=True)[0]
        for token, position in zip(item["input_ids"], item["positions"], strict=True):
            if position == 0:
                documents.append([])
            documents[-1].append(int(token))
    dataset = DatatroveFolderDataset(str(shards[0].parent), WINDOW - 1, token_size=width)
    windows = [dataset[at]["input_ids"].tolist() for at in range(len(dataset))]
    return {"documents": documents, "windows": windows}


READERS = {read.__name__: read for read in (dolma, datasets, olmo, olmo_mix, megatron, datatrove)}

if __name__ == "__main__":
    found = [READERS[sys.argv[1]](Path(folder)) for folder in sys.argv[2:]]
    print(f"\n{json.dumps(found, default=str)}")

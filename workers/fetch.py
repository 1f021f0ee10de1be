"""Download all that a run needs, for machines that have no way out."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec import Struct

from afcs_store.db.server import binaries
from afcs_store.embedders import DEFAULT_MODEL
from afcs_store.errors import AfcsError
from afcs_store.export.tokenizer import load_tokenizer
from afcs_store.settings import Settings
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.engines import choose_engine

SMALL_FILES = (".json", ".jinja", ".txt", ".model", ".tiktoken", ".py")
WEIGHTS = (".safetensors", ".bin")
"""In order of preference. A repository often holds the same weights in several forms."""


class Fetched(Struct, frozen=True):
    kind: str
    name: str
    ok: bool
    detail: str
    """Where it is, or why it is not."""


def fetch(settings: Settings, tokenizers: Sequence[str] = ()) -> Iterator[Fetched]:
    """What is here already is not downloaded again, and one failure does not stop the rest."""
    for kind, name, download in _wanted(settings, tokenizers):
        try:
            yield Fetched(kind, name, True, str(download(name)))
        except (AfcsError, OSError) as error:
            yield Fetched(kind, name, False, str(error))


def needed_files(files: Sequence[str]) -> list[str]:
    """Configuration and tokenizer, and the weights once."""
    top = [file for file in files if "/" not in file]
    forms = ([file for file in top if file.endswith(suffix)] for suffix in WEIGHTS)
    return [file for file in files if file.endswith(SMALL_FILES)] + next(filter(None, forms), [])


def _wanted(
    settings: Settings, tokenizers: Sequence[str]
) -> Iterator[tuple[str, str, Callable[[str], Path | str]]]:
    """What an outside server runs is that server's to download."""
    if not settings.database_url:
        yield "postgres", "PostgreSQL 18", _postgres
    if (settings.engine or ("server" if settings.server_url else None)) != "server":
        yield "model", run_blocking(choose_engine(settings)).model, _model
    if settings.verifier != "model":
        yield "verifier", settings.nli_model, _model
    if not settings.embed_url:
        yield "embedder", settings.embed_model or DEFAULT_MODEL, _model
    for name in tokenizers:
        yield "tokenizer", name, _tokenizer


def _postgres(_name: str) -> Path:
    return binaries.install().parent


def _model(name: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    if (folder := Path(name).expanduser()).is_dir():
        return folder
    # Not snapshot_download: it notes what it left out, and offline readers then refuse the folder.
    download = partial(hf_hub_download, name)
    try:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(download, needed_files(list_repo_files(name))))
        return Path(download("config.json")).parent
    except Exception as error:  # the hub and its HTTP client share no narrower class
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise AfcsError(
            f"Cannot download {name}: {cause}. Check its name, the network and HF_TOKEN."
        ) from error


def _tokenizer(name: str) -> str:
    """Loading it downloads just what an export reads."""
    return f"{load_tokenizer(name).vocabulary.size:,} tokens"

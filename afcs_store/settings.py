"""Settings, taken from options, then `AFCS_*` variables, then `afcs.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from afcs_store.errors import UsageError

FILE = Path("afcs.toml")
EngineName = Literal["vllm", "server", "local"]
"""Each is a module of `workers/engines/`."""


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every setting. `make docs` writes docs/settings.md from the docstrings here."""

    home: str = ".afcs"
    """The folder of the embedded database."""
    database_url: str | None = None
    """A `postgresql://` URL, to use an outside server instead."""
    engine: EngineName | None = None
    """What runs the model. By default `server` if there is a server URL, `vllm` if it is installed
    and there is a GPU, and otherwise `local`."""
    model: str | None = None
    """The model that extracts and writes. Each engine has its own default."""
    server_url: str | None = None
    """An OpenAI-compatible server, ending in `/v1`. Its key is read only from the environment:
    `AFCS_API_KEY`, or for OpenAI itself also `OPENAI_API_KEY`."""
    api_key_variable: Annotated[str, msgspec.Meta(pattern=r"^AFCS_\w*API_KEY$")] = "AFCS_API_KEY"
    """Another variable to read that key from, such as `AFCS_TOGETHER_API_KEY`."""
    engine_options: dict[str, Any] = {}
    """A table of the engine's own options."""
    verifier: Literal["model", "nli"] | None = None
    """What checks facts. By default `nli` with the `local` engine, or where the model's name gives
    a size under 3B and transformers is installed; else `model`."""
    nli_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    """The verifier when that is `nli`."""
    check_model: bool = True
    """Whether a worker tries the model at its start, and stops when nearly all calls come to
    nothing."""
    prompts: str | None = None
    """A folder of prompt files that replace the built-in ones of the same names."""
    recipes: dict[str, dict[str, Any]] = {}
    """A table of settings for each recipe."""
    embed_model: str | None = None
    """The embedding model. By default the pinned one, or else all-MiniLM-L6-v2."""
    embed_url: str | None = None
    """An OpenAI-compatible server for embeddings, ending in `/v1`. Its key is read only from the
    environment: `AFCS_EMBED_API_KEY`."""
    contact: str | None = None
    """Your email address or URL, which a live wiki is told. Wikimedia counts its quota by it."""
    wiki_url: str | None = None
    """The `api.php` of any MediaWiki that can be read without a login. It overrules `--wiki`."""
    wiki_rate: Annotated[float, msgspec.Meta(gt=0)] = 200
    """The most requests a minute to a wiki. The default is Wikimedia's limit without an account."""

    def __repr__(self) -> str:
        return f"Settings(home={self.home!r}, ...)"  # the URLs can hold passwords


def load_settings(**options: object) -> Settings:
    """Merge the three layers, and tables key by key. An option that is `None` was not given."""
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in options.items()
        if value is not None
    }
    merged = _merged(_merged(_from_file(), _from_environment()), given)
    try:
        return msgspec.convert(merged, Settings, strict=False)  # a variable gives a number as text
    except msgspec.ValidationError as error:
        raise UsageError(
            f"Bad setting: {error}. Check the options, the AFCS_* variables and {FILE}."
        ) from None


def _merged(lower: Any, upper: Any) -> Any:
    if not isinstance(lower, dict) or not isinstance(upper, dict):
        return upper
    return lower | {name: _merged(lower.get(name), value) for name, value in upper.items()}


def _from_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        return tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{FILE} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{FILE} is not valid TOML in UTF-8: {error}.") from None


def _from_environment() -> dict[str, Any]:
    found = {}
    for field in msgspec.structs.fields(Settings):
        variable = f"AFCS_{field.name.upper()}"
        if value := os.environ.get(variable):
            is_table = field.default_factory is dict
            try:
                found[field.name] = msgspec.json.decode(value) if is_table else value
            except msgspec.DecodeError as error:
                raise UsageError(f"{variable} must be a JSON object: {error}.") from None
    return found

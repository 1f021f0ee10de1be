"""Settings, taken from options, then `AFCS_*` variables, then `afcs.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from afcs_store.errors import UsageError

FILE = Path("afcs.toml")


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every setting. `None` means that afcs chooses; docs/settings.md says how."""

    home: str = ".afcs"
    database_url: str | None = None
    engine: Literal["vllm", "server", "local"] | None = None
    model: str | None = None
    server_url: str | None = None
    engine_options: dict[str, Any] = {}
    verifier: Literal["model", "nli"] | None = None
    nli_model: str = "cross-encoder/nli-deberta-v3-small"
    prompts: str | None = None
    contact: str | None = None
    wiki_url: str | None = None
    wiki_rate: Annotated[float, msgspec.Meta(gt=0)] = 200
    recipes: dict[str, dict[str, Any]] = {}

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

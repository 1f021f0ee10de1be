"""`--log-json`: standard error as one JSON object a line, for a log collector."""

import json
import logging
import os
import socket
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Any

import click

from afcs_store.errors import AfcsError, UsageError

log = logging.getLogger(__name__)


class JsonFormatter(logging.Formatter):
    """A record's `fields`, given through `extra`, join the object."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def tell(message: str, level: int = logging.INFO, **fields: object) -> None:
    """A line for standard error. Only a JSON log shows the fields."""
    if _is_json():
        log.log(level, "%s", message, extra={"fields": fields})
    else:
        click.echo(message, err=True)


def _is_json() -> bool:
    return any(isinstance(each.formatter, JsonFormatter) for each in logging.root.handlers)


def log_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--log-json`, which also covers the error that ends the command."""

    @click.option("--log-json", is_flag=True, help="Log one JSON object a line to standard error.")
    @wraps(command)
    def logging_command(*arguments: Any, log_json: bool, **options: Any) -> None:
        logging.getLogger("afcs_store").setLevel(logging.INFO)
        if not log_json:
            return command(*arguments, **options)
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(JsonFormatter())
        logging.basicConfig(handlers=[handler], force=True)
        logging.captureWarnings(True)
        try:
            return command(*arguments, **options)
        except Exception as error:
            is_explained = isinstance(error, AfcsError | click.ClickException)
            log.error("%s", error, exc_info=not is_explained)
            sys.exit(2 if isinstance(error, UsageError | click.UsageError) else 1)

    return logging_command

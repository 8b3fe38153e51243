"""Read and write users' files, with errors that name the file."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

from greedify_core.errors import InputError, InputLimitError
from greedify_core.limits import MAX_FILE_BYTES


def _open(path: str | PathLike[str], mode: str) -> Any:
    return gzip.open(path, mode) if Path(path).suffix.lower() == ".gz" else Path(path).open(mode)


def read_file(path: str | PathLike[str], limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with _open(path, "rb") as file:
            content = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"cannot read {path}: it is not a whole gzip file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputLimitError(f"{path}: the file is past the limit of {limit // 10**6} MB")
    return content


def decoded(content: str | bytes, errors: str = "strict") -> str:
    """Text with no byte-order mark, and with every line ending as `\\n`."""
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content), errors)
    return io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"), newline=None).read()


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    try:
        with _open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None

"""Read and write users' files, with errors that name the file."""

from __future__ import annotations

import io
import json
from os import PathLike
from pathlib import Path

from greedify_core.errors import InputError
from greedify_core.limits import MAX_FILE_BYTES


def read_file(path: str | PathLike[str], limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path}: the file is past the limit of {limit // 10**6} MB")
    return content


def decoded(content: str | bytes, errors: str = "strict") -> str:
    """Text with no byte-order mark, and with every line ending as `\\n`."""
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content), errors)
    return io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"), newline=None).read()


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    try:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None

"""Pictures, in one style."""

from pathlib import Path

from greedify_core.errors import InputError


def picture_format(file: Path) -> str:
    kind = file.suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"cannot write {file}: a picture's name ends in .png, .svg or .pdf")
    return kind

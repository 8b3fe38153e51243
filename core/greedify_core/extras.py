"""Libraries that are installed only on request."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from greedify_core.errors import InputError


def import_extra(module: str, extra: str, needed_by: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{needed_by} needs the {extra} extra: pip install 'greedify[{extra}]'") from None

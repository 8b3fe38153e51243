"""Libraries that are installed only on request."""

from __future__ import annotations

import re
import shlex
import sys
from importlib import import_module
from typing import Any

from greedify_core.errors import InputError


def import_extra(module: str, extra: str, needed_by: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"{needed_by} needs the {extra} extra: {_install_command(module, extra)}") from None


def _install_command(module: str, extra: str) -> str:
    """For this very environment. It names the extra's libraries, since greedify is on no package index."""
    from importlib import metadata

    installed = next(iter(metadata.distributions(name="greedify")), None)
    requirements = (installed and installed.requires) or []
    wanted = [x.partition(";")[0].strip() for x in requirements if re.search(f"extra == .{extra}.$", x)]
    # An environment that uv made has no pip.
    by_uv = installed and (installed.read_text("INSTALLER") or "").strip() == "uv"
    tool = (
        ["uv", "pip", "install", "--python", sys.executable]
        if by_uv
        else [sys.executable, "-m", "pip", "install"]
    )
    return shlex.join([*tool, *(wanted or [module])])

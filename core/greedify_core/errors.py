"""The exceptions that greedify raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class GreedifyError(Exception):
    """The root of every error that greedify raises on purpose."""


class InputError(GreedifyError, ValueError):
    """A problem or an option is wrong. The message names the place and the cause."""


class LimitError(GreedifyError):
    """The work is past a stated limit. The message names the limit and the remedy."""


class InputLimitError(InputError, LimitError):
    """A problem is too large to read. The message names the place and the limit."""


class TimeLimitError(LimitError):
    """The time that the caller allowed has run out."""


def quoted(text: object) -> str:
    """Quote a user's text for a message, cut short where it is long."""
    return repr(shortened(str(text)))


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, or else the choices."""
    names = list(known)
    by_lower = {name.lower(): name for name in names}
    if close := get_close_matches(typed.lower()[:100], by_lower, n=1):
        return f"did you mean {quoted(by_lower[close[0]])}?"
    if not names:
        return "there are none"
    return "choose from " + ", ".join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")


def at_options(names: Sequence[str], most: int | None = None) -> str:
    """The options that would fix these parameters."""
    shown = names[:most]
    return " ".join(f"--at {name}=VALUE" for name in shown) + " ..." * (len(shown) < len(names))

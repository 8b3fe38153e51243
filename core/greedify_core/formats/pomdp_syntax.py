"""Split a Cassandra `.pomdp` file into entries such as `T: action : state 0.5 0.5`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput

from greedify_core.errors import InputError, quoted
from greedify_core.files import decoded

# Line breaks are spaces, so an entry's values run up to the next word that a colon follows.
_GRAMMAR = r"""
start: entry*
entry: KEY WORD (":" WORD)* VALUES?

KEY: /(start\s+(in|ex)clude|[^\s:]++)\s*+:/
WORD: /[^\s:]+/
VALUES: /(?:\s*+(?!start\s+(?:in|ex)clude\s*:)[^\s:]++(?!\s*+:))++/
%ignore SPACE
SPACE.2: /\s+/
"""


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    fields: list[str]
    """The first word after each colon."""
    values: list[str]
    line: int


class _Builder(Transformer[Token, Any]):
    def start(self, entries: list[Entry]) -> list[Entry]:
        return entries

    def entry(self, tokens: list[Token]) -> Entry:
        key, *rest = tokens
        values = rest.pop().split() if rest[-1].type == "VALUES" else []
        return Entry(" ".join(key[:-1].split()), [str(word) for word in rest], values, key.line or 1)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


def read_entries(content: str | bytes, origin: str) -> list[Entry]:
    # Old files have comments in many encodings, so only what is left must be valid.
    text = re.sub("#.*", "", decoded(content, errors="replace"))
    if (position := text.find("\N{REPLACEMENT CHARACTER}")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(f"{origin}, line {line}: this is not valid text; save the file as UTF-8")
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        line = max(error.line, 1)
        shown = quoted(text.split("\n")[line - 1].strip())
        raise InputError(
            f"{origin}, line {line}: {shown} is not an entry such as 'states: 4' or 'T: go : 0 : 1 0.5'; "
            "a comment starts with #"
        ) from None

"""Any text as ASCII that pdfLaTeX, XeLaTeX and LuaLaTeX all set as text, with their default fonts."""

from __future__ import annotations

import re
import unicodedata

from greedify.report.blocks import printable
from greedify.report.letters import GREEK

_SYMBOLS = {letter: f"\\{name}" for name, letter in GREEK.items()} | {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∈": r"\in",
    "∞": r"\infty",
    "∇": r"\nabla",
    "√": r"\surd",
    "‖": r"\|",
    "⊗": r"\otimes",
    "←": r"\leftarrow",
    "→": r"\rightarrow",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "↔": r"\leftrightarrow",
    "⋮": r"\vdots",
    "′": r"{}^\prime",
}
_TEXT = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\symbol{34}}",
    # After a line break these would be read as its options; the grave accent joins ligatures.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": "{}`{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "‘": "{}`{}",
    "’": "'",
    "“": "``",
    "”": "''",
    **{letter: f"\\{name}{{}}" for letter, name in zip("ßæÆœŒøØłŁ", "ss ae AE oe OE o O l L".split())},  # noqa: SIM905
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc")
)
_ACCENTS_IN_MATHEMATICS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0307": r"\dot"}
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}


def escaped(text: str) -> str:
    """A character that the default fonts lack is shown as its code point."""
    latex = "".join(map(_character, re.findall(f"[A-Za-zα-ω][{''.join(_ACCENTS)}]|.", printable(text))))
    return re.sub("-(?=-)", "-{}", latex).replace("  ", r"\quad{}")


def ascii_mathematics(latex: str) -> str:
    return re.sub(r"[^ -~]", lambda found: f"\\text{{{_character(found[0])}}}", latex)


def _character(character: str) -> str:
    """It may be a letter with a combining accent, as in v̂."""
    if character in _SYMBOLS:
        return f"\\ensuremath{{{_SYMBOLS[character]}}}"
    if character in _TEXT or character.isascii():
        return _TEXT.get(character, character)
    parts = unicodedata.normalize("NFKD", character)
    base, marks = parts[0], parts[1:]
    if marks in _ACCENTS and base.isascii() and base.isalpha():
        return f"\\{_ACCENTS[marks]}{{{base}}}"
    if marks in _ACCENTS_IN_MATHEMATICS and base in _SYMBOLS:
        return f"\\ensuremath{{{_ACCENTS_IN_MATHEMATICS[marks]}{_SYMBOLS[base]}}}"
    if character[1:]:
        return "".join(map(_character, character))
    kind = unicodedata.decomposition(character).partition(" ")[0]
    if kind in _SCRIPTS:
        return f"{_SCRIPTS[kind]}{{{escaped(parts)}}}"
    return escaped(parts) if kind == "<compat>" else f"{{[}}U+{ord(character):04X}{{]}}"

"""Render a report as LaTeX."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, printable, spans_of

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
}


def expression(value: Any) -> str:
    return sympy.latex(value)


def to_latex(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"\\{'section' if block.top else 'subsection'}*{{{_cell(block.text)}}}"
    if isinstance(block, Line):
        return _cell(block.spans)
    columns = max(map(len, [block.headers, *block.rows]))
    rows = [" & ".join(map(_cell, row)) + r" \\" for row in (block.headers, *block.rows) if row]
    return "\n".join([f"\\begin{{tabular}}{{{'l' * columns}}}", *rows, r"\end{tabular}"])


def _cell(cell: Cell) -> str:
    return "".join(
        f"${span.latex()}$"
        if isinstance(span, Math)
        else _escaped(span.text if isinstance(span, Marked) else span)
        for span in spans_of(cell)
    )


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in printable(text))

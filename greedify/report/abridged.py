"""A report cut down to what a notebook can show at a glance."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Span, Table, plain_text, spans_of

T = TypeVar("T")

_LONGEST_SPAN = 300
_OPENING = 40
_MOST_ITEMS, _FIRST, _LAST = 32, 12, 4


def abridged(blocks: Sequence[Block]) -> list[Block]:
    """Long formulas, tables and sections lose their middle or end, but never a refutation."""
    short: list[Block] = []
    for _, section in groupby(blocks, lambda block: isinstance(block, Heading)):
        kept = _thinned([*section], _cells, lambda count: Line(Marked(f"⋮ {count:,} more lines", "quiet")))
        short += map(_block, kept)
    if short != [*blocks]:
        short.append(Line(Marked("Abbreviated: print(result) shows the rest.", "quiet"), indent=0))
    return short


def cut_short(span: Span, longest: int = _LONGEST_SPAN) -> Span:
    text = plain_text(span)
    if len(text) <= longest:
        return span
    short = f"{text[:_OPENING]}... ({len(text):,} characters)"
    return Marked(short, span.tone) if isinstance(span, Marked) else short


def _block(block: Block) -> Block:
    if isinstance(block, Heading):
        return block
    if isinstance(block, Line):
        return Line(_cell(block.spans), block.indent)
    rows = _thinned(block.rows, lambda row: row, lambda count: [Marked(f"⋮ {count:,} more rows", "quiet")])
    short = [[*map(_cell, row)] for row in rows]
    return block if short == [[*row] for row in block.rows] else Table(block.headers, short)


def _cell(cell: Cell) -> Cell:
    spans = [*map(cut_short, spans_of(cell))]
    return cell if spans == [*spans_of(cell)] else spans


def _cells(block: Block) -> Sequence[Cell]:
    if isinstance(block, Table):
        return [cell for row in block.rows for cell in row]
    return [block.spans] if isinstance(block, Line) else []


def _thinned(
    items: Sequence[T], cells: Callable[[T], Sequence[Cell]], gap: Callable[[int], T]
) -> Iterator[T]:
    def is_kept(position: int) -> bool:
        spans = (span for cell in cells(items[position]) for span in spans_of(cell))
        at_an_end = len(items) <= _MOST_ITEMS or not _FIRST <= position < len(items) - _LAST
        return at_an_end or any(isinstance(span, Marked) and span.tone == "bad" for span in spans)

    for kept, run in groupby(range(len(items)), is_kept):
        stretch = [items[position] for position in run]
        yield from stretch if kept else [gap(len(stretch))]

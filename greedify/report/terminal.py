"""Render a report for the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from io import StringIO

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, printable, spans_of

_STYLES = {"good": "bold green", "bad": "bold red", "warning": "bold yellow", "quiet": "dim"}
_WIDTH_OFF_TERMINAL = 120


def show(blocks: Sequence[Block], console: Console | None = None) -> None:
    console = console or Console()
    if not console.is_terminal:
        console.width = _WIDTH_OFF_TERMINAL
    for position, block in enumerate(blocks):
        if isinstance(block, Heading):
            if position:
                console.line()
            console.print(
                Text(printable(block.text), "bold underline" if block.top else "bold"), soft_wrap=True
            )
        elif isinstance(block, Line):
            console.print(Text("  " * block.indent) + _text(block.spans), soft_wrap=True)
        else:
            table = RichTable(
                box=None, pad_edge=False, header_style="italic", show_header=bool(block.headers)
            )
            for column in range(max(map(len, [block.headers, *block.rows]))):
                table.add_column(_text(block.headers[column]) if block.headers else "", overflow="fold")
            for row in block.rows:
                table.add_row(*map(_text, row))
            with console.capture() as captured:
                console.print(Padding(table, (0, 0, 0, 2), expand=False))
            console.file.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


def to_text(blocks: Sequence[Block]) -> str:
    file = StringIO()
    show(blocks, Console(file=file, force_terminal=False, force_jupyter=False))
    return file.getvalue().rstrip("\n")


def _text(cell: Cell) -> Text:
    text = Text()
    for span in spans_of(cell):
        if isinstance(span, Marked):
            text.append(printable(span.text), _STYLES[span.tone])
        else:
            text.append(printable(span.text if isinstance(span, Math) else span))
    return text

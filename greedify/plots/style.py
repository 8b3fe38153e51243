"""The one style of every picture, and how a picture is saved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from textwrap import wrap
from typing import TypeAlias

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from greedify.plots import picture_format
from greedify.report.blocks import Cell, Math, plain_text, printable, spans_of
from greedify.report.letters import lettered
from greedify_core.files import write_file

PictureFile: TypeAlias = str | PathLike[str] | None

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
GREY = "#777777"
TINTS = ("#A6CEE4", "#F6DDA6", "#A6DDCE", "#EDD0E0", "#F0B78C", "#FAF6BD", "#C8C8C8")
"""The palette, lightened to lie behind text and curves."""

_DPI_IN_NOTEBOOKS = 100
_SETTINGS = {
    "axes.formatter.limits": (-5, 8),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.dpi": 160,
    "font.size": 10,
    "hatch.color": GREY,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    # Many publishers refuse the Type 3 fonts that are Matplotlib's default.
    "pdf.fonttype": 42,
    "text.usetex": False,
}


class Picture(Figure):
    """A Matplotlib figure that displays in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return _rendered(self, "png", min(self.dpi, _DPI_IN_NOTEBOOKS))


def label(text: str) -> str:
    """A user's text, which Matplotlib must not read as mathematics or as a hidden legend entry.

    A character that the font lacks is shown as its code point.
    """
    font = get_font(findfont(FontProperties()))
    characters = (c if font.get_char_index(ord(c)) else f"[U+{ord(c):04X}]" for c in printable(text))
    safe = "".join(characters).replace("$", r"\$")
    return f" {safe}" if safe.startswith("_") else safe


def shown(cell: Cell) -> str:
    """A cell of a report as plain text, with its formulas in Greek letters."""
    return "".join(lettered(x.text) if isinstance(x, Math) else plain_text(x) for x in spans_of(cell))


def clipped(text: str, longest: int = 24) -> str:
    """Names often differ only at their end, so it is the middle that goes."""
    return text if len(text) <= longest else f"{text[: longest - 9]}…{text[-8:]}"


def title(*parts: str) -> str:
    """A problem's name and what is drawn of it, in lines that fit over a picture."""
    lines = (line for part in parts for line in wrap(printable(part), 60, max_lines=2, placeholder="…"))
    return "\n".join(map(label, lines))


@contextmanager
def picture(file: PictureFile, width: float, height: float) -> Iterator[Picture]:
    """A figure to draw on, sized in inches. It is saved to `file`, if given, once it is drawn."""
    kind = None if file is None else picture_format(Path(file))
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure
        if file is not None and kind is not None:
            write_file(file, _rendered(figure, kind, figure.dpi))


def _rendered(figure: Figure, kind: str, dpi: float) -> bytes:
    content = BytesIO()
    figure.savefig(content, format=kind, dpi=dpi)
    return content.getvalue()

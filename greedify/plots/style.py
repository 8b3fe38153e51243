"""The one style of every picture, and how a picture is saved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from greedify.plots import picture_format
from greedify.report.blocks import printable
from greedify_core.files import write_file

PictureFile: TypeAlias = str | PathLike[str] | None

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
GREY = "#777777"

_SETTINGS = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.dpi": 110,
    "font.size": 10,
    "legend.frameon": False,
    "savefig.dpi": 160,
    "text.usetex": False,
}


class Picture(Figure):
    """A Matplotlib figure that displays in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return _rendered(self, "png")


def label(text: str) -> str:
    """A user's text, which Matplotlib must not read as mathematics or as a hidden legend entry."""
    shown = printable(text).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown


@contextmanager
def picture(file: PictureFile, width: float, height: float) -> Iterator[Picture]:
    """A figure to draw on, sized in inches. It is saved to `file`, if given, once it is drawn."""
    kind = None if file is None else picture_format(Path(file))
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Picture(figsize=(width, height), layout="constrained")
        yield figure
        if file is not None and kind is not None:
            write_file(file, _rendered(figure, kind))


def _rendered(figure: Figure, kind: str) -> bytes:
    content = BytesIO()
    figure.savefig(content, format=kind)
    return content.getvalue()

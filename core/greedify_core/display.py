"""How a problem shows itself. Reports and pictures are built above this package, which cannot import them."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import Any, ClassVar


class Displayed:
    """`greedify` sets `view`, to the function that gives a problem's overview."""

    view: ClassVar[Callable[[Any], Any]]

    def plot(self, file: str | PathLike[str] | None = None, *, labels: bool | None = None) -> Any:
        """The MDP as a Matplotlib figure. By default its arrows have `labels` if there is room."""
        return Displayed.view(self).plot(file, labels=labels)

    def to_tikz(self, *, labels: bool | None = None) -> str:
        """The same diagram, as a `tikzpicture`."""
        return Displayed.view(self).to_tikz(labels=labels)

    def to_latex(self, *, document: bool = True) -> str:
        """Its tables and diagram, as a whole document or as a fragment."""
        return Displayed.view(self).to_latex(document=document)

    def _repr_html_(self) -> str:
        return Displayed.view(self)._repr_html_()

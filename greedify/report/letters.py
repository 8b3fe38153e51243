"""Greek letters, by the names that people type for them."""

from __future__ import annotations

import re

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"

GREEK = dict(zip(f"{_SMALL} phi chi psi omega {_CAPITAL}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"))
"""Those that LaTeX has a command of the same name for."""

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(number: int | str) -> str:
    return str(number).translate(_SUBSCRIPTS)


def lettered(formula: str) -> str:
    """A formula's text as a picture shows it: `1 - 2*rho` is 1 − 2ρ."""
    text = re.sub(r"\b([A-Za-z]+)(\d*)\b", _letter, formula).replace("**", "^").replace("sqrt(", "√(")
    text = re.sub(r"(?<![\w/^])(\d+)\*(?=\D)", r"\1", re.sub(r"√\((\d+)\)", r"√\1", text))
    text = re.sub(r"(?<=θ)\*?\[(\d+)\]", lambda index: subscript(index[1]), text)
    return text.replace("*", "·").replace("-", "−")


def _letter(name: re.Match[str]) -> str:
    letter = GREEK.get(name[1], name[1])
    return letter + subscript(name[2]) if len(letter) == 1 else name[0]

"""Exact analysis and proof checking of reinforcement learning with approximate values.

Each name loads on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from greedify_core.display import Displayed as _Displayed

if TYPE_CHECKING:
    from greedify.analyses.check import check as check
    from greedify.analyses.derive import derive as derive
    from greedify.analyses.export import export as export
    from greedify.analyses.export import to_arrays as to_arrays
    from greedify.analyses.export import to_prism as to_prism
    from greedify.analyses.falsify import falsify as falsify
    from greedify.analyses.find import find as find
    from greedify.analyses.gallery import gallery as gallery
    from greedify.analyses.gibbs import gibbs as gibbs
    from greedify.analyses.learn import learn as learn
    from greedify.analyses.papers import papers as papers
    from greedify.analyses.show import show as show
    from greedify.analyses.smtlib import to_smtlib as to_smtlib
    from greedify.analyses.trace import trace as trace
    from greedify.analyses.verify import verify as verify
    from greedify_core.errors import GreedifyError as GreedifyError
    from greedify_core.errors import InputError as InputError
    from greedify_core.errors import LimitError as LimitError
    from greedify_core.formats.arrays import from_arrays as from_arrays
    from greedify_core.formats.environments import from_gymnasium as from_gymnasium
    from greedify_core.loading import load as load
    from greedify_core.loading import loads as loads
    from greedify_core.problem import Problem as Problem
    from greedify_properties.statements.statement import statement as statement

_HOMES = {
    "GreedifyError": "greedify_core.errors",
    "InputError": "greedify_core.errors",
    "LimitError": "greedify_core.errors",
    "Problem": "greedify_core.problem",
    "export": "greedify.analyses.export",
    "falsify": "greedify.analyses.falsify",
    "find": "greedify.analyses.find",
    "from_arrays": "greedify_core.formats.arrays",
    "from_gymnasium": "greedify_core.formats.environments",
    "check": "greedify.analyses.check",
    "derive": "greedify.analyses.derive",
    "trace": "greedify.analyses.trace",
    "gallery": "greedify.analyses.gallery",
    "gibbs": "greedify.analyses.gibbs",
    "learn": "greedify.analyses.learn",
    "load": "greedify_core.loading",
    "loads": "greedify_core.loading",
    "show": "greedify.analyses.show",
    "papers": "greedify.analyses.papers",
    "statement": "greedify_properties.statements.statement",
    "to_arrays": "greedify.analyses.export",
    "to_prism": "greedify.analyses.export",
    "to_smtlib": "greedify.analyses.smtlib",
    "verify": "greedify.analyses.verify",
}
_SUBMODULES = ("numeric", "strategies")

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"greedify.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'greedify' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBMODULES])


_Displayed.view = lambda problem: __getattr__("show")(problem)

"""Parameter spaces, which turn an algorithm written for one point into its answer at every point.

An algorithm computes with rational functions, and asks its `Space` whenever it needs a sign. The space
answers for the piece that it is visiting, and shrinks that piece to where all its answers stay true.
"""

from __future__ import annotations

from collections.abc import Mapping

from greedify_core.errors import LimitError
from greedify_core.ranges import Range
from greedify_symbolic.spaces.base import Space
from greedify_symbolic.spaces.box import Box
from greedify_symbolic.spaces.line import Line

MAX_FREE_PARAMETERS = 100


def space_of(ranges: Mapping[str, Range]) -> Space:
    if len(ranges) > MAX_FREE_PARAMETERS:
        raise LimitError(
            f"{len(ranges):,} parameters are free, and the limit is {MAX_FREE_PARAMETERS}; "
            "give a policy, or fix parameters with --at"
        )
    return Line(ranges) if len(ranges) == 1 else Box(ranges)

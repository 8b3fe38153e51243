"""A learner's settings, with Young & Sutton's values as the defaults."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError, LimitError, quoted, suggestion
from greedify_core.formula import to_text
from greedify_core.method import Method


@dataclass(frozen=True)
class Settings:
    """Build them with `Settings.of`. None marks a setting that the algorithm does not have."""

    algorithm: str
    runs: int = 30
    episodes: int = 20_000
    max_steps: int = 1_000
    points: int = 200
    seed: int = 0
    step: Fraction = Fraction(1, 20)
    epsilon: Fraction | None = None
    hidden: int | None = None
    batch: int | None = None
    replay: int | None = None
    l2: Fraction | None = None

    @staticmethod
    def of(algorithm: str, **options: Any) -> Settings:
        """The algorithm's defaults, changed by the options that are not None."""
        if algorithm not in ALGORITHMS:
            raise InputError(
                f"unknown algorithm {quoted(algorithm)}; {suggestion(str(algorithm), ALGORITHMS)}"
            )
        defaults = Settings(algorithm, **_OWN_DEFAULTS[algorithm])
        given = {name: value for name, value in options.items() if value is not None}
        for name in given:
            if getattr(defaults, name) is None:
                owners = ", ".join(other for other, own in _OWN_DEFAULTS.items() if name in own)
                raise InputError(f"{algorithm} has no {name}; it is a setting of {owners}")
        settings = replace(defaults, **{name: _checked(name, value) for name, value in given.items()})
        if settings.replay and settings.batch and settings.replay < settings.batch:
            raise InputError(f"replay ({settings.replay}) must hold at least one batch ({settings.batch})")
        return replace(settings, points=min(settings.points, settings.episodes))

    @property
    def late_episodes(self) -> int:
        """The last tenth, by which a run's outcome is judged."""
        return -(-self.episodes // 10)


_OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    "q-learning": {"epsilon": Fraction(1, 20)},
    "sarsa": {"epsilon": Fraction(1, 20)},
    "ac-mc": {},
    "ac-td": {},
    "reinforce": {},
    "dqn": {
        "step": Fraction(1, 100),
        "epsilon": Fraction(1, 10),
        "hidden": 2,
        "batch": 32,
        "replay": 10_000,
        "l2": Fraction(1, 10_000),
    },
}
ALGORITHMS = tuple(_OWN_DEFAULTS)

_LARGEST = {
    "runs": 100_000,
    "episodes": 10**12,
    "max_steps": 10**6,
    "points": 10**6,
    "seed": 2**128,
    "hidden": 1_024,
    "batch": 1_024,
    "replay": 10**6,
    "step": 10**6,
    "l2": 10**6,
}


def _checked(name: str, value: Any) -> Any:
    if name == "epsilon":
        return Method().changed(epsilon=value).epsilon
    shown = name.replace("_", "-")
    number, whole = to_fraction(value, shown), name not in ("step", "l2")
    may_be_zero = name in ("seed", "l2")
    if number < 0 or not (number or may_be_zero) or (whole and number.denominator != 1):
        kind = f"a {'whole ' if whole else ''}number {'of at least 0' if may_be_zero else 'above 0'}"
        raise InputError(f"{shown} must be {kind}, not {quoted(to_text(number))}")
    if number > _LARGEST[name]:
        raise LimitError(f"{shown} is limited to {_LARGEST[name]:,}; lower --{shown}")
    return int(number) if whole else number

"""Each feature on a small input, a usual one and one ten times larger: as a whole command, and from Python.

Both include reading and printing. Python's time leaves out imports, and includes `to_dict` and, for `derive`,
the conversion of v, μ, J and θ* to SymPy.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import families
import measure

import greedify

LIMIT = 15
STATES = (5, 20, 200)
HALF = {"p0": "1/2"}


@dataclass(frozen=True)
class Feature:
    function: str
    inputs: Callable[[Path, int], tuple[list, dict]]
    """The arguments and the options at each of the three scales."""
    sizes: str
    label: str = ""


def saved(folder, family, size, claims=(), place="policy"):
    path = folder / f"{family}-{size}-{place}-{len(claims)}.yaml".replace(" ", "-")
    if not path.exists():
        families.make(family, size, 1, measure.SEED, place).replace(claims=[*claims]).save(path)
    return path


def on(family, **options):
    return lambda folder, scale: ([saved(folder, family, STATES[scale])], options)


def counted(option, counts, *arguments, **options):
    return lambda folder, scale: ([*arguments], {option: counts[scale], **options})


def claimed(folder, scale):
    return saved(folder, "corridor", STATES[scale], [{"holds": "J < 1000 or J > 0"}])


def certifying(folder, scale):
    return [claimed(folder, scale)], {"certificate": folder / f"proof-{scale}.json"}


def verifying(folder, scale):
    return [claimed(folder, scale), folder / f"proof-{scale}.json"], {}


def some_papers(folder, scale):
    return [["contraction"], ["young-sutton"], []][scale], {}


BY_STATES = ", ".join(map(str, STATES)) + " states"
FEATURES = [
    Feature("derive", on("loops"), f"{BY_STATES} with loops"),
    Feature("derive", on("no loops"), f"{BY_STATES} without loops"),
    Feature("check", on("loops"), f"{BY_STATES} with loops"),
    Feature("check", on("corridor"), f"corridors of {BY_STATES}"),
    Feature("check", certifying, f"corridors of {BY_STATES}", " --certificate"),
    Feature("verify", verifying, "those certificates"),
    Feature("trace", on("loops", at=HALF), f"{BY_STATES} with loops"),
    Feature("trace", on("loops", at=HALF, algorithm="avi"), f"{BY_STATES} with loops", " --algorithm avi"),
    Feature("gibbs", on("corridor", tau="1/2"), f"corridors of {BY_STATES}", " --tau 1/2"),
    Feature("falsify", counted("examples", (20, 200, 2000), "proposition-1"), "20, 200, 2,000 examples"),
    Feature("find", counted("count", (1, 10, 100), pathology="oscillation", jobs=1), "1, 10, 100 problems"),
    Feature("find", on("no loops", pathology="suboptimal", inexact=True), f"rewards for {BY_STATES}"),
    Feature("papers", some_papers, "one claim, one paper, both"),
    Feature(
        "learn",
        counted("episodes", (2000, 20_000, 200_000), "worst-case", jobs=1),
        "2,000, 20,000, 200,000 episodes",
    ),
    Feature("learn", on("loops", jobs=1, episodes=2000), f"{BY_STATES}, 2,000 episodes"),
]


def as_flags(options):
    for name, value in options.items():
        if value is True:
            yield f"--{name}"
        elif name == "at":
            yield from (f"--at={parameter}={number}" for parameter, number in value.items())
        else:
            yield f"--{name}={value}"


def from_python(function, arguments, options):
    with suppress(greedify.LimitError):
        result = getattr(greedify, function)(*arguments, **options)
        repr(result), result.to_dict()
        if function == "derive":
            _ = result.values, result.weighting, result.expected_return, result.theta


def compare(feature, folder):
    cells, peak = [], 0
    for scale in range(3):
        arguments, options = feature.inputs(folder, scale)
        if not all(path.exists() for path in arguments if isinstance(path, Path)):
            cells.append("")
            continue
        line = [feature.function, *arguments, *as_flags(options)]
        whole = measure.command("-m", "greedify", *line, limit=LIMIT, repeats=2)
        code, output = whole.result
        if whole.finished and not (code == 3 or (code in (0, 1) and output)):
            cells.append("**failed**")
            continue
        cell = f"{whole}"
        if whole.finished:
            work = partial(from_python, feature.function, arguments, options)
            inside = measure.isolated(lambda work=work: work, LIMIT, repeats=2, enough=3)
            cell += f" / {inside}" + " †" * (code == 3)
        cells.append(cell)
        peak = max(peak, whole.megabytes)
    measure.row(f"`{feature.function}{feature.label}`", feature.sizes, *cells, f"{peak:.0f}")
    return "**failed**" not in cells


def main():
    sys.set_int_max_str_digits(0)
    print("\nSeconds as a command / from Python. † marks exit code 3: some part was past a limit.")
    measure.table("Command", "Inputs", "Small", "Usual", "Large", "MB")
    with tempfile.TemporaryDirectory() as folder:
        worked = [compare(feature, Path(folder)) for feature in FEATURES]
    measure.require(all(worked), "a command failed")


if __name__ == "__main__":
    main()

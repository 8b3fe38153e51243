"""Whole processes that do little, beside one that imports SymPy."""

import measure

CASES = [
    ("import greedify", ["-c", "import greedify"], 0.5),
    ("greedify --help", ["-m", "greedify", "--help"], None),
    ("greedify check worst-case", ["-m", "greedify", "check", "worst-case"], 3),
]


def timed(arguments):
    run = measure.command(*arguments, repeats=6, enough=5)
    measure.require(run.result[0] == 0, f"python {' '.join(arguments)} failed")
    return run


def main():
    sympy = timed(["-c", "import sympy"])
    measure.table("Process", "Seconds", "Target", f"As a share of `import sympy`, {sympy} s", "MB")
    for name, arguments, target in CASES:
        run = timed(arguments)
        share = measure.within(run.seconds / sympy.seconds, target or float("inf"), "×")
        measure.row(f"`{name}`", run, f"{target}×" if target else "", share, f"{run.megabytes:.0f}")


if __name__ == "__main__":
    main()

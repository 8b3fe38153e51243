"""Every attractor of FrozenLake with its quadrants as clusters, as a whole `check` command."""

import json
import tempfile
from pathlib import Path

import families
import measure

TARGET_SECONDS = 10


def main():
    measure.table("Problem", "Greedy cells", "Fixed points", "Cycles", "Target", "Seconds", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for side, discount in ((4, "99/100"), (8, "1"), (8, "99/100")):
            path = Path(folder, "lake.yaml")
            path.write_text(families.frozen_lake(side**2).replace(discount=discount).to_yaml())
            run = measure.command("-m", "greedify", "check", path, "--json", repeats=1)
            measure.require(run.finished and run.result[0] == 0, "check did not find the attractors")
            found = json.loads(run.result[1])
            measure.row(
                f"FrozenLake {side}×{side}, discount {discount}",
                found["representable"]["count"],
                *(len(found["api"][kind]) for kind in ("fixed_points", "cycles")),
                f"{TARGET_SECONDS} s",
                measure.within(run.seconds, TARGET_SECONDS),
                f"{run.megabytes:.0f}",
            )


if __name__ == "__main__":
    main()

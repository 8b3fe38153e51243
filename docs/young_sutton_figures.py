"""Run the experiments of Young & Sutton's Figures 2 and 4, draw them, and print their tables."""

import argparse
from pathlib import Path

import numpy as np

import greedify
from greedify.plots.learn import draw_estimates, draw_mean_return, draw_prediction
from greedify.plots.style import picture
from greedify_properties.prediction.outcomes import TOLERANCE

EXAMPLES = ("oscillating", "multiple", "worst-case")
DRAWN = ("q-learning", "ac-mc", "ac-td")
STEPS = [0.0025 * 2**power for power in range(6)]
EVEN_GAPS = {"B": [-1, -0.7], "E": [-0.5, -0.2], "A": 0, "D": [0.2, 0.5], "C": [0.7, 1]}


def with_two_actions(problem):
    """The experiments give every state a left and a right, which differ only in A."""
    states = problem.to_dict()["states"]
    doubled = {s: dict.fromkeys(("left", "right"), a["go"]) if "go" in a else a for s, a in states.items()}
    return problem.replace(states=doubled, policy=None, claims=None)


def late_return(result):
    """The mean sampled return over the last tenth of the episodes."""
    return result.runs.returns[:, -max(1, result.settings.points // 10) :].mean()


def summary(result):
    """How many runs late on prefer left, both or right in A, and the mean return of the last policy."""
    left, right = result.runs.late_counts[:, :2].T
    share = right / (left + right)
    lefts, rights = (share <= TOLERANCE).sum(), (share >= 1 - TOLERANCE).sum()
    return f"{lefts} / {len(share) - lefts - rights} / {rights} ({np.mean(result.runs.final_returns):.3f})"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def draw_grid(columns, file):
    """A column for each title, and a row for each example."""
    with picture(None, 3.2 * len(columns), 7) as figure:
        grid = figure.subplots(len(EXAMPLES), len(columns), sharex=True, sharey="row")
        for column, (title, results) in zip(grid.T, columns.items()):
            column[0].set_title(title)
            column[-1].set_xlabel("episode")
            for axes, result in zip(column, results):
                draw_estimates(axes, result)
                draw_mean_return(axes, result)
                draw_prediction(axes, result)
        for axes, example in zip(grid[:, 0], EXAMPLES):
            axes.set_ylabel(example)
        entries = {name: line for axes in grid.flat for line, name in zip(*axes.get_legend_handles_labels())}
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=5)
        figure.savefig(file, dpi=90)


def figure_2(folder, episodes, **options):
    problems, columns = [with_two_actions(greedify.load(name)) for name in EXAMPLES], {}
    print_header("Learner", *EXAMPLES)
    for algorithm in (*DRAWN, "sarsa", "reinforce"):
        columns[algorithm] = [greedify.learn(p, algorithm, episodes=episodes, **options) for p in problems]
        print_row(algorithm, *map(summary, columns[algorithm]))
    draw_grid({algorithm: columns[algorithm] for algorithm in DRAWN}, folder / "young-sutton-2.png")


def figure_4(folder, episodes, **options):
    problems, known = [greedify.load(f"{name}-dqn") for name in EXAMPLES], {}
    evenly = [problem.replace(inputs=EVEN_GAPS) for problem in problems]

    def run(problem, hidden, step):
        if (key := (problem, hidden, step)) not in known:
            known[key] = greedify.learn(
                problem, "dqn", hidden=hidden, step=step, episodes=episodes, points=100, **options
            )
        return known[key]

    print_header("Step", "4 units", "Their late sampled return", "2 units")
    scores = {}
    for step in STEPS:
        wide, narrow = (run(problems[-1], hidden, step) for hidden in (4, 2))
        scores[step] = late_return(wide)
        print_row(step, summary(wide), f"{scores[step]:.4f}", summary(narrow))
    best = max(STEPS, key=scores.get)  # Of steps that tie, the smallest.

    print_header("Network", *EXAMPLES)
    columns = {}
    for hidden, layout, versions in [(4, "", problems), (2, "", problems), (2, ", even gaps", evenly)]:
        title = f"{hidden} units, step {best}{layout}"
        columns[title] = [run(problem, hidden, best) for problem in versions]
        print_row(title, *map(summary, columns[title]))
    draw_grid(columns, folder / "young-sutton-4.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the two pictures go")
    parser.add_argument("--shorten", type=int, default=1, metavar="N", help="run 1/N of the episodes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if not 1 <= given.shorten <= 20_000:
        parser.error("--shorten is from 1 to 20,000")
    given.folder.mkdir(parents=True, exist_ok=True)
    figure_2(given.folder, 20_000 // given.shorten, seed=given.seed, jobs=given.jobs)
    figure_4(given.folder, 500_000 // given.shorten, seed=given.seed, jobs=given.jobs)


if __name__ == "__main__":
    main()

"""Learning curves, with the predicted returns drawn across them."""

from __future__ import annotations

from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter
from scipy.special import stdtrit

from greedify.analyses.learn import Learning
from greedify.plots.axis import use_logarithms
from greedify.plots.style import COLOURS, GREY, Picture, PictureFile, clipped, label, picture, title
from greedify_numeric.model import Array

_MOST_RUNS = 30
_MOST_ACTIONS = len(COLOURS)
_PREDICTED = COLOURS[3]


def draw(result: Learning, file: PictureFile) -> Picture:
    with picture(file, 12, 3.9) as figure:
        returns, estimates, shares = figure.subplots(1, 3, width_ratios=[5, 5, 2.5])
        figure.suptitle(title(result.title))
        draw_runs(returns, result, result.runs.returns, GREY)
        draw_mean_return(returns, result)
        draw_prediction(returns, result)
        returns.set(xlabel="episode", ylabel="sampled return")
        draw_estimates(estimates, result)
        state = result.problem.states[result.watched]
        estimates.set(xlabel="episode", ylabel=label(f"{result.estimate_name} in {clipped(state, 16)}"))
        for axes in (returns, estimates):
            longest = max(map(len, axes.get_legend_handles_labels()[1]))
            axes.legend(
                loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4 if longest < 9 else 2, fontsize=9
            )
        _draw_shares(shares, result)
    return figure


def draw_runs(axes: Axes, result: Learning, curves: Array, colour: str, name: str | None = None) -> None:
    """The first run stands out, so that its swings can be told from the spread between runs."""
    episodes, marker = result.runs.checkpoints, "." if result.settings.points == 1 else ""
    axes.plot(episodes, curves[:_MOST_RUNS].T, color=colour, linewidth=0.5, alpha=0.25, marker=marker)
    axes.plot(episodes, curves[0], color=colour, linewidth=1, label=name, marker=marker)
    axes.set_xlim(0, result.settings.episodes)
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if episodes[-1] >= 5_000 else "{x:g}")


def draw_estimates(axes: Axes, result: Learning) -> None:
    for action, (name, colour) in enumerate(zip(result.watched_actions[:_MOST_ACTIONS], cycle(COLOURS))):
        draw_runs(axes, result, result.runs.estimates[..., action], colour, label(clipped(name, 16)))
    if result.runs.diverged.any():
        use_logarithms(axes, "y", result.runs.estimates)


def draw_mean_return(axes: Axes, result: Learning) -> None:
    episodes, (mean, error) = result.runs.checkpoints, result.mean_curve
    half = error * stdtrit(result.settings.runs - 1, 0.975)
    axes.fill_between(episodes, mean - half, mean + half, color="black", alpha=0.2, linewidth=0, zorder=3)
    axes.plot(episodes, mean, color="black", linewidth=1.3, label="mean return, 95% band", zorder=3)


def draw_prediction(axes: Axes, result: Learning) -> None:
    names = {"--": "predicted", ":": "predicted cycle"}
    for outcome in result.shown_outcomes():
        if isinstance(outcome, int):
            attractor = result.prediction.attractors[outcome]
            style = ":" if attractor.kind == "cycle" else "--"
            for value in filter(None, (policy.expected_return for policy in attractor.policies)):
                name = names.pop(style, None)
                axes.axhline(value.approximate, color=_PREDICTED, linestyle=style, label=name, zorder=4)


def _draw_shares(axes: Axes, result: Learning) -> None:
    shown, shares = result.shown_outcomes(), result.shares
    bars = axes.barh(
        [_outcome_label(result, outcome) for outcome in shown],
        [shares[outcome] for outcome in shown],
        height=0.5,
        color=[_PREDICTED if isinstance(outcome, int) else GREY for outcome in shown],
    )
    axes.bar_label(bars, fmt="{:.0%}", padding=2)
    axes.set(xlim=(0, 1), ylim=(max(len(shown), 3) - 0.5, -0.5), xlabel="share of runs")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _outcome_label(result: Learning, outcome: int | str) -> str:
    if isinstance(outcome, str):
        return result.outcome_name(outcome)
    values = [policy.expected_return for policy in result.prediction.attractors[outcome].policies]
    returns = ", ".join(f"{value.approximate:.3g}" if value else "improper" for value in values[:3])
    return f"{result.outcome_name(outcome)}\nreturn {returns}{', ...' * (len(values) > 3)}"

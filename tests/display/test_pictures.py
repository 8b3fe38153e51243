import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.patches import Ellipse
from matplotlib.text import Text

import greedify
from displayed import AWKWARD, tangle
from greedify import InputError, LimitError, Problem, check, derive, learn, load, trace

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def rendered(figure):
    """The pixels, and each text that was drawn with its box."""
    canvas, drawn, draw = FigureCanvasAgg(figure), {}, Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, renderer: drawn.setdefault(text, draw(text, renderer)))
        canvas.draw()
    texts = [text for text in drawn if text.get_visible() and text.get_text().strip()]
    return np.asarray(canvas.buffer_rgba()), [(text.get_text(), text.get_window_extent()) for text in texts]


def faults(figure):
    texts = [(text, box.padded(-1)) for text, box in rendered(figure)[1]]
    found = [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)]
    return found + [text for text, box in texts if not all(figure.bbox.contains(*x) for x in box.corners())]


def words(figure):
    return [text for text, _ in rendered(figure)[1]]


def colour_at(axes, pixels, x, y):
    across, up = axes.transData.transform((x, y))
    return to_hex(pixels[len(pixels) - 1 - int(up), int(across), :3] / 255)


def key(legend):
    return {handle.get_label(): handle for handle in legend.legend_handles}


PICTURES = {
    "mdp": lambda: load("multiple").plot(),
    "mdp with features": lambda: load("baird").plot(),
    "mdp of 30": lambda: tangle(30).plot(),
    "mdp of 12, labelled": lambda: tangle(12).plot(labels=True),
    "mdp, awkward": lambda: AWKWARD.plot(),
    "curves": lambda: derive("multiple").plot(),
    "curves of 30": lambda: derive(tangle(30).replace(aggregation=None)).plot(),
    "curves, awkward": lambda: derive(AWKWARD, at={"lambda": "1/2"}).plot(),
    "bars": lambda: derive("worst-case", at={"rho": "1/7"}).plot(),
    "regions of 7": lambda: derive(tangle(7, "pq")).plot(),
    "regions, awkward": lambda: derive(AWKWARD).plot(),
    "policies": lambda: check("multiple").plot(),
    "policies of 30": lambda: check(tangle(30, groups=2)).plot(),
    "pathologies, awkward": lambda: check(AWKWARD, at={"lambda": "1/2"}).plot(),
    "orbit of 30": lambda: trace(tangle(30), algorithm="avi", steps=30).plot(),
    "orbit, awkward": lambda: trace(AWKWARD, at={"lambda": "1/2", "_step_size": 1}).plot(),
    "learning that diverges": lambda: learn(
        "baird", at={"gamma": "0.99"}, step=3, runs=3, episodes=100
    ).plot(),
    "learning, long names": lambda: learn(
        Problem(
            {
                "a state with a long name " * 2: {
                    f"take the long way round {i}": {"to": "end"} for i in range(8)
                }
            },
            name="a title that goes on " * 12,
        ),
        "ac-td",
        runs=3,
        episodes=20,
        predict=False,
    ).plot(),
    "orbit past floats": lambda: trace(
        Problem(
            {"a": {"go": {"to": "b"}}, "b": {"go": {"to": "b"}}},
            features={"a": [1, 0], "b": [1000, -1]},
            weighting={"a": 1},
            discount="9/10",
        ),
        algorithm="avi",
        theta=[1, 1],
        steps=150,
    ).plot(),
}


@pytest.mark.parametrize("name", PICTURES)
def test_no_label_overlaps_another_or_leaves_the_picture(name):
    assert faults(PICTURES[name]()) == []


def test_an_overlap_would_be_seen():
    figure = load("multiple").plot()
    for text in ("one", "other"):
        figure.text(0.03, 0.05, text)
    assert faults(figure) == [("one", "other")]


def test_aliased_states_share_a_colour():
    circles = [x for x in load("oscillating").plot().axes[0].get_children() if isinstance(x, Ellipse)]
    a, b, c, d, e = (to_hex(circle.get_facecolor()) for circle in circles)
    assert (b, c) == (e, d) and len({a, b, c}) == 3


def test_curves_and_shading_are_the_papers():
    (axes,) = derive("multiple").plot().axes
    curves = {line.get_label(): line.get_data() for line in axes.lines}
    for name, slope, offset in (("θ₀", 2, 0), ("θ₁", -1, 0), ("θ₂", 3, -1)):
        rho, theta = curves[name]
        assert (rho[0], rho[-1]) == (0, 1) and np.allclose(theta, slope * rho + offset)
    shaded = {to_hex(x.get_facecolor()): (x.get_x(), x.get_x() + x.get_width()) for x in axes.patches}
    fills = key(axes.get_legend())
    assert [shaded[to_hex(fills[x].get_facecolor())] for x in ("left", "right")] == [(0, 0.25), (0.25, 1)]
    assert "1/4" in words(axes.figure)


def test_a_value_off_its_formula_is_a_dot():
    (axes,) = derive("unvisited").plot().axes
    dots = {(*x.get_xydata()[0], x.get_mfc() == "white") for x in axes.lines if x.get_marker() == "o"}
    assert dots == {(0, 2, True), (0, 0, False)}


def test_an_unbounded_range_shows_its_threshold():
    states = {"s": {"a": {"to": "end", "reward": "r"}, "b": {"to": "end", "reward": 700}}}
    (axes,) = derive(Problem(states, parameters={"r": "real"}, policy={"s": "a"})).plot().axes
    assert axes.get_xlim()[0] < 700 < axes.get_xlim()[1]


def test_greedy_regions_over_two_parameters():
    states = {"s": {"a": {"to": "end", "reward": "x^2"}, "b": {"to": "end", "reward": "y"}}}
    figure = derive(Problem(states, parameters={"x": [0, 2], "y": [0, 1]}, policy={"s": "a"})).plot()
    pixels, fills = rendered(figure)[0], key(figure.legends[0])
    for x, y in ((0.5, 0.2), (0.5, 0.3), (0.9, 0.85), (0.9, 0.77), (1.5, 0.9), (0.1, 0.9)):
        expected = fills["a" if x**2 > y else "b"].get_facecolor()
        assert colour_at(figure.axes[0], pixels, x, y) == to_hex(expected)


def test_pathologies_over_two_parameters_follow_the_published_boundary():
    figure = check("two-state-family", td=0).plot()
    (axes,), pixels = figure.axes, rendered(figure)[0]
    names = {to_hex(handle.get_facecolor()): name for name, handle in key(axes.get_legend()).items()}
    for p in (0.6, 0.75, 0.9):
        boundary = (5 - 4 * p) / (4 - 2 * p)
        assert "oscillation" in names[colour_at(axes, pixels, p, boundary + 0.02)]
        assert names[colour_at(axes, pixels, p, boundary - 0.02)] == "no pathology"
    assert faults(figure) == []


def test_divergence_follows_the_published_boundaries():
    figure = check("tsitsiklis-van-roy").plot()
    axes = next(x for x in figure.axes if x.get_title() == "fitted-value-iteration")
    pixels, fills = rendered(figure)[0], key(figure.legends[0])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("γ", "ε") and faults(figure) == []
    for gamma, epsilon in ((0.87, 0.1), (0.91, 0.1), (0.97, 0.18), (0.97, 0.25)):
        expected = fills["diverges" if gamma > 5 / (6 - 4 * epsilon) else "converges"]
        assert colour_at(axes, pixels, gamma, epsilon) == to_hex(expected.get_facecolor())
    figure = check("baird").plot()
    pixels, fills = rendered(figure)[0], key(figure.axes[0].get_legend())
    drawn = [colour_at(figure.axes[0], pixels, gamma, 0) for gamma in (0.86, 0.9)]
    assert drawn == [to_hex(fills[fate].get_facecolor()) for fate in ("converges", "diverges")]
    assert "15/17" in words(figure) and faults(figure) == []


def test_the_graph_of_policies_names_each_attractor():
    assert words(check("oscillating").plot()).count("cycle") == 2
    assert words(check("multiple").plot()).count("fixed point") == 2
    assert words(check("worst-case").plot()).count("fixed point") == 1


def test_a_crowded_graph_still_counts_every_policy():
    result = check(tangle(14, groups=2))
    texts = words(result.plot())
    counts = [int(found[1]) for text in texts if (found := re.match(r"(\d+) other polic", text))]
    assert counts and sum(counts) + sum(text.startswith("J ") for text in texts) == result.representable.count


def test_an_orbit_is_drawn_step_by_step():
    figure = trace("oscillating", algorithm="avi", theta=[1, 3, -2], steps=4).plot()
    drawn = np.transpose([line.get_ydata() for line in figure.axes[0].lines])
    assert drawn[:4].tolist() == [[1, 3, -2], [3, -3, 1], [1, 3, -4], [3, -5, 1]]


@pytest.mark.parametrize(
    ("command", "suffix", "opening"),
    [
        ("show", "pdf", b"%PDF"),
        ("derive", "SVG", b"<?xml"),
        ("check", "png", b"\x89PNG"),
        ("trace", "pdf", b"%PDF"),
    ],
)
def test_commands_save_a_picture_beside_their_json(cli, tmp_path, command, suffix, opening):
    run = cli(command, "oscillating", "--plot", path := tmp_path / f"picture.{suffix}", "--json")
    assert run.code == 0 and run.json and run.err == ""
    assert path.read_bytes().startswith(opening) and b"/Type3" not in path.read_bytes()


@pytest.mark.parametrize("command", ["show", "derive", "check", "trace"])
def test_a_picture_that_cannot_be_written_is_refused_before_any_work(cli, tmp_path, command):
    for path, cause in ((tmp_path / "a.gif", ".png, .svg or .pdf"), (tmp_path / "no" / "a.png", "no folder")):
        run = cli(command, "oscillating", "--plot", path)
        assert (run.code, run.out) == (2, "") and cause in run.err


def test_a_refused_picture_loses_no_result(cli, tmp_path):
    tangle(3, "pqr").save(problem := tmp_path / "three.yaml")
    run = cli("derive", problem, "--plot", tmp_path / "a.png", "--json")
    assert run.code == 2 and run.json["theta"] and "--at r=VALUE" in run.err
    assert not (tmp_path / "a.png").exists()


def test_refusals_name_their_cause():
    with pytest.raises(LimitError, match="200 states"):
        tangle(201).plot()
    with pytest.raises(InputError, match="unknown state 'a'; did you mean 'A'"):
        derive("multiple").plot(state="a")
    with pytest.raises(InputError, match="improper"):
        greedify.derive(Problem({"s": {"stay": {"to": "s", "reward": 1}}})).plot()


@pytest.mark.parametrize(
    ("reward", "bounds", "cause"),
    [
        ("10^400*(x + 1)", [0, 1], "rewards"),
        ("x", [0, "1e400"], "range of x"),
        ("x", [1, "1 + 1e-30"], "narrow"),
    ],
)
def test_what_floats_cannot_hold_is_refused(reward, bounds, cause):
    problem = Problem({"s": {"go": {"to": "end", "reward": reward}}}, parameters={"x": bounds})
    with pytest.raises(LimitError, match=cause):
        derive(problem).plot()


def test_an_orbits_legend_names_the_states_that_change():
    data = load("oscillating").to_dict()
    idle = {f"a long way off {i}": {"stay": {"to": "end"}, "leave": {"to": "end"}} for i in range(3)}
    problem = Problem(idle | data["states"], start="A", aggregation=data["aggregation"])
    assert key(trace(problem).plot().legends[0]).keys() == {"policy A: left", "policy A: right"}

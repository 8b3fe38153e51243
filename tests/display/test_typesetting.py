import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
import sympy

import greedify
from displayed import AWKWARD, tangle
from greedify import Problem, check, derive, load, trace
from greedify.report.formulas import expression
from greedify.report.letters import lettered


def compiled(folder, source):
    """pdfLaTeX's log."""
    if (
        not shutil.which("pdflatex")
        or subprocess.run(["kpsewhich", "tikz.sty"], capture_output=True).returncode
    ):
        pytest.skip("needs pdflatex with TikZ")
    (folder / "report.tex").write_text(source, encoding="ascii")
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    run = subprocess.run(["pdflatex", *options, "report"], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-1500:]
    return (folder / "report.log").read_text(errors="replace")


def paying(reward, **keys):
    return Problem({"s": {"go": {"to": "end", "reward": reward}}}, **keys)


ALPHABET = "".join(map(chr, [*range(1, 0x250), *range(0x370, 0x420), *range(0x2000, 0x2100), 0x1F600]))
RESULTS = {
    "problem": lambda: load("hidden-fork"),
    "awkward problem": lambda: AWKWARD,
    "large problem": lambda: tangle(30),
    "problem past a diagram": lambda: tangle(201),
    "any character": lambda: paying(1, source=" ".join([*ALPHABET, "v̂", "φ̄", "θ̈"])),
    "any parameter": lambda: derive(
        paying("ρ0*ж_é + a__b_^2 + ϑ", parameters=dict.fromkeys(["ρ0", "ж_é", "a__b_", "ϑ"], "real"))
    ),
    "awkward derivation": lambda: derive(AWKWARD),
    "long formulas": lambda: derive(tangle(12)),
    "long number": lambda: derive(paying("7^6000/3^500")),
    "abbreviated check": lambda: check(tangle(12, groups=2)),
    "regions": lambda: check("two-state-family", td=0, at={"p": "9/10"}),
    "trace": lambda: trace("oscillating", algorithm="avi", theta=[1, 3, -2], steps=40),
    "gibbs": lambda: greedify.gibbs("hidden-fork", tau="1/5"),
    "gallery": greedify.gallery,
}


@pytest.mark.parametrize("name", RESULTS)
def test_latex_compiles_and_fits_the_page(tmp_path, name):
    log = compiled(tmp_path, RESULTS[name]().to_latex())
    assert not re.findall("Overfull.*|Missing character.*", log)


def test_fragments_need_only_the_packages_that_they_name(tmp_path, cli):
    assert cli("export", "multiple", "--out", tmp_path / "mdp.tikz").code == 0
    fragment = tangle(12).to_latex(document=False)
    needs = fragment.splitlines()[0].removeprefix("% Needs ")
    body = f"{fragment}\n{derive('multiple').to_latex(document=False)}\n\\input{{mdp.tikz}}"
    compiled(tmp_path, f"\\documentclass{{article}}{needs}\\begin{{document}}\n{body}\n\\end{{document}}")


def test_the_command_prints_equations_and_regions(cli):
    latex = re.sub(r"\s|\\ ", "", cli("derive", "multiple", "--latex").out)
    assert r"\theta^*=\left(2\rho,-\rho,3\rho-1\right)" in latex
    assert r"A&left&$\rho<\frac{1}{4}$" in latex


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("lambda", r"\lambda"),
        ("p0", "p_{0}"),
        ("p_A_left", r"p_{A,\mathit{left}}"),
        ("renorm", r"\mathit{renorm}"),
        ("_x_", r"\mathit{\_x\_}"),
    ],
)
def test_a_parameter_keeps_its_name(name, latex):
    assert expression(sympy.Symbol(name)) == latex


def test_accents_stay_on_their_letters():
    assert r"\^{v} \ensuremath{\bar\phi} \'{e}" in paying(1, name="v̂ φ̄ é").to_latex()


def test_a_fraction_too_wide_to_build_up_keeps_its_value():
    x = sympy.Symbol("x")
    long = sum((-3) ** k * x**k for k in range(14))
    for value in (
        long / (x + 1),
        -5 * x / (7 * long),
        1 / long,
        1 / long**2,
        x - sympy.Rational(3**200, 2) * x**2,
    ):
        latex = expression(value)
        assert "/" in latex
        text = re.sub(r"\\left|\\right|\\big|\\cdot", "", latex).translate(str.maketrans("{}", "()"))
        assert sympy.parse_expr(text, transformations="all").subs(x, 2) == value.subs(x, 2)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1 - 2*rho", "1 − 2ρ"),
        ("p0*rhod", "p₀·rhod"),
        ("1/2*x", "1/2·x"),
        ("x**2*y", "x^2·y"),
        ("2 - sqrt(2)", "2 − √2"),
    ],
)
def test_formulas_in_pictures(text, shown):
    assert lettered(text) == shown


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.typeset, self.ignoring = set(), "", "", False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ignoring = "mathjax_ignore" in dict(attributes).get("class", "")

    def handle_endtag(self, tag):
        self.ignoring = False

    def handle_data(self, data):
        self.text += data
        self.typeset += "" if self.ignoring else data


def test_names_stay_text_in_a_notebook():
    for shown in (AWKWARD, derive(AWKWARD)):
        page = Page(shown._repr_html_())
        assert page.tags <= {"h3", "h4", "p", "span", "table", "tr", "th", "td"}
        assert all(name in page.text for name in (*AWKWARD.states, AWKWARD.name, "$x$ & y"))
        assert "$" not in page.typeset and page.typeset.count("\\(") == page.typeset.count("\\)") > 0
        assert "Abbreviated" not in page.text


def test_a_large_result_is_abbreviated_in_a_notebook():
    from IPython.lib.pretty import pretty

    result = derive(tangle(40))
    assert len(str(result)) > 100_000
    for shown in (result._repr_html_(), pretty(result), tangle(1000)._repr_html_()):
        assert len(shown) < 15_000 and "Abbreviated" in shown


def test_abbreviation_never_hides_a_refutation():
    claims = [{"holds": f"J > {5 if k == 25 else -k}"} for k in range(50)]
    text = Page(check(paying(1, claims=claims))._repr_html_()).text
    assert "more lines" in text and re.search(r"refuted\s+J > 5", text)

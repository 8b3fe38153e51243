"""The examples of the README and the manual run, and print what they show.

Each page runs in an empty folder. A block whose first line is `# NAME.yaml` or `# NAME.py` is saved as that
file, any other Python block is run, and so is each `$ greedify` line of a console block. There, a line
`...` stands for any lines.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?:uv run )?(.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FILE_NAME = re.compile(r"# (\S+\.(?:yaml|py|pomdp))\n")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def shows(shown, printed):
    lines = (
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r"\n" for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines) + r"\n*", printed + "\n") is not None


def test_the_comparison_can_fail():
    assert shows("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not shows("a\n...\nc\n", "a\nb\nc\nd\n")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"console", "python"} & {kind for kind, _ in blocks(page)}],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    for kind, text in blocks(page):
        if saved := FILE_NAME.match(text):
            Path(saved[1]).write_text(text, encoding="utf-8")
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind == "console":
            for command, shown in COMMAND.findall(text):
                program, *arguments = shlex.split(command, comments=True)
                capsys.readouterr()
                run = cli(*arguments)
                printed = run.out + (run.err if run.code > 1 and not run.out else "")
                assert program == "greedify"
                assert shows(shown.rstrip("\n"), printed), f"{command} prints:\n{printed}"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES[1:]], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []

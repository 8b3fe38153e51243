import ast
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def gist(output):
    """A plain value in full. Of a report, a picture or printed text, only its kind."""
    data = output.get("data", {})
    is_value = data and data.keys() <= {"text/plain", "text/latex"}
    return data["text/plain"] if is_value else (output.output_type, output.get("name"), sorted(data))


def test_there_are_notebooks():
    assert NOTEBOOKS


@each_notebook
def test_it_runs_and_gives_the_outputs_that_it_holds(path, tmp_path):
    stored, fresh = (nbformat.read(path, as_version=4) for _ in range(2))
    NotebookClient(fresh, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    for before, now in zip(code_cells(stored), code_cells(fresh)):
        assert [*map(gist, now.outputs)] == [*map(gist, before.outputs)], before.source


@each_notebook
def test_it_uses_public_names_and_holds_no_warning_or_path(path):
    for cell in code_cells(nbformat.read(path, as_version=4)):
        for node in ast.walk(ast.parse(cell.source)):
            assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [x.name for x in node.names]
                assert {*modules} <= {"greedify", "sympy"}
        for output in cell.outputs:
            assert output.get("name") != "stderr"
            text = output.get("text") or output.data["text/plain"]
            assert not re.search(r"(?<![\w)\]])/\w+/|0x[0-9a-f]{6}", text)

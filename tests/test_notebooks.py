"""Each notebook runs from top to bottom, and is stored so that it reads well without being run."""

import json
import re
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
WARNINGS_ARE_ERRORS = "import warnings; warnings.simplefilter('error', RuntimeWarning)"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def get_cells(notebook, kind):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == kind]


def get_outputs(notebook):
    return [output for cell in get_cells(notebook, "code") for output in cell["outputs"]]


def count_images(notebook):
    return sum("image/png" in output.get("data", {}) for output in get_outputs(notebook))


def read_notebook(path):
    return json.loads(path.read_text(encoding="utf-8"))


def test_the_notebooks_are_found():
    assert len(NOTEBOOKS) >= 5


@each_notebook
def test_runs_without_warnings_and_draws_its_images(path, tmp_path):
    nbclient = pytest.importorskip("nbclient", reason="nbclient is not installed")
    pytest.importorskip("ipykernel", reason="ipykernel is not installed")
    import nbformat  # comes with nbclient

    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(WARNINGS_ARE_ERRORS))
    nbclient.execute(notebook, cwd=tmp_path, timeout=120)
    assert count_images(notebook) == count_images(read_notebook(path)) > 0


@each_notebook
def test_is_stored_after_one_clean_run(path):
    notebook = read_notebook(path)
    code = get_cells(notebook, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not any(cell["metadata"] for cell in code)
    assert not any(
        output["output_type"] == "error" or output.get("name") == "stderr" for output in get_outputs(notebook)
    )


@each_notebook
def test_links(path):
    text = "".join(line for cell in get_cells(read_notebook(path), "markdown") for line in cell["source"])
    for target in re.findall(r"\]\((\.\./[^)#]+)", text):
        assert (path.parent / target).exists(), target

"""The notebooks run in a real kernel, with no error or warning, and are kept without outputs."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "examples"
# What each must show, among its outputs.
SHOWN = {
    "first_lesson": ["image/png", 'type="range"', "new_value", "## Solution"],
    "check_your_q_learning": ["image/png", "Failed", "truncation", "Passed", "built-in"],
    "study_a_new_rule": ["image/png", "mean_low"],
}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_the_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / path.name)  # To look at, if this fails.
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [text for text in SHOWN[path.stem] if text not in str(outputs)] == []

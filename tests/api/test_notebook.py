from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples/frame_to_board.ipynb"


@pytest.mark.slow
def test_the_example_notebook_goes_from_a_frame_to_a_board(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [
        each.data["text/html"]
        for cell in notebook.cells
        for each in cell.get("outputs", ())
        if "data" in each
    ]
    imported, _, board, comparison, frame = shown
    assert "Imported 120 items" in imported
    assert "<table>" in board and "100.0%" in board and "to the nearest ten" in board
    assert "better" in comparison and "accuracy_low" in frame

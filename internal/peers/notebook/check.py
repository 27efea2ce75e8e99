"""Executes the notebook in a copy of the repository: on the sample fleet, and on one whose bills are unknown."""

import html
import json
import sys
from decimal import Decimal
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config


def execute(root: Path) -> NotebookNode:
    folder = root / "examples/notebook"
    notebook: NotebookNode = nbformat.read(folder / "fleet.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert not outputs(notebook), "the notebook is stored with outputs"
    sockets = Config({"KernelManager": {"transport": "ipc", "ip": str(root / "kernel")}})  # files, so that no port is open
    NotebookClient(notebook, config=sockets, timeout=600, resources={"metadata": {"path": folder}}).execute()
    warnings = [output.text for output in outputs(notebook) if output.get("name") == "stderr"]
    assert not warnings, warnings
    return notebook


def outputs(notebook: NotebookNode) -> list[NotebookNode]:
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shown(notebook: NotebookNode, kind: str) -> list[str]:
    return [output.data[kind] for output in outputs(notebook) if kind in output.get("data", {})]


def printed(notebook: NotebookNode) -> str:
    return "".join(output.get("text", "") for output in outputs(notebook))


def main(root: Path, keep: list[str]) -> None:
    notebook = execute(root)
    out = root / "out/notebook"
    plan = json.loads((out / "optimal/_plan.json").read_text(encoding="utf-8"))
    assert f"{abs(Decimal(plan['bills']['saving'])):,.2f} EUR" in printed(notebook), printed(notebook)
    assert len(shown(notebook, "image/png")) == 2, "want two plots"
    *tables, frame = shown(notebook, "text/html")
    for cluster in plan["clusters"]:
        for name in [cluster["name"], *(recipe["name"] for recipe in cluster["recipes"])]:
            assert any(name in table for table in tables), f"no table shows {name}"
    assert html.escape((out / "report.html").read_text(encoding="utf-8")) in frame, "the frame does not hold the report"
    for path in keep:
        nbformat.write(notebook, path)

    for spans in (root / "examples/sample/inputs").glob("*/b2[01]_*.csv"):
        spans.unlink()
    assert "No saving can be stated" in printed(execute(root))
    print("ok: the notebook runs from top to bottom, with bills and without")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

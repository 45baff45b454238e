"""The examples in the docs run, and their links and tables are right."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import nms_core as nms
from nms_core import cli
from nms_core.samples import LABELLED_SET

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copy(LABELLED_SET.candidates, tmp_path / "candidates.json")
    shutil.copy(LABELLED_SET.truth, tmp_path / "ground_truth.json")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if re.match(r"nms-explorer (convert|run|tune|evaluate|export) ", line):
                assert cli.main(shlex.split(line.split(" > ")[0], comments=True)[1:]) == 0, line


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+\.\w+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("method", nms.METHODS.values(), ids=nms.METHODS)
def test_the_table_of_methods_agrees_with_the_registry(method):
    own = ", ".join(f"`{setting.name}` {setting.default}" for setting in method.own_settings)
    row = f"| `{method.name}` | {own} | {method.default_score_threshold or 'none'} |"
    assert row.replace("  ", " ") in (ROOT / "docs/methods.md").read_text("utf-8")


def test_the_example_notebook_runs(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs/tuning.ipynb", 4)
    NotebookClient(notebook, timeout=600).execute()
    shown = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.data["text/html"] for output in shown if "text/html" in output.get("data", {})]
    assert len(pages) == 2 and "F1" in pages[0] and "nms-player" in pages[1]
    assert any("import torch" in output.get("text", "") for output in shown)

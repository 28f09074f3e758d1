"""Fixtures that several test modules share."""

import ast
import html
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import nbformat
import pytest
from IPython.display import HTML, Image, Markdown
from IPython.utils.capture import capture_output
from matplotlib.text import Text

ROOT = Path(__file__).parent.parent

matplotlib.use("Agg")


@pytest.fixture
def shared():
    """Give the path of a file in ../shared, or skip the test if it is absent."""

    def locate(name):
        path = ROOT.parent / "shared" / name
        if not path.exists():
            pytest.skip(f"../shared/{name} is absent")
        return path

    return locate


class Chapter(dict):
    """A notebook's variables, and as ``shown`` the text of everything that it showed."""

    shown = ""


def _as_text(output):
    if isinstance(output, Image):
        return output.alt or ""
    if isinstance(output, Markdown | HTML):
        return html.unescape(output.data) if isinstance(output, HTML) else output.data
    return output.to_string() if hasattr(output, "to_string") else repr(output)


def _run_cell(source, name, variables):
    """Run a cell as Jupyter does, and give the value of its last expression."""
    module = ast.parse(source)
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, name, "exec"), variables)
    return last and eval(compile(ast.Expression(last.value), name, "eval"), variables)


@pytest.fixture
def run_chapter(monkeypatch):
    """Run a notebook, with code appended to its cell tagged ``parameters``.

    ``run_chapter("notebooks/part/name.ipynb", "PATH = ...")`` returns a `Chapter`, whose ``shown``
    holds its computed Markdown, its HTML, what it printed and the text in its figures. It runs in
    this process and in the notebook's folder, so an exception reaches the test as it is.
    """

    def run(path, settings_code=""):
        path = ROOT / path
        cells = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
        (settings,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
        settings.source += f"\n{settings_code}"
        monkeypatch.chdir(path.parent)
        chapter, shown = Chapter(__name__="__main__"), []
        draw_text = Text.draw

        def display(*outputs):
            shown.extend(_as_text(output) for output in outputs if output is not None)

        def draw(text, renderer):
            shown.append(text.get_text())
            draw_text(text, renderer)

        with plt.rc_context(), capture_output(display=False) as printed, monkeypatch.context() as m:
            m.setattr("thyrolib.notebook.showing.display", display)
            m.setattr("IPython.display.display", display)
            m.setattr(Text, "draw", draw)
            for number, cell in enumerate(cells, 1):
                display(_run_cell(cell.source, f"{path.name}, code cell {number}", chapter))
            for number in plt.get_fignums():
                plt.figure(number).draw_without_rendering()
        plt.close("all")
        chapter.shown = "\n".join([*filter(None, shown), printed.stdout, printed.stderr])
        return chapter

    return run


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a temporary file, and give its path."""

    def write(content, name="export.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write

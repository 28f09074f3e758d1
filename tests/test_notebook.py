import json
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from thyrolib import InputError, notebook, reading
from thyrolib.formatting import number
from thyrolib.notebook.mistakes import in_settings_terms

CHAPTERS = sorted(Path(__file__).parent.parent.glob("notebooks/*/*.ipynb"))
HOSTILE = "<script>alert(1)</script> *bold* [a](b) $x$"


def test_users_text_stays_text_in_tables(monkeypatch):
    shown = []
    monkeypatch.setattr(notebook.showing, "display", shown.append)
    notebook.show_table(pd.DataFrame({HOSTILE: [HOSTILE]}, index=[HOSTILE]), HOSTILE, data=HOSTILE)
    assert "<script>" not in shown[0].data
    assert shown[0].data.count("&lt;script&gt;") == 5


def test_users_text_stays_text_in_prose():
    tokens = MarkdownIt().parseInline(notebook.plain(HOSTILE))[0].children
    assert [(token.type, token.content) for token in tokens] == [("text", HOSTILE)]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.45678, "0.457"), (4.0, "4.00"), (9.996, "10.0"), (12345.6, "12346"), (0, "0")],
)
def test_significant_digits(value, text):
    assert number(value) == text


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_only_nhanes_chapters_are_stored_with_outputs(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert any(cell.get("outputs") for cell in cells) == ("nhanes" in path.name)


def test_only_the_books_own_example_counts_as_simulated(tmp_path):
    example = Path(__file__).parents[1] / "data" / "cutoff_export.csv"
    assert notebook.Source(example).simulated
    assert notebook.Source(tmp_path / example.name) == "Your data: cutoff_export.csv"
    assert notebook.Source("a.csv", "~/b.xlsx") == "Your data: a.csv and b.xlsx"


SETTINGS = {"PATH": "gone.csv", "MARKER": "FT4", "SEX_CODES": None, "FILE_OPTIONS": {}, "x": "FT4"}


@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [
        ("sex,TSH\n1,2.5\n", "TSH", "SEX_CODES={'1': '?'}."),
        ("sex,TSH\nH,2.5\nF,1\n", "TSH", "SEX_CODES={'F': '?', 'H': '?'}."),
        ("id;TSH\n1;1,435\n", "TSH", 'FILE_OPTIONS["decimal"]'),
        ("id,TSH\n1,2.5\n", "FT4", "Check MARKER in the settings."),
        (None, "TSH", "Check PATH in the settings."),
    ],
)
def test_a_mistake_names_its_setting_and_no_flag(save, content, name, advice):
    with pytest.raises(InputError) as caught:
        reading.read_export(save(content) if content else "gone.csv")[name]
    message = in_settings_terms(str(caught.value), SETTINGS)
    assert advice in message
    assert "--" not in message


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ({"tests": ["FT4"]}, "MARKER names 'FT4'"),
        ({"rename": "T4L"}, 'FILE_OPTIONS["rename"] must be a dictionary'),
        ({"path": None}, "PATH must name a file"),
    ],
)
def test_a_mistake_starts_with_the_setting_that_holds_it(save, options, start):
    with pytest.raises(InputError) as caught:
        reading.read_export(**{"path": save("id,TSH\n1,2.5\n")} | options)
    assert in_settings_terms(str(caught.value), SETTINGS).startswith(start)


def test_an_option_given_twice_is_told_in_a_line():
    with pytest.raises(TypeError) as caught:
        reading.read_export("a.csv", columns={}, **dict.fromkeys(["columns"]))
    assert in_settings_terms(str(caught.value), SETTINGS).endswith("there from FILE_OPTIONS.")


def test_a_mistake_fails_its_cell_without_a_traceback_and_a_bug_keeps_one():
    cells = [
        "from thyrolib import notebook, reading; notebook.setup()",
        "DECIMAL = ';'; reading.read_table('a.csv', decimal=DECIMAL)",
        "READING = {'shet': 1}; reading.read_export('a.csv', **READING)",
        "len(1)",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(book, allow_errors=True).execute()
    (wrong,), (unknown,), bug = (cell.outputs[-1].traceback for cell in book.cells[1:])
    assert wrong.startswith("DECIMAL must be")
    assert unknown.endswith("Check READING in the settings.")
    assert len(bug) > 1

"""How chapters show figures, tables and computed sentences, alike in the book and JupyterLab."""

import html
import io
import re
import textwrap

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from thyrolib import style
from thyrolib.formatting import number

_PIXELS_PER_INCH = 100
_SHARPNESS = 1.6


def say(markdown: str) -> None:
    """Show prose that holds computed numbers. Pass text from a user's file through `plain`."""
    display(Markdown(textwrap.dedent(markdown).strip()))


def plain(text: object) -> str:
    """Escape text so that `say` shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def show_figure(drawing: Axes | Figure, caption: str, *, data: str) -> None:
    """Show a figure with its caption, which is also its alt text.

    ``data`` says what it shows, such as "Simulated data" or "Real data: NHANES 2007-2012". It is
    printed in the image, so that it stays with a copy.
    """
    figure = drawing.get_figure(root=True)
    assert figure is not None
    figure.text(1, 0, style.literal(data), ha="right", va="top", size=8, color=style.GREY)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=_PIXELS_PER_INCH * _SHARPNESS, bbox_inches="tight")
    plt.close(figure)
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    display(Image(png.getvalue(), alt=" ".join(caption.split()), width=width))
    display(HTML(_caption(caption, data)))


def show_table(
    table: pd.DataFrame | pd.Series, caption: str, *, data: str, digits: int = 3
) -> None:
    """Show a table under its caption, with ``digits`` significant digits. Text stays text."""
    frame = pd.DataFrame(table).apply(_with_thousands)
    body = frame.to_html(
        index=not isinstance(frame.index, pd.RangeIndex),
        float_format=lambda value: number(value, digits),
        na_rep="–",
        border=0,
    )
    # MathJax would otherwise typeset whatever stands between dollar signs in a cell.
    wrapper = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">'
    display(HTML(f"{_caption(caption, data)}{wrapper}{body}</div>"))


def _with_thousands(column: pd.Series) -> pd.Series:
    is_large_count = column.dtype.kind in "iu" and column.ge(10_000).any()  # spares years
    return column.map("{:,}".format, na_action="ignore") if is_large_count else column


def _caption(caption: str, data: str) -> str:
    return (
        '<p class="output-caption tex2jax_ignore mathjax_ignore">'
        f"{html.escape(caption)} <em>{html.escape(data)}.</em></p>"
    )

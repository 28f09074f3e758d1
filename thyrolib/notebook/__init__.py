"""What every chapter needs, alike in the book and in JupyterLab."""

import matplotlib.pyplot as plt
from threadpoolctl import threadpool_limits

from thyrolib import style
from thyrolib.notebook.mistakes import shorten_input_errors
from thyrolib.notebook.showing import plain, say, show_figure, show_table
from thyrolib.notebook.source import Source
from thyrolib.pymc_setup import prepare_pymc

__all__ = ["Source", "plain", "say", "setup", "show_figure", "show_table"]


def setup() -> None:
    """Give this notebook the book's figure style, short error messages and one BLAS thread.

    Import PyMC and ArviZ after this call, so that they load without notices.
    """
    prepare_pymc()
    shorten_input_errors()
    plt.rcParams.update(style.RC_PARAMS)
    # Binder gives one core but reports its host's, and that many threads would fight over it.
    threadpool_limits(1, user_api="blas")

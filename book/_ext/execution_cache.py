"""Fill the notebook cache on every core, keyed on everything a chapter's numbers depend on.

Jupyter Book runs one chapter at a time, and looks only at a notebook's own code, so a change to the
package or its data would leave stale numbers on the page.
"""

import hashlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import nbformat
from joblib import cpu_count
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

INPUTS = ("thyrolib/**/*.*", "data/*.csv", "benchmarks/results/*.parquet", "requirements.txt")
MOST_AT_ONCE = 4  # a chapter may need 1 GB


def key_cache(app: Sphinx, config: Config) -> None:
    root = Path(app.srcdir)
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(path for pattern in INPUTS for path in root.glob(pattern)):
        if "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    config.nb_execution_cache_path = str(root / "_build" / "cache" / digest.hexdigest()[:16])


def fill_cache(app: Sphinx) -> None:
    """A chapter that fails is left out, so that Jupyter Book runs it and reports the error."""
    config, root = app.config, Path(app.srcdir)
    cache = get_cache(config.nb_execution_cache_path)
    waiting = {}
    for path in sorted(root.glob("notebooks/*/*.ipynb"), reverse=True):  # the short ones last
        if not any(map(path.match, config.nb_execution_excludepatterns)):
            notebook = nbformat.read(path, as_version=4)
            try:
                cache.match_cache_notebook(notebook)
            except KeyError:
                waiting[path] = notebook

    def execute(path: Path) -> float | None:
        start = time.perf_counter()
        client = NotebookClient(
            waiting[path], timeout=config.nb_execution_timeout, record_timing=False
        )
        with suppress(CellExecutionError):
            client.execute(cwd=path.parent, env=os.environ | {"OMP_NUM_THREADS": "1"})
            return time.perf_counter() - start
        return None

    with ThreadPoolExecutor(min(cpu_count(), MOST_AT_ONCE)) as pool:
        for path, seconds in zip(waiting, pool.map(execute, waiting), strict=True):
            if seconds is not None:
                bundle = CacheBundleIn(waiting[path], str(path))
                cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
                logging.getLogger(__name__).info(f"Ran {path.relative_to(root)} in {seconds:.0f} s")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", key_cache)
    app.connect("builder-inited", fill_cache)
    return {"parallel_read_safe": True, "parallel_write_safe": True}

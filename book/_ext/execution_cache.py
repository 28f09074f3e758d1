"""Fill the notebook cache on every core, keyed on everything a chapter's numbers depend on.

Jupyter Book runs one chapter at a time, and looks only at a notebook's own code, so a change to the
package or its data would leave stale numbers on the page.
"""

import gc
import hashlib
import os
import sys
import time
from concurrent.futures import Future
from pathlib import Path
from threading import Lock, Thread

import nbformat
from joblib import cpu_count
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import NotebookClient
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

INPUTS = ("thyrolib/**/*.*", "data/*.csv", "benchmarks/results/*.parquet", "requirements.txt")
MOST_AT_ONCE = 4  # a chapter may need 1 GB
GC = 100_000  # new objects between collections of garbage


def key_cache(app: Sphinx, config: Config) -> None:
    root = Path(app.srcdir)
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(path for pattern in INPUTS for path in root.glob(pattern)):
        if "__pycache__" not in path.parts:
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    config.nb_execution_cache_path = str(root / "_build" / "cache" / digest.hexdigest()[:16])


class Chapters:
    """Runs chapters in the background, while Sphinx reads the pages that are ready.

    One that fails is left out of the cache, so that Jupyter Book runs it and reports the error.
    """

    def __init__(self) -> None:
        self.notebooks: dict[Path, nbformat.NotebookNode] = {}
        self.seconds: dict[Path, Future[float]] = {}
        self.waiting: list[Path] = []
        self.lock = Lock()

    def start(self, app: Sphinx, env: BuildEnvironment, names: list[str]) -> None:
        cache = get_cache(app.config.nb_execution_cache_path)
        for path in (Path(env.doc2path(name)) for name in names):
            stored = any(map(path.match, app.config.nb_execution_excludepatterns))
            if path.suffix == ".ipynb" and not stored:
                notebook = nbformat.read(path, as_version=4)
                try:
                    cache.match_cache_notebook(notebook)
                except KeyError:
                    self.notebooks[path], self.seconds[path] = notebook, Future()
        self.waiting = list(self.notebooks)
        names.sort(key=lambda name: Path(env.doc2path(name)) in self.notebooks)
        timeout = app.config.nb_execution_timeout
        for _ in range(min(cpu_count(), MOST_AT_ONCE)):
            Thread(target=self.work, args=[timeout], daemon=True).start()

    def work(self, timeout: int) -> None:
        while path := self.take():
            start = time.perf_counter()
            try:
                NotebookClient(
                    self.notebooks[path],
                    timeout=timeout,
                    record_timing=False,
                    # Tidying up, and collecting garbage during imports, would cost a second each.
                    shutdown_kernel="immediate",
                    extra_arguments=[f"--IPKernelApp.exec_lines=import gc; gc.set_threshold({GC})"],
                ).execute(cwd=path.parent, env=os.environ | {"OMP_NUM_THREADS": "1"})
                self.seconds[path].set_result(time.perf_counter() - start)
            except Exception as error:
                self.seconds[path].set_exception(error)

    def take(self) -> Path | None:
        """Two chapters of one part would both compile its functions, so keep to different parts."""
        with self.lock:
            if not self.waiting:
                return None
            unfinished = {path for path, seconds in self.seconds.items() if not seconds.done()}
            busy = [path.parent for path in unfinished - set(self.waiting)]
            self.waiting.remove(path := min(self.waiting, key=lambda p: busy.count(p.parent)))
            return path

    def collect(self, app: Sphinx, name: str, source: list[str]) -> None:
        path = Path(app.env.doc2path(name))
        if path in self.seconds and not self.seconds[path].exception():
            bundle = CacheBundleIn(self.notebooks[path], str(path))
            cache = get_cache(app.config.nb_execution_cache_path)
            cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
            logging.getLogger(__name__).info(f"Ran {name} in {self.seconds[path].result():.0f} s")


def setup(app: Sphinx) -> dict[str, bool]:
    gc.set_threshold(GC)
    chapters = Chapters()
    app.connect("config-inited", key_cache)
    app.connect("env-before-read-docs", chapters.start)
    app.connect("source-read", chapters.collect)
    return {"parallel_read_safe": False, "parallel_write_safe": True}

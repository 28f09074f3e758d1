"""Analysing several tests at once, for the command.

Threads would wait on each other in the fits' Python, and joblib's workers would each import the
package and be sent the export. Forked workers start at once and already have both.
"""

import multiprocessing
import operator
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import joblib

from thyrolib.parallel import progress, run_tasks

Result = TypeVar("Result")

_MOST_WORKERS = 8
_workers = ContextVar("workers", default=1)
_inherited: list[Callable[[], Any]] = []


@contextmanager
def on_every_core() -> Iterator[None]:
    """Have `run_all` use this computer's cores. Only on Linux is it safe to fork."""
    token = _workers.set(min(joblib.cpu_count(), _MOST_WORKERS))
    try:
        yield
    finally:
        _workers.reset(token)


def run_all(jobs: Sequence[Callable[[], Result]], *, label: str) -> list[Result]:
    """Each job's result. Outside `on_every_core` the active ``joblib.parallel_config`` applies."""
    workers = min(_workers.get(), len(jobs))
    if workers < 2:
        return run_tasks(operator.call, jobs, label=label)
    if sys.platform != "linux":
        with joblib.parallel_config("threading", n_jobs=workers):
            return run_tasks(operator.call, jobs, label=label)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _inherit, (jobs,))
    try:
        with warnings.catch_warnings():
            # The other threads are Arrow's, which are idle and which it restarts after a fork.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            results = pool.map(_run, range(len(jobs)))
        return list(progress(results, total=len(jobs), desc=label))
    except BrokenExecutor:  # the system ends a worker when memory runs out
        raise MemoryError from None
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(jobs: Sequence[Callable[[], Any]]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end without a traceback; the command reports it
    _inherited[:] = jobs


def _run(job: int) -> Any:
    return _inherited[job]()

"""The one place where independent tasks are run, so that one joblib setting moves them all."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Task = TypeVar("Task")
Result = TypeVar("Result")

_SECONDS_BEFORE_PROGRESS_BAR = 3


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], *, label: str
) -> list[Result]:
    """Apply ``function`` to each task, in order, under the active ``joblib.parallel_config``.

    A task that draws random numbers must carry its own seed, so that results do not depend on the
    number of workers. Long runs show a progress bar unless ``TQDM_DISABLE=1`` is set.
    """
    tasks = list(tasks)
    results = Parallel(return_as="generator")(delayed(function)(task) for task in tasks)
    return list(progress(results, total=len(tasks), desc=label))


def progress(steps: Iterable[Task] | None = None, **options: Any) -> "tqdm[Task]":
    """A ``tqdm`` bar that appears only on a long run, and leaves nothing behind."""
    # JupyterLab keeps a red box for whatever was written to stderr.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return tqdm(steps, file=stream, delay=_SECONDS_BEFORE_PROGRESS_BAR, leave=False, **options)

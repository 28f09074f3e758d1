"""What PyMC and ArviZ need before their first import, to load quietly on any machine."""

import atexit
import logging
import os
import shutil
import tempfile
import warnings
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def prepare_pymc() -> None:
    """Drop their two notices on import, and give them a cache if the user's is not writable."""
    warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
    logging.getLogger("pytensor.configdefaults").addFilter(_is_not_about_the_compiler)
    _replace_unwritable_caches()


def _is_not_about_the_compiler(record: logging.LogRecord) -> bool:
    return not record.getMessage().startswith("g++ not")  # without it we sample through Numba


@cache
def _replace_unwritable_caches() -> None:
    """Both libraries raise on import otherwise, and take their folder only from the environment."""
    if not _is_writable(user_cache_path("arviz", "arviz")):
        os.environ["XDG_CACHE_HOME"] = _temporary_folder()
    local = os.environ.get("LOCALAPPDATA") if os.name == "nt" else None
    if not _is_writable(Path(local, "PyTensor") if local else Path.home() / ".pytensor"):
        users_flags = os.environ.get("PYTENSOR_FLAGS", "")  # they come last, and so win
        folder = Path(_temporary_folder()).as_posix()
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir='{folder}',{users_flags}"


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _temporary_folder() -> str:
    folder = tempfile.mkdtemp(prefix="thyrolib-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder

"""A mistake in a settings cell, told in that cell's own names and without a traceback."""

import inspect
import re
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from IPython import get_ipython

from thyrolib.errors import InputError

_FLAGS = re.compile(r" \(--(?:[^()]|\([^()]*\))*\)")
# An option is named beside its flag, as a keyword, with an underscore or ahead of its rule.
_OPTION = re.compile(r"\b(\w+)(?= \(--|=)|\b([a-z]+_\w+)|^(\w+)(?= must )")


def shorten_input_errors() -> None:
    """Have this notebook show an `InputError` as `in_settings_terms` words it."""

    def show(shell: Any, kind: type, error: InputError, traceback: Any, tb_offset: Any) -> None:
        short = InputError(in_settings_terms(str(error), shell.user_ns))
        vars(short)["_render_traceback_"] = lambda: [str(short)]
        shell.showtraceback((kind, short, traceback))

    if shell := get_ipython():
        shell.set_custom_exc((InputError,), show)


def in_settings_terms(message: str, variables: Mapping[str, Any]) -> str:
    """Reword a message for a notebook, whose settings are its variables in capitals.

    Command-line flags go. An option becomes the setting of that name, or else a key of
    ``FILE_OPTIONS``. A setting that holds a text which the message complains of is named too.
    """
    from thyrolib.reading import read_export  # most chapters never need it

    settings = {name: value for name, value in variables.items() if name.isupper()}
    reader_options = inspect.signature(read_export).parameters if "FILE_OPTIONS" in settings else ()

    def renamed(found: re.Match[str]) -> str:
        if found[0].upper() in settings:
            return found[0].upper()
        return f'FILE_OPTIONS["{found[0]}"]' if found[0] in reader_options else found[0]

    reworded = _FLAGS.sub("", _OPTION.sub(renamed, message))
    # The complaint comes first; later texts are the choices on offer.
    quoted = re.search(r"(?<!\w)'([^']*)'", message)
    culprits = [
        name
        for name, value in settings.items()
        if name not in reworded
        and any(
            (quoted and text == quoted[1]) or ("." in text and _is_named_file(text, message))
            for text in _texts(value)
        )
    ]
    return f"{reworded} Check {' and '.join(culprits)} in the settings." if culprits else reworded


def _is_named_file(text: str, message: str) -> bool:
    return message.startswith(str(Path(text).expanduser()))


def _texts(setting: object) -> Iterator[str]:
    if isinstance(setting, str | PathLike):
        yield fspath(setting)
    elif isinstance(setting, dict | list | tuple):
        for part in setting.items() if isinstance(setting, dict) else setting:
            yield from _texts(part)

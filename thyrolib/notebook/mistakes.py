"""A mistake in a settings cell, told in that cell's own names and without a traceback."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from IPython import get_ipython

from thyrolib.errors import InputError

_UNKNOWN_OPTION = "got an unexpected keyword argument"
_FLAGS = re.compile(r" \(--(?:[^()]|\([^()]*\))*\)")
# An option is named beside its flag, as a keyword, with an underscore or ahead of its rule.
_OPTION = re.compile(r"\b(\w+)(?= \(--|=)|\b([a-z]+_\w+)|^(\w+)(?= must )")


def shorten_input_errors() -> None:
    """Have this notebook show an `InputError` as `in_settings_terms` words it."""

    def show(shell: Any, kind: type, error: Exception, traceback: Any, tb_offset: Any) -> None:
        if kind is InputError or _UNKNOWN_OPTION in str(error):
            error = InputError(in_settings_terms(str(error), shell.user_ns))
            vars(error)["_render_traceback_"] = lambda: [str(error)]
        shell.showtraceback((kind, error, traceback), tb_offset=tb_offset)

    if shell := get_ipython():
        shell.set_custom_exc((InputError, TypeError), show)


def in_settings_terms(message: str, variables: Mapping[str, Any]) -> str:
    """Reword a message for a notebook, whose settings are its variables in capitals.

    Command-line flags go. An option becomes the setting of that name, or else a key of a
    dictionary of options. A setting that holds the text complained of is named too.
    """
    settings = {name: value for name, value in variables.items() if name.isupper()}
    holders = {option: name for name in settings for option in _options_in(name)}

    def renamed(found: re.Match[str]) -> str:
        if found[0].upper() in settings:
            return found[0].upper()
        return f'{holders[found[0]]}["{found[0]}"]' if found[0] in holders else found[0]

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
    return (
        f"{reworded.rstrip('.')}. Check {' and '.join(culprits)} in the settings."
        if culprits
        else reworded
    )


def _options_in(setting: str) -> Iterable[str]:
    """The keys that a chapter's dictionary of options may hold."""
    if setting in ("FILE_OPTIONS", "READING"):
        from thyrolib.reading import read_export

        return inspect.signature(read_export).parameters
    if setting == "SETTINGS":
        from thyrolib.report import Settings

        return inspect.signature(Settings).parameters
    return ()


def _is_named_file(text: str, message: str) -> bool:
    return message.startswith(str(Path(text).expanduser()))


def _texts(setting: object) -> Iterator[str]:
    if isinstance(setting, str | PathLike):
        yield fspath(setting)
    elif isinstance(setting, dict | list | tuple):
        for part in setting.items() if isinstance(setting, dict) else setting:
            yield from _texts(part)

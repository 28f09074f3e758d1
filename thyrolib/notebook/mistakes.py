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
_TWICE = re.compile(r".*got multiple values for (?:keyword )?argument '(\w+)'")
_FLAGS = re.compile(r" \(--(?:[^()]|\([^()]*\))*\)")
# An option is named beside its flag, as a keyword, with an underscore or ahead of its rule.
_OPTION = re.compile(r"\b(\w+)(?= \(--|=)|\b([a-z]+_\w+)|^(\w+)(?= must )")


def shorten_input_errors() -> None:
    """Have this notebook show an `InputError` as `in_settings_terms` words it."""

    def show(shell: Any, kind: type, error: Exception, traceback: Any, tb_offset: Any) -> None:
        if kind is InputError or _UNKNOWN_OPTION in str(error) or _TWICE.match(str(error)):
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
    if twice := _TWICE.match(message):
        holder = holders.get(twice[1], "the other options")
        return f'"{twice[1]}" has a setting of its own. Move it there from {holder}.'
    # The complaint comes first; later texts are the choices on offer.
    quoted = re.search(r"(?<!\w)'([^']*)'", message)
    culprits = [
        name
        for name, value in settings.items()
        if any(
            (quoted and text == quoted[1]) or ("." in text and _is_named_file(text, message))
            for text in _texts(value)
        )
    ]

    def renamed(found: re.Match[str]) -> str:
        option, holder = found[0], holders.get(found[0])
        if option.upper() in settings:
            return option.upper()
        if holder and not found.start() and culprits and holder not in culprits:
            return culprits[0]  # the chapter filled this option in from another setting
        return f'{holder}["{option}"]' if holder else option

    reworded = _FLAGS.sub("", _OPTION.sub(renamed, message))
    if unnamed := [name for name in culprits if name not in reworded]:
        return f"{reworded.rstrip('.')}. Check {' and '.join(unnamed)} in the settings."
    return reworded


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

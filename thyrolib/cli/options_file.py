"""Options kept in a file for the next run: one to a line, written as on the command line."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from thyrolib.errors import InputError

_LINE = re.compile(r"(--[a-z-]+)(?:(?:\s*=\s*|\s+)(?:\"(.*)\"|'(.*)'|(.*)))?")


def read_options(path: Path) -> list[str]:
    """The file's arguments. A value runs to the end of its line, so it needs no quotes."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from None
    except OSError as error:
        raise InputError(f"Cannot read the options in {path} ({error.strerror}).") from None
    arguments = []
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#"):
            if not (parts := _LINE.fullmatch(line)):
                raise InputError(f"Line {number} of {path} must be one option, such as --by sex.")
            arguments.append("=".join(part for part in parts.groups() if part is not None))
    return arguments


def merged(kept: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The options ``given`` on the command line add to those of a file, or replace them."""
    options = {**kept, **given}
    for name in kept.keys() & given.keys():
        if isinstance(kept[name], dict):
            options[name] = kept[name] | given[name]
        elif isinstance(kept[name], list):
            options[name] = list(dict.fromkeys(kept[name] + given[name]))
    return options


def options_text(options: Mapping[str, Any], actions: Sequence[Any]) -> str:
    """What `read_options` reads back as these options of a parser with these ``actions``."""
    lines = []
    for action in (action for action in actions if action.dest in options):
        value, flag = options[action.dest], action.option_strings[0]
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        elif isinstance(value, list) and action.type:  # it was split at commas
            value = ",".join(value)
        for each in value if isinstance(value, list) else [value]:
            quoted = f'"{each}"' if re.match(r"[\s\"'=]|$", str(each)) else each
            lines.append(flag if each is True else f"{flag} {quoted}")
    return "".join(f"{line}\n" for line in lines)

"""Checks on the options that every part takes."""

from collections.abc import Iterable
from numbers import Integral

from thyrolib.errors import InputError


def require_count(value: int, least: int, argument: str) -> None:
    """Refuse anything but a whole number from ``least`` up."""
    if not isinstance(value, Integral) or value < least:
        raise InputError(
            f"{argument} must be a whole number of at least {least}, but it is {value!r}. "
            "Change it, or leave it at its default."
        )


def require_choice(value: object, choices: Iterable[str], argument: str) -> None:
    """Refuse anything but one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{argument} must be one of {', '.join(choices)}, but it is {value!r}.")

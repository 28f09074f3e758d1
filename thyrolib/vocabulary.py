"""The words and codes that are recognised in users' files, which ``vocabulary.toml`` lists."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path

from thyrolib.spelling import key

VOCABULARY = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def entries(listed: str) -> list[str]:
    """The words of one of the file's lists."""
    return [entry.strip() for entry in listed.split(",")]


def meanings(section: Mapping[str, str], spelled: Callable[[str], str] = key) -> dict[str, str]:
    """From each word of a section to the name of its list."""
    return {spelled(word): name for name, listed in section.items() for word in entries(listed)}

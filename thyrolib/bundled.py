"""The files of ``data/`` that the package reads."""

from pathlib import Path


def bundled(name: str) -> Path:
    """A wheel carries the file inside the package; a checkout has it in ``data/``."""
    package = Path(__file__).parent
    in_wheel = package / "data" / name
    return in_wheel if in_wheel.exists() else package.parent / "data" / name

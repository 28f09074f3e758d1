"""Which data a chapter runs on."""

from os import PathLike
from pathlib import Path
from typing import Self

from thyrolib.bundled import bundled


class Source(str):
    """The label of a chapter's figures and tables, made from the same setting as its data.

    ``path`` is the user's file, or None for the chapter's simulator. The book's example exports
    count as simulated too, but a user's file of the same name does not. ``second`` is another
    file that the same figures draw on.

    Examples
    --------
    >>> Source(None), Source("~/exports/tsh.csv"), Source("~/exports/tsh.csv").simulated
    ('Simulated data', 'Your data: tsh.csv', False)
    """

    simulated: bool

    def __new__(
        cls, path: str | PathLike[str] | None, second: str | PathLike[str] | None = None
    ) -> Self:
        file = Path(path or "").expanduser().resolve()
        is_example = file.match("*_export.csv") and file == bundled(file.name).resolve()
        simulated = not path or is_example
        names = f"{file.name} and {Path(second).name}" if second else file.name
        label = super().__new__(
            cls, "Simulated data" if simulated and not second else f"Your data: {names}"
        )
        label.simulated = simulated
        return label

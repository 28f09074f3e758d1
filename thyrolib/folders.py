"""Writing a command's files into the user's folder, without losing anything that is there."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from thyrolib.atomic import write_atomically
from thyrolib.errors import InputError


def free_targets(
    folder: str | PathLike[str], names: Iterable[str], *, source: Path, overwrite: bool
) -> list[Path]:
    """The paths to write, if none is the input or, unasked, an earlier file."""
    place = Path(folder).expanduser()
    if place.exists() and not place.is_dir():
        raise InputError(f"{folder} is a file. Give a folder.")
    targets = [place / name for name in names]
    for target in filter(Path.exists, targets):
        if source.exists() and target.samefile(source):
            raise InputError(f"{target} is the input, which is never replaced. Use another folder.")
        if not overwrite or target.is_dir():
            raise InputError(
                f"{target} exists. Use another folder, or replace it with overwrite (--overwrite)."
            )
    return targets


def write_files(
    folder: str | PathLike[str], contents: Mapping[str, bytes], *, source: Path, overwrite: bool
) -> list[Path]:
    """Write all the files or none, making the folder if need be, and return their paths."""
    targets = free_targets(folder, contents, source=source, overwrite=overwrite)
    # A CSV goes first, since a spreadsheet that has it open can refuse the change.
    ordered = sorted(targets, key=lambda target: target.suffix != ".csv")
    try:
        targets[0].parent.mkdir(parents=True, exist_ok=True)
        write_atomically({target: contents[target.name] for target in ordered})
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror}). Close the old files if they are open, "
            "or choose another folder."
        ) from None
    return targets

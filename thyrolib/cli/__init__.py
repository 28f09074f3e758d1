"""The ``thyrolib`` command. It imports the analysis only once it has some to do."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from thyrolib.cli import intervals, screen
from thyrolib.cli.terminal import BAD_INPUT, INTERRUPTED, fail
from thyrolib.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no "≤"
    if not sys.stderr.isatty():
        os.environ.setdefault("TQDM_DISABLE", "1")  # no progress bars in logs
    try:
        options = vars(build_parser().parse_args(arguments))
        return options.pop("run")(options)
    except (InputError, OSError) as error:
        return fail(str(error), BAD_INPUT)
    except MemoryError:
        return fail("Out of memory. Export fewer columns or a shorter period.", BAD_INPUT)
    except KeyboardInterrupt:
        return fail("Interrupted.", INTERRUPTED)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


class _Version(argparse.Action):
    def __call__(self, parser: Any, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"thyrolib {version('thyrolib')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """The options. One that is not given is left out, so that the library's default applies."""
    parser = _Parser(
        prog="thyrolib", description="Reference intervals, and screening, from an export."
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    intervals.add_command(commands)
    screen.add_command(commands)
    return parser

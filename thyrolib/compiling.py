"""The one way in which the package compiles a function with Numba."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(*, nogil: bool = False, error_model: str = "python") -> Callable[[Function], Function]:
    """``numba.njit`` with these options, cached on disk wherever a cache can be written.

    There is no ``fastmath``: with it, fresh and cached code round differently, so a result would
    depend on which process computed it.
    """
    options: dict[str, Any] = {"nogil": nogil, "error_model": error_model}

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return cast(Function, numba.njit(**options)(function))

    return decorate


@contextmanager
def announcing(tell: Callable[[], None]) -> Iterator[None]:
    """Call ``tell`` once, if and when a function has to be compiled rather than loaded."""

    class Once(event.Listener):
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Once()):
        yield

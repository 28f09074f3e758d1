"""The other indirect methods' fits of one group."""

from collections.abc import Callable, Iterator, Mapping

from thyrolib.errors import InputError
from thyrolib.intervals import INDIRECT_METHODS, IntervalFit


class OtherFits(Mapping[str, IntervalFit | None]):
    """Each method's fit, made when it is first asked for; None if the method finds no answer."""

    def __init__(self, fit: Callable[..., IntervalFit], *, besides: str) -> None:
        self._fit = fit
        self._methods = [method for method in reversed(INDIRECT_METHODS) if method != besides]
        self._found: dict[str, IntervalFit | None] = {}

    def __getitem__(self, method: str) -> IntervalFit | None:
        if method not in self._methods:
            raise KeyError(method)
        if method not in self._found:
            try:
                self._found[method] = self._fit(method=method)
            except InputError:
                self._found[method] = None
        return self._found[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)

"""A reason to doubt a result."""

from typing import Self


class Caution(str):
    """A sentence that says why a result is doubtful and what to do, with its ``cause``.

    The cause is a few words for a summary, such as "few results". It holds no figures, so that
    cautions with one cause can share a line.
    """

    cause: str

    def __new__(cls, cause: str, sentence: str) -> Self:
        caution = super().__new__(cls, sentence)
        caution.cause = cause
        return caution

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.cause, str(self)

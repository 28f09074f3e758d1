"""What tells one test from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thyrolib.reading.names import analyte_key

Rows = NDArray[np.int32] | slice

UNNAMED = "(no test name)"


@dataclass(frozen=True)
class Identity:
    """What tells one test from another."""

    test: str
    code: str = ""
    specimen: str = ""
    heading: str = ""

    def is_called(self, name: str) -> bool:
        """Whether ``name`` is this test's name, code or heading, in any usual spelling."""
        known = (self.test, self.code, self.heading)
        return analyte_key(name) in {analyte_key(text) for text in known if text}

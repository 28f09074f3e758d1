import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from thyrolib.cutoff.bayes.likelihood import log_marginal_likelihood


def by_fractions(a, b, c, d):
    """Expand (1 - p1)^b and integrate term by term, with no rounding."""
    total = Fraction(0)
    for k in range(b + 1):
        power = a + k + 1
        beta = Fraction(1, (power + c + d) * math.comb(power + c + d - 1, d))
        total += (-1) ** k * math.comb(b, k) * beta / power
    return math.log(total.numerator) - math.log(total.denominator)


def test_matches_exact_arithmetic_including_empty_cells_and_reversed_risks():
    tables = list(product([0, 1, 7, 300], [0, 1, 9, 120], [0, 1, 2, 250], [0, 1, 5, 900]))
    found = log_marginal_likelihood(np.ascontiguousarray(np.transpose(tables)))
    assert found == pytest.approx([by_fractions(*table) for table in tables], abs=1e-9)

import numpy as np
import pytest
from scipy import stats

from thyrolib import InputError, cutoff


@pytest.mark.parametrize(
    ("vague", "informative"),
    [((0, 10), (2, 4)), ((0, 1000), (2, 4)), ((-3, 1), (5, 6)), ((0, 1), (0, 1))],
)
def test_priors_match_draws_from_their_definitions(vague, informative):
    rng, n = np.random.default_rng(0), 200_000
    first, second, w = rng.uniform(*vague, n), rng.uniform(*informative, n), rng.random(n)
    for kind, draws in {
        cutoff.WeightedSumPrior: w * first + (1 - w) * second,
        cutoff.MixturePrior: np.where(rng.random(n) < w, first, second),
    }.items():
        prior = kind(vague=vague, informative=informative).distribution
        assert stats.ks_1samp(draws, prior.cdf, method="asymp").statistic < 0.004
        assert prior.mean == pytest.approx(np.mean([vague, informative]), rel=1e-4)


@pytest.mark.parametrize(
    "bad", [(4, 2), (2, 2), (0, np.inf), (0, np.nan), 3, (1, 2, 3), ("0", "1")]
)
def test_bad_range_is_named(bad):
    with pytest.raises(InputError, match="informative must be two finite numbers"):
        cutoff.MixturePrior(vague=(0, 10), informative=bad)

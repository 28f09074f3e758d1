"""Where every random number comes from, so that a seed means the same in all three studies."""

import numpy as np

from thyrolib.options import require_count

Seed = int | np.random.SeedSequence


def seed_sequence(seed: int) -> np.random.SeedSequence:
    """The checked seed, from which each parallel task can be given its own."""
    require_count(seed, 0, "seed")
    return np.random.SeedSequence(seed)


def generator(seed: Seed) -> np.random.Generator:
    """The random numbers of a user's seed, or of one spawned from `seed_sequence`."""
    spawned = isinstance(seed, np.random.SeedSequence)
    return np.random.default_rng(seed if spawned else seed_sequence(seed))  # type: ignore[arg-type]


def library_seed(seed: int) -> int:
    """The checked seed, for a library that takes no more than 31 bits."""
    seed_sequence(seed)
    return int(seed) % 2**31

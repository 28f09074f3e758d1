"""Seeded simulated cohorts, and the real NHANES and Garvan data."""

from thyrolib.datasets.antenatal import AntenatalCohort, simulate_antenatal
from thyrolib.datasets.checkups import CHECKUP_HORMONES, CheckupCohort, simulate_checkups
from thyrolib.datasets.garvan import load_garvan
from thyrolib.datasets.hospitals import simulate_hospitals
from thyrolib.datasets.mixtures import SimulatedMixture, simulate_mixture
from thyrolib.datasets.nhanes import load_nhanes
from thyrolib.datasets.pregnancy import simulate_pregnancies

__all__ = [
    "CHECKUP_HORMONES",
    "AntenatalCohort",
    "CheckupCohort",
    "SimulatedMixture",
    "load_garvan",
    "load_nhanes",
    "simulate_antenatal",
    "simulate_checkups",
    "simulate_hospitals",
    "simulate_mixture",
    "simulate_pregnancies",
]

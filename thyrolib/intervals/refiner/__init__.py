"""refineR: the Box-Cox normal that predicts the most bins of the histogram."""

from thyrolib.intervals.refiner.fitting import fit

__all__ = ["fit"]

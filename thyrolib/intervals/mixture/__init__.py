"""The mixture method: this project's own, and not peer reviewed.

Results are modelled as a healthy part, a pathological part on each side and a few strays. Each part
may take one of several shapes (`families`). Many combinations are fitted to the histogram
(`search`), and the limits are posterior medians over all of them, weighted by their evidence.
"""

from thyrolib.intervals.mixture.fitting import fit
from thyrolib.intervals.mixture.model import MixtureModel

__all__ = ["MixtureModel", "fit"]

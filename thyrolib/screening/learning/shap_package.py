"""The shap package, loaded when it is first needed."""

import warnings
from types import ModuleType


def load_shap() -> ModuleType:
    """Import shap, without its warnings about notebook widgets and Matplotlib's colour maps."""
    with warnings.catch_warnings(action="ignore"):
        import shap
    return shap

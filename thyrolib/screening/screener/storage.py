"""The screener's file: JSON, with no pickle and no patient's row.

A file is an object with ``format``, ``format_version``, the ``screener``, and the ``sha256`` of the
screener as `_digest` writes it. Format 2 adds ``card``, ``reading`` and ``farthest`` to it.
Every later release must read both and give the same risks; tests/screening/data holds files to
prove that. Any change needs a new version number.
"""

import hashlib
import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from thyrolib.atomic import write_atomically
from thyrolib.errors import InputError
from thyrolib.screening.learning.models import Linear, Model, Trees
from thyrolib.screening.learning.preparation import Scaling
from thyrolib.screening.learning.training import Trained
from thyrolib.screening.screener.card import ModelCard, Performance
from thyrolib.screening.screener.fitted import Screener
from thyrolib.screening.screener.plausibility import Plausible

_FORMAT, _VERSION = "thyrolib-screener", 2


def save_screener(
    screener: Screener, path: str | os.PathLike[str], *, overwrite: bool = False
) -> Path:
    """Write a screener to a JSON file, whole or not at all, and return its full path.

    The file has the format's version, the model card, the features with their units and plausible
    ranges, how an export is read, the prevalence, the threshold, the model, and means and
    correlations for imputation.

    Parameters
    ----------
    screener : Screener
        From `fit_screener`.
    path : str or path
        In a folder that exists.
    overwrite : bool
        Whether to replace an existing file.
    """
    target = Path(path).expanduser().resolve()
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists already. Choose another path, or give overwrite=True.")
    content = _describe(screener)
    document = {
        "format": _FORMAT,
        "format_version": _VERSION,
        "sha256": _digest(content),
        "screener": content,
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"
    try:
        write_atomically({target: text.encode("ascii")})
    except OSError as error:
        raise InputError(
            f"{target} cannot be written: {error.strerror}. Give a file in a writable folder."
        ) from error
    return target


def load_screener(path: str | os.PathLike[str]) -> Screener:
    """Read a file that `save_screener` wrote. A damaged or edited one is refused."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except ValueError:
        document = None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError(
            f"{path} is not a whole screener file. Give one that save_screener wrote, uncut."
        )
    if (version := document.get("format_version")) not in range(1, _VERSION + 1):
        raise InputError(
            f"{path} is in format {version!r}, but this thyrolib reads formats 1 to "
            f"{_VERSION}. Upgrade thyrolib."
        )
    if document.get("sha256") != _digest(document.get("screener")):
        raise InputError(f"{path} has been edited or damaged: its checksum is wrong. Use a backup.")
    return _restore(document["screener"])


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _describe(screener: Screener) -> dict[str, Any]:
    trained = screener.trained
    return {
        "card": screener.card and asdict(screener.card),
        "reading": screener.reading,
        "farthest": screener.farthest,
        "features": [
            {"name": name, "unit": unit, "plausible": asdict(plausible)}
            for (name, unit), plausible in zip(
                screener.units.items(), screener.plausible, strict=True
            )
        ],
        "prevalence": float(screener.prevalence),
        "threshold": {"risk": screener.threshold, "log_likelihood_ratio": trained.threshold},
        "calibration": {"intercept": trained.intercept, "slope": trained.slope},
        "scaling": {name: array.tolist() for name, array in asdict(screener.scaling).items()},
        "correlation": screener.correlation.tolist(),
        "model": _describe_model(trained.model),
    }


def _restore(content: dict[str, Any]) -> Screener:
    return Screener(
        units={feature["name"]: feature["unit"] for feature in content["features"]},
        prevalence=content["prevalence"],
        plausible=tuple(Plausible(**feature["plausible"]) for feature in content["features"]),
        scaling=Scaling(**{name: np.array(array) for name, array in content["scaling"].items()}),
        correlation=np.array(content["correlation"]),
        trained=Trained(
            _restore_model(content["model"]),
            threshold=content["threshold"]["log_likelihood_ratio"],
            **content["calibration"],
        ),
        farthest=content.get("farthest"),
        card=_restore_card(card) if (card := content.get("card")) else None,
        reading=content.get("reading", {}),
    )


def _restore_card(card: dict[str, Any]) -> ModelCard:
    ages, figures = card["ages"], card["performance"]
    card.update(ages=ages and tuple(ages), performance=figures and Performance(**figures))
    return ModelCard(**card)


def _describe_model(model: Model) -> dict[str, Any]:
    if isinstance(model, Linear):
        return {"logistic": {name: np.asarray(x).tolist() for name, x in asdict(model).items()}}
    assert isinstance(model, Trees)
    # CatBoost reads and writes its JSON only through files.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "trees.json")
        model.booster.save_model(str(file), format="json")
        # model_info is a log of the training, with its time and settings, and is not needed.
        return {"catboost": {**json.loads(file.read_bytes()), "model_info": {}}}


def _restore_model(content: dict[str, Any]) -> Model:
    if linear := content.get("logistic"):
        return Linear(
            np.array(linear["coefficients"]), np.array(linear["centre"]), linear["score_at_centre"]
        )
    from catboost import CatBoostClassifier

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "trees.json")
        file.write_text(json.dumps(content["catboost"]), encoding="ascii")
        return Trees(CatBoostClassifier().load_model(str(file), format="json"))

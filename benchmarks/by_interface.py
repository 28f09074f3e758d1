"""The tools of Parts II and III on a small and a large cohort: in Python, a notebook and a shell.

Run as ``python -m benchmarks.by_interface`` on Linux. It takes about three minutes.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbclient import NotebookClient
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from thyrolib import cutoff, screening

ROOT = Path(__file__).parent.parent
SIZES = (300, 300_000)
TESTS = {"Sodium": "mmol/L", "Ferritin": "µg/L", "CK": "U/L", "Urea": "mmol/L", "MCV": "fL"}
TESTS |= {"ALT": "U/L", "Albumin": "g/L", "Calcium": "mmol/L"}
COVARIATES = ["Weight", "Ward", "Smoker"]


def births(n):
    rng = np.random.default_rng(n)
    marker, weight = rng.gamma(3, 20, n), rng.normal(70, 12, n)
    ward, smoker = rng.choice(list("ABCDE"), n), rng.choice(["no", "yes"], n, p=[0.8, 0.2])
    log_odds = -2.2 + np.log(marker / 50) + 0.02 * (weight - 70) + 0.5 * (ward == "A")
    event = (rng.random(n) < expit(log_odds)).astype(int)
    columns = {"Ferritin": marker, "Event": event, "Weight": weight, "Ward": ward, "Smoker": smoker}
    return pd.DataFrame(columns)


def patients(n):
    rng = np.random.default_rng(n)
    z = rng.normal(size=(n, len(TESTS))) + 0.5 * rng.normal(size=(n, 1))
    ill = rng.random(n) < expit(-2 + z[:, 0] - z[:, 1] + 0.5 * z[:, 2] * z[:, 3])
    tests = pd.DataFrame(50 * np.exp(0.2 * z), columns=list(TESTS))
    tests = tests.mask(rng.random(z.shape) < 0.05)
    return tests.assign(Sex=rng.choice(["F", "M"], n), Age=rng.integers(20, 90, n), Ill=ill * 1)


def chapter(name, settings):
    path = ROOT / "notebooks" / name
    notebook = nbformat.read(path, as_version=4)
    (cell,) = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    cell.source += "".join(f"\n{name} = {value!r}" for name, value in settings.items())
    return lambda: NotebookClient(notebook, timeout=3600).execute(cwd=path.parent)


def cutoff_steps(n, folder):
    rows = births(n)
    rows.to_csv(path := folder / "births.csv", index=False)
    x, y, covariates = rows["Ferritin"], rows["Event"], rows[COVARIATES]

    def targeted(**target):
        return cutoff.targeted_cutoff(x, y, **target)

    def repeated(fit):
        return cutoff.repeated_validation(fit).summary()

    settings = {"PATH": str(path), "MARKER": "Ferritin", "OUTCOME": "Event"}
    return {
        "`dose_response`": lambda: repr(cutoff.dose_response(x, y)),
        "`dose_response`, adjusted": lambda: repr(cutoff.dose_response(x, y, covariates)),
        "`adjusted_posterior`, with its verdict": lambda: repr(
            cutoff.adjusted_posterior(x, y, covariates=covariates)
        ),
        "Cutoff for a sensitivity, with intervals": lambda: targeted(
            sensitivity=0.9
        ).confidence_interval(),
        "Cutoff for a cost, with intervals": lambda: targeted(cost_ratio=6).confidence_interval(),
        "Youden's cutoff, with intervals": lambda: cutoff.youden_cutoff(x, y).confidence_interval(),
        "`repeated_validation`, Bayesian": lambda: repeated(cutoff.exact_posterior(x, y)),
        "`repeated_validation`, for a cost": lambda: repeated(targeted(cost_ratio=6)),
        "Notebook: the own-data chapter": chapter(
            "cutoff/07_own_data.ipynb", settings | {"COVARIATES": COVARIATES, "SENSITIVITY": 0.9}
        ),
    }


def screening_steps(n, folder):
    rows = patients(n)
    headings = {name: f"{name} ({unit})" for name, unit in TESTS.items()}
    rows.rename(columns=headings).to_csv(path := folder / "patients.csv", index=False)
    features, ill, saved = rows[list(TESTS)], rows["Ill"], folder / "screener.json"
    own = HistGradientBoostingClassifier(max_iter=30, max_depth=3)

    def fit():
        screener = screening.fit_screener(features, ill, units=TESTS, prevalence=0.01)
        screening.save_screener(screener, saved, overwrite=True)

    def load():
        return screening.load_screener(saved)

    command = [sys.executable, "-m", "thyrolib", "screen", path, "--model", saved, "--overwrite"]
    settings = {"PATH": str(path), "LABEL": "Ill", "PREVALENCE": 0.01, "OUT": str(folder)}
    return {
        "`cross_validate`, own model, 5 folds": lambda: screening.cross_validate(
            features, ill, model=own, folds=5
        ).auroc(),
        "`fit_screener`, CatBoost, with its card": fit,
        "`Screener.predict`": lambda: load().predict(features, unusable="skip"),
        "`Screener.validate`, with its table": lambda: load().validate(features, ill).table(),
        "`score_export`": lambda: screening.score_export(load(), path),
        "Command: `thyrolib screen`": lambda: subprocess.check_output([*command, "--out", folder]),
        "Notebook: the own-data chapter": chapter("screening/08_own_data.ipynb", settings),
    }


def cpu_seconds(step):
    def clock():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clock()
    step()
    return clock() - start


def measure(part, steps, data):
    with tempfile.TemporaryDirectory() as folder:
        for step in steps(500, Path(folder)).values():  # imports and compilation
            step()
        times = [{k: cpu_seconds(v) for k, v in steps(n, Path(folder)).items()} for n in SIZES]
    lines = [
        "| CPU seconds | " + " | ".join(f"{n:,} people" for n in SIZES) + " |",
        "|---|" + "--:|" * len(SIZES),
        *(f"| {name} | " + " | ".join(f"{t[name]:.2f}" for t in times) + " |" for name in times[0]),
        "",
        f"Simulated data: {data}. One run each, on one core. A notebook or command is timed whole, "
        "with its imports and the reading of a CSV file.",
        "",
    ]
    result = ROOT / "benchmarks" / "results" / f"{part}_interfaces.md"
    result.write_text("\n".join(lines), encoding="utf-8")
    print("\n".join(lines), flush=True)


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    with threadpool_limits(1):
        measure("cutoff", cutoff_steps, "an unrounded marker, a smooth risk and three covariates")
        measure("screening", screening_steps, "eight unrounded tests, with 5% of results missing")


if __name__ == "__main__":
    main()

"""Results must not depend on where, or on how many workers, they were computed."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config

from thyrolib import cutoff, intervals, reading, report, screening
from thyrolib.compiling import compiled
from thyrolib.parallel import run_tasks

EXPORT = Path(__file__).parent.parent / "data" / "intervals_export.csv"


def resamples_folds_and_groups():
    rng = np.random.default_rng(0)
    tsh = rng.lognormal(0.4, 0.5, 1500).round(2)
    ill = rng.random(1500) < np.where(tsh > 3, 0.5, 0.05)
    features = pd.DataFrame({"alt": tsh, "noise": rng.normal(size=1500)})
    by_group = intervals.estimate_groups({"all": tsh}, methods=["hoffmann", "em"], resamples=20)
    return {
        "bootstrap": intervals.estimate(tsh, method="kosmic").confidence_interval(resamples=20),
        "groups": by_group.to_csv(),
        "folds": screening.cross_validate(features[:400], ill[:400], folds=2).predictions.to_csv(),
        "cutoff": cutoff.youden_cutoff(tsh, ill).confidence_interval().table.to_csv(),
        "report": report.intervals_table(report.analyse(reading.read_export(EXPORT))).to_csv(),
    }


@pytest.fixture(scope="module")
def on_one_worker():
    return resamples_folds_and_groups()


def test_threads_give_identical_results(on_one_worker):
    with parallel_config(backend="threading", n_jobs=3):
        assert resamples_folds_and_groups() == on_one_worker


def test_a_dask_cluster_gives_identical_results(on_one_worker):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster),
        parallel_config(backend="dask"),
    ):
        assert os.getpid() not in run_tasks(lambda _: os.getpid(), range(4), label="Workers")
        assert resamples_folds_and_groups() == on_one_worker


def test_compiled_code_adds_in_the_order_written():
    # Reordered sums come out differently in a fresh compilation and in one read from the cache.
    @compiled()
    def total(values):
        running = 0.0
        for i in range(len(values)):
            running += values[i]
        return running

    values = np.tile([1e16, 1.0, -1e16, 1.0], 64)
    assert total(values) == 1

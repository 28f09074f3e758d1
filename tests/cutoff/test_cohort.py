import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff


def test_censored_results_fall_on_their_own_side_of_the_limit():
    below, measured, above = cutoff.place_censored([0.01] * 3, [-1, 0, 1])
    assert 0.0099 < below < measured == 0.01 < above < 0.0101


def test_first_complete_row_of_each_patient_is_kept():
    cohort = cutoff.prepare_cohort(
        [1, 2, np.nan, 4, 5, 6, 7],
        [0, 0, 1, 1, np.nan, 0, 1],
        patient_ids=["a", "a", "b", "b", "c", None, None],
        dates=np.array([2, 1, 1, 2, 1, 1, 1], "datetime64[D]"),
    )
    assert cohort.marker.tolist() == [2, 4, 6, 7]
    assert cohort.exclusions.tolist() == [7, 1, 1, 1, 4]


def test_a_limit_inside_the_cutoffs_interval_is_reported(step):
    marker, outcome = step
    for limit, expected in [(0.5, 0), (3.7, 1), (4.5, 1)]:
        censoring = np.where(marker < limit, -1, 0)
        cohort = cutoff.prepare_cohort(marker.clip(limit), outcome, censoring=censoring)
        fit = cutoff.exact_posterior(
            cohort.marker, cohort.outcome, prior=cutoff.UniformPrior(0, 10)
        )
        assert len(cohort.cautions(fit)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dates": ["31/01/2020", "01/02/2020"]}, "to_datetime"),
        ({"censoring": [True, False]}, "censoring"),
        ({"censoring": ["<", ""]}, "censoring"),
        ({"censoring": [0, 0, 0]}, "censoring"),
    ],
)
def test_ambiguous_dates_and_censoring_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        cutoff.prepare_cohort([1, 2], [0, 1], patient_ids=[1, 1], **options)


def test_the_fit_itself_reports_censoring_however_it_arrives(step):
    marker, outcome = step
    sides = np.where(marker < 4.5, -1, 0)
    cohort = cutoff.prepare_cohort(marker.clip(4.5), outcome, censoring=sides)
    table = pd.DataFrame({"x": cutoff.place_censored(marker.clip(4.5), sides), "y": outcome})[::-1]
    texts = np.where(sides, "<4.5", marker.astype(str))
    for columns in [(cohort.marker, cohort.outcome), (table.x, table.y), (texts, outcome)]:
        for method in (cutoff.exact_posterior, cutoff.adjusted_posterior, cutoff.youden_cutoff):
            assert f"{-sides.sum()} censored results" in repr(method(*columns))
    assert cutoff.exact_posterior(marker * 0.1 * 3, outcome).cautions == ()


def test_rows_pick_each_persons_covariates():
    values = np.array([5, 1, np.nan, 3])
    cohort = cutoff.prepare_cohort(values, [0, 1, 1, 0])
    assert values[cohort.rows].tolist() == cohort.marker.tolist() == [1, 3, 5]

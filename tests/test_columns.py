import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff, metrics, screening

MARKER = pd.Series(np.arange(60) / 10)
OUTCOME = MARKER > 2.9


def cross_validate(marker, outcome, **options):
    return screening.cross_validate(marker.to_frame("x"), outcome, model="logistic", **options)


PAIRED = [metrics.auc, cutoff.exact_posterior, cutoff.prepare_cohort, cross_validate]


@pytest.mark.parametrize("function", PAIRED)
@pytest.mark.parametrize(
    "columns",
    [
        (MARKER, OUTCOME.sample(frac=1, random_state=0)),
        (MARKER.drop(3), OUTCOME.drop(50)),  # each lost a different row to dropna
    ],
)
def test_misaligned_columns_are_refused(function, columns):
    with pytest.raises(InputError, match="same order"):
        function(*columns)


def test_unrelated_indexes_are_paired_by_position():
    assert metrics.auc(MARKER.rename(lambda row: f"patient {row}"), OUTCOME).value == 1


@pytest.mark.parametrize("function", PAIRED)
@pytest.mark.parametrize(
    "marker", [pd.to_datetime(MARKER, unit="D"), MARKER.astype(object).where(OUTCOME, "low")]
)
def test_dates_and_text_are_not_numbers(function, marker):
    with pytest.raises(InputError, match="numbers|numeric"):
        function(marker, OUTCOME)


def test_a_missing_nullable_outcome_is_named():
    with pytest.raises(InputError, match="outcome must be complete"):
        metrics.auc(MARKER, OUTCOME.astype("boolean").mask(MARKER == 1))


@pytest.mark.parametrize("dtype", ["float32", "Float32"])
def test_single_precision_results_stay_on_their_side_of_a_limit(dtype):
    table = cutoff.risk_table(MARKER.astype(dtype), OUTCOME, cutoff=2.9)
    assert table.confusion == metrics.Confusion(30, 0, 0, 30)
    results = pd.DataFrame({"tsh": [2, 2, 2], "ft4": [0.9, 1.7, None]}, dtype=dtype)
    state = screening.label_by_function_tests(results, limits=screening.PAPER_LIMITS["Wakayama"])
    assert state.dropna().tolist() == ["euthyroid", "euthyroid"]


def test_one_id_as_a_number_and_as_text_is_not_two_patients():
    ids = pd.Series([*range(30), *map(str, range(30))])
    with pytest.raises(InputError, match="all numbers or all text"):
        cross_validate(MARKER, OUTCOME, groups=ids)
    with pytest.raises(InputError, match="all numbers or all text"):
        cutoff.prepare_cohort(MARKER, OUTCOME, patient_ids=ids)

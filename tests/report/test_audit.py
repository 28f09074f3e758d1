"""Columns and rows that the reader passed over bring a caution if, and only if, they matter."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import intervals
from thyrolib.reading import read_export
from thyrolib.report.audit import audit, levels
from thyrolib.report.audit.covariates import covariates

N = 4000
RNG = np.random.default_rng(0)
Z, DRAW = RNG.normal(size=N), RNG.random(N)
HALF = RNG.random(N) < 0.5
AGES = RNG.integers(1, 90, N)
DAYS = pd.Timestamp("2023-01-01") + pd.to_timedelta(RNG.integers(0, 700, N), "D")


def results(z):
    return (16 * np.exp(0.15 * z)).round(1)


@pytest.fixture
def audited(tmp_path):
    def of(values, wide=False, options=None, **columns):
        layout = {"FT4": values} if wide else {"test": "FT4", "result": values}
        frame = pd.DataFrame({"patient_id": np.arange(N) + 1} | layout | columns)
        frame.to_csv(tmp_path / "a.csv", index=False)
        export = read_export(tmp_path / "a.csv", **(options or {}))
        test = export["FT4"]

        def fit(rows):
            return intervals.estimate(test.values[rows], censoring=test.censoring[rows])

        kept = np.flatnonzero(np.isfinite(test.values) & ~frame["patient_id"].duplicated())
        return audit(export, test, [(kept, fit(kept))], fit=fit)

    return of


@pytest.fixture
def cautions(audited):
    return lambda *arguments, **options: audited(*arguments, **options).cautions


MATTERING = {
    "an analyser": (HALF * 0.6, np.where(HALF, "Laite 2", "Laite 1")),
    "another test": (HALF * 5, np.where(HALF, 7101, 7102)),
    "a small site": ((DRAW < 0.08) * -1.2, np.where(DRAW < 0.08, "x", "")),
    "ages": ((AGES < 12) * 1.2, AGES),
    "ages with a unit": ((AGES < 12) * 1.2, [f"{age} v" for age in AGES]),
    "dates": ((DAYS > "2024-06") * 0.8, DAYS.strftime("%d.%m.%Y")),
    "imprecision": (HALF * Z * 1.5, HALF),
    "a little more imprecision": (HALF * Z * 0.3, HALF),
    "less imprecision": (HALF * Z * -0.25, HALF),
    "a bias that spares the lower limit": (HALF * 0.15 * (Z + 1.96), HALF),
    "a bias in the lower half": (HALF * 0.5 * np.minimum(Z, 0), HALF),
}


@pytest.mark.parametrize("kind", MATTERING)
def test_a_column_by_which_the_healthy_differ_is_named(cautions, kind):
    shift, column = MATTERING[kind]
    (caution,) = cautions(results(Z + shift), sarake=column, muu=RNG.integers(0, 9, N))
    assert caution.cause == "unused column" and '--by "sarake"' in caution and "muu" not in caution


def test_the_limit_that_moves_is_named(cautions):
    (caution,) = cautions(results(Z + (DRAW < 0.4) * 0.5 * np.maximum(Z, 0)), laite=DRAW < 0.4)
    assert "“True” (40% of them) the upper limit lies about 0." in caution and "higher" in caution


def test_a_tail_that_may_be_disease_or_a_bias_is_said_to_be_either(audited):
    values = results(Z + 3.5 * (np.where(HALF, 0.2, 0.05) > DRAW))
    ward = audited(values, osasto=HALF, muu=AGES)
    assert not ward.cautions and "by “osasto”. That was taken for disease" in ward.note
    (caution,) = audited(values, analyser=HALF).cautions
    assert "“analyser”" in caution and "cannot tell" in caution
    assert audited(results(Z), analyser=HALF, flag=Z > 1.96) == ([], "")


@pytest.mark.parametrize("factor", [12.872, 9])
def test_converted_results_are_checked_against_the_rest(cautions, factor):
    values = np.where(HALF, (results(Z) / factor).round(2), results(Z))
    found = cautions(values, unit=np.where(HALF, "ng/dL", "pmol/L"))
    assert ['--by "unit"' in caution for caution in found] == [True] * (factor == 9)


def test_a_large_export_is_judged_on_a_sample(cautions, monkeypatch):
    monkeypatch.setattr(levels, "MOST_SAMPLED", 1000)
    every_other = np.arange(N) % 2
    assert "“laite”" in cautions(results(Z + every_other), laite=every_other)[0]


def test_ages_under_a_foreign_heading_are_no_test_of_a_wide_export(cautions):
    (caution,) = cautions(results(Z + (AGES < 12) * 1.2), wide=True, ikä=AGES + DRAW.round(1))
    assert "“ikä”" in caution


def test_corrections_that_lost_to_the_results_that_they_replace(cautions):
    wrong = np.arange(N) % 2 == 0
    status = np.where(wrong, "mitätöity", "korjattu")
    (caution,) = cautions(results(Z + wrong), patient_id=np.arange(N) // 2 + 1, tila=status)
    assert "“tila”" in caution


@pytest.mark.parametrize("distance", [2.5, 3, 5])
def test_sick_wards_flags_and_copies_raise_no_alarm(cautions, distance):
    ill = np.where(AGES > 70, 0.45, 0.05) > DRAW
    values = results(Z + ill * distance)
    idle = {
        "osasto": np.where(AGES > 70, "teho", "muu"),
        "merkki": np.select([values < 12, values > np.where(HALF, 20, 22)], ["L", "H"], "N"),
        "poikkeava": (values < 12.5) | (values > 20.5),
        "ahdas": (values < 15.5) | (values > 19),
        "kopio": values / 12.87,
        "sija": values.argsort().argsort(),
    }
    assert cautions(values, **idle) == []


def test_a_ward_whose_mild_disease_misleads_the_fit_is_named(cautions):
    values = results(Z + 2 * (np.where(AGES > 70, 0.45, 0.05) > DRAW))
    (caution,) = cautions(values, osasto=np.where(AGES > 70, "teho", "muu"))
    assert "“teho”" in caution and "mild disease" in caution


def test_another_tests_flag_is_not_checked(cautions):
    others = {"TT4": results(Z) * 6, "TT4 flag": np.where(Z + 2 * DRAW > 2, "H", "")}
    assert cautions(results(Z), wide=True, **others) == []


def test_a_level_that_few_patients_share_is_not_quoted(cautions):
    who = np.where(DRAW < 0.1, "Quenby", "")
    options = {"columns": {"patient": "who"}}
    ids = np.where(DRAW < 0.1, 1, np.arange(N) + 2)
    (caution,) = cautions(results(Z + (DRAW < 0.1)), options=options, who=ids, note=who)
    assert "“note”" in caution and "Quenby" not in caution


@pytest.mark.parametrize(
    ("lost", "text", "named"),
    [
        (Z < -1.3, "nicht nachweisbar", "nicht nachweisbar=<LIMIT"),
        (Z > 1, 99999, "99999=<LIMIT"),
        ((Z < -1) & HALF, "alle 13.8", "alle 13.8=<LIMIT"),
        (DRAW < 0.3, "katso lausunto", "katso lausunto="),
        (Z < -1, "", "(empty)=<LIMIT"),
    ],
)
def test_results_lost_from_one_end(cautions, lost, text, named):
    values = np.where(lost, str(text), results(Z).astype(str))
    (caution,) = cautions(values)
    assert caution.cause == "lost results" and named in caution and f"{lost.sum():,}" in caution
    assert cautions(values, options={"means": {str(text) or "(empty)": ""}}) == []


@pytest.mark.parametrize(("share", "text"), [(0.1, "hyytynyt"), (0.3, "Haemolysed"), (0.6, "")])
def test_results_lost_at_random_raise_no_alarm(cautions, share, text):
    assert cautions(np.where(share > DRAW, text, results(Z).astype(str))) == []


def test_limits_in_a_column_of_remarks(cautions):
    values = np.where(Z < -0.5, np.nan, results(Z))
    (caution,) = cautions(values, huom=np.where(Z < -0.5, "<14.9", ""))
    assert '--column "comment=huom"' in caution


def test_a_code_that_stands_for_a_sign(cautions):
    values, codes = np.maximum(results(Z), 14), np.where(results(Z) < 14, 31, 30)
    (caution,) = cautions(values, op=codes)
    assert '--column "qualifier=op" --means "31=<"' in caution
    options = {"columns": {"qualifier": "op"}, "means": {"31": "<"}}
    assert cautions(values, options=options, op=codes) == []


WEEKS, CODES = (RNG.gamma(4, 4, N) + 4).round(1), RNG.binomial(8, 0.3, N) + 11
OLD = RNG.normal(68, 11, N).round()


@pytest.mark.parametrize(
    ("column", "shifted"), [(WEEKS, WEEKS < 14), (CODES, CODES == 13), (OLD, OLD > 70)]
)
def test_a_covariate_that_passes_for_a_test_is_checked(cautions, column, shifted):
    (caution,) = cautions(results(Z + 0.8 * shifted), wide=True, sarake=column)
    assert "“sarake”" in caution
    assert not cautions(results(Z), wide=True, sarake=column)


def test_tests_that_go_together_raise_no_alarm(cautions):
    related = 0.7 * Z + 0.7 * np.random.default_rng(1).normal(size=N)
    others = {"T4V": results(related), "Kok": results(related) * 7, "Hb (g/L)": 80 + 9 * related}
    assert not cautions(results(Z), wide=True, **others)


@pytest.mark.parametrize("error", [0, 1.5])
def test_corrections_of_results_that_keep_the_ordinary_status(cautions, error):
    row = np.arange(N)
    of = np.where(row < 3200, row, row - 3200)
    found = cautions(
        results(Z[of] + error * (row < 800)),
        patient_id=of + 1,
        tila=np.where(row < 3200, "valmis", "korjattu"),
    )
    assert ["“korjattu”" in caution for caution in found] == [True] * bool(error)


def test_t3_is_not_checked_against_routine_tests(save):
    frame = pd.DataFrame({"TSH": results(Z), "FT3": results(Z), "Hkr": (42 + 5 * Z).round(1)})
    export = read_export(save(frame.to_csv(index=False)))
    assert [covariates(export, export[test]) for test in ("TSH", "FT3")] == [["Hkr"], []]

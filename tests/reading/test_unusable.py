"""Rows that give no result are counted, and options say what they mean."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError
from thyrolib.reading import read_export

VALUES = np.random.default_rng(0).lognormal(0.3, 0.5, 1000).round(2)


@pytest.fixture
def read(tmp_path):
    """Read 1,000 results of TSH. Each column given replaces the first cells under its heading."""

    def export(first, **options):
        frame = pd.DataFrame(
            {"id": range(1, 1001), "test": "TSH", "result": VALUES, "unit": "mU/L"}
        )
        frame = frame.astype(object)
        for heading, cells in first.items():
            frame.loc[: len(cells) - 1, heading] = np.array(cells, object)
        frame.to_csv(tmp_path / "a.csv", index=False)
        return read_export(tmp_path / "a.csv", **options)

    return export


def left_out(analyte):
    assert sum(analyte.unusable.values()) == np.isnan(analyte.values).sum()
    return {reason: n for reason, n in analyte.unusable.items() if n}


@pytest.mark.parametrize(
    ("first", "reason", "n"),
    [
        ({"tila": ["Entered in error", "Cancelled", "Corrected"]}, "Cancelled, in error", 2),
        ({"Result status": ["W", "X", "F", "C"]}, "Cancelled, in error", 2),
        ({"result": [9999999]}, "A placeholder", 1),
        ({"result": [8888] * 600}, "A placeholder", 600),
        ({"result": [-1] * 50}, "A placeholder", 50),
        ({"result": [-0.3]}, "A stray negative", 1),
        ({"unit": ["pmol/L", "see note"]}, "In a stray unit", 2),
    ],
)
def test_what_is_no_result_is_counted(read, first, reason, n):
    tsh = read(first)["TSH"]
    ((found, count),) = left_out(tsh).items()
    assert (found[: len(reason)], count, tsh.problem) == (reason, n, "")
    np.testing.assert_array_equal(tsh.values[n:], VALUES[n:])


@pytest.mark.parametrize(
    "first",
    [
        {"status": ["W", "D", "M", "S"]},
        {"result": [100] * 10 + [25, 40, 62, 88]},
        {"result": list(-VALUES[:300])},
    ],
    ids=["marital status", "the assay's ceiling", "a negative test"],
)
def test_what_is_a_result_stays(read, first):
    assert left_out(read(first)["TSH"]) == {}


def test_a_status_counts_only_for_the_test_that_it_names(save):
    export = read_export(save("TSH,FT4,FT4 status\n1,15,cancelled\n2,16,final\n"))
    assert [np.isnan(analyte.values).sum() for analyte in export.analytes] == [0, 1]


def test_a_stray_unit_does_not_become_that_of_the_rest(read):
    tsh = read({"unit": ["mg/L"] + [""] * 999})["TSH"]
    assert (tsh.unit, left_out(tsh)) == ("", {"In a stray unit": 1})


@pytest.mark.parametrize(
    ("first", "options"),
    [
        ({"result": ["Ej påvist"]}, {"means": {"ej påvist": "<0.2"}}),
        ({"result": ["Ej påvist"]}, {"means": {"TSH:Ej påvist": "<0,2"}}),
        ({"result": ["alle 0.2"]}, {"means": {"alle": "<"}}),
        ({"result": ["0.2 alla"]}, {"means": {"alla": "<"}}),
        ({"result": ["nil"]}, {"usual_means": {"nil": "<0.2", "absent": "<1"}}),
        ({"result": [777]}, {"means": {"777": "<0.2"}}),
        ({"result": [""]}, {"means": {"(empty)": "<0.2"}}),
        ({"result": [""], "huom": ["<0.2"]}, {"columns": {"comment": "huom"}}),
        ({"result": [0.2], "op": [3]}, {"columns": {"qualifier": "op"}, "means": {"3": "<"}}),
    ],
)
def test_options_say_what_a_lost_result_was(read, first, options):
    tsh = read(first, **options)["TSH"]
    assert (tsh.values[0], tsh.censoring[0], tsh.steps[0], left_out(tsh)) == (0.2, -1, 0.1, {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"means": {"absent": "<1"}}, "in no result"),
        ({"means": {"x": "small"}}, "Give a result"),
        ({"sex_codes": {"1": "M"}}, "no effect"),
        ({"pregnant_codes": ["1"]}, "no effect"),
        ({"columns": {"age_unit": "other"}}, "no effect"),
        ({"columns": {"value": None, "test": "test"}}, "no effect"),
        ({"columns": {"sex": "other", "age": "other"}}, "no effect"),
        ({"columns": {"sex": "blank"}}, "is empty"),
        ({"columns": {"qualifier": "other"}}, "no known sign"),
        ({"columns": {"status": "other"}}, "no known one"),
        ({"columns": {"second_value": "other"}}, "its numbers are not"),
    ],
)
def test_an_option_with_no_effect_is_an_error(read, options, message):
    with pytest.raises(InputError, match=message):
        read({"other": [70] * 1000, "blank": [""]}, **options)


def test_rounding_widths_follow_each_cell_and_its_unit(save):
    export = read_export(save("test,result,unit\nFT4,15.0,pmol/L\nFT4,16,pmol/L\nFT4,1.25,ng/dL\n"))
    np.testing.assert_allclose(export["FT4"].steps, [0.1, 1, 0.12872])


@pytest.mark.parametrize("words", [("Final", "Corrected"), ("F", "C")])
def test_a_correction_replaces_its_own_samples_result(save, words):
    text = """id,date,status,TSH,FT4
1,2024-01-31,{0},9.5,14.5
1,2024-01-31,{1},1.5,
1,2024-02-15,{0},2.5,15.5
2,2024-01-31,{0},3.5,16.5
"""
    export = read_export(save(text.format(*words)))
    np.testing.assert_array_equal(export["TSH"].values, [np.nan, 1.5, 2.5, 3.5])
    np.testing.assert_array_equal(export["FT4"].values, [14.5, np.nan, 15.5, 16.5])


def test_a_comment_gives_the_sign_of_a_result_that_is_its_limit(read):
    tsh = read({"result": [0.01, 0.5], "comment": ["<0.01", "<0.01"]})["TSH"]
    assert tsh.values[:2].tolist() == [0.01, 0.5] and tsh.censoring[:2].tolist() == [-1, 0]

"""Cells become numbers, dates, ages, sex and flags, or the doubt is named."""

import numpy as np
import pytest

from thyrolib import InputError
from thyrolib.reading import conversion_factor, known_test, read_table, split_unit


@pytest.fixture
def column(save):
    def read(*cells, heading="x", **options):
        rows = [f"{number}\t{cell}" for number, cell in enumerate(cells)]
        return read_table(save("\n".join([f"id\t{heading}", *rows]) + "\n"), **options)

    return read


@pytest.mark.parametrize(
    ("cell", "value", "side"),
    [
        ("<0.01", 0.01, -1),
        ("> 100", 100, 1),
        ("≤0.5", 0.5, -1),
        (">=7", 7, 1),
        ("<.02", 0.02, -1),
        ("LESS THAN 10", 10, -1),
        ("GREATER THAN 30, DILUTION AVAILABLE UPON REQUEST", 30, 1),
        ("5.2 H", 5.2, 0),
        ("0.1L", 0.1, 0),
        ("5.2*", 5.2, 0),
        ("5.2 mIU/L", 5.2, 0),
        ("1,234.5", 1234.5, 0),
        ("1\u00a0234", 1234, 0),
        ("1'234", 1234, 0),
        ("1.5E-03", 0.0015, 0),
        ("−2", -2, 0),
        ("１．５", 1.5, 0),
        ('="1.5"', 1.5, 0),
    ],
)
def test_spellings_of_a_result(column, cell, value, side):
    found = column("0.5", cell).numbers("x")
    assert (found.values[1], found.censoring[1], found.texts) == (value, side, {})


@pytest.mark.parametrize("cell", ["3-5", "1:40", "<1:40", "2+", "1.2.3", "01.May", "inf", "5 to 7"])
def test_what_only_looks_like_a_number_is_text(column, cell):
    found = column("0.5", cell, "NA", "").numbers("x")
    assert np.isnan(found.values[1:]).all()
    assert found.texts == {cell: 1}


@pytest.mark.parametrize(
    ("cells", "decimal", "first"),
    [
        (["1,435", "0,435"], None, 1.435),
        (["1,435", "2.5"], None, 1435),
        (["1.435", "2,5"], None, 1435),
        (["1.435", "2.100"], None, 1.435),
        (["1,435", "980"], ".", 1435),
        (["1,435", "980"], ",", 1.435),
    ],
)
def test_the_decimal_mark_is_settled_by_the_column_or_the_option(column, cells, decimal, first):
    assert column(*cells, decimal=decimal).numbers("x").values[0] == first


@pytest.mark.parametrize(
    ("cells", "decimal"),
    [(["1,435", "2,100"], None), (["1.435", "980"], None), (["0,4", "0.5"], None), (["0,4"], ".")],
)
def test_an_unsettled_decimal_mark_stops(column, cells, decimal):
    with pytest.raises(InputError, match="--decimal") as error:
        column(*cells, decimal=decimal).numbers("x")
    assert "'x'" in str(error.value)


def test_other_columns_can_settle_the_decimal_mark(save):
    table = read_table(save("TSH;FT3;B12\n0,5;4,512;1.435\n1,2;5,100;980\n"))
    assert (table.numbers("FT3").values[0], table.numbers("B12").values[0]) == (4.512, 1435)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-31 14:30:00",
        "2024-03-31T14:30:00.000+02:00",
        "31.03.2024 14:30",
        "31/3/24 14:30",
        "3/31/2024 2:30 PM",
        "31-Mar-2024 14:30",
        "31MAR2024:14:30:00",
        "March 31, 2024 2:30 pm",
        "2024/03/31 14:30",
        "20240331 14:30",
        "45382.6041666667",
    ],
)
def test_spellings_of_a_date(column, cell):
    assert column(cell, "").dates("x").astype(str).tolist() == ["2024-03-31T14:30:00", "NaT"]
    assert str(column(cell).dates("x")[0]) == "2024-03-31T14:30:00"


def test_day_or_month_first_is_never_guessed(column):
    with pytest.raises(InputError, match="'x' is ambiguous.*--date-order"):
        column("01/02/2024", "03/04/2024").dates("x")
    with pytest.raises(InputError, match="ambiguous"):
        column("01/02/2024", "13/02/2024", "02/13/2024").dates("x")
    with pytest.raises(InputError, match="ambiguous"):
        column(*(f"24-03-{day:02}" for day in range(1, 29))).dates("x")
    assert column("01/02/2024", date_order="mdy").dates("x")[0] == np.datetime64("2024-01-02")
    assert column("01/02/2024", "13/02/2024").dates("x")[0] == np.datetime64("2024-02-01")
    with pytest.raises(InputError, match="not a date"):
        column("soon", "later").dates("x")


def test_ages(column):
    ages = column("45", "045Y", "18 mo", ">89", "90+", "999", "-1", "old", "").ages("x")
    np.testing.assert_array_equal(ages.years, [45, 45, 1.5, 89, 90, *[np.nan] * 4])
    assert ages.impossible.tolist() == [False] * 5 + [True] * 3 + [False]
    assert column("540", heading="Age (months)").ages("Age (months)").years[0] == 45
    with pytest.raises(InputError, match="months or days"):
        column(*range(200, 900, 10)).ages("x")


def test_age_from_birth_date_turns_on_the_birthday(save):
    table = read_table(
        save("dob,date\n14/03/06,2024-03-13\n14/03/06,2024-03-14\n20/01/45,2024-03-14\n")
    )
    assert table.ages_from_birth("dob", table.dates("date")).years.tolist() == [17, 18, 79]


def test_sex(column):
    assert column("M", "male", " Female", "f", "U", "").sex("x").codes.tolist() == [
        1,
        1,
        0,
        0,
        -1,
        -1,
    ]
    for cells in (["1", "2"], ["H", "M"]):  # hombre and mujer
        with pytest.raises(InputError, match="'x' gives sex as.*--sex-codes"):
            column(*cells).sex("x")
    assert "".join(column("1.0", "2").sex("x", codes={"1": "female", "2": "M"})) == "FM"


def test_flags(column):
    found = column("Yes", "no", "TRUE", "0", "unknown", "").flags("x")
    np.testing.assert_array_equal(found, [1, 0, 1, 0, np.nan, np.nan])
    with pytest.raises(InputError, match="must say yes or no"):
        column("1", "2").flags("x")
    assert column("1", "2", "3").flags("x", yes=[2, 3]).tolist() == [0, 1, 1]
    with pytest.raises(InputError, match="holds only"):
        column("term", "preterm").flags("x", yes="pretrem")


def test_ids_stay_text(column):
    numbers = column("007", "7", "007", "", "ab", "AB").serial_numbers("x")
    assert numbers[0] == numbers[2] != numbers[1]
    assert (numbers[3], numbers[4]) == (-1, numbers[5])
    with pytest.raises(InputError, match="shortened"):
        column("1.23457E+11").serial_numbers("x")


def test_names_and_units():
    assert {known_test(name) for name in ("ft4", "Free T4", "Thyroxine (T4), Free")} == {"FT4"}
    assert [known_test(name) for name in ("TSH receptor", "T3 uptake", "TSH (urine)")] == [None] * 3
    assert split_unit("Thyroxine (T4)") == ("Thyroxine (T4)", "")
    assert split_unit("Free T4 [ng/dL]") == ("Free T4", "ng/dL")
    assert split_unit("ft4_pmol_l") == ("ft4", "pmol/l")
    for one, other in [("μIU/mL", "mU/L"), ("ng/mL", "mcg/L"), ("K/uL", "x10^9/L")]:
        assert conversion_factor("any", one, other) == 1
    assert conversion_factor("any", "10^9/L", "10^12/L") == 0.001
    assert conversion_factor("TSH", "ng/dL", "pmol/L") is None
    assert conversion_factor("TT4", "ug/dL", "nmol/L") == pytest.approx(1e4 / 776.87, rel=1e-4)
    assert conversion_factor("FT3", "pg/mL", "pmol/L") == pytest.approx(1e3 / 650.97, rel=1e-4)


def test_ages_of_infants_and_from_a_year_of_birth(save):
    table = read_table(
        save("dob,yob,date\n2024-03-07,2024,2024-03-14\n2006-01-01,2006,2024-03-14\n")
    )
    dates = table.dates("date")
    assert table.ages_from_birth("dob", dates).years.tolist() == [7 / 365.25, 18]
    assert table.ages_from_birth("yob", dates).years.tolist() == [0, 17]

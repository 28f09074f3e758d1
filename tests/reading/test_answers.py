import numpy as np
import pytest

from thyrolib import InputError, reading


@pytest.fixture
def flags(save):
    """Read cells, given with "|" between them, as a string of 1, 0 and ? for no answer."""

    def read(cells, **options):
        cells = cells.split("|")
        rows = [f"{number};{cell}" for number, cell in enumerate(cells * 25, 1)]
        found = reading.read_table(save("\n".join(["id;answer", *rows]))).flags("answer", **options)
        return "".join("?" if np.isnan(each) else f"{each:g}" for each in found[: len(cells)])

    return read


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("36|37|38|36,9|", {"yes": "<37"}, "1001?"),
        ("36|37|38", {"yes": "≤ 37"}, "110"),
        ("36|37|38", {"yes": ">=37 weeks"}, "011"),
        ("36+6|37+0|<28|>42|35 weeks", {"yes": "<37"}, "10101"),
        ("<37|>=37|≥37", {"yes": "<37"}, "100"),
        ("<37 weeks|37 weeks or more", {"yes": "<37 weeks"}, "10"),
        ("30|40|99|0", {"yes": "<37", "unknown": [99, 0]}, "10??"),
        ("30|40|77", {"yes": "<37", "no": ">=37", "unknown": ">45"}, "10?"),
        ("2400|3000|4600", {"yes": ["<2500", ">4500"]}, "101"),
        ("-3|-1|1|2", {"yes": "<-2"}, "1000"),
        ("+ve|-ve|+VE", {"yes": "+ve"}, "101"),
        ("+ve|-ve", {"yes": "-ve"}, "01"),
        ("+ve|−ve", {}, "10"),
        ("TPO+|TPO-|tpo +", {"yes": "TPO+"}, "101"),
        ("TPO +ve|TPO-ve", {"yes": "TPO -ve"}, "01"),
        ("1|-1|1.0", {"yes": 1}, "101"),
        ("+|-|", {}, "10?"),
        ("x||X|NA", {}, "101?"),
        ("x|", {"yes": "x"}, "10"),
        ("yes|no|-||None|\\N", {}, "10????"),
        ("yes|", {"no": ""}, "10"),
        ("Yes|Y|no|N", {"yes": "yes"}, "1100"),
        ("Yes|Y|no|N", {"yes": "no"}, "0011"),
        ("Pre-term|preterm|Term|unknown", {"yes": "preterm"}, "110?"),
        ("Preterm|None", {"yes": "preterm"}, "10"),
        ("Preterm|Term|Lost", {"yes": "preterm", "unknown": "lost"}, "10?"),
        ("yes|no|Lost", {"unknown": "lost"}, "10?"),
        ("1|2|3", {"yes": 1, "no": ...}, "100"),
        ("1|2", {"yes": 2}, "01"),
        ("是|否|はい|なし", {}, "1010"),
        ("✓|✗", {}, "10"),
        ("✓|x", {"yes": "✓"}, "10"),
        ("0|1|2|3|4|5", {"yes": ">1"}, "001111"),
        ("28|33|36|38|41|99|-9", {"yes": "<37", "unknown": [99, -9]}, "11100??"),
        ("1|3|5|7|9|99", {"yes": [">6", 99]}, "000111"),
        ("Preterm|Preterm|Term||", {"yes": "preterm", "unknown": ""}, "110??"),
        ("Preterm|Term|Term|||", {"yes": "preterm"}, "100???"),
        ("0|1", {"yes": 0}, "10"),
        ("1234567|1234568", {"yes": 1234567}, "10"),
    ],
)
def test_answers_are_read_as_meant(flags, cells, options, expected):
    assert flags(cells, **options) == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("Preterm|Term|Lost to follow-up", {"yes": "Preterm"}, "Lost to follow-up"),
        ("Preterm|Term|Stillbirth", {"yes": "Preterm", "no": "Term"}, "holds 'Stillbirth', "),
        ("Preterm|Lost to follow-up|", {"yes": "Preterm"}, "Lost to follow-up"),
        ("Yes|No|Moved away", {"yes": "Yes"}, "holds 'Moved away', "),
        ("0|1|9", {"yes": 1}, "holds '9'.*data row 3"),
        ("0|1|2", {"yes": 2}, "'0', '1'"),
        ("30|40|miscarriage", {"yes": "<37"}, "miscarriage"),
        ("30|33|miscarriage", {"yes": "<37"}, "miscarriage"),
        ("30|40|<39", {"yes": "<37"}, "<39"),
        ("30|37|40", {"yes": "<37", "no": ">37"}, "'37'"),
        ("30|37|40", {"yes": "<=37", "no": ">=37"}, "one meaning"),
        ("2400|3000", {"yes": "<2,500"}, "thousands"),
        ("38|40", {"yes": "<37"}, "holds only"),
    ],
)
def test_a_value_of_doubtful_meaning_stops_the_run(flags, cells, options, message):
    with pytest.raises(InputError, match=message):
        flags(cells, **options)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("28|33|36|38|41|99", {"yes": "<37"}, "'99', far from"),
        ("28|33|36|38|41|0|-9", {"yes": "<37", "unknown": 0}, "'-9', far from"),
        ("✓|x", {}, "must say yes or no"),
        ("Preterm|Preterm|Stillbirth||", {"yes": "preterm"}, "'Stillbirth'"),
    ],
)
def test_what_may_be_no_answer_or_either_is_not_guessed(flags, cells, options, message):
    with pytest.raises(InputError, match=message):
        flags(cells, **options)

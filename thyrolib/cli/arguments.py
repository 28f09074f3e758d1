"""Options that every command shares: ``NAME=VALUE`` pairs, and those of `read_export`."""

import argparse
from typing import Any


class Pairs(argparse.Action):
    """Gathers ``KEY=VALUE`` options into a dictionary, converting each value with ``const``."""

    def split(self, text: str) -> list[str]:
        return [text]

    def __call__(self, parser: Any, namespace: Any, text: Any, option: Any = None) -> None:
        pairs = vars(namespace).setdefault(self.dest, {})
        for pair in self.split(text):
            key, equals, value = (part.strip() for part in pair.partition("="))
            try:
                if not (key and equals) or key in pairs:
                    raise ValueError
                pairs[key] = (self.const or str)(value)
            except ValueError:
                parser.error(f"{option} takes {self.metavar}, once for each name, got {text!r}")


class _PairsWithCommas(Pairs):
    def split(self, text: str) -> list[str]:
        return text.split(",")


def add_reading_options(command: argparse.ArgumentParser) -> None:
    """Each option is stored under the name of its argument in `read_export`."""
    add = command.add_argument_group("reading the file").add_argument
    add(
        "--column",
        dest="columns",
        action=Pairs,
        metavar="ROLE=HEADING",
        help="name a column: patient, sex, age, age_unit, birth_date, date, pregnant, test, code, "
        "specimen, value, second_value, comment, qualifier, unit or status; ROLE= means none",
    )
    add("--test", dest="tests", action="append", metavar="TEST", help="fit only this; repeatable")
    add("--rename", action=Pairs, metavar="OLD=NEW", help="give a test another name")
    add("--catalogue", metavar="FILE", help="a table of test codes and their names")
    add("--unit", dest="units", action=Pairs, metavar="TEST=UNIT", help="the unit to report in")
    add("--sex-codes", action=_PairsWithCommas, metavar="CODE=SEX", help="such as 1=M,2=F")
    add(
        "--pregnant-codes",
        type=lambda text: text.split(","),
        metavar="CODES",
        help="the values that mean pregnant, such as 1",
    )
    add(
        "--means",
        action=Pairs,
        metavar="TEXT=MEANING",
        help='what a text or code among the results stands for, such as "Not detected=<9"',
    )
    add("--encoding", metavar="NAME", help="the code page of a text file, such as gbk or cp1251")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", metavar="MARK", help="'.' or ',', if the numbers leave it in doubt")
    add("--date-order", metavar="ORDER", help="dmy, mdy or ymd, if the dates leave it in doubt")

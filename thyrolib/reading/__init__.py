"""The one reader of users' files, for the library, the chapters and the command."""

from thyrolib.reading.export.analyte import Analyte
from thyrolib.reading.export.assembly import read_export
from thyrolib.reading.export.result import Export
from thyrolib.reading.names import known_test
from thyrolib.reading.table import Numbers, Table, read_table
from thyrolib.reading.values.ages import Ages
from thyrolib.units import conversion_factor, split_unit

__all__ = [
    "Ages",
    "Analyte",
    "Export",
    "Numbers",
    "Table",
    "conversion_factor",
    "known_test",
    "read_export",
    "read_table",
    "split_unit",
]

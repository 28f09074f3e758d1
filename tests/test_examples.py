import runpy
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "data"
EXAMPLES = runpy.run_path(str(DATA / "make_examples.py"))["EXAMPLES"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_export_is_what_its_function_makes(name):
    assert (DATA / name).read_bytes().splitlines() == EXAMPLES[name]().splitlines()

"""A first run: with empty or unwritable caches, without a compiler, or on the wrong Python."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
fault = runpy.run_path(str(ROOT / ".ci/check_python.py"))["fault"]


def run_python(*arguments, home, cwd=ROOT, **variables):
    """Run with this home folder, and none of the settings that move a cache out of it."""
    moved = ("XDG_", "NUMBA_", "MPLCONFIGDIR", "PYTENSOR", "IPYTHONDIR")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(moved)}
    environment = kept | {"HOME": str(home), "PYTHONPATH": str(cwd)} | variables
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def unwritable(tmp_path):
    """A copy of the package and a home, with files where caches would go. That stops root too."""
    package = tmp_path / "thyrolib"
    shutil.copytree(ROOT / "thyrolib", package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    return {"home": tmp_path / "home", "cwd": tmp_path}


def test_the_command_needs_no_cache(unwritable, tmp_path):
    export = ROOT / "data/intervals_export.csv"
    run_python("-m", "thyrolib", "intervals", export, "--out", "results", **unwritable)
    assert (tmp_path / "results/report.html").exists()


def test_sampling_needs_no_cache_and_no_compiler(unwritable):
    code = """
from thyrolib import cutoff, notebook, screening
import catboost, shap
women = cutoff.simulate_scenario("Step")
model = cutoff.step_model(exact := cutoff.exact_posterior(women.tsh, women.preterm))

import pymc as pm
def sample(*arguments, step, real=pm.sample, **options):
    print(type(step.logp.maker.linker).__name__)
    return real(*arguments, step=step, **options)
pm.sample = sample
cutoff.sample_model(model, exact, draws=20, chains=2).summary()
"""
    assert run_python("-c", code, PYTENSOR_FLAGS="cxx=", **unwritable).stdout == "NumbaLinker\n"


def test_pymc_and_arviz_load_quietly_after_setup(tmp_path):
    code = "from thyrolib.notebook import setup; setup(); import arviz, pymc"
    said = run_python("-c", code, home=tmp_path, PATH="").stderr  # no compiler is found
    assert [line for line in said.splitlines() if "font cache" not in line] == []


def test_chapters_import_pymc_and_arviz_only_after_setup():
    for path in ROOT.glob("notebooks/*/*.ipynb"):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code")
        before = code.partition("\nsetup()")[0]
        assert not re.search(r"(import|from) (pymc|arviz|pytensor)", before), path.name


@pytest.mark.parametrize(
    ("python", "remedy"),
    [
        (((3, 10), "linux", "x86_64"), "PYTHON="),
        (((3, 15), "linux", "x86_64"), "PYTHON="),
        (((3, 14), "linux", "x86_64", True), "free-threaded"),
        (((3, 13), "darwin", "x86_64"), "Apple silicon"),
        (((3, 13), "win32", "arm64"), "x64 Windows"),
    ],
)
def test_an_unsupported_python_is_told_the_remedy(python, remedy):
    assert remedy in fault(*python)


@pytest.mark.skipif(not shutil.which("make"), reason="make is absent")
def test_make_stops_before_installing_on_an_unsupported_python(tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    (tmp_path / "future.py").write_text(
        "import platform, runpy, sys, sysconfig\n"
        "sys.version_info = (3, 15, 0)\n"
        "runpy.run_path(sys.argv[1], run_name='__main__')\n"
    )
    command = ["make", "book", f'PYTHON="{sys.executable}" future.py']
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert "needs Python 3.11 to 3.14, but this is 3.15" in done.stderr
    assert not (tmp_path / ".venv").exists()

"""The package's shape: which way imports run, and who owns what."""

import ast
import graphlib
import re
from importlib import import_module
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "thyrolib"
STUDIES = {"intervals", "screening", "cutoff"}
# What each part may import besides itself and the shared modules, which import no part.
ALLOWED = {
    "__main__": {"cli"},
    "cli": {"report", "reading", *STUDIES},
    "report": {"intervals", "reading"},
    **{study: {"reading"} for study in STUDIES},
    "notebook": {"reading", "report"},
    "reading": set(),
    "datasets": set(),
}
SOURCES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): (
        path.read_text(encoding="utf-8")
    )
    for path in PACKAGE.rglob("*.py")
}


def imported_by(module):
    names = set()
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                is_module = name.removeprefix("thyrolib.") in SOURCES
                names.add(name if is_module else node.module)
    return {name.removeprefix("thyrolib.") for name in names if name.startswith("thyrolib.")}


IMPORTS = {module: imported_by(module) for module in SOURCES}


def test_imports_run_from_the_command_to_the_shared_modules():
    crossings = {
        (module.partition(".")[0], other.partition(".")[0])
        for module, others in IMPORTS.items()
        for other in others
    }
    assert ("report", "intervals") in crossings
    backwards = {
        (part, other)
        for part, other in crossings
        if other in ALLOWED and other != part and other not in ALLOWED.get(part, ())
    }
    assert backwards == set()


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(SOURCES)


def test_no_estimator_imports_the_study_that_compares_them():
    users = {m for m, others in IMPORTS.items() if any("intervals.study" in o for o in others)}
    assert {m for m in users if not m.startswith("intervals.study")} == {"intervals"}


@pytest.mark.parametrize(
    ("call", "owner"),
    [
        ("default_rng(", "seeds"),
        ("njit(", "compiling"),
        ("open_csv(", "reading.files.parser"),
        ("to_numeric(", "columns"),
    ],
)
def test_one_module_owns(call, owner):
    def calls(source):
        return any(call in line and ">>>" not in line for line in source.splitlines())

    assert [module for module, source in SOURCES.items() if calls(source)] == [owner]


@pytest.mark.parametrize("part", [*sorted(STUDIES), "reading", "report", "datasets"])
def test_the_api_pages_show_every_public_name_once(part):
    pages = "".join(page.read_text("utf-8") for page in PACKAGE.parent.glob("book/api/*.md"))
    shown = " ".join(re.findall(rf"api:: thyrolib\.{part}\n([^`]*)", pages)).split()
    assert sorted(shown) == sorted(import_module(f"thyrolib.{part}").__all__)

"""The ``api`` directive: names of one module, each with its import, its result and its source."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

ROOT = Path(__file__).parents[2]


class Api(SphinxDirective):
    """``.. api:: thyrolib.intervals``, with names as its content, in the order to be shown."""

    required_arguments = 1
    has_content = True

    def run(self) -> list[nodes.Node]:
        module, lines = self.arguments[0], []
        for name in " ".join(self.content).split():
            lines += [f".. currentmodule:: {module}", "", *entry(module, name), ""]
        return self.parse_text_to_nodes(StringList(lines))


def entry(module: str, name: str) -> list[str]:
    member = inspect.unwrap(getattr(import_module(module), name))
    if inspect.isclass(member):
        # A result with private fields is never built by hand, so its signature says nothing.
        is_result = any(field.startswith("_") for field in inspect.signature(member).parameters)
        lines = [f".. autoclass:: {name}{'()' * is_result}", "   :members:"]
        if all(base.__module__.startswith("thyrolib") for base in member.__bases__):
            lines.append("   :inherited-members:")
        return lines
    if inspect.isfunction(member):
        return [f".. autofunction:: {name}"]
    return [f".. py:data:: {name}", "", f"   ``{member!r}``"]


def add_import_and_result(
    app: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]
) -> None:
    if what not in ("function", "class", "exception"):
        return
    module, _, short = name.rpartition(".")
    lines += ["", f":Import: ``from {module} import {short}``"]
    result = getattr(member, "__annotations__", {}).get("return") if what == "function" else None
    if result is not None and not any(line.startswith((":return", ":rtype")) for line in lines):
        ours = getattr(result, "__module__", "").startswith("thyrolib") and inspect.isclass(result)
        short = getattr(result, "__name__", str(result))
        part = ".".join(getattr(result, "__module__", "").split(".")[:2])
        lines.append(f":Returns: :py:class:`~{part}.{short}`" if ours else f":Returns: ``{short}``")
    lines.append("")


def join_attributes(
    app: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]
) -> None:
    """In ``:ivar low, high:``, Sphinx would take all before the last space for a type."""
    field = re.compile(r"^:(?:ivar|vartype) [^:]+")
    lines[:] = [field.sub(lambda names: names[0].replace(", ", ","), line) for line in lines]


def space_attributes(app: Sphinx, doctree: nodes.document) -> None:
    for names in doctree.findall(addnodes.literal_strong):
        names[:] = [nodes.Text(re.sub(r",\s*", ", ", names.astext()))]


def skip_foreign(
    app: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any
) -> bool | None:
    """Leave out the methods that scikit-learn writes into an estimator."""
    return (getattr(member, "__module__", None) or "").startswith("sklearn") or None


def link_to_source(app: Sphinx, config: Any) -> None:
    options = config.html_theme_options
    address = f"{options['repository_url']}/blob/{options['repository_branch']}"

    def resolve(domain: str, about: dict[str, str]) -> str | None:
        member = getattr(import_module(about["module"] or "thyrolib"), about["fullname"], None)
        member = inspect.unwrap(member)
        if not (inspect.isclass(member) or inspect.isfunction(member)):
            return None
        file = Path(inspect.getfile(member)).relative_to(ROOT).as_posix()
        return f"{address}/{file}#L{inspect.getsourcelines(member)[1]}"

    config.linkcode_resolve = resolve


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.linkcode")
    app.add_directive("api", Api)
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("config-inited", link_to_source)
    app.connect("autodoc-process-docstring", add_import_and_result, priority=900)
    app.connect("autodoc-process-docstring", join_attributes, priority=900)
    app.connect("doctree-read", space_attributes)
    return {"parallel_read_safe": True, "parallel_write_safe": True}

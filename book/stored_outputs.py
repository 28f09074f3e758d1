"""Execute the chapters that are committed with their outputs, and store or check those outputs."""

import argparse
import re
import sys
from itertools import zip_longest
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def shown_text(notebook: nbformat.NotebookNode) -> list[str]:
    """The lines that a notebook shows. Pixels differ between machines, so images are left out."""
    shown = []
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        data = output.get("data", {"text/plain": output.get("text", "")})
        shown += (data.get("text/html") or data.get("text/markdown") or data["text/plain"]).split(
            "\n"
        )
    return shown


def says_the_same(stored: str, fresh: str) -> bool:
    """Whether two lines differ only as processors do: by a last decimal, or by 1%."""
    old, new = NUMBER.split(stored), NUMBER.split(fresh)
    if old[::2] != new[::2]:
        return False
    for was, now in zip(old[1::2], new[1::2], strict=True):
        decimals = len(was.partition(".")[2])
        slack = max(1.5 * 10**-decimals, 0.01 * float(was)) if decimals else 0
        if abs(float(now) - float(was)) > slack:
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if stored outputs are stale")
    parser.add_argument("chapters", nargs="*", type=Path, help="by default, all that store outputs")
    arguments = parser.parse_args()
    check, chosen = arguments.check, [path.resolve() for path in arguments.chapters]
    stale = False
    for path in chosen or sorted(ROOT.glob("notebooks/*/*nhanes*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        stored, metadata = shown_text(notebook), dict(notebook.metadata)
        NotebookClient(notebook, timeout=600, record_timing=False).execute(cwd=path.parent)
        if not check:
            notebook.metadata = metadata
            nbformat.write(notebook, path)
            continue
        for was, now in zip_longest(stored, shown_text(notebook), fillvalue=""):
            if not says_the_same(was, now):
                print(f"{path.relative_to(ROOT)} is stale; run `make refresh`.\n- {was}\n+ {now}")
                stale = True
                break
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())

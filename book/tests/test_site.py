"""The built site, read in a real browser. Run with `make check-site`."""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import pytest
import yaml
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text())
CHAPTERS = [chapter for part in TOC["parts"] for chapter in part["chapters"]]
PAGES = [TOC["root"], *(page["file"] for c in CHAPTERS for page in [c, *c.get("sections", ())])]
REPOSITORY = yaml.safe_load((ROOT / "_config.yml").read_text())["repository"]
LEAKS = re.compile(
    r"\w+Warning|Traceback|\d+%\||it/s\]|site-packages|^(INFO|WARNING|ERROR)\b|Sampling \d+ chain"
    rf"|/(home|root|tmp|Users)/|{re.escape(str(ROOT))}|object at 0x|<(Axes|Figure)",
    re.MULTILINE,
)
# The side bars slide in, and the tables follow a frame later.
SETTLED = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    await frame();
    await Promise.allSettled(document.getAnimations().map(animation => animation.finished));
    for (let turn = 0; turn < 3; turn++) await frame();
}"""
CUT_OFF = """[...document.querySelectorAll("article *")]
    .filter(box => ["auto", "scroll"].includes(getComputedStyle(box).overflowX))
    .filter(box => box.scrollWidth > box.clientWidth + 2)
    .map(box => box.textContent.trim().slice(0, 60))"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which(os.environ.get("THYROLIB_BROWSER", "chromium"))
    assert executable, "Put Chromium on PATH, or name a Chrome-like browser in THYROLIB_BROWSER."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser, address):
    """Open a page at phone width; afterwards, fail on any console error or outside request."""
    page, problems = browser.new_page(viewport={"width": 390, "height": 844}), []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def open_page(name):
        assert page.goto(address + name).ok
        return page

    page.route(lambda url: not url.startswith(address), refuse)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield open_page
    page.close()
    assert problems == []


@pytest.mark.parametrize("name", PAGES)
def test_page_reads_cleanly(visit, name):
    page = visit(f"{name}.html")
    if formulas := page.locator("article .math").count():
        page.wait_for_function("window.MathJax?.startup?.promise")
        page.evaluate("MathJax.startup.promise")
        assert page.locator("article .math:has(mjx-container svg)").count() == formulas
        assert page.locator("[data-mjx-error]").count() == 0
    for image in page.locator("article img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert len(image.get_attribute("alt").split()) > 2, "alt text must describe the figure"
    assert LEAKS.search(page.locator("article").text_content()) is None
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 844})
        page.evaluate(SETTLED)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "too wide"
        assert page.evaluate(CUT_OFF) == [], f"cut off at {width} px"
    if name.startswith("notebooks/"):
        assert page.locator("article a.term").count() > 0
        assert re.match(r"\d+\. ", page.locator("article h1").text_content())
        assert page.locator(".cell_output :is(h2, h3)").count() == 0, "missing from Contents"


@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("notebooks/")])
def test_chapter_has_results_and_a_binder_link_to_itself(visit, name):
    page = visit(f"{name}.html")
    assert page.locator(".cell_output .output-caption").count() > 0
    link = urlparse(page.locator("a[href*='mybinder.org']").first.get_attribute("href"))
    assert link.path == f"/v2/gh{urlparse(REPOSITORY['url']).path}/{REPOSITORY['branch']}"
    assert parse_qs(link.query)["urlpath"] == [f"lab/tree/{name}.ipynb"]
    assert (ROOT / f"{name}.ipynb").is_file()


def test_search_finds_a_method(visit):
    page = visit("search.html?q=Bhattacharya")
    page.wait_for_selector("#search-results a[href*='indirect_methods']")
    assert page.locator("#search-results li").count() > 1


def test_contents_list_every_notebook():
    notebooks = {
        path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("notebooks/*/*.ipynb")
    }
    assert notebooks == {Path(name) for name in PAGES if name.startswith("notebooks/")}


@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("book/api/")])
def test_api_names_are_whole(visit, name):
    page = visit(f"{name}.html")
    assert not re.search(r",\) –", page.locator("article").text_content())
    for name in page.locator("article table code.xref").all():
        size = name.evaluate("name => parseFloat(getComputedStyle(name).fontSize)")
        assert name.bounding_box()["height"] < 2 * size, name.text_content()


def test_a_term_is_linked_only_in_its_own_sense(visit):
    def terms(name):
        return visit(f"notebooks/{name}.html").locator("article a.term").all_text_contents()

    assert "drift" in terms("intervals/11_own_data")
    assert "drift" not in terms("cutoff/02_mcmc")

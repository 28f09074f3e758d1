"""Link each glossary term to its definition where a chapter first uses it."""

import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

GLOSSARY = "book/glossary"
EVERYDAY_WORDS = {"Evidence", "Standard"}
# Elsewhere these words have other senses, as when a chain drifts or a model has a test set.
TERMS_OF_PART_I = {
    "Companion",
    "Direct method",
    "Drift",
    "Partitioning",
    "Placeholder",
    "Reference set, Test set",
    "Straight part",
}
# "Box-Cox transform" is also met as "Box-Cox scale", and "Youden's index" as "Youden threshold".
AFTER_A_NAME = r"('s \w+| transform| test| distance| value)$"
NO_LINKS_WITHIN = (nodes.reference, nodes.literal, nodes.math)


def spellings(term: str) -> re.Pattern[str]:
    """A term such as "BR (bias ratio)" or "PPV, NPV", in any of its forms."""
    forms = [re.sub(AFTER_A_NAME, "", part.strip()) for part in re.split(r"[,;()]", term)]
    either_case = (
        f"[{form[0].upper()}{form[0].lower()}]" + re.escape(form[1:]).replace(r"\ ", r"\s")
        for form in sorted(filter(None, forms), key=len, reverse=True)
    )
    return re.compile(rf"(?<![\w-])(?:{'|'.join(either_case)})s?(?![\w-])")


def anchor(term: str) -> str:
    return nodes.make_id(f"term {term}")


def link_terms(app: Sphinx, doctree: nodes.document, name: str) -> None:
    if name == GLOSSARY:
        for term in doctree.findall(nodes.term):
            term["ids"].append(anchor(term.astext()))
    if not name.startswith("notebooks/") and name != app.config.root_doc:
        return
    page = app.builder.get_relative_uri(name, GLOSSARY)
    prose = [text for text in doctree.findall(nodes.Text) if is_prose(text)]
    source = Path(app.env.doc2path(GLOSSARY)).read_text(encoding="utf-8")
    for term, meaning in re.findall(r"^(.+)\n: ((?:.+\n)+)", source, re.MULTILINE):
        in_its_sense = term not in TERMS_OF_PART_I or name.startswith("notebooks/intervals/")
        if in_its_sense and term not in EVERYDAY_WORDS:
            link = nodes.reference(refuri=f"{page}#{anchor(term)}", classes=["term"], internal=True)
            link["reftitle"] = " ".join(meaning.split())
            link_first_use(prose, spellings(term), link)


def link_first_use(prose: list[nodes.Text], term: re.Pattern[str], link: nodes.reference) -> None:
    for at, text in enumerate(prose):
        if found := term.search(text):
            link.append(nodes.Text(found[0]))
            before, after = nodes.Text(text[: found.start()]), nodes.Text(text[found.end() :])
            # By identity, since a paragraph may hold the same text twice.
            siblings = text.parent.children
            place = next(place for place, node in enumerate(siblings) if node is text)
            text.parent[place : place + 1] = [before, link, after]
            prose[at : at + 1] = [before, after]
            return


def is_prose(node: nodes.Node) -> bool:
    while node is not None and not isinstance(node, (nodes.paragraph, *NO_LINKS_WITHIN)):
        node = node.parent
    return isinstance(node, nodes.paragraph)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", link_terms)
    return {"parallel_read_safe": True, "parallel_write_safe": True}

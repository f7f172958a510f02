"""The manual's pages, parsed."""

from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]


def name_of(page):
    return page.name


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page):
    return [span for token in tokens(page) for span in token.children or ()]


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]

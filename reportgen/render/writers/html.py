"""Writes pages as HTML."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from markupsafe import Markup

from reportgen.render.addresses import element_id
from reportgen.render.blocks import Page, charts_in
from reportgen.render.charts.pictures import pictures
from reportgen.render.context import RenderContext
from reportgen.render.terms import GENERAL_TERMS
from reportgen.render.wording import printable
from reportgen.render.writers.glossary import Glossary
from reportgen.render.writers.templating import Templates
from reportgen.results.types import Results


def written_pages(
    pages: dict[str, Page], context: RenderContext, results: Results
) -> dict[str, bytes]:
    """Write each page as a file of its own, and return the contents by path."""
    write = _writer(list(pages.values()), context, results)
    return {path: write(page, False, []).encode() for path, page in pages.items()}


def written_together(
    pages: Sequence[Page], context: RenderContext, results: Results | None
) -> bytes:
    """Write one file that holds the first page, with the others after it."""
    write = _writer(pages, context, results)
    return write(pages[0], False, [Markup(write(page, True, [])) for page in pages[1:]]).encode()


def _writer(
    pages: Sequence[Page], context: RenderContext, results: Results | None
) -> Callable[[Page, bool, list[Markup]], str]:
    templates = Templates(context)
    sections = (section for page in pages for section in page.sections.values())
    blocks = (block for section in sections for block in section.blocks)
    drawn = pictures(charts_in(blocks), context)

    def write(page: Page, is_embedded: bool, appendix: list[Markup]) -> str:
        html = templates.render(
            page.template,
            page=page,
            results=results,
            is_embedded=is_embedded,
            appendix=appendix,
            glossary=Glossary([*GENERAL_TERMS, *page.terms], page.anchor),
            picture=lambda chart: Markup(drawn[chart.key()]),
            element_id=lambda name="": element_id(page.anchor, name),
            markdown=_description,
            description=_description(page.description) if page.description else "",
        )
        return printable(html.replace("\t", "    ").replace("\r\n", "\n"))

    return write


def _description(text: str) -> Markup:
    html = _markdown().render(text)
    # The page has one title, and the sections below it come next in rank.
    return Markup(re.sub(r"<(/?)h1>", r"<\1h2>", html))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    def image_as_link(renderer: Any, tokens: Any, place: int, *_: Any) -> str:
        """Link to an image, since showing it would ask another host or a missing file."""
        source, label = tokens[place].attrs["src"], tokens[place].content
        is_inline = source.startswith("data:")
        shape = '<img src="{}" alt="{}">' if is_inline else '<a href="{}">{}</a>'
        return str(Markup(shape).format(source, label or "image"))

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.add_render_rule("image", image_as_link)
    return parser

"""Writes `report.md`: the pages' tables as text, in an order that suits `git diff`."""

from collections.abc import Iterator

from reportgen.render.blocks import Page
from reportgen.render.pages.data_section import spec_section
from reportgen.render.pages.report_pages import dataset_page, model_page, overview_page
from reportgen.render.views import dataset_views
from reportgen.render.writers.markdown import Writer
from reportgen.results.types import Results

_WRITER = Writer()


def report_markdown(results: Results) -> str:
    """Write every page's text, with the models in the spec's order."""
    views = dataset_views(results, is_for_html=False)
    parts = [f"# {_WRITER.text(results.title)}"]
    level = 2
    if len(views) > 1:
        parts += _parts(overview_page(views), level, "datasets", "gates", "spec")
        level = 3
    for view in views:
        if len(views) > 1:
            parts.append(f"## {_WRITER.text(view.name)}")
        parts += _parts(dataset_page(view), level, "confusion", "spec")
        for model in view.models:
            parts.append(f"{'#' * level} Model {_WRITER.text(model.name)}")
            parts += _parts(model_page(model), level + 1, "gates", "findings")
    spec = spec_section(results)
    parts += [f"## {spec.title}", _WRITER.blocks(spec.blocks)]
    return "\n\n".join(parts) + "\n"


def _parts(page: Page, level: int, *said_elsewhere: str) -> Iterator[str]:
    yield _WRITER.text(page.subtitle)
    if page.verdict:
        yield _WRITER.text(page.verdict.text)
    for name, section in page.sections.items():
        if name not in said_elsewhere and (text := _WRITER.blocks(section.blocks)):
            yield f"{'#' * level} {section.title}\n\n{text}"

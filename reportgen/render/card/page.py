"""Lays out the model card, with as much detail as one page holds."""

from collections.abc import Iterator
from math import ceil, inf

from msgspec.structs import replace

from reportgen.render.addresses import HOME
from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Facts,
    Link,
    Page,
    Paragraph,
    Section,
    Table,
    filled,
    section,
)
from reportgen.render.card.gates import gates_section
from reportgen.render.card.subject import CardSubject, contributors
from reportgen.render.card.verdict import card_verdict
from reportgen.render.cells import count_cell, metric_cells, metric_columns
from reportgen.render.pages.data_section import row_counts
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted, exact, joined
from reportgen.results.types import BASELINE, Version

_LINES_BY_ROWS = {10: 58, 6: 60, 4: 66, 3: 74, 2: 82, 1: inf}
"""For each limit on a section's rows, the lines that the card may take: a fuller card first gives
up rows, and then also the size of its letters, which the page's script sets."""
_LINE_LETTERS = 120
_FEWEST_FIGURE_ROWS = 4
_MOST_METRICS = 6
_ALWAYS_SHOWN = ("Purpose", "Limits")


def card_page(views: list[DatasetView], version: Version | None) -> Page:
    """Lay out the card. Nothing is ever cut from the user's text, or from the failed gates."""
    subject = CardSubject(views)
    results, card = subject.results, subject.results.card
    passages = {
        "Purpose": card.purpose,
        "Users": card.users,
        "Limits": card.limits,
        "Data": card.data,
        "Owner": card.owner,
    }
    page = Page(
        template="model_card.html",
        title=f"Model card: {subject.name}",
        subtitle=results.title,
        verdict=card_verdict(subject),
        passages={
            label: text.strip() or "Not stated."
            for label, text in passages.items()
            if text.strip() or label in _ALWAYS_SHOWN
        },
        trail=[Link(results.title, views[0].addresses.href(views[0].page, HOME))],
    )
    figures, evidence = _figures(subject), {**_added(subject), "warnings": _warnings(subject)}
    for most, lines in _LINES_BY_ROWS.items():
        sections = {
            "gates": gates_section(subject, most),
            "figures": _shortened(figures, max(most, _FEWEST_FIGURE_ROWS)),
            **{name: _shortened(whole, most) for name, whole in evidence.items()},
            "data": section("Data and version", _facts(subject, version, most)),
        }
        page = replace(page, sections=filled(sections))
        if _page_lines(page) <= lines:
            break
    return page


def _figures(subject: CardSubject) -> Section:
    """Tabulate the first metrics on each set of rows; datasets with equal metrics share a table."""
    alike: dict[tuple[str, ...], list[ModelView]] = {}
    for model in subject.models:
        alike.setdefault(tuple(model.dataset.data.metrics), []).append(model)
    tables, width = [], _MOST_METRICS + 2
    for metrics, models in alike.items():
        view = models[0].dataset
        columns = [Column("Scored on", "text"), Column(view.rows_label), *metric_columns(view.data)]
        if models[1:]:  # Their datasets may differ in scale.
            columns = [replace(column, places=None) for column in columns]
        rows = [row[:width] for model in models for row in _figure_rows(subject, model)]
        tables.append(Table("", columns[:width], rows, note=_about_figures(len(metrics))))
    return section("Main figures", *tables)


def _about_figures(metrics: int) -> str:
    note = "The small figures are 95% intervals: the range in which each true score probably lies."
    more = metrics - _MOST_METRICS
    return f"{note} The report has {counted(more, 'more metric')}." if more > 0 else note


def _figure_rows(subject: CardSubject, model: ModelView) -> Iterator[list[Cell]]:
    view, result = model.dataset, model.result
    rows = view.data.rows.get("test", view.data.rows.get("all", 0))
    sets = [(view.rows.partition(" ")[2], rows, result.metrics)]
    sets += [(f"set {name}", own.rows, own.metrics) for name, own in result.external.items()]
    if (baseline := view.model(BASELINE)) and model.name != BASELINE and not subject.views[1:]:
        sets.append(("baseline, for comparison", rows, baseline.result.metrics))
    for label, size, estimates in sets:
        name = Cell(subject.about(view.name, label))
        yield [name, count_cell(size), *metric_cells(view.data, estimates)]


def _added(subject: CardSubject) -> dict[str, Section]:
    """Join what the task and the analyses add, over all datasets."""
    added: dict[str, Section] = {}
    for model in subject.models:
        for sections in contributors(model):
            for name, found in sections.for_card(model).items():
                blocks = added.setdefault(name, Section(found.title, [])).blocks
                blocks += (_of_dataset(subject, model, block) for block in found.blocks)
    return added


def _of_dataset(subject: CardSubject, model: ModelView, block: Block) -> Block:
    if isinstance(block, Paragraph):
        return replace(block, text=subject.about(model.dataset.name, block.text))
    assert isinstance(block, Table), "A card holds only paragraphs and tables."
    rows = [
        [replace(first, text=subject.about(model.dataset.name, first.text)), *others]
        for first, *others in block.rows
    ]
    return replace(block, rows=rows)


def _warnings(subject: CardSubject) -> Section:
    """List the findings that neither the verdict nor another section gives."""
    paragraphs = []
    for model in subject.models:
        given = {code for sections in contributors(model) for code in sections.findings_on_card}
        paragraphs += [
            Paragraph(subject.about(model.dataset.name, finding.message))
            for finding in model.dataset.data.findings
            if finding.model in (None, model.name)
            and not (finding.is_urgent or finding.code in given)
        ]
    return section("Warnings", *paragraphs)


def _facts(subject: CardSubject, version: Version | None, most: int) -> Facts:
    facts = []
    for model in subject.models[:most]:
        view, data = model.dataset, model.dataset.data
        target = f", predicting {data.target}" if data.target else ""
        kind = model.result.label
        if threshold := model.result.threshold:
            if threshold.by_label:
                kind += ", with a threshold for each label"
            else:
                kind += f", flagging scores from {exact(threshold.value)}"
            kind += f" (tuned for {threshold.goal})" if threshold.goal else ""
            kind = subject.about(view.name, kind)
        rows = f"{view.rows_label}: {row_counts(data)} (fingerprint {data.fingerprint[:12]})."
        facts += [
            ("Model", f"{kind}."),
            ("Source", subject.about(view.name, f"{data.source}{target}. {rows}")),
        ]
    if further := [model.dataset.name for model in subject.models[most:]]:
        facts.append(("Also", joined(further, 12)))
    built = f"reportgen {subject.results.libraries.get('reportgen', '')}".strip()
    tagged = "The latest build, which a later one may replace"
    if version:
        commit = f", commit {version.source}" if version.commit else ""
        tagged = f"{version.tag}, of {version.date[:10]}{commit}"
    return Facts([*dict.fromkeys(facts), ("Version", f"{tagged}. Scored with {built}.")])


def _shortened(whole: Section, most: int) -> Section:
    """Keep a section's first paragraphs, and the first rows of each kind of table below them."""
    paragraphs = [block for block in whole.blocks if isinstance(block, Paragraph)]
    tables: dict[tuple[Column, ...], Table] = {}
    for table in (block for block in whole.blocks if isinstance(block, Table)):
        tables.setdefault(tuple(table.columns), replace(table, rows=[])).rows.extend(table.rows)
    blocks: list[Block] = [*paragraphs[:most]]
    blocks += (replace(table, rows=table.rows[:most]) for table in tables.values())
    left_off = len(paragraphs[most:]) + sum(len(table.rows[most:]) for table in tables.values())
    if left_off:
        blocks.append(Paragraph(f"The full report has {left_off:,} more."))
    return replace(whole, blocks=blocks)


def _page_lines(page: Page) -> float:
    """Estimate how many lines a card takes in print."""
    texts = [*page.passages.values(), page.verdict.text if page.verdict else ""]
    lines = 7.0 + sum(_lines(line) for text in texts for line in text.splitlines())
    for own in page.sections.values():
        lines += 1 + sum(map(_block_lines, own.blocks))
    return lines


def _block_lines(block: Block) -> float:
    if isinstance(block, Table):
        rows = (" ".join(f"{cell.text} {cell.note}" for cell in row) for row in block.rows)
        return 2 + 1.2 * sum(map(_lines, rows)) + _lines(block.note) + len(block.reasons)
    if isinstance(block, Facts):
        return sum(_lines(text) for _, text in block.pairs)
    return _lines(block.text) if isinstance(block, Paragraph) else 0


def _lines(text: str) -> int:
    return ceil(len(text) / _LINE_LETTERS)

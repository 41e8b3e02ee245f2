"""Lays out the pages of a report: its overview, each dataset's, and each model's."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec.structs import replace as amended

from reportgen.render.addresses import CARD, HISTORY, HOME, Addresses
from reportgen.render.blocks import (
    Link,
    Page,
    Paragraph,
    Section,
    VersionNote,
    filled,
    folded_if_long,
    section,
    side_by_side,
)
from reportgen.render.card.page import card_page
from reportgen.render.histories import LatestVersion
from reportgen.render.pages import data_section, model_tables, score_tables, top_box
from reportgen.render.pages.fold_figures import fold_rows_figure, fold_scores_figure
from reportgen.render.sections import analysis_sections, subject, task_sections
from reportgen.render.terms import report_terms
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted
from reportgen.results.store import Report
from reportgen.results.types import Version

SITE_INDEX = "All reports"


def report_pages(
    report: Report,
    *,
    is_one_file: bool = False,
    version: Version | None = None,
    latest: LatestVersion | None = None,
) -> dict[str, Page]:
    """Lay out every page, by its path, the first page first."""
    results = report.results
    addresses = Addresses(len(results.datasets) > 1, is_one_file)
    views = [
        DatasetView(results, name, report.arrays[name], addresses) for name in results.datasets
    ]
    pages = {HOME: overview_page(views)} if addresses.has_overview else {}
    for view in views:
        path = addresses.path(view.name)
        pages[path] = dataset_page(replace(view, page=path))
        for name in view.data.models:
            path = addresses.path(view.name, name)
            model = replace(view, page=path).model(name)
            assert model is not None
            pages[path] = model_page(model)
    if not is_one_file:
        pages[CARD] = card_page([replace(view, page=CARD) for view in views], version)
    terms = report_terms(report)
    return {
        path: _placed(amended(page, terms=terms), path, addresses, version, latest)
        for path, page in pages.items()
    }


def _placed(
    page: Page,
    path: str,
    addresses: Addresses,
    version: Version | None,
    latest: LatestVersion | None,
) -> Page:
    """Add the links that lead out of the report."""
    if addresses.is_one_file:
        return amended(page, anchor=addresses.anchor(path))
    up = "../../" if version else ""
    related = [] if path == CARD else [Link("Model card", addresses.href(path, CARD))]
    subtitle = page.subtitle
    if version:
        related.append(Link("Latest build", addresses.href(path, up + HOME)))
        commit = f", commit {version.source}" if version.commit else ""
        subtitle = f"Version {version.tag} ({version.date[:10]}{commit}) · {subtitle}"
    elif latest and latest.is_current and path != CARD:
        subtitle = f"Version {latest.tag} · {subtitle}"
    note = None
    if text := _about_version(version, latest):
        folder = addresses.href(path, up + HISTORY).removesuffix(HISTORY)
        note = VersionNote(text, folder, version.tag if version else "")
        related.append(Link("History", addresses.href(path, up + HISTORY)))
    trail = [Link(SITE_INDEX, addresses.href(path, f"{up}../{HOME}")), *page.trail]
    return amended(page, trail=trail, related=related, subtitle=subtitle, version=note)


def _about_version(version: Version | None, latest: LatestVersion | None) -> str:
    if version:  # Its pages are never written again, so this must stay true.
        return f"This is the stored version {version.tag}. There may be newer ones."
    if latest is None:
        return ""
    if latest.is_current:
        return f"This is the latest build. It has the results of version {latest.tag}."
    return f"This is the latest build. It differs from the last stored version, {latest.tag}."


def overview_page(views: list[DatasetView]) -> Page:
    """Lay out the first page of a report on several datasets."""
    results = views[0].report
    summaries = [
        Paragraph(top_box.dataset_top_box(view).text, Link(view.name, view.href()))
        for view in views
    ]
    sections = {
        "overview": section("Models by dataset", score_tables.overview_table(views)),
        "datasets": section("Datasets", *summaries),
        "gates": section("Gates", *score_tables.gate_blocks(results.gates, names_datasets=True)),
        "spec": data_section.spec_section(results),
    }
    findings = [
        Link(f"{view.name}: {link.text}", link.href, tone=link.tone)
        for view in views
        if view.data.findings
        for link in top_box.finding_status(view.data.findings, view.href(section="findings"))
    ]
    return Page(
        template="overview.html",
        title=results.title,
        subtitle=counted(len(views), "dataset"),
        description=results.description,
        verdict=top_box.overview_top_box(views),
        status=top_box.gate_status(results.gates, "#gates") + findings,
        sections=filled(sections),
    )


def dataset_page(view: DatasetView) -> Page:
    """Lay out the page that compares a dataset's models."""
    results, is_home = view.report, not view.addresses.has_overview
    leaderboard = view.top_first(score_tables.leaderboard_table(view), "models")
    pending = score_tables.gates_for_diffs(
        [rule for rule in results.gate_rules if rule.dataset in (None, view.name)], view.data
    )
    folds = side_by_side([fold_scores_figure(view), fold_rows_figure(view)])
    sections = {
        "leaderboard": section("Leaderboard", *leaderboard),
        "gates": section("Gates", *score_tables.gate_blocks(view.gates, caption=pending)),
        "findings": section("Findings", *score_tables.finding_notices(view.data.findings)),
        **task_sections(view.data.task).for_report(view),
        "other_rows": section("Other sets of rows", *score_tables.other_rows_tables(view)),
        "folds": section(
            "Fold scores", folds, folded_if_long(score_tables.folds_table(view), "models")
        ),
        **_merged(analysis.for_report(view) for analysis in analysis_sections()),
        "data": section(
            "Data and method",
            data_section.data_facts(view),
            data_section.method_detail(view),
            data_section.classes_detail(view),
            data_section.columns_detail(view),
        ),
        "spec": data_section.spec_section(results) if is_home else Section("", []),
    }
    return Page(
        template="report.html",
        title=results.title if is_home else view.name,
        subtitle=subject(view),
        description=results.description if is_home else "",
        verdict=top_box.dataset_top_box(view),
        status=top_box.gate_status(view.gates, view.href(section="gates"))
        + top_box.finding_status(view.data.findings, view.href(section="findings")),
        sections=filled(sections),
        trail=[] if is_home else [_home_link(view)],
        models=_model_links(view),
    )


def model_page(model: ModelView) -> Page:
    """Lay out one model's page."""
    view, result = model.dataset, model.result
    gates = [gate for gate in view.gates if gate.model == model.name]
    findings = [finding for finding in view.data.findings if finding.model == model.name]
    sections = {
        "scores": section(
            "Scores",
            model_tables.scores_table(model),
            model_tables.standing_evidence(model),
            model_tables.folds_detail(model),
        ),
        "gates": section("Gates", *score_tables.gate_blocks(gates)),
        "findings": section("Findings", *score_tables.finding_notices(findings)),
        **task_sections(view.data.task).for_model(model),
        **_merged(analysis.for_model(model) for analysis in analysis_sections()),
        "pipeline": section("Pipeline", *model_tables.pipeline_blocks(model)),
    }
    dataset_link = [Link(view.name, view.href())] if view.addresses.has_overview else []
    return Page(
        template="model.html",
        title=model.name,
        subtitle=f"{result.label} · {subject(view)}",
        verdict=top_box.model_top_box(model),
        sections=filled(sections),
        trail=[_home_link(view), *dataset_link],
        models=_model_links(view),
    )


def _merged(groups: Iterable[dict[str, Section]]) -> dict[str, Section]:
    return {name: added for group in groups for name, added in group.items()}


def _home_link(view: DatasetView) -> Link:
    return Link(view.report.title, view.addresses.href(view.page, HOME))


def _model_links(view: DatasetView) -> list[Link]:
    return [Link(model.name, view.href(model.name), model.look) for model in view.models]

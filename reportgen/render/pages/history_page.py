"""Lays out a report's history: what each version changed, and the metrics over all of them."""

from collections.abc import Sequence

from reportgen.render.addresses import HOME, diff_path, version_page
from reportgen.render.blocks import (
    Block,
    Card,
    Cell,
    Column,
    Facts,
    Folded,
    Link,
    Page,
    Paragraph,
    Table,
    TopBox,
    filled,
    section,
    side_by_side,
)
from reportgen.render.cells import text_columns
from reportgen.render.histories import Comparison, StepSummary, Versions
from reportgen.render.pages.report_pages import SITE_INDEX
from reportgen.render.pages.score_tables import leader_score
from reportgen.render.pages.top_box import gate_status, report_top_box
from reportgen.render.pages.trends import timeline_of, trend_figure
from reportgen.render.terms import metric_term
from reportgen.render.views import DatasetView, dataset_views, model_looks
from reportgen.render.wording import counted
from reportgen.results.notation import DASH

_MOST_OPEN_ENTRIES = 5


def page_of_history(
    versions: Versions, steps: Sequence[StepSummary], to_last: Sequence[Comparison]
) -> Page:
    """Lay out the page. `steps` has an entry for each version but the first."""
    version, results = versions[-1]
    datasets = list(dict.fromkeys(name for _, each in versions[::-1] for name in each.datasets))
    trends: list[Block | None] = []
    for name in datasets:
        heading = Paragraph("", Link(name, "")) if len(datasets) > 1 else None
        trends += [heading, _trends(versions, name)]
    entries = [_entry(versions, place, step) for place, step in enumerate([None, *steps])]
    table = _leaders_table(versions, len(datasets) > 1)
    sections = {
        "versions": section("Versions", *_newest_first(entries)),
        "trends": section("Metrics over versions", *trends),
        "since": section("Against earlier versions", _since_table(versions, to_last)),
        "leaders": section("Leaders", *dataset_views(results)[0].top_first(table, "rows")),
    }
    latest = report_top_box(results)
    return Page(
        template="history.html",
        title=f"{results.title}: history",
        subtitle=counted(len(versions), "stored version"),
        verdict=TopBox(f"In {version.tag}, {latest.headline}", latest.detail, latest.tone),
        sections=filled(sections),
        terms=[
            metric_term(key, info, data.task)
            for data in results.datasets.values()
            for key, info in data.metrics.items()
        ],
        trail=[Link(SITE_INDEX, f"../{HOME}"), Link(results.title, HOME)],
    )


def _entry(versions: Versions, place: int, step: StepSummary | None) -> Card:
    """Say what a version changed. Its gates are those of its diff, where it has one."""
    version, results = versions[place]
    stored = version.date[:10] + (f", commit {version.source}" if version.commit else "")
    if step is None:
        facts = [("First version", report_top_box(results).headline)]
        status = gate_status(results.gates, f"{version_page(version.tag)}#gates")
    else:
        facts = [
            ("Edit", step.edits or "None was found."),
            *(("Caveat", caveat) for caveat in step.caveats),
            ("Verdict", step.verdict),
            *([("By how much", step.sizes)] if step.sizes else []),
        ]
        diff = diff_path(version.tag)
        status = [Link(step.gates, f"{diff}#gates", tone=step.gates_tone)] if step.gates else []
        status.append(Link(f"Diff from {versions[place - 1][0].tag}", diff))
    status.append(Link(f"No. {place + 1}, stored {stored}", "", tone="quiet"))
    return Card(Link(version.tag, version_page(version.tag)), status, [Facts(facts)])


def _newest_first(entries: list[Card]) -> list[Block]:
    recent, earlier = entries[::-1][:_MOST_OPEN_ENTRIES], entries[::-1][_MOST_OPEN_ENTRIES:]
    if not earlier:
        return [*recent]
    summary = counted(len(earlier), "earlier version")
    if failed := sum(any(link.tone == "bad" for link in entry.status) for entry in earlier):
        summary += f", of which {failed:,} failed a gate"
    return [*recent, Folded(summary, [*earlier])]


def _since_table(versions: Versions, to_last: Sequence[Comparison]) -> Table | None:
    """Tabulate the diffs that end at the last version, unless its own step is the only one."""
    if len(to_last) < 2:
        return None
    numbers = {version.tag: place for place, (version, _) in enumerate(versions, 1)}
    rows = [
        [
            Cell(f"Since {tag}", f"No. {numbers[tag]}", numbers[tag], href=href),
            Cell(" ".join([summary.verdict, *summary.caveats])),
            Cell(summary.sizes),
            Cell(summary.gates, tone=summary.gates_tone),
        ]
        for tag, href, summary in to_last
    ]
    columns = text_columns("Diff", "Verdict", "By how much", "Gates")
    if not any(summary.gates for _, _, summary in to_last):
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    caption = f"Each diff ends at {versions[-1][0].tag}."
    if len(to_last) < len(versions) - 1:
        caption += f" They start from the {len(to_last) - 1} versions before it, and the first."
    return Table(caption, columns, rows)


def _trends(versions: Versions, dataset: str) -> Block | None:
    newest_first = [results for _, results in versions[::-1]]
    latest: dict[str, DatasetView] = {}
    for results in newest_first:
        for metric in results.datasets[dataset].metrics if dataset in results.datasets else ():
            latest.setdefault(metric, DatasetView(results, dataset))
    timeline, looks = timeline_of(versions, dataset), model_looks(*newest_first)
    return side_by_side(trend_figure(timeline, view, name, looks) for name, view in latest.items())


def _leaders_table(versions: Versions, names_datasets: bool) -> Table:
    looks = model_looks(*(results for _, results in versions[::-1]))
    rows = []
    for place, (version, results) in reversed(list(enumerate(versions, 1))):
        for view in dataset_views(results):
            name = Cell(DASH)
            if leader := view.model(view.data.leader):
                note = "worse than the baseline" if leader.against_baseline == "worse" else ""
                name = Cell(leader.name, note, look=looks[leader.name])
            rows.append(
                [
                    Cell(version.tag, f"No. {place}", place, href=version_page(version.tag)),
                    *([Cell(view.name)] if names_datasets else []),
                    name,
                    Cell(view.metric_label, view.rows),
                    leader_score(view),
                ]
            )
    columns = text_columns("Version", *(["Dataset"] if names_datasets else []), "Leader", "Metric")
    return Table(
        "The newest first, with the leader’s first metric and its 95% interval.",
        [*columns, Column("Score")],
        rows,
        naming=len(columns) - 1,
    )

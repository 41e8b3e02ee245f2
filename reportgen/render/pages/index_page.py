"""Lays out the site's index: a card for each report."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from reportgen.render.addresses import HISTORY, HOME, diff_path, url_part
from reportgen.render.blocks import (
    Block,
    Card,
    Cell,
    Group,
    LeaderScore,
    Link,
    Page,
    Paragraph,
    Section,
    present,
)
from reportgen.render.histories import ListedReport
from reportgen.render.pages.score_tables import leader_score
from reportgen.render.pages.top_box import finding_status, gate_status
from reportgen.render.pages.trends import leader_trend, timeline_of
from reportgen.render.sections import subject
from reportgen.render.views import dataset_views
from reportgen.render.wording import counted

_MOST_DATASETS_ON_A_CARD = 4
_LONGEST_INTRODUCTION = 200


def page_of_index(reports: Sequence[ListedReport]) -> Page:
    """Lay out the cards in the order of their titles. Folders tell equal titles apart."""
    uses = Counter(report.results.title for report in reports)
    cards = [_card(report, uses[report.results.title] > 1) for report in reports]
    cards.sort(key=lambda card: card.title.text.casefold())
    return Page(
        template="index.html",
        title="Model evaluation reports",
        subtitle=counted(len(reports), "report") + (", by title" if reports[1:] else ""),
        sections={"reports": Section("", [Group([*cards])])},
    )


def _introduction(description: str) -> Paragraph | None:
    """Give the first sentence of a description, without its Markdown."""
    if not description:
        return None
    from markdown_it import MarkdownIt

    inlines = (token.children for token in MarkdownIt("js-default").parse(description))
    parts = next(filter(None, inlines), [])
    text = "".join(" " if part.type.endswith("break") else part.content for part in parts)
    sentence = re.split(r"(?<=[.!?])\s+(?![a-z])", text, maxsplit=1)[0]
    return Paragraph(textwrap.shorten(sentence, _LONGEST_INTRODUCTION, placeholder=" …"))


def _card(report: ListedReport, names_folder: bool) -> Card:
    results, versions, folder = report.results, report.versions, url_part(report.folder)
    views = dataset_views(results)
    blocks: list[Block | None] = [_introduction(results.description)]
    for view in views[:_MOST_DATASETS_ON_A_CARD]:
        leader = view.model(view.data.leader)
        name = Cell(leader.name, look=leader.look) if leader else Cell("No leader")
        metric = f"{view.metric_label} on {view.rows}"
        if leader and leader.against_baseline == "worse":
            metric += ": worse than the baseline"
        blocks.append(LeaderScore(subject(view), name, metric, leader_score(view)))
    if (more := len(views) - _MOST_DATASETS_ON_A_CARD) > 0:
        blocks.append(Paragraph(f"And {counted(more, 'more dataset')}."))
    blocks.append(leader_trend(timeline_of(versions, views[0].name), views[0], folder))
    status = gate_status(results.gates, "")
    # A build checks no gate that needs an old side, so its tick must not stand alone.
    if (step := report.last_step) and step.gates_tone == "bad":
        tag = versions[-1][0].tag
        text = f"In the step to {tag}, {step.gates}"
        status.append(Link(text, f"{folder}/{diff_path(tag)}", tone="bad"))
    status += finding_status([finding for view in views for finding in view.data.findings], "")
    if versions:
        status.append(Link(counted(len(versions), "version"), f"{folder}/{HISTORY}"))
    title = f"{results.title} ({report.folder})" if names_folder else results.title
    return Card(Link(title, f"{folder}/{HOME}"), status, present(*blocks))

"""Reading what was rendered, and making variants of a report."""

import json
import re
from html import unescape
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from msgspec.structs import replace

AWKWARD_NAMES = [
    "accuracy",
    "_other",
    "$$",
    "<unk>",
    "a/b",
    "..",
    "a|b",
    "@team",
    "{{7*7}}",
    "良性",
]


def without_terms(page):
    """A page as it reads until a term is clicked: each term is plain text, and no meaning shows."""
    page = re.sub(r'<button class="term[^>]*>([^<]*)</button>', r"\1", page)
    return re.sub(r'<p class="meaning".*', "", page)


class Html(HTMLParser):
    """A page's pieces of visible text, and its tags, ids and links."""

    def __init__(self, content):
        super().__init__()
        self.texts, self.svg_texts, self.tags, self.ids, self.links = [], [], [], [], []
        self._open = None
        self.feed(without_terms(content if isinstance(content, str) else content.decode()))

    def handle_starttag(self, tag, attrs):
        self._open = tag
        self.tags.append(tag)
        self.ids += [value for name, value in attrs if name == "id"]
        self.links += [value for name, value in attrs if name == "href" and tag == "a"]

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        if self._open not in ("script", "style") and data.strip():
            (self.svg_texts if self._open == "text" else self.texts).append(data.strip())

    @property
    def text(self):
        return " ".join(self.texts)


def markdown_as_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def with_dataset(results, **changes):
    ((name, data),) = results.datasets.items()
    return replace(results, datasets={name: replace(data, **changes)})


def with_model(results, model, **changes):
    (data,) = results.datasets.values()
    return with_dataset(
        results, models=data.models | {model: replace(data.models[model], **changes)}
    )


def readouts_in(html):
    """For each chart of a page, its points: each has its `series`, and its texts by label."""
    charts = []
    for data in re.findall(r"data-readings='([^']*)'", html):
        seen, points = [], []
        for series, colour, _, *fields in json.loads(unescape(data)):
            columns = [[series], [colour], *fields]
            for column in columns:
                seen += [entry for entry in column if isinstance(entry, str)]
                column[:] = [seen[entry] if isinstance(entry, int) else entry for entry in column]
            labels, *rows = zip(*fields, strict=True)
            points += [dict(zip(labels, row, strict=True), series=columns[0][0]) for row in rows]
        charts.append(points)
    return charts


def assert_every_figure_is_read(folder):
    """Check that each chart has labelled numbers to read, and that its keys pick its series."""
    for path in folder.rglob("*.html"):
        for figure in re.findall(r"<figure.*?</figure>", path.read_text("utf-8"), re.DOTALL):
            if 'class="chart"' not in figure:
                continue
            where = path.name, Html(figure).texts[0]
            (points,) = readouts_in(figure)
            assert points, where
            for point in points:
                texts = [text for label, text in point.items() if label and label != "series"]
                assert re.search(r"\d", "".join(texts)), where
            drawn = set(re.findall(r'data-series="([^"]*)"', figure))
            keys = dict(re.findall(r'data-picks="([^"]*)".*?class="line ([ck]\d) ', figure))
            if len(set(keys.values())) > 1:  # It has several models or classes.
                assert keys.keys() <= drawn, where

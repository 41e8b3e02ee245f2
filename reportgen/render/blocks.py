"""Describes what a page says, apart from how it looks, for HTML, Markdown and the terminal.

Every string here is plain text, which each writer escapes in its own way.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from reportgen.render.amounts import Amount, shared_places
from reportgen.render.charts.chart import Chart, Look
from reportgen.render.wording import count
from reportgen.results.notation import answer_names, number

_LONGEST_OPEN_TABLE = 16
Tone = Literal["", "good", "bad", "warn", "quiet", "lead"]


class Block(Struct, frozen=True):
    """Is the base of everything that a section can hold."""

    kind: ClassVar[str]
    """The name of the macro that shows it."""


class Link(Struct, frozen=True):
    """Holds text that leads to an address, or plain text where `href` is empty."""

    text: str
    href: str
    look: Look | None = None
    tone: Tone = ""


class Paragraph(Block, frozen=True):
    """Shows a piece of text."""

    kind = "paragraph"
    text: str
    lead: Link | None = None
    """What it is about, set above it."""


class StripNumbers(NamedTuple):
    """Holds what a strip shows, in the units of the data."""

    value: float
    low: float | None
    high: float | None
    reference: float | None


class Strip(Struct, frozen=True):
    """Places a dot or bar with its interval, in percent of a cell's width."""

    value: float
    ends: tuple[float, float] | None
    reference: float | None
    colour: str
    numbers: StripNumbers
    is_bar: bool = False

    @property
    def reading(self) -> str:
        """Say in words what it shows."""
        value, low, high, reference = self.numbers
        ends = "" if low is None or high is None else f", from {number(low)} to {number(high)}"
        text = count(value) if isinstance(value, int) else number(value)
        return text + ends + (f"; the line is at {number(reference)}" if reference else "")


class Cell(Struct, frozen=True):
    """Holds the content of one cell of a table."""

    text: str = ""
    note: str = ""
    """Smaller, after the text: an interval, or what a model is."""
    value: float | None = None
    """What it sorts by."""
    reason: str | None = None
    """A footnote: why the value or its interval is missing."""
    tone: Tone = ""
    href: str = ""
    look: Look | None = None
    strip: Strip | None = None
    series: str = ""
    """The series in its section's charts that it picks out."""
    amount: Amount | None = None
    """Numbers that its table has yet to write, into `text` and before `note`."""

    def written(self, places: int | None) -> "Cell":
        """Turn its amount into text, with so many decimals unless the amount has its own."""
        if self.amount is None:
            return self
        places = places if self.amount.places == "column" else self.amount.places
        note = f"{self.amount.spread(places)} {self.note}".strip()
        return replace(self, text=self.amount.text(places), note=note, amount=None)


class Column(Struct, frozen=True):
    """Describes one column of a table."""

    label: str
    holds: Literal["numbers", "text", "strips"] = "numbers"
    note: str = ""
    group: str = ""
    """A heading over neighbouring columns, on a page."""
    places: int | None = None
    """The decimals of its numbers, where other tables and sentences must agree with it."""
    brief: str = ""
    """Stands in for a label that may be long, where each cell is labelled."""


class Table(Block, frozen=True):
    """Shows rows of cells, where the first column names the rows."""

    kind = "table"
    caption: str
    columns: list[Column]
    rows: list[list[Cell]]
    footer: list[list[Cell]] = []
    """Rows that stay at the bottom when the others are sorted."""
    note: str = ""
    naming: int = 1
    """How many of the first columns name a row, and so need no label where each cell has one."""

    def __post_init__(self) -> None:
        """Write the numbers of each column at one precision, for every writer alike."""
        cells = zip(*self.rows, *self.footer, strict=True)
        places = [
            shared_places([cell.amount for cell in own if cell.amount])
            if column.places is None
            else column.places
            for column, own in zip(self.columns, cells, strict=False)
        ]
        for part in ("rows", "footer"):
            rows = [list(map(Cell.written, row, places)) for row in getattr(self, part)]
            force_setattr(self, part, rows)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """List each heading over the columns with its width, or nothing if there is none."""
        names = [column.group for column in self.columns]
        return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []

    @property
    def strips_label(self) -> str:
        """Find the heading of the column that has the strips' numbers, or else take their own."""
        own = next(at for at, column in enumerate(self.columns) if column.holds == "strips")
        rows = [(row, strip.numbers.value) for row in self.rows if (strip := row[own].strip)]
        nearest_first = sorted(range(len(self.columns)), key=lambda at: abs(at - own - 0.25))
        same = (at for at in nearest_first if all(row[at].value == value for row, value in rows))
        return self.columns[next(same, own)].label

    @property
    def reasons(self) -> list[str]:
        """List the cells' distinct footnotes, in the order in which they appear."""
        cells = (cell for row in (*self.rows, *self.footer) for cell in row)
        return list(dict.fromkeys(cell.reason for cell in cells if cell.reason))


class Key(Struct, frozen=True):
    """Describes one entry of a legend. It picks out the series that has its label."""

    label: str
    look: Look
    shape: Literal["line", "dot", "box"] = "line"
    note: str = ""


class Figure(Block, frozen=True):
    """Shows a chart with its title, legend and caption."""

    kind = "figure"
    title: str
    rows: str
    """The rows behind it."""
    chart: Chart
    takeaway: str
    """One sentence on what it shows for this data."""
    legend: list[Key] = []
    links: dict[str, str] = {}
    """Where points lead, by the text of the first field that is read off them."""

    @property
    def alternative(self) -> str:
        """Describe the figure for readers who cannot see it."""
        axes = " against ".join(axis.label for axis in (self.chart.y, self.chart.x) if axis.label)
        return f"{self.title}: {axes}. {self.takeaway}"


class Tile(Struct, frozen=True, array_like=True):
    """Holds one cell of a confusion matrix."""

    text: str
    note: str
    shade: float
    is_good: bool


class Matrix(Block, frozen=True):
    """Shows a confusion matrix, with true classes in rows."""

    kind = "matrix"
    title: str
    rows: str
    classes: list[str]
    tiles: list[list[Tile]]
    takeaway: str
    look: Look | None = None
    more: Link | None = None

    @property
    def answers(self) -> list[str]:
        """Name the columns: the classes, and then any column of invalid answers."""
        return answer_names(self.classes)[: len(self.tiles[0])]


class Facts(Block, frozen=True):
    """Shows a list of labels, each with its text."""

    kind = "facts"
    pairs: list[tuple[str, str]]


class Notice(Block, frozen=True):
    """Shows a warning, such as a finding, with advice."""

    kind = "notice"
    label: str
    text: str
    advice: str = ""
    code: str = ""
    """The name by which the manual and results.json know it."""


class Code(Block, frozen=True):
    """Shows text exactly as written, such as a spec."""

    kind = "code"
    text: str


class Group(Block, frozen=True):
    """Shows blocks side by side."""

    kind = "group"
    blocks: list[Block]
    across: int = 3


class Folded(Block, frozen=True):
    """Shows detail that opens on request."""

    kind = "folded"
    summary: str
    blocks: list[Block]
    repeats: bool = False
    """It holds the whole of the table before it, so only this one is printed."""


class Stop(Struct, frozen=True):
    """Holds all that changes when the slider rests on one threshold."""

    threshold: str
    tiles: list[Tile]
    scores: list[str]
    cursors: dict[str, tuple[float, float | None]]


class Slider(Block, frozen=True):
    """Shows a control for the threshold, with the matrix, scores and figures that follow it."""

    kind = "slider"
    label: str
    stops: list[Stop]
    start: int
    score_labels: list[str]
    matrix: Matrix
    blocks: list[Block]
    """The figures whose cursors it moves."""


class Section(Struct, frozen=True):
    """Holds blocks under one heading."""

    title: str
    blocks: list[Block]


class TopBox(Struct, frozen=True):
    """Holds the verdict at the top of a page."""

    headline: str
    detail: str = ""
    tone: Tone = ""
    answers: list[tuple[str, str]] = []
    """Short answers below the sentences, each with its label."""

    @property
    def text(self) -> str:
        """Join the headline and the detail."""
        return f"{self.headline} {self.detail}".strip()


class VersionNote(Struct, frozen=True):
    """Says which version of a report a page shows."""

    text: str
    folder: str
    """The address of the report's folder, from the page."""
    tag: str
    """Empty on the current report."""


class Term(Struct, frozen=True):
    """Holds a word that a page explains on request."""

    name: str
    meaning: str
    forms: tuple[str, ...] = ()
    """Other ways in which pages write it."""


class Page(Struct, frozen=True, kw_only=True):
    """Holds all that one page says, and names the template that lays it out."""

    template: str
    title: str
    subtitle: str = ""
    description: str = ""
    passages: dict[str, str] = {}
    """A model card's, by their labels. These and `description` are Markdown, not plain text."""
    caveats: list[str] = []
    verdict: TopBox | None = None
    status: list[Link] = []
    sections: dict[str, Section] = {}
    trail: list[Link] = []
    """The pages above this one."""
    related: list[Link] = []
    version: VersionNote | None = None
    models: list[Link] = []
    terms: list[Term] = []
    """Its metrics. Every page also explains the general terms."""
    anchor: str = ""
    """Its id within a file that holds several pages."""


class Card(Block, frozen=True):
    """Shows one report on the site's index."""

    kind = "card"
    title: Link
    status: list[Link]
    blocks: list[Block]


class LeaderScore(Block, frozen=True):
    """Shows one dataset's leading model, on a card."""

    kind = "score"
    subject: str
    leader: Cell
    metric: str
    estimate: Cell


def present(*blocks: Block | None) -> list[Block]:
    """List the blocks that are not None."""
    return [block for block in blocks if block is not None]


def side_by_side(blocks: Iterable[Block | None], across: int = 3) -> Group | None:
    """Group the blocks that are not None in rows of about `across`, if there are any."""
    shown = present(*blocks)
    return Group(shown, 2 if len(shown) in (1, 2, 4) else across) if shown else None


def folded_if_long(table: Table | None, noun: str) -> Block | None:
    """Fold a long table under a line that counts its rows, which `noun` names."""
    if table is None or len(table.rows) <= _LONGEST_OPEN_TABLE:
        return table
    return Folded(f"All {len(table.rows):,} {noun}", [table])


def section(title: str, *blocks: Block | None) -> Section:
    """Make a section of the blocks that are not None."""
    return Section(title, present(*blocks))


def filled(sections: dict[str, Section]) -> dict[str, Section]:
    """Keep the sections that have something to show."""
    return {name: section for name, section in sections.items() if section.blocks}


def charts_in(blocks: Iterable[Block]) -> Iterator[Chart]:
    """Yield the chart of every figure among the blocks, however deep."""
    for block in blocks:
        if isinstance(block, Figure):
            yield block.chart
        elif isinstance(block, Group | Folded | Slider | Card):
            yield from charts_in(block.blocks)

"""Writes blocks as GitHub's Markdown, and a diff as a comment for a pull request."""

import html
import re
from dataclasses import dataclass

from reportgen.diffs.records import Diff
from reportgen.render.blocks import (
    Block,
    Code,
    Facts,
    Folded,
    Group,
    Matrix,
    Notice,
    Paragraph,
    Table,
)
from reportgen.render.pages.diff_top_box import diff_top_box
from reportgen.render.pages.diff_words import diff_sections, diff_title
from reportgen.render.views import DiffView
from reportgen.render.wording import counted, one_line, printable, shortened
from reportgen.render.writers.plain import footnotes, plain_cell, plain_header, without_strips

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment; the rest is room for what a workflow adds."""
_SPECIAL = re.compile(r"[\\`*\[\]<>&~|#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\s*\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)[-+=])")
_LINKED = re.compile(r"@|#\d|://|www\.|gh-\d|mailto:|xmpp:|\$|:[\w+-]+:", re.IGNORECASE)


def escaped(text: str, in_table: bool = False) -> str:
    """Escape text so that GitHub shows it as typed.

    GitHub links a mention even behind a backslash, so such words are set as code.
    """
    words = re.split(r"( +)", one_line(text))
    safe = "".join(
        _as_code(word, in_table) if _LINKED.search(word) else _SPECIAL.sub(r"\\\g<0>", word)
        for word in words
    )
    return safe if in_table else _LIST_MARK.sub(r"\1\\\2", safe.lstrip())


def _as_code(word: str, in_table: bool) -> str:
    fence, padding = _fence(word, 1), " " if "`" in word else ""
    code = word.replace("|", r"\|") if in_table else word
    return f"{fence}{padding}{code}{padding}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, *(len(run) + 1 for run in re.findall("`*", text)))


@dataclass(frozen=True)
class Writer:
    """Writes blocks as Markdown, within limits on a table's rows and a text's length."""

    most_rows: int = 1_000_000
    longest_text: int = 1_000_000

    def text(self, text: str, in_table: bool = False) -> str:
        """Shorten and escape one piece of text."""
        return escaped(shortened(text, self.longest_text), in_table)

    def blocks(self, blocks: list[Block]) -> str:
        """Write blocks one after another, leaving out those with no text form."""
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def folded(self, summary: str, blocks: list[Block]) -> str:
        """Write blocks that open on request."""
        summary = html.escape(one_line(summary), quote=False)
        return f"<details><summary>{summary}</summary>\n\n{self.blocks(blocks)}\n\n</details>"

    def _block(self, block: Block) -> str:
        match block:
            case Paragraph():
                lead = f"**{self.text(block.lead.text.strip())}** " if block.lead else ""
                return (lead + self.text(block.text)).strip()
            case Table():
                return self._table(without_strips(block))
            case Matrix():
                return self._matrix(block)
            case Facts():
                return "\n".join(f"- {self.text(f'{name}: {text}')}" for name, text in block.pairs)
            case Notice():
                words = f"{block.label}: {block.text} {block.advice}".strip()
                return f"- {self.text(f'{words} [{block.code}]')}"
            case Code():
                fence = _fence(block.text, 3)
                return f"{fence}yaml\n{printable(block.text)}\n{fence}"
            case Group():
                return self.blocks(block.blocks)
            case Folded():
                return self.folded(block.summary, block.blocks)
        return ""  # A figure has no text form.

    def _table(self, table: Table) -> str:
        rows = [*table.rows, *table.footer]
        # Where rows must go, the bad news stays.
        is_good_news = [all(cell.tone != "bad" for cell in row) for row in rows]
        by_urgency = sorted(range(len(rows)), key=is_good_news.__getitem__)
        kept = [rows[place] for place in sorted(by_urgency[: self.most_rows])]
        reasons = list(dict.fromkeys(cell.reason for row in kept for cell in row if cell.reason))
        grid = self._grid(
            [plain_header(column) for column in table.columns],
            [column.holds == "numbers" for column in table.columns],
            [[plain_cell(cell, reasons) for cell in row] for row in kept],
        )
        left_off = len(rows) - len(kept)
        notes = [f"Not shown: {counted(left_off, 'more row')}."] if left_off else []
        notes += [*footnotes(reasons), table.note]
        return "\n\n".join(filter(None, [self.text(table.caption), grid, *map(self.text, notes)]))

    def _matrix(self, matrix: Matrix) -> str:
        rows = [
            [name, *(tile.text for tile in tiles)]
            for name, tiles in zip(matrix.classes, matrix.tiles, strict=True)
        ]
        header = ["Actual ↓, predicted →", *matrix.answers]
        grid = self._grid(header, [False] + [True] * len(matrix.answers), rows)
        return f"{self.text(f'On {matrix.rows}. {matrix.takeaway}')}\n\n{grid}"

    def _grid(self, header: list[str], is_right: list[bool], rows: list[list[str]]) -> str:
        lines = [[self.text(cell, in_table=True) for cell in row] for row in (header, *rows)]
        lines.insert(1, ["--:" if right else "---" for right in is_right])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def diff_markdown(diff: Diff) -> str:
    """Write a diff with its caveats and verdict first, shortened until GitHub takes it."""
    view = DiffView(diff)
    sections, verdict = diff_sections(view), diff_top_box(view)
    mark = {"bad": "❌ ", "warn": "⚠️ "}.get(verdict.tone, "✅ " if diff.gates else "")
    for most_rows, longest_text in ((300, 2000), (100, 600), (40, 300), (10, 200), (2, 80)):
        writer = Writer(most_rows, longest_text)
        caveats = [writer.text(caveat) for caveat in diff.caveats[:most_rows]]
        if len(diff.caveats) > most_rows:
            caveats.append(f"Not shown: {counted(len(diff.caveats) - most_rows, 'more caveat')}.")
        parts = [
            f"### {writer.text(diff_title(diff))}",
            "\n>\n".join(f"> ⚠️ {caveat}" for caveat in caveats),
            f"{mark}**{writer.text(verdict.headline)}** {writer.text(verdict.detail)}".strip(),
            "\n".join(
                f"- **{writer.text(label)}?** {writer.text(text)}"
                for label, text in verdict.answers
            ),
        ]
        open_names = ["gates", "changes", "external"]
        parts += [writer.blocks(sections[name].blocks) for name in open_names if name in sections]
        parts += [
            writer.folded(section.title, section.blocks[:most_rows])
            for name, section in sections.items()
            if name not in open_names
        ]
        text = "\n\n".join(filter(None, parts)) + "\n"
        if len(text.encode()) <= MOST_BYTES:
            break
    return text

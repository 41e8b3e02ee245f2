"""Turns the terms in a page's text into buttons that show their meanings."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from reportgen.render.addresses import element_id
from reportgen.render.blocks import Term

_QUOTED = "“[^”]*”"
"""What a page quotes is a name from the user's data, and no term."""


class Glossary:
    """Marks the terms of one page, and remembers those whose meanings the page must hold."""

    def __init__(self, terms: Iterable[Term], anchor: str) -> None:
        self._by_form = {
            form: term
            for term in terms
            for name in (term.name, *term.forms)
            for form in (name, name[:1].upper() + name[1:], _lower_case_start(name))
        }
        longest_first = sorted(filter(None, self._by_form), key=len, reverse=True)
        forms = "|".join(map(re.escape, longest_first))
        # A line may break around a button, so the punctuation that clings to a term goes inside.
        term = rf"\(?(?<![\w@-])(?P<form>{forms})(?![\w@-])(?:[’']s)?[),.:;]*"
        self._pattern = re.compile(f"{_QUOTED}|{term}")
        self._anchor = anchor
        self._marked: set[Term] = set()
        self.used: dict[Term, str] = {}
        """Each term that was marked, with the id of its meaning."""

    def start_section(self) -> str:
        """Mark each term afresh. Within a section, once is enough."""
        self._marked.clear()
        return ""

    def in_text(self, text: str) -> Markup:
        """Write a sentence, with a button in place of each term that the section has not marked."""
        parts, written = [], 0
        for found in self._pattern.finditer(text):
            if (term := self._by_form.get(found["form"])) and term not in self._marked:
                parts += [escape(text[written : found.start()]), self._button(term, found[0])]
                written = found.end()
        return Markup().join([*parts, text[written:]])

    def in_cell(self, text: str) -> Markup:
        """Write a cell's text, as a button if the whole of it is a term."""
        return self.in_text(text) if text in self._by_form else escape(text)

    def beside(self, heading: str) -> Markup:
        """Make a small button to stand after a column's heading, which itself sorts the table."""
        if (term := self._by_form.get(heading)) is None:
            return Markup()
        shape = '<button class="term mark" popovertarget="{}" aria-label="What it means"></button>'
        return Markup(shape).format(self._use(term))

    def _button(self, term: Term, text: str) -> Markup:
        shape = Markup('<button class="term" popovertarget="{}">{}</button>')
        return shape.format(self._use(term), text)

    def _use(self, term: Term) -> str:
        self._marked.add(term)
        return self.used.setdefault(term, element_id(self._anchor, f"term-{len(self.used) + 1}"))


def _lower_case_start(name: str) -> str:
    """Write a name as it stands within a sentence. An abbreviation keeps its capitals."""
    return name[:1].lower() + name[1:] if name[1:2].islower() else name

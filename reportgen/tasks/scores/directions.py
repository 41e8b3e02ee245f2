"""Tells from a score's name which way it improves, or that the name cannot tell."""

import re
from collections.abc import Iterable

from reportgen.tasks.scores.words import COSTS, EITHER_WAY, FAULTS, GAINS, MARKS, has_word, words_of

_SPEED = re.compile(r"\btokens? per (s|sec|second|min|minute|dollar)\b")
_UNIT = re.compile(r"\bper \w+")
_NEGATING = {"no", "non", "not", "without", "zero"}
"""These turn the words after them round: no_errors, but not latency_no_cache."""
_TURNING = {
    *("free", "ok", "under", "below", "within", "saved", "saving", "reduction", "efficiency"),
    *("avoided", "caught", "detected", "detection", "recovery", "handling", "resistance"),
}
"""These may do so wherever they stand: latency_under_2s, though not latency_under_load."""


def signs_in(name: str) -> set[bool]:
    """Collect what a name's words say: True that more is better, and False that less is."""
    text = _UNIT.sub("", _SPEED.sub("throughput", " ".join(words_of(name))))
    if has_word(text, EITHER_WAY) and not has_word(text, COSTS | FAULTS):
        return {True, False}
    signs = {True} if has_word(text, GAINS) else set()
    words = text.split()
    for at, word in enumerate(words):
        if has_word(word, COSTS | FAULTS):
            signs.add(False)
            if has_word(text, _TURNING) or _NEGATING.intersection(words[:at]):
                signs.add(True)
    # A toxicity score is the toxicity, but a latency score may be a mark for being quick.
    return signs | {True} if has_word(text, COSTS) and has_word(text, MARKS) else signs


def direction_of(name: str, columns: Iterable[str] = ()) -> bool | None:
    """Tell whether more of a score is better; None if its name and its columns point both ways."""
    readings = [signs_in(name) | signs_in(column) or {True} for column in [*columns] or [name]]
    signs = set().union(*readings)
    return signs.pop() if len(signs) == 1 else None

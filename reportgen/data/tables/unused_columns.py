"""Chooses the columns of a large table that are not worth reading, as nothing needs them."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.data.tables.raw import PADDING, UNNAMED
from reportgen.data.tables.roles import Roles, folded

SPARE_CELLS = 5_000_000
"""So many cells are read though no figure needs them. A diff tells from them what data changed."""


def unused_columns(names: Sequence[str], rows: int, roles: Roles) -> list[str]:
    """List the columns to leave unread: those that `roles` can spare, past `SPARE_CELLS`."""
    rows *= roles.part_count
    # A column without a name is called after its position, which must then stay as it is.
    if not roles.skips or rows * len(names) <= SPARE_CELLS or not all(names[1:]):
        return []
    role_of = {folded(name): role for name, role in roles.by_name.items()}
    used = [name for name, role in roles.by_name.items() if role != "ignored"]
    keys = [folded(name.strip(PADDING)) for name in names]
    # Of columns such as X and x, only their exact names tell which one the spec means.
    alike = [key for key, count in Counter(keys).items() if count > 1]
    needed = matcher([*roles.patterns, *roles.named, *used, *alike])
    spare: dict[str, list[str]] = {"feature": [], "ignored": []}
    for name, key in zip(names, keys, strict=True):
        role = role_of.get(key, roles.of(name))
        if role in roles.skips and not needed.fullmatch(key) and not UNNAMED.fullmatch(name):
            spare[role].append(name)
    # One feature is always read, since without ids it tells whether two reports share their rows.
    count = max(SPARE_CELLS // rows, min(1, len(spare["feature"])))
    # So is the first column, where a row of totals says that it is one.
    read = {names[0], *[*spare["feature"], *spare["ignored"]][:count]}
    return [name for name in (*spare["feature"], *spare["ignored"]) if name not in read]


def matcher(wanted: list[str]) -> re.Pattern[str]:
    """Match some folded names and patterns, and each column that may hold one as a nested field."""
    paths = [folded(name).split(".") for name in wanted]
    starts = {".".join(steps[:count]) for steps in paths for count in range(1, len(steps) + 1)}
    return re.compile("|".join(map(re.escape, starts)).replace(re.escape("{label}"), ".+"))

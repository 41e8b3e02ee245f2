"""Drafts a first spec for a log of scores, such as one of lm-evaluation-harness."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.api.starter.base import InitRequest, SpecLines, Starter
from reportgen.api.starter.dataset_block import NAMED_LIKE_AN_ID
from reportgen.api.starter.draft import model_key
from reportgen.api.starter.yaml_text import path_from, quoted, quoted_list
from reportgen.data.labels import label_text
from reportgen.data.tables import Roles, read_tables
from reportgen.data.tables.marks import MARK_WORDS
from reportgen.errors import ReportgenError, listed
from reportgen.tasks.scores import log_layout
from reportgen.tasks.scores.directions import direction_of, signs_in
from reportgen.tasks.scores.metrics import shared_first
from reportgen.tasks.scores.missing_runs import gaps_in_numbers
from reportgen.tasks.scores.public_columns import HARNESS_COLUMNS, describes_items, holds_prose
from reportgen.tasks.scores.reading import FILTER
from reportgen.tasks.scores.words import EITHER_WAY, QUALITIES, has_word

_HARNESS_OWN = {*HARNESS_COLUMNS, "doc", "target", "arguments", FILTER, "metrics"}
_MOST_SLICES = 60


class ScoreStarter(Starter):
    """Names the scores of one log, or of each that `--model` adds."""

    task = "scores"

    def recognises(self, request: InitRequest) -> bool:
        """Know a log of lm-evaluation-harness by its fields."""
        with suppress(ReportgenError):
            return request.target is None and set(request.frame) >= HARNESS_COLUMNS
        return False

    def draft(self, request: InitRequest) -> SpecLines:
        """Find the id, the runs and the scores by their names and values."""
        if request.target or request.positive or request.train:
            raise ReportgenError("Scored items have no target, and nothing is trained on them.")
        frame, id_columns = request.frame, log_layout.id_columns(request.frame)
        if request.models and not id_columns:
            raise ReportgenError(f"{request.path} has no column of ids on which to join the files.")
        logs = {path: request.read_file(path) for path in request.models}
        if not logs or _score_columns(request, request.path, frame):
            logs = {request.path: frame} | logs
        models: list[str] = []
        by_log: list[list[str]] = []
        for name, (path, log) in zip(_names(list(logs)), logs.items(), strict=True):
            if not (own := _score_columns(request, path, log)):
                columns = listed(list(log.columns), 30)
                raise ReportgenError(f"No column of {path} looks like a score. It has: {columns}.")
            models += _model_lines(request, name, path, log, id_columns, own)
            by_log.append(list(own))
        scores = shared_first(by_log)
        ids = quoted_list(id_columns) if id_columns[1:] else "".join(map(quoted, id_columns))
        slices = [
            name
            for name in frame
            if describes_items(name, frame[name]) and 2 <= frame[name].nunique() <= _MOST_SLICES
        ]
        dataset = ["task: scores", *([f"id: {ids}  # Identifies an item."] if ids else [])]
        dataset += (
            [f"# slices: {quoted_list(slices[:3])}  # Metrics for each value."] if slices else []
        )
        return SpecLines(
            title="Scored outputs",
            dataset=dataset,
            comments=list(_comments(logs.values(), scores, id_columns)),
            models=models,
            settings=_metric_lines(scores, logs.values()),
            gate=f"{{metric: {quoted(scores[0])}, not_worse: true}}",
        )


def _comments(logs: Collection[pd.DataFrame], scores: list[str], ids: list[str]) -> Iterator[str]:
    """Say what to check, and what the spec leaves out."""
    yield "Check this: these columns look like scores. The first ranks the models."
    unread = {
        name: None
        for log in logs
        for name in _seeming_scores(log)
        if name not in scores and log[name].notna().any() and not holds_prose(log[name])
    }
    if unread:
        yield f"Left out, as not all of their cells are scores: {quoted_list(unread)}."
    pooled = (log for log in logs if not log_layout.can_part_models(log, ids))
    if by := [name for log in pooled for name in log_layout.model_columns(log)]:
        yield f"All values of {quoted(by[0])} are pooled, as no id shows an item that they share."


def _seeming_scores(log: pd.DataFrame) -> list[str]:
    if set(log) >= HARNESS_COLUMNS:
        own = (name for name in log if name.partition(".")[0] not in _HARNESS_OWN)
        return [name for name in own if "." not in name and not name.endswith("_hash")]
    names = [
        name
        for name in log
        if not (NAMED_LIKE_AN_ID.search(name) or describes_items(name, log[name]))
    ]
    by_name = [name for name in names if has_word(name, QUALITIES) or signs_in(name)]
    return by_name + [name for name in names if name not in by_name and _are_verdicts(log[name])]


def _are_verdicts(cells: pd.Series) -> bool:
    """Tell whether a column holds only words such as pass and fail, which no feature would."""
    words = {str(cell).strip().lower() for cell in cells.dropna().head(1000)}
    return bool(words) and words <= MARK_WORDS.keys() - {"true", "false", "yes", "no"}


def _score_columns(request: InitRequest, path: Path, log: pd.DataFrame) -> dict[str, bool]:
    """Find the columns of scores, the qualities before the costs, and tell if each has gaps."""
    names = _seeming_scores(log)
    found = {}
    for name in sorted(names, key=lambda name: [True, None, False].index(direction_of(name))):
        cells = log[name]
        if cells.dtype.kind not in "iufb" or cells.isna().all():
            try:
                roles = Roles(numbers=(name,), marks=(name,), only=())
                cells = read_tables([path], request.read, roles)[0][name]
            except ReportgenError:
                continue
        if cells.notna().any():
            found[name] = bool(cells.hasnans)
    return found


def _metric_lines(names: list[str], logs: Collection[pd.DataFrame]) -> list[str]:
    """List the metrics with each direction that is a guess, if any is."""
    if all(signs_in(name) == {True} for name in names):
        return []
    lines = ["metrics:"]
    for name in names:
        if signs_in(name) == {True}:
            lines.append(f"  - {quoted(name)}")
            continue
        is_gain, remark = direction_of(name), "Check this."
        if is_gain is None:
            # Amounts mostly count what it took, and flags what went well, though not refusals.
            cells = pd.concat(log[name] for log in logs if name in log)
            is_amount = cells.dtype.kind in "iuf" and cells.max() > 1
            is_gain = not (is_amount or has_word(name, EITHER_WAY))
            remark = "Check this: its name points both ways."
        entry = f"{{name: {quoted(name)}, greater_is_better: {str(is_gain).lower()}}}"
        lines.append(f"  - {entry}  # {remark}")
    return [*lines, ""]


def _model_lines(
    request: InitRequest,
    name: str,
    path: Path,
    log: pd.DataFrame,
    id_columns: list[str],
    scores: dict[str, bool],
) -> list[str]:
    """Write a model for a log, or for each filter or model that it holds."""
    by = log_layout.model_columns(log) if log_layout.can_part_models(log, id_columns) else []
    parts = log.groupby(by, sort=False) if by else [((), log)]
    common = [] if path == request.path else [f"path: {path_from(request.out, path)}"]
    common.append(f"scores: {quoted_list(scores)}")
    lines = []
    for values, part in parts:
        keys, label, texts = list(common), name, list(map(label_text, values))
        if by:
            pairs = (f"{quoted(own)}: {quoted(text)}" for own, text in zip(by, texts, strict=True))
            keys.append(f"where: {{{', '.join(pairs)}}}")
            label = " ".join([name, *texts] if request.models else texts)
        lacks_items = lacks_runs = False
        if id_columns and set(id_columns) <= set(part):
            run_lines, lacks_runs = _run_lines(part, id_columns)
            keys += run_lines
            count, needed = (
                len(rows.drop_duplicates(id_columns)) for rows in (part, request.frame)
            )
            lacks_items = count < needed
        if lacks_runs:  # To skip them would favour the model that crashes most.
            rules = (f"{quoted(own)}: {0 if direction_of(own) else 'skip'}" for own in scores)
            keys.append(f"unscored: {{{', '.join(rules)}}}  # Check this: runs are missing.")
        elif lacks_items or any(scores.values()):
            keys.append("unscored: skip  # Check this: or 0, if no score means that it failed.")
        lines += [f"{model_key(label)}:", "  predictions:", *(f"    {key}" for key in keys)]
    return lines


def _run_lines(lines: pd.DataFrame, id_columns: list[str]) -> tuple[list[str], bool]:
    """Write the keys for one model's repeated tries, and tell whether some left no line."""
    items = lines.groupby(id_columns, dropna=False).ngroup().to_numpy()
    counts = np.bincount(items)
    if counts.max() == 1:
        return [], False
    column = log_layout.run_column(lines, id_columns)
    keys = [f"run: {quoted(column) if column else 'true'}  # Check this: repeated tries."]
    runs = f"runs: {counts.max()}  # If each item had so many. One that left no line is unscored."
    has_gaps = column is not None and bool(gaps_in_numbers(items, lines[column], len(counts)).any())
    # Unequal numbers of runs without a gap may be meant.
    return [*keys, runs if has_gaps or counts.min() == counts.max() else f"# {runs}"], has_gaps


def _names(paths: list[Path]) -> list[str]:
    """Name each log after its file, or its folder, which the harness names after the model."""
    stems = [path.resolve().stem for path in paths]
    folders = [path.resolve().parent.name for path in paths]
    are_samples = all(stem.startswith("samples_") for stem in stems)
    for names in [folders, stems] if are_samples else [stems, folders]:
        if len(set(names)) == len(names):
            return names
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]

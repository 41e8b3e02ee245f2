"""Drafts a first spec for a log of scores, such as one of lm-evaluation-harness."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from reportgen.api.starter.base import InitRequest, SpecLines, Starter
from reportgen.api.starter.dataset_block import NAMED_LIKE_AN_ID
from reportgen.api.starter.draft import model_key
from reportgen.api.starter.yaml_text import path_from, quoted, quoted_list
from reportgen.data.labels import label_text
from reportgen.data.tables import Roles, read_tables
from reportgen.errors import ReportgenError, listed
from reportgen.tasks.scores.directions import direction_of, signs_in
from reportgen.tasks.scores.metrics import shared_first
from reportgen.tasks.scores.public_columns import HARNESS_COLUMNS, describes_items
from reportgen.tasks.scores.reading import FILTER
from reportgen.tasks.scores.words import QUALITIES, has_word, words_of

_HARNESS_ID = "doc_id"
_HARNESS_OWN = {*HARNESS_COLUMNS, "doc", "target", "arguments", FILTER, "metrics"}
_ITEMS = {"item", "question", "problem", "example", "case", "idx"}
_RUNS = {"run", "repeat", "rep", "trial", "attempt", "try", "epoch", "seed", "sample"}
_MODELS = {"model", "system", "variant", "generator"}
_MOST_MODELS, _MOST_SLICES = 30, 60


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
        frame, id_columns = request.frame, _id_columns(request.frame)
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
            comments=["Check this: these columns look like scores. The first ranks the models."],
            models=models,
            settings=_metric_lines(scores, logs.values()),
            gate=f"{{metric: {quoted(scores[0])}, not_worse: true}}",
        )


def _named(frame: pd.DataFrame, words: set[str]) -> list[str]:
    """List the columns whose name is one of some words, or that with `id` or the like after it."""
    plain = {name: set(words_of(name)) - {"id", "index", "number", "name"} for name in frame}
    return [name for name, own in plain.items() if len(own) == 1 and own <= words]


def _id_columns(frame: pd.DataFrame) -> list[str]:
    if set(frame) >= HARNESS_COLUMNS:
        # A folder of logs numbers the items of each from 0.
        lines = frame[[name for name in (_HARNESS_ID, FILTER) if name in frame]]
        has_several = lines.duplicated().any() and "doc_hash" in frame
        return [_HARNESS_ID, "doc_hash"] if has_several else [_HARNESS_ID]
    others = {*_named(frame, _RUNS - {"sample"}), *_named(frame, _MODELS)}
    ids = [*filter(NAMED_LIKE_AN_ID.search, frame), *_named(frame, _ITEMS)]
    usable = [name for name in ids if name not in others and not frame[name].hasnans]
    return sorted(usable, key=lambda name: -frame[name].nunique())[:1]


def _score_columns(request: InitRequest, path: Path, log: pd.DataFrame) -> dict[str, bool]:
    """Find the columns of scores, the qualities before the costs, and tell if each has gaps."""
    if set(log) >= HARNESS_COLUMNS:
        own = (name for name in log if name.partition(".")[0] not in _HARNESS_OWN)
        names = [name for name in own if "." not in name and not name.endswith("_hash")]
    else:
        names = [
            name
            for name in log
            if not (NAMED_LIKE_AN_ID.search(name) or describes_items(name, log[name]))
            and (has_word(name, QUALITIES) or signs_in(name))
        ]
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
            # Shares and flags mostly count what went well, and amounts what it took.
            cells = pd.concat(log[name] for log in logs if name in log)
            is_gain = not (cells.dtype.kind in "iuf" and cells.max() > 1)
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
    by = [column for column in [FILTER, *_named(log, _MODELS)] if column in log and id_columns]
    column = next((column for column in by if 2 <= log[column].nunique() <= _MOST_MODELS), None)
    parts = log.groupby(column, sort=False) if column else [(None, log)]
    common = [] if path == request.path else [f"path: {path_from(request.out, path)}"]
    common.append(f"scores: {quoted_list(scores)}")
    lines = []
    for value, part in parts:
        keys, label = list(common), name
        if column:
            keys.append(f"where: {{{quoted(column)}: {quoted(label_text(value))}}}")
            label = f"{name} {value}" if request.models else label_text(value)
        lacks_items = False
        if id_columns and set(id_columns) <= set(part):
            runs = [
                run for run in _named(part, _RUNS) if not part.duplicated([*id_columns, run]).any()
            ]
            if part.duplicated(id_columns).any():
                keys.append(
                    f"run: {quoted(runs[0]) if runs else 'true'}  # Check this: repeated tries."
                )
            count, needed = (
                len(rows.drop_duplicates(id_columns)) for rows in (part, request.frame)
            )
            lacks_items = count < needed
        if lacks_items or any(scores.values()):
            keys.append("unscored: skip  # Check this: or 0, if no score means that it failed.")
        lines += [f"{model_key(label)}:", "  predictions:", *(f"    {key}" for key in keys)]
    return lines


def _names(paths: list[Path]) -> list[str]:
    """Name each log after its file, or its folder, which the harness names after the model."""
    stems = [path.resolve().stem for path in paths]
    folders = [path.resolve().parent.name for path in paths]
    are_samples = all(stem.startswith("samples_") for stem in stems)
    for names in [folders, stems] if are_samples else [stems, folders]:
        if len(set(names)) == len(names):
            return names
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]

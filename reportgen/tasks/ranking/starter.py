"""Writes the first spec for judgements and runs."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from reportgen.api.starter.base import InitRequest, SpecLines, Starter
from reportgen.api.starter.draft import model_key
from reportgen.api.starter.yaml_text import path_from, quoted, quoted_list
from reportgen.data.tables.content import read_content, unpacked_name
from reportgen.data.tables.trec import fields_in_line
from reportgen.errors import ReportgenError, did_you_mean, listed
from reportgen.spec.read_options import ReadSpec

_ID = r"([\W_]?(id|no|number))?"
_QUERY = re.compile(rf"(query|q|topic|search|srch){_ID}", re.IGNORECASE)
_USER = re.compile(rf"(user|customer|session|request){_ID}", re.IGNORECASE)
_ITEM = re.compile(
    rf"(item|doc|document|d|passage|p|corpus|product|movie|article|candidate|url){_ID}",
    re.IGNORECASE,
)
_GRADE = re.compile(
    r"relevance|rel|relevant|grade|label|judge?ment|rating|click(ed)?", re.IGNORECASE
)
_SCORE = re.compile(r"(.*[\W_])?(score|pred|prediction)([\W_].*)?", re.IGNORECASE)
_RANK = re.compile(r"(.*[\W_])?rank", re.IGNORECASE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx")
_TREC = ReadSpec.model_validate({"format": "trec"})


class RankingStarter(Starter):
    """Drafts a spec from a table of queries and items, or from TREC's files."""

    task = "ranking"

    def recognises(self, request: InitRequest) -> bool:
        """Know TREC's judgements, and a table with repeated queries, items and grades."""
        if request.read.format == "trec" or (
            request.target in (None, "relevance") and fields_in_line(request.path)
        ):
            return True
        frame = request.frame
        query, item = _named(_QUERY, frame), _named(_ITEM, frame)
        has_grades = request.target is None or _GRADE.fullmatch(request.target)
        target = request.target or _named(_GRADE, frame)
        if not (query and item and has_grades and target in frame) or request.positive:
            return False
        return bool(frame[target].dtype.kind in "iufb" and not frame[query].is_unique)

    def draft(self, request: InitRequest) -> SpecLines:
        """Score the runs and models after `--model`, or the table's own scores, or else train."""
        lines = []
        if request.read.format is None and fields_in_line(request.path):
            if request.read.model_fields_set:
                raise ReportgenError(f"{request.path} is in TREC's format: add --read format=trec.")
            request, lines = replace(request, read=_TREC), ["read: {format: trec}"]
        frame = request.frame
        if request.read.format == "trec" and "relevance" not in frame:
            raise ReportgenError(
                f"{request.path} is a run. Start from the judgements: "
                f"reportgen init QRELS --model {request.path}"
            )
        query, item, target = _columns(request)
        lines += ["task: ranking", f"query: {quoted(query)}"]
        lines += [f"item: {quoted(item)}"] if item else []
        lines.append(f"target: {quoted(target)}  # The grade. Above 0 is relevant.")
        rest = frame.drop(columns=[query, target, *filter(None, [item])])
        outputs = {name: key for name in rest if (key := _output_key(rest, name))}
        if request.models:
            models = _given_models(request, query, item)
        elif outputs and not request.train:
            by_key = {key: name for name, key in outputs.items()}
            if len(outputs) == 2 and _is_distance(frame, query, by_key):
                del outputs[by_key["score"]]
            models = [
                f"{model_key(name)}: {{predictions: {{{key}: {quoted(name)}}}}}"
                for name, key in outputs.items()
            ]
        elif rest.columns.empty:
            raise ReportgenError(
                f"{request.path} has only judgements. Name the runs to score: "
                f"reportgen init {request.path} --model RUN"
            )
        else:
            models = ["linear: {class: Ridge}", "boosting: {class: HistGradientBoostingRegressor}"]
            models.append("# ranker: {class: lightgbm.LGBMRanker}")
        if slices := _slice_columns(frame, rest.columns, query):
            lines.append(f"# slices: {quoted_list(slices)}  # Metrics for each kind of query.")
        return SpecLines(
            title=f"Ranking by {target}",
            dataset=lines,
            models=models,
            settings=["metrics: [ndcg@10, map, mrr]  # Also precision@k, recall@k and hit@k.", ""],
            gate="{metric: ndcg@10, not_worse: true}",
        )


def _named(pattern: re.Pattern[str], columns: Iterable[str]) -> str | None:
    """Find the column that is named so, an id before the thing's own text."""
    return max(
        filter(pattern.fullmatch, columns), key=lambda name: "id" in name.lower(), default=None
    )


def _columns(request: InitRequest) -> tuple[str, str | None, str]:
    frame = request.frame
    query = _named(_QUERY, frame) or _named(_USER, frame)
    if query is None:
        raise ReportgenError(
            f"No column of {request.path} is named like a query, such as query, qid or user. It "
            f"has {listed(list(frame.columns), 8)}. Rename one, or write the spec with `query:`."
        )
    target = request.target or _named(_GRADE, frame)
    if target is None:
        raise ReportgenError("Which column holds the grades? Add --target COLUMN.")
    if target not in frame:
        hint = did_you_mean(target, frame.columns)
        raise ReportgenError(f"{request.path} has no column '{target}'. {hint}")
    return query, _named(_ITEM, frame), target


def _output_key(frame: pd.DataFrame, name: str) -> str | None:
    if frame[name].dtype.kind not in "iuf":
        return None
    return "score" if _SCORE.fullmatch(name) else "rank" if _RANK.fullmatch(name) else None


def _is_distance(run: pd.DataFrame, query: str, outputs: dict[str, str]) -> bool:
    """Tell whether a run's ranks put its lowest scores first, as those of a vector index may."""
    if outputs.keys() != {"score", "rank"}:
        return False
    steps = run.sort_values(outputs["rank"]).groupby(query)[outputs["score"]].diff()
    return bool((steps > 0).sum() > (steps < 0).sum())


def _slice_columns(frame: pd.DataFrame, names: Iterable[str], query: str) -> list[str]:
    texts = [name for name in names if frame[name].dtype.kind == "O"]
    few = [name for name in texts if 2 <= frame[name].nunique() <= 10]
    return [name for name in few if frame.groupby(query)[name].nunique(dropna=False).max() == 1][:3]


def _given_models(request: InitRequest, query: str, item: str | None) -> list[str]:
    lines: dict[str, str] = {}
    for path in request.models:
        name = stem = unpacked_name(path).stem
        while name in lines:
            name = f"{stem}_{len(lines) + 1}" if name == stem else f"{name}_"
        lines[name] = f"{model_key(name)}: {{{_source(request, path, query, item)}}}"
    return list(lines.values())


def _is_table(path: Path) -> bool:
    """Tell a run from a model. XGBoost saves JSON too, and starts it with its one large key."""
    if (suffix := unpacked_name(path).suffix.lower()) != ".json":
        return suffix in _TABLE_SUFFIXES
    return b'"learner"' not in read_content(path, str(path))[:100]


def _source(request: InitRequest, path: Path, query: str, item: str | None) -> str:
    """Write the inside of a model's block: a run in TREC's format or in a table, or a model."""
    where = path_from(request.out, path)
    if not path.exists():
        raise ReportgenError(f"There is no file {path}.")
    if fields := fields_in_line(path):
        if fields != 6:
            raise ReportgenError(f"{path} holds judgements, not a run.")
        return f"predictions: {{path: {where}, read: {{format: trec}}, score: score}}"
    if not _is_table(path):
        return f"file: {where}"
    run = replace(request, read=ReadSpec.model_validate({})).read_file(path)
    outputs = {key: name for name in reversed(run.columns) if (key := _output_key(run, name))}
    ids = {
        "query": query if query in run else _named(_QUERY, run) or _named(_USER, run),
        "item": item if item in run else _named(_ITEM, run),
    }
    if not (outputs and item and all(ids.values())):
        raise ReportgenError(
            "A run needs columns for a query, an item that the judgements have too, and a score or "
            f"a rank. {path} has {listed(list(run.columns), 8)}."
        )
    keys = {key: str(name) for key, name in ids.items() if name not in (query, item)}
    is_by_score = "score" in outputs and not _is_distance(run, str(ids["query"]), outputs)
    output = "score" if is_by_score else "rank"
    keys[output] = outputs[output]
    written = ", ".join(f"{key}: {quoted(name)}" for key, name in keys.items())
    return f"predictions: {{path: {where}, {written}}}"

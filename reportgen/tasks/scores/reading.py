"""Finds the lines of a model's file that belong to each item, and reads their scores."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.data.columns import positions_in
from reportgen.data.dataset import Dataset, Rows
from reportgen.data.ids import with_joined_id
from reportgen.data.labels import label_text
from reportgen.data.sources import Source
from reportgen.errors import Problem, did_you_mean, listed
from reportgen.models.predictions import Array
from reportgen.models.stored.reading import StoredCells
from reportgen.models.stored.row_pairing import ById, Join
from reportgen.spec.schema import DatasetSpec
from reportgen.tasks.scores.item_scores import ItemScores, Marks, Runs, unscored_hint
from reportgen.tasks.scores.missing_runs import gaps_in_numbers
from reportgen.tasks.scores.options import Rules, ScoreKeys, rule_for
from reportgen.tasks.scores.public_columns import are_labels

FILTER = "filter"
"""lm-evaluation-harness logs an item once for each of its ways to extract an answer."""


@dataclass(frozen=True)
class ByItem(Join):
    """Joins any number of lines to an item, by the dataset's id."""

    files: list[str]
    """One file of the model's own, or each of the dataset's."""
    file_of_line: Array
    frame: pd.DataFrame
    """With the id as one column."""
    keys: ScoreKeys
    is_own_file: bool
    _found: dict[int, Rows] = field(default_factory=dict, repr=False)

    @classmethod
    def of_file(
        cls, file: str, frame: pd.DataFrame, block: DatasetSpec, keys: ScoreKeys
    ) -> "ByItem":
        """Join a file of the model's own."""
        frame = frame.assign(**{str(block.id): ById.of(file, frame, block).ids})
        return cls([file], np.zeros(len(frame), np.int16), frame, keys, True)

    @classmethod
    def of_source(cls, source: Source, block: DatasetSpec, keys: ScoreKeys) -> "ByItem":
        """Join the lines of the dataset's own files."""
        frames = [with_joined_id(frame, block) for _, frame in source.tables]
        file_of_line = np.repeat(np.arange(len(frames)), list(map(len, frames)))
        return cls(
            [name for name, _ in source.tables], file_of_line, pd.concat(frames), keys, False
        )

    def rows_of_lines(self, dataset: Dataset) -> Rows:
        """Find each line's row in the dataset; -1 if there is none, or `where` leaves it out."""
        if (size := len(dataset.frame)) not in self._found:  # --same-test appends rows.
            ids, found = self.frame[dataset.spec.id], np.full(len(self.frame), -1)
            for number, part in enumerate(dataset.table.parts):
                places = positions_in(dataset.frame[dataset.spec.id].take(part.rows), ids)
                is_there = (places >= 0) & (self.is_own_file | (self.file_of_line == number))
                found[is_there] = part.start + places[is_there]
            self._found[size] = np.where(self._chosen(), found, -1)
        return self._found[size]

    def positions(self, dataset: Dataset, rows: Rows) -> Rows:
        """Find a line of each row, or -1."""
        by_line, by_row = self.rows_of_lines(dataset), np.full(len(dataset.frame) + 1, -1)
        by_row[by_line[::-1]] = np.arange(len(by_line))[::-1]
        return by_row[rows]

    def check(self, dataset: Dataset) -> None:
        """Refuse a line that is of no item, and lines that cannot be told apart."""
        rows, is_chosen = self.rows_of_lines(dataset), self._chosen()
        if (is_stray := is_chosen & (rows < 0)).any():
            raise Problem(
                f"{self.name_line(int(is_stray.argmax()))} is of an item that '{dataset.name}' "
                f"lacks, as are {is_stray.sum():,} lines in all.",
                "Give the dataset a file that has every item.",
            )
        lines = np.flatnonzero(is_chosen)
        if self.keys.run is True:
            self._refuse_filters(lines)
            return
        labels = pd.DataFrame({"item": rows[lines]})
        if column := self.keys.run_column:
            labels["run"] = pd.factorize(self.frame[column].take(lines))[0]
            if (is_empty := labels["run"].to_numpy() < 0).any():
                raise Problem(f"{self.name_line(lines[is_empty.argmax()])}: '{column}' is empty.")
        if (is_repeat := labels.duplicated().to_numpy()).any():
            is_same = (labels == labels.iloc[is_repeat.argmax()]).all(axis=1).to_numpy()
            self._refuse_filters(lines[is_same])
            raise self._repeated(dataset, *lines[is_same][:2])

    def check_distinct(self, dataset: Dataset, rows: Rows) -> None:
        """Refuse an id that is in two of the dataset's files, if the scores are in a third."""
        if self.is_own_file:
            ById(self.files[0], self.frame[dataset.spec.id]).check_distinct(dataset, rows)

    def name_line(self, line: int) -> str:
        """Say where a line is, for a message."""
        return f"{self.files[self.file_of_line[line]]}, row {self.frame.index[line]}"

    def _chosen(self) -> Array:
        is_chosen = np.ones(len(self.frame), bool)
        for column, wanted in (self.keys.where or {}).items():
            codes, values = pd.factorize(self.frame[column])
            is_flag = set(map(label_text, values[:3])) <= {"True", "False"}  # YAML has true.
            texts = [
                label_text(value).lower() if is_flag else label_text(value) for value in values
            ]
            if wanted not in texts:
                hint = did_you_mean(wanted, texts) if are_labels(texts) else ""
                raise Problem(f"No line has '{wanted}' in '{column}'.", hint, ("where", column))
            is_chosen &= codes == texts.index(wanted)
        return is_chosen

    def _refuse_filters(self, lines: Rows) -> None:
        filters = self.frame[FILTER].take(lines).unique() if FILTER in self.frame else []
        if len(filters) > 1:
            names = ["none" if pd.isna(name) else label_text(name) for name in filters]
            raise Problem(
                f"{self.files[0]} scores each item once for each filter: {listed(names)}.",
                f"Choose one, as in `where: {{{FILTER}: {names[0]}}}`.",
            )

    def _repeated(self, dataset: Dataset, first: int, second: int) -> Problem:
        rows = f"{self.name_line(first)} and row {self.frame.index[second]}"
        others = (
            "If they are different items, make `id` a list of columns; if they are different "
            "models', pick one with `where: {COLUMN: VALUE}`."
        )
        if column := self.keys.run_column:
            return Problem(f"{rows} have the same '{dataset.spec.id}' and '{column}'.", others)
        return Problem(
            f"{rows} have the same '{dataset.spec.id}': an item is repeated.",
            "If they are repeated tries, add `run: COLUMN`, or `run: true` if no column numbers "
            f"them. {others}",
        )


def read_scores(stored: StoredCells, rules: Rules) -> ItemScores:
    """Read a model's scores for some of a dataset's rows."""
    source, dataset, rows = stored.source, stored.dataset, stored.rows
    keys = ScoreKeys.of(source.spec)
    columns = keys.scores or {}
    if isinstance(join := source.join, ByItem):
        places = np.full(len(dataset.frame) + 1, -1)
        places[rows] = np.arange(len(rows))
        by_line = places[join.rows_of_lines(dataset)]
        lines = np.flatnonzero(by_line >= 0)
        runs = Runs(by_line[lines], len(rows), lambda run: join.name_line(lines[run]))
    else:
        lines, numbers = stored.positions, np.arange(len(rows))
        runs = Runs(numbers, len(rows), lambda run: stored.where(numbers == run))
    is_absent, missing = stored.positions < 0, _missing_runs(runs, keys, source.frame, lines)
    if any(rule_for(rules, name) is None for name in columns):
        if is_absent.any():
            raise Problem(
                f"{source.file} is missing {is_absent.sum():,} of the {len(rows):,} items, such as "
                f"that of {dataset.table.where(int(rows[is_absent.argmax()]))}.",
                unscored_hint(),
            )
        if missing.any():
            evidence = f"`runs: {keys.runs}`" if keys.runs else f"the gaps in '{keys.run}'"
            other = "" if keys.runs else " If no run is missing, write `run: true`."
            raise Problem(
                f"By {evidence}, {source.file} is missing {missing.sum():,} of its runs. One is of "
                f"the item in {runs.name_run(int((missing[runs.items] > 0).argmax()))}.",
                unscored_hint() + other,
            )
    marks = {name: Marks.of(source.frame[column].take(lines)) for name, column in columns.items()}
    return runs.averaged(marks, rules, missing)


def _missing_runs(runs: Runs, keys: ScoreKeys, frame: pd.DataFrame, lines: Rows) -> Array:
    """Count each item's runs that left no line. An item without any is unscored as a whole."""
    if keys.runs is None:
        if keys.run_column is None:
            return np.zeros(runs.count, int)
        return gaps_in_numbers(runs.items, frame[keys.run_column].take(lines), runs.count)
    found = runs.by_item
    if (is_over := found[runs.items] > keys.runs).any():
        run = int(is_over.argmax())
        raise Problem(
            f"The item in {runs.name_run(run)} has {found[runs.items[run]]:,} runs, "
            f"and `runs` is {keys.runs:,}.",
            "Raise it, or remove it if items have different numbers of runs.",
            ("runs",),
        )
    return np.where(found > 0, keys.runs - found, 0)

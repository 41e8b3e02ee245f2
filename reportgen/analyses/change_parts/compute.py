"""Splits a change in two where data and model both changed, and pairs the rows that stayed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reportgen.analyses.base import Analysis
from reportgen.analyses.change_parts.results import ChangePart, ChangeParts, PartName, SameAnswers
from reportgen.analyses.change_parts.shared_rows import failed_gates, shared_changes
from reportgen.analyses.change_parts.what_changed import (
    definition_of,
    have_other_rows,
    regrouped_slices,
)
from reportgen.diffs.records import Match
from reportgen.diffs.verdicts import judge
from reportgen.errors import ReportgenError, listed
from reportgen.evaluation.diff_sides import DiffSides
from reportgen.evaluation.model_pair import ModelPair
from reportgen.results.measures import ALL_ROWS, ReportedModel
from reportgen.results.store import Report
from reportgen.results.types import BASELINE, GateOutcome

_OWN_WORDS = "--same-test: "
"""Messages that start so name only columns, classes and files, which a comment may show."""
_NO_SHARED_ROWS = (
    "The test {0} of {1} could not be matched with the old ones, so easier new {0} could hide a "
    "drop from the gates. To match, {0} need the same ids on both sides, and must be scored "
    "against the same values. If ids only count them, some other column must go with the ids."
)


class PartsOfChange(Analysis):
    """Adds to a diff the data's part and the model's part of each change."""

    @property
    def is_wanted(self) -> bool:
        """Add nothing to a report."""
        return False

    @classmethod
    def analyse_diff(cls, sides: DiffSides) -> Iterator[ChangeParts | GateOutcome]:
        """Look at each model whose rows changed. One whose rows stayed costs nothing."""
        matches = [
            match
            for match in sides.matches
            if match.old and match.new and match.new.name != BASELINE
        ]
        splitter = _Splitter(sides)
        for pair, (old, new, _) in zip(sides.pairs, matches, strict=True):
            if old and new and have_other_rows(pair, old, new):
                splitter.add(pair, old, new)
            if old and new and (keys := regrouped_slices(pair, old, new)):
                found = shared_changes(pair, Match(old, new, True))
                changes = {key: found[key] for key in keys if key in found}
                rules = sides.new.report.results.gate_rules
                yield from failed_gates(rules, new, changes, "on the slice as it is now")
        yield splitter.finish()
        yield from splitter.failures


@dataclass
class _Splitter:
    """Gathers the parts of all models, so that those to be run again are run together."""

    sides: DiffSides
    parts: list[ChangePart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[GateOutcome] = field(default_factory=list)
    same: list[SameAnswers] = field(default_factory=list)
    _to_run: list[tuple[ReportedModel, ReportedModel]] = field(default_factory=list)
    _refused: dict[str, list[str]] = field(default_factory=dict)
    """By the reason, the models whose change cannot be split."""
    _can_run_all: bool = True

    def add(self, pair: ModelPair, old: ReportedModel, new: ReportedModel) -> None:
        """Compare the rows that stayed, and note whether the old model must be run again."""
        reason = self._why_not(old, new)
        self._can_run_all &= reason is None
        has_changed = definition_of(old, self.sides.old) != definition_of(new, self.sides.new)
        rules = self.sides.new.report.results.gate_rules
        if not pair.is_paired and (shared := self.sides.shared_rows[new.dataset]):
            count = len(shared.new)
            if shared.have_equal_predictions(pair):
                self.same.append(SameAnswers(dataset=new.dataset, model=new.name, rows=count))
                return
            where = f"on the {count:,} test {new.data.row_names[1]} that both sides share"
            changes = shared_changes(shared.narrowed(pair), Match(old, new, True))
            self.failures += failed_gates(rules, new, changes, where)
            self.parts += [
                ChangePart.of(change, "shared rows", count, new.dataset, new.name)
                for change in changes.values()
                if change.scope == ALL_ROWS
            ]
            has_changed |= new.result.source == "predictions"
        elif not pair.is_paired and any(gate.compares for gate in rules):
            self.notes.append(_NO_SHARED_ROWS.format(new.data.row_names[1], new.dataset))
        if has_changed and pair.new.dataset.task.holds_out_rows:
            if reason:
                self._refused.setdefault(reason, []).append(new.name)
            else:
                self._to_run.append((old, new))

    def finish(self) -> ChangeParts:
        """Run the old models on the new rows, and say of any other why it could not be."""
        if self._to_run and (reason := self._run()):
            self._refused[reason] = [new.name for _, new in self._to_run]
        elif self._to_run and self._can_run_all:
            self.notes.append("With --same-test, the whole diff is on those rows.")
        self.notes += [
            f"The data and {listed(list(dict.fromkeys(names)), 6)} both changed, and their parts "
            f"cannot be told apart: {reason}."
            for reason, names in self._refused.items()
        ]
        notes = list(dict.fromkeys(self.notes))
        return ChangeParts(
            change_parts=self.parts, change_parts_notes=notes, same_answers=self.same
        )

    def _why_not(self, old: ReportedModel, new: ReportedModel) -> str | None:
        sources = {old.result.source, new.result.source}
        if old.result.source == "predictions":
            return "the old predictions are stored, so the old model cannot be run on the new rows"
        if self.sides.on_same_rows is None:
            return "the old model can only be run again from its spec's file"
        if "function" in sources:
            return "a function may charge for each row, so only --same-test calls it again"
        if "test" not in old.data.rows or "test" not in new.data.rows:
            return "that needs test rows on both sides"
        for name, side, model in (("old", self.sides.old, old), ("new", self.sides.new, new)):
            block = side.spec.models[model.name]
            if not block.is_trained and block.trained_on is None and block.trained_until is None:
                return (
                    f"the {name} model may have trained on the new test rows. Give it `trained_on` "
                    "or `trained_until`"
                )
        return None

    def _run(self) -> str | None:
        """Score both versions on the new rows that neither has met; or return why that failed."""
        assert self.sides.on_same_rows is not None
        wanted = [
            {(model.dataset, model.name) for model in side}
            for side in zip(*self._to_run, strict=True)
        ]
        try:
            before, after, notes = self.sides.on_same_rows((wanted[0], wanted[1]))
        except ReportgenError as error:
            if str(error).startswith(_OWN_WORDS):
                return str(error).removeprefix(_OWN_WORDS).removesuffix(".")
            return "the old model cannot be scored on the new rows, and --same-test says why"
        for old, new in self._to_run:
            again, fresh = _find(before.report, old), _find(after.report, new)
            rows, is_paired = (
                fresh.data.rows["test"],
                old.data.fingerprint == again.data.fingerprint,
            )
            compared: dict[PartName, Match] = {
                "data": Match(old, again, is_paired),
                "model": Match(again, fresh, again.data.fingerprint == fresh.data.fingerprint),
            }
            self.parts += [
                ChangePart.of(change, part, rows, new.dataset, new.name)
                for part, match in compared.items()
                for change in judge([match], [])[0].values()
                if change.scope == ALL_ROWS and change.delta is not None
            ]
            if rows < new.data.rows["test"]:
                notes.append("So the two parts need not add up to the change on all test rows.")
        self.notes += [
            note.replace("Both sides are", "For the two parts, both models are")
            for note in dict.fromkeys(notes)
        ]
        return None


def _find(report: Report, model: ReportedModel) -> ReportedModel:
    return next(
        own for own in report.models() if (own.dataset, own.name) == (model.dataset, model.name)
    )

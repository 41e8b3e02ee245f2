"""Finds which old dataset and model each new one continues, following renames."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from reportgen.diffs.records import Match
from reportgen.errors import ReportgenError, did_you_mean, listed
from reportgen.results.measures import ReportedModel
from reportgen.results.store import Report
from reportgen.results.types import BASELINE, Gate

T = TypeVar("T")


def one_for_one(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Map the one name that went to the one name that came; nothing, if there are more or fewer."""
    gone, added = (
        [name for name in one if name not in other] for one, other in ((old, new), (new, old))
    )
    return {gone[0]: added[0]} if len(gone) == len(added) == 1 else {}


@dataclass
class Matching:
    """Pairs the models of two reports. `pairs` maps old names of models or datasets to new ones."""

    old: Report | None
    new: Report
    pairs: Mapping[str, str]
    matches: list[Match] = field(default_factory=list, init=False)
    doubts: dict[int, str] = field(default_factory=dict, init=False)
    """By the index of a match, why an added model may really be a renamed one."""
    datasets: dict[str, str] = field(default_factory=dict, init=False)
    """The old name of each dataset that was renamed."""
    notes: list[str] = field(default_factory=list, init=False)
    """The renames that were followed without being asked for."""

    def __post_init__(self) -> None:
        before, after = list(self.old.models()) if self.old else [], list(self.new.models())
        model_pairs, new_names = self._checked_pairs(before, after)
        if self.old:
            new_names = self._follow_datasets(self.old, new_names)
        self.datasets = {now: was for was, now in new_names.items()}
        olds = _by_dataset(before, new_names)
        news = _by_dataset(after, {})
        gone = [name for name in olds if name not in news]
        for dataset in news | olds:
            doubt = _ask_for_pair("dataset", gone, dataset) if dataset not in olds else None
            self._match_models(olds.get(dataset, {}), news.get(dataset, {}), model_pairs, doubt)

    @property
    def models(self) -> dict[str, str]:
        """Return the old name of each model that is compared under another."""
        return {
            new.name: old.name
            for old, new, _ in self.matches
            if old and new and old.name != new.name
        }

    def old_with_new_names(self) -> Report | None:
        """Return the old report as if its datasets, and the models in its gates, were renamed."""
        if self.old is None:
            return None
        datasets = {was: now for now, was in self.datasets.items()}
        kept = {model.name for model in self.new.models()}
        models = {was: now for now, was in self.models.items() if was not in kept}

        def renamed(by_dataset: Mapping[str, T]) -> dict[str, T]:
            return {datasets.get(name, name): entry for name, entry in by_dataset.items()}

        def gate_renamed(gate: Gate) -> Gate:
            return replace(
                gate,
                dataset=datasets.get(gate.dataset or "", gate.dataset),
                model=models.get(gate.model or "", gate.model),
                against=models.get(gate.against or "", gate.against),
            )

        results = self.old.results
        spec = results.spec | {"datasets": renamed(results.spec.get("datasets", {}))}
        rules = list(map(gate_renamed, results.gate_rules))
        results = replace(results, datasets=renamed(results.datasets), spec=spec, gate_rules=rules)
        return Report(results=results, arrays=renamed(self.old.arrays))

    def _checked_pairs(
        self, before: list[ReportedModel], after: list[ReportedModel]
    ) -> tuple[dict[str, str], dict[str, str]]:
        """Tell the pairs of models from those of datasets, and refuse names that are neither."""
        models, datasets = {}, {}
        olds, news = ([model.name for model in side] for side in (before, after))
        old_datasets, new_datasets = ({model.dataset for model in side} for side in (before, after))
        for was, now in self.pairs.items():
            if (
                was in old_datasets - new_datasets
                and now in new_datasets - old_datasets
                and not (was in olds and now in news)
            ):
                datasets[was] = now
                continue
            for side, name, known in (("old", was, olds), ("new", now, news)):
                if name not in known:
                    hint = did_you_mean(name, known)
                    raise ReportgenError(f"--pair: the {side} side has no model '{name}'. {hint}")
            models[was] = now
        return models, datasets

    def _follow_datasets(self, old: Report, asked: dict[str, str]) -> dict[str, str]:
        """Add to the renames that were asked for those that equal rows, or else counting, show."""
        before, after = old.results.datasets, self.new.results.datasets
        fresh = {
            data.fingerprint: name
            for name, data in after.items()
            if name not in (*before, *asked.values())
        }
        found = {
            name: fresh.pop(data.fingerprint)
            for name, data in before.items()
            if name not in (*after, *asked) and data.fingerprint in fresh
        }
        settled = asked | found
        found |= one_for_one([settled.get(name, name) for name in before], after)
        self.notes += [
            f"The dataset {was} is taken to be {now}, renamed." for was, now in found.items()
        ]
        return asked | found

    def _match_models(
        self,
        olds: dict[str, ReportedModel],
        news: dict[str, ReportedModel],
        pairs: Mapping[str, str],
        doubt: str | None,
    ) -> None:
        old_names = {name: name for name in news if name in olds}
        old_names |= {now: was for was, now in pairs.items() if now in news and was in olds}
        gone = [name for name in olds if name not in (BASELINE, *news, *old_names.values())]
        for was, now in one_for_one(
            gone, [name for name in news if name not in (BASELINE, *old_names)]
        ).items():
            old_names[now], gone = was, []
            if (note := f"The model {was} is taken to be {now}, renamed.") not in self.notes:
                self.notes.append(note)
        for name, model in news.items():
            previous = olds.get(old_names.get(name, ""))
            if (
                previous is None
                and name != BASELINE
                and (why := doubt or _ask_for_pair("model", gone, name))
            ):
                self.doubts[len(self.matches)] = why
            self.matches.append(
                Match(previous, model, previous is not None and _share_rows(previous, model))
            )
        matched = {*news, *old_names.values()}
        self.matches += [
            Match(model, None, False) for name, model in olds.items() if name not in matched
        ]


def _by_dataset(
    models: Iterable[ReportedModel], new_names: Mapping[str, str]
) -> dict[str, dict[str, ReportedModel]]:
    grouped: dict[str, dict[str, ReportedModel]] = {}
    for model in models:
        grouped.setdefault(new_names.get(model.dataset, model.dataset), {})[model.name] = model
    return grouped


def _ask_for_pair(kind: str, gone: list[str], added: str) -> str | None:
    if not gone:
        return None
    return (
        f"nothing to compare with, though the {kind} {listed(gone, 3)} went; "
        f"if it was renamed, pass --pair {gone[0]}={added}"
    )


def _share_rows(old: ReportedModel, new: ReportedModel) -> bool:
    """Tell whether two models were scored on the same rows."""
    if old.data.fingerprint != new.data.fingerprint:
        return False
    # Equal positions and targets, or equal ids without a target, could still be other rows.
    ours, theirs = old.data_arrays.column_hashes, new.data_arrays.column_hashes
    shared = ours.keys() & theirs.keys()
    return not shared or any(ours[column] == theirs[column] for column in shared)

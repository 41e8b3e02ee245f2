"""Implements `diff --same-test`, which runs both sides' models on one set of test rows."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reportgen.api.past.side import Past
from reportgen.diffs.matching import one_for_one
from reportgen.engine.run_options import RunOptions
from reportgen.errors import ReportgenError, listed
from reportgen.evaluation.report_cache import Evaluation, open_spec
from reportgen.results.store import Report
from reportgen.spec.in_memory import AnySpec
from reportgen.spec.origin import Origin

if TYPE_CHECKING:
    from reportgen.evaluation.diff_sides import ChosenModels
    from reportgen.evaluation.same_test.outside_training import OutsideModel
    from reportgen.evaluation.study import Study


@dataclass(frozen=True)
class SameTest:
    """Holds the options of a diff with --same-test."""

    overrides: Sequence[str]
    old_overrides: Sequence[str]
    pairs: Mapping[str, str]
    new_origin: Origin | None
    options: RunOptions

    def run(
        self,
        old: AnySpec | Evaluation | Report | Past,
        new: AnySpec | Evaluation | Report,
        only: "ChosenModels | None" = None,
    ) -> tuple[Evaluation, Evaluation, list[str]]:
        """Evaluate both sides on the same rows, and return them with notes on those rows.

        With `only`, no other model is run, and nothing but the metrics is measured.
        """
        from reportgen.evaluation.same_test.outside_training import outside_models
        from reportgen.evaluation.same_test.rescoring import scored_on, unmet_test_rows

        if isinstance(old, Evaluation | Report) or isinstance(new, Evaluation | Report):
            raise ReportgenError(
                "--same-test runs the old models, and a built report holds none. "
                "Name two specs, or a spec and --base with a git ref."
            )
        path, overrides, origin, options = (
            (old.path, old.overrides, old.origin, old.options)
            if isinstance(old, Past)
            else (old, list(self.old_overrides), None, self.options)
        )
        with _entered(old), open_spec(path, overrides, origin) as old_opened:
            former = set(old_opened.loaded.spec.models)
        origin = replace(origin or Origin(path.parent), reads_every_column=True)
        if isinstance(old, Past):
            old.fetch_for_same_test(old_opened.loaded.spec)
        notes = []
        with open_spec(new, self.overrides, self._origin_of(new, former)) as new_opened:
            news = {study.dataset.name: study for study in new_opened.prepare()}
            with ExitStack() as old_side:
                with _entered(old):
                    old_opened = old_side.enter_context(open_spec(path, overrides, origin))
                    olds = {study.dataset.name: study for study in old_opened.prepare()}
                matched = _matched(olds, news, self.pairs)
                if only is not None:
                    olds, news = _narrowed(olds, only[0]), _narrowed(news, only[1])
                for was, now in ((was, now) for was, now in matched.items() if was in olds):
                    outside = [
                        *outside_models(olds[was], old_opened.origin, "old"),
                        *outside_models(news[now], new_opened.origin, "new"),
                    ]
                    self._check_training_files(old, outside)
                    rows, note = unmet_test_rows(olds[was], news[now], outside)
                    notes.append(note)
                    olds[was] = scored_on(olds[was], rows, news[now])
                    news[now] = scored_on(news[now], rows, news[now])
                with _entered(old):
                    before, _ = old_opened.evaluate(list(olds.values()), options)
            return before, new_opened.evaluate(list(news.values()), self.options)[0], notes

    def _origin_of(self, new: AnySpec, former: set[str]) -> Origin:
        """Return the new side's origin, in which a gate may name a model that is gone."""
        with open_spec(new, self.overrides, self.new_origin) as opened:
            spec = opened.loaded.spec
        gated = {name for gate in spec.gates for name in (gate.model, gate.against) if name}
        gone = tuple(sorted(gated & former - spec.models.keys()))
        return replace(opened.origin, former_models=gone, reads_every_column=True)

    def _check_training_files(self, old: AnySpec | Past, outside: list["OutsideModel"]) -> None:
        """Refuse an untracked file that has since been filled with a new model's training rows."""
        if not isinstance(old, Past):
            return
        news = [model for model in outside if model.side == "new"]
        for model in (model for model in outside if model.side == "old"):
            key = f"{model.key}.trained_on="
            if any(override.startswith(key) for override in self.old_overrides):
                continue
            if model.content not in [other.content for other in news]:
                reused = {path.resolve() for each in news for path in each.training_files.values()}
                for written, path in model.training_files.items():
                    if path.resolve() in reused:
                        raise ReportgenError(
                            f"--same-test: git has no {written} as of {old.ref}, and today's copy "
                            f"holds the new training rows. Name those of the old '{model.name}', "
                            f"even if they are the same: --set-old {key}FILE"
                        )


def _narrowed(
    studies: Mapping[str, "Study"], chosen: Collection[tuple[str, str]]
) -> dict[str, "Study"]:
    """Keep only some models and the datasets that have any, without the analyses."""
    return {
        name: replace(study, models=models, analysis_kinds=[])
        for name, study in studies.items()
        if (models := [model for model in study.models if (name, model.name) in chosen])
    }


def _entered(old: AnySpec | Past) -> AbstractContextManager[None]:
    return old.entered() if isinstance(old, Past) else nullcontext()


def _matched(
    olds: Collection[str], news: Collection[str], pairs: Mapping[str, str]
) -> dict[str, str]:
    """Map each old dataset to the new one with its name, or else to the one that replaces it."""
    names = {name: name for name in olds if name in news}
    names |= {
        was: now
        for was, now in pairs.items()
        if was in olds and was not in news and now in news and now not in olds
    }
    gone = [name for name in olds if name not in names]
    added = [name for name in news if name not in names.values()]
    if gone and added and not one_for_one(gone, added):
        raise ReportgenError(
            f"--same-test cannot tell which of the datasets {listed(gone)} became "
            f"{listed(added)}. Say so with --pair {gone[0]}={added[0]}."
        )
    return names | one_for_one(gone, added)

"""Implements `check`, which validates a spec against its data and says what would run."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from reportgen.errors import explaining_os_errors, listed
from reportgen.evaluation.predicting.elsewhere import run_finished
from reportgen.evaluation.report_cache import open_spec
from reportgen.evaluation.study import Study, StudyModel
from reportgen.evaluation.summarising.method import describe_method, row_counts
from reportgen.results.notation import plural

_WIDTH = 120


def check(path: Path, overrides: Sequence[str] = ()) -> str:
    """Describe what a build of this spec would do, or raise its mistakes."""
    with explaining_os_errors(), open_spec(path, overrides) as opened:
        studies = opened.prepare()
        run_finished(studies)
        return "\n".join(
            [f"{path} is valid.", *(line for study in studies for line in _describe(study))]
        )


def _describe(study: Study) -> Iterator[str]:
    dataset = study.dataset.for_models
    rows = (f"{count:,} {kind.replace('_', ' ')}" for kind, count in row_counts(study).items())
    topics = {"Target": dataset.target, dataset.task.row_names[1].capitalize(): ", ".join(rows)}
    if dataset.has_labels:
        labels = dataset.classes
        topics[plural(dataset.task.class_word).capitalize()] = listed(
            [
                f"{name} (positive)" if index == labels.positive else name
                for index, name in enumerate(labels.names)
            ],
            12,
        )
    if study.uses_features:
        topics["Features"] = f"{len(dataset.features):,}: {listed(dataset.features)}"
    topics["Left out"] = listed(
        [f"{column} ({why})" for column, why in dataset.left_out.items()], 100
    )
    topics |= {
        topic: text
        for topic, text in describe_method(study).items()
        if topic in ("Split", "Folds", "Encoding", "Inputs")
    }
    topics["Metrics"] = ", ".join(study.metrics)
    yield f"\n{dataset.name}: {dataset.task.name}, from {dataset.source}"
    for topic, text in topics.items():
        yield from textwrap.wrap(
            text or "",
            _WIDTH,
            initial_indent=f"  {topic:<9} ",
            subsequent_indent=" " * 12,
            break_long_words=False,
            break_on_hyphens=False,
        )
    for index, model in enumerate(study.models):
        what = f"{model.name}: {model.label}, {_work(study, model)}"
        yield f"  {'' if index else 'Models':<9} {what}"


def _work(study: Study, model: StudyModel) -> str:
    count = study.fit_count(model)
    return "no fit" if not count else "1 fit" if count == 1 else f"up to {count:,} fits"

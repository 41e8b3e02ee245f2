"""Finds the mistakes in a spec of scored items, before any work is done."""

from collections.abc import Iterator

from reportgen.errors import Problem, did_you_mean, listed
from reportgen.evaluation.study import Study
from reportgen.models.stored.reading import Stored
from reportgen.spec.problems import Problems
from reportgen.spec.rules import given, refuse
from reportgen.spec.schema import DatasetSpec, ModelSpec
from reportgen.spec.text import quoted
from reportgen.stats.metric import Metric, Scoring, Undefined
from reportgen.tasks.scores.metrics import ScoreMetric, TooFewRuns, scores_of
from reportgen.tasks.scores.options import ScoreKeys, rules_of


def check_model(model: ModelSpec, block: DatasetSpec, problems: Problems) -> None:
    """Report keys of a model that do not go together, or with its dataset."""
    if model.predictions is None:
        return
    keys, inner = ScoreKeys.of(model.predictions), problems.under("predictions")
    if block.id is None:
        for key in given(keys, ["run", "where"]):
            message = f"`{key}` needs to know which lines are of one item."
            inner.add(message, "Add `id:` to the dataset.", (key,))
    elif model.predictions.match == "order":
        refuse(keys, ["run", "where"], "with `match: order`, where an item has one line", inner)
    if keys.unscored is not None:
        refuse(model, ["unscored"], "where `predictions` has it too", problems)
    rules = rules_of(model)
    for name in rules if isinstance(rules, dict) else ():
        if name not in (keys.scores or ()):
            hint = did_you_mean(name, keys.scores or ())
            inner.add(f"`unscored` names '{name}', which is not one of the `scores`.", hint)


def check_directions(study: Study) -> None:
    """Ask which way each reported score improves, where its names point both ways."""
    unclear = [
        name
        for name, own in study.metrics.items()
        if isinstance(own, ScoreMetric) and own.is_unclear
    ]
    if not unclear:
        return
    entries = {name: quoted(name) for name in study.metrics}
    for name in unclear:
        score = study.metrics[name].info.definition
        of_score = "" if score == name else f"metric: {quoted(score)}, "
        entries[name] = f"{{name: {quoted(name)}, {of_score}greater_is_better: ...}}"
    # A list takes the place of the default metrics, so a first one must have them all.
    line = f"`metrics: [{', '.join(entries.values())}]`"
    if study.spec.metrics:
        line = f"{', '.join(f'`{entries[name]}`' for name in unclear)} under `metrics`"
    study.problems.add(
        f"Is more or less better for {listed([repr(name) for name in unclear])}? "
        "The words in the name and the column point both ways.",
        f"Write {line}, with true if more is better and false if less is.",
        ("metrics",),
    )


def check_stored_scores(study: Study) -> None:
    """Read each model's stored scores, and report those that cannot give a listed metric."""
    scorings = dict(_stored_scorings(study))
    for metric in study.metrics.values():
        reasons = {name: _why_undefined(metric, own) for name, own in scorings.items()}
        is_lacking_for_all = len(scorings) == len(study.models) and all(reasons.values())
        for name, reason in reasons.items():
            is_short = isinstance(reason, TooFewRuns)
            # Another model's single run is no mistake, but too few of its own repeated runs are.
            if is_lacking_for_all or (is_short and scores_of(scorings[name]).runs.max() > 1):
                hint = "Give every item that many runs under `run`, or choose a smaller k."
                at = (*study.spec.key_of_model(name), "predictions")
                study.problems.add(f"For {metric.name}, {reason}.", hint if is_short else "", at)


def _stored_scorings(study: Study) -> Iterator[tuple[str, Scoring]]:
    for model in study.models:
        if isinstance(model.finished, Stored):
            with study.problems.catching(*study.spec.key_of_model(model.name), "predictions"):
                found = model.finished.predict(study.dataset, study.layout.scored)
                for name, score in scores_of(Scoring(study.scored, found)).scores.items():
                    if score.lowest > score.highest:
                        raise Problem(f"No item has a score for '{name}'.", at=("scores",))
                yield model.name, Scoring(study.scored, found)


def _why_undefined(metric: Metric, scoring: Scoring) -> Undefined | None:
    assert metric.row_values is not None
    try:
        metric.row_values(scoring)
    except Undefined as reason:
        return reason
    return None

"""Writes the sentences at the top of a report and of a model's page."""

from reportgen.render.blocks import Link, Tone, TopBox
from reportgen.render.sections import analysis_sections
from reportgen.render.views import DatasetView, ModelView, dataset_views
from reportgen.render.wording import because, counted, joined, with_interval
from reportgen.results.data_measures import THE_DATA
from reportgen.results.notation import visible
from reportgen.results.types import BASELINE, Finding, GateOutcome, Results


def dataset_top_box(view: DatasetView) -> TopBox:
    """Say which model leads on a dataset, by how much, and whether that is more than noise."""
    leader = view.model(view.data.leader)
    if leader is None:
        reason = view.models[0].result.metrics[view.data.primary].reason
        box = TopBox("No model leads.", because(f"{view.metric_label} is undefined", reason))
        return with_doubts(box, [view])
    rivals = [model for model in view.ranked if model is not leader]
    details = [
        _on_unseen_rows(leader),
        _lead_over(leader, rivals),
        _overtaken(leader, rivals),
        _against_baseline(leader),
        *(text for sections in analysis_sections() for text in sections.report_sentences(view)),
    ]
    return _box(leader, "leads, with" if rivals else "has", details)


def overview_top_box(views: list[DatasetView]) -> TopBox:
    """Say which model leads on each of several datasets."""
    datasets: dict[str, list[str]] = {}
    for view in views:
        if leader := view.model(view.data.leader):
            verb = "is worse than the baseline" if leader.against_baseline == "worse" else "leads"
            datasets.setdefault(f"{leader.name} {verb}", []).append(view.name)
    clauses = [f"{claim} on {joined(names)}" for claim, names in datasets.items()]
    close = [
        view.name for view in views if any(model.result.standing.tied for model in view.models)
    ]
    detail = f"On {joined(close)}, the lead is too close to call." if close else ""
    return with_doubts(TopBox(f"{'; '.join(clauses) or 'No model leads'}.", detail), views)


def report_top_box(results: Results) -> TopBox:
    """Write the verdict of a report's first page."""
    views = dataset_views(results)
    return overview_top_box(views) if len(views) > 1 else dataset_top_box(views[0])


def model_top_box(model: ModelView) -> TopBox:
    """Say how one model stands to the leader."""
    view = model.dataset
    if model.name == view.data.leader:
        return dataset_top_box(view)
    details = [_place(model), _on_unseen_rows(model)]
    if model.against_baseline:
        details.append(_against_baseline(model))
    return _box(model, "has", details)


def with_doubts(box: TopBox, views: list[DatasetView]) -> TopBox:
    """Put the findings that cast doubt on every score straight after the headline."""
    doubts = [
        f"{finding.message.removesuffix('.')} ({finding.code}"
        + (f", in {view.name})." if len(views) > 1 else ").")
        for view in views
        for finding in view.data.findings
        if finding.is_urgent
    ]
    if not doubts:
        return box
    detail = " ".join(["The scores may be too good:", *doubts, box.detail])
    return TopBox(box.headline, detail.strip(), box.tone or "warn")


def _box(model: ModelView, verb: str, details: list[str]) -> TopBox:
    """Head the details with a model's score. A model worse than the baseline is called so."""
    view, is_worse = model.dataset, model.against_baseline == "worse"
    estimate = model.result.metrics[view.data.primary]
    score = "undefined" if estimate.value is None else with_interval(estimate, view.places)
    unscored = f", leaving out {estimate.left_out:,} unscored" if estimate.left_out else ""
    verb = "is worse than the baseline, with" if is_worse else verb
    headline = f"{model.name} {verb} {view.metric} {score} on {view.rows}{unscored}."
    box = TopBox(headline, " ".join(filter(None, details)), "bad" if is_worse else "")
    return with_doubts(box, [view])


def _lead_over(leader: ModelView, rivals: list[ModelView]) -> str:
    if close := [model.name for model in rivals if model.result.standing.tied]:
        return f"{joined([leader.name, *close])} are too close to call."
    if not rivals or rivals[0].result.standing.gap is None:
        return ""
    return _distance(rivals[0], f"ahead of {rivals[0].name}")


def _place(model: ModelView) -> str:
    leader, standing = model.dataset.data.leader, model.result.standing
    if standing.gap is None:
        return ""
    if _is_too_close(model):
        return f"{model.name} and {leader} are too close to call."
    return _distance(model, f"{'ahead of' if _lead(model) > 0 else 'behind'} {leader}")


def _distance(model: ModelView, side: str) -> str:
    """Say how far apart the leader and a model are, and on which rows if those are others."""
    view = model.dataset
    size = visible(abs(_lead(model)), view.places)
    if view.ranking_rows != view.rows:
        size += f" on {view.ranking_rows}"
    if model.result.standing.p_value is None:
        return f"It is {side} by {size}, but that could not be tested, and may be chance."
    return f"It is clearly {side}, by {size}."


def _overtaken(leader: ModelView, rivals: list[ModelView]) -> str:
    """Say if another model scores better on the scored rows, which need not rank the models."""
    view = leader.dataset
    scores = {
        model.name: model.result.metrics[view.data.primary].value for model in (leader, *rivals)
    }
    best = view.best(scores.values())
    if view.score(best) == view.score(scores[leader.name]):
        return ""
    name = next(name for name, score in scores.items() if score == best)
    if view.data.ranked_rows is not None:
        return (
            f"{name} has a better mean ({view.score(best)}), but on other {view.data.row_names[1]}."
        )
    return (
        f"{name} scores better on the {view.rows} ({view.score(best)}), but the models are ranked "
        f"on {view.ranking_rows}."
    )


def _against_baseline(model: ModelView) -> str:
    view = model.dataset
    baseline = view.model(BASELINE)
    if baseline is None or baseline is model:
        return ""
    score = baseline.result.metrics[view.data.primary].value
    if model.against_baseline == "no better":
        claim = f"{model.name} does not clearly beat the baseline, which scores {view.score(score)}"
        is_ranked_ahead = model.name == view.data.leader and standing_words(baseline) == "behind"
        if (
            is_ranked_ahead
            and baseline.result.standing.p_value is not None
            and view.ranking_rows != view.rows
        ):
            return f"On the {view.rows}, {claim}, although it does on {view.ranking_rows}."
        return f"{claim}: any gap may be chance."
    return "" if score is None else f"The baseline scores {view.score(score)}."


def _on_unseen_rows(model: ModelView) -> str:
    unseen, view = model.result.unseen, model.dataset
    estimate = unseen.metrics.get(view.data.primary) if unseen else None
    if unseen is None or estimate is None or estimate.value is None:
        return ""
    rows = counted(unseen.rows, "row")
    score = with_interval(estimate, view.places)
    return f"On the {rows} that do not repeat a training row, its {view.metric} is {score}."


def standing_words(model: ModelView) -> str:
    """Say how a model stands to the leader."""
    standing = model.result.standing
    if model.name == model.dataset.data.leader:
        return "worse than baseline" if model.against_baseline == "worse" else "leader"
    if standing.gap is None:
        return "not ranked"
    if _is_too_close(model):
        return "too close to call"
    return "ahead" if _lead(model) > 0 else "behind"


def _is_too_close(model: ModelView) -> bool:
    """Tell whether a model ties with the leader. For the baseline, a finding may say so."""
    view = model.dataset
    leader = view.model(view.data.leader)
    is_unbeaten = leader is not None and leader.against_baseline == "no better"
    return model.result.standing.tied or (
        model.name == BASELINE and is_unbeaten and view.ranking_rows == view.rows
    )


def _lead(model: ModelView) -> float:
    """Measure how much better than the leader a model scores; less than 0 if it is behind."""
    score, gap = model.result.standing.score or 0.0, model.result.standing.gap or 0.0
    return model.dataset.merit(score) - model.dataset.merit(score - gap)


def gate_summary(gates: list[GateOutcome]) -> str:
    """Say how many gate checks failed or else passed, and for which models."""
    failed = [gate for gate in gates if not gate.passed]
    checks = counted(len(gates), "gate check")
    names = ("the data" if gate.model == THE_DATA else gate.model for gate in failed or gates)
    subjects = joined(list(dict.fromkeys(names)), 3)
    if 0 < len(failed) < len(gates):
        return f"{len(failed):,} of {checks} failed, for {subjects}"
    if failed:
        return f"{checks} failed for {subjects}"
    if unsettled := sum(gate.unsettled for gate in gates):
        which = "" if unsettled == len(gates) else f"{unsettled:,} of them "
        return f"{checks} passed for {subjects}, {which}on too few rows to be sure"
    return f"{checks} passed for {subjects}"


def gate_status(gates: list[GateOutcome], href: str) -> list[Link]:
    """Make the top box's link to the gates, if there are any."""
    tone: Tone = "warn" if any(gate.unsettled for gate in gates) else "good"
    if not all(gate.passed for gate in gates):
        tone = "bad"
    return [Link(gate_summary(gates), href, tone=tone)] if gates else []


def finding_status(findings: list[Finding], href: str) -> list[Link]:
    """Make the top box's link to the findings."""
    if not findings:
        return [Link("No warnings", "", tone="quiet")]
    return [Link(counted(len(findings), "finding"), href, tone="warn")]

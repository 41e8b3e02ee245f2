"""Writes a card's verdict, for a reader who is no statistician."""

from reportgen.render.blocks import Tone, TopBox
from reportgen.render.card.subject import CardSubject, contributors
from reportgen.render.pages.top_box import with_doubts
from reportgen.render.views import ModelView
from reportgen.render.wording import counted, joined
from reportgen.results.notation import mid_sentence
from reportgen.results.types import BASELINE

_MOST_DESCRIBED = 2


def card_verdict(subject: CardSubject) -> TopBox:
    """Say whether the model meets its requirements, how well it does, and what to beware of."""
    sentences = [
        subject.about(model.dataset.name, " ".join(filter(None, _sentences(model))))
        for model in subject.models[:_MOST_DESCRIBED]
    ]
    if further := [model.dataset.name for model in subject.models[_MOST_DESCRIBED:]]:
        sentences.append(f"It was also scored on {joined(further)}.")
    if absent := [view.name for view in subject.views if subject.name not in view.data.models]:
        sentences.append(f"It was not run on {joined(absent)}.")
    headline, tone = _headline(subject)
    box = TopBox(headline, " ".join(sentences), tone)
    doubted = with_doubts(box, [model.dataset for model in subject.models])
    return TopBox(headline, doubted.detail, tone or doubted.tone)


def _headline(subject: CardSubject) -> tuple[str, Tone]:
    name, count = subject.name, len(subject.gates)
    failed = sum(not gate.passed for gate in subject.gates)
    if not count:
        leads = all(model.dataset.data.leader == name for model in subject.models)
        has_rivals = any(model.dataset.rivals[1:] for model in subject.models)
        rank = "ranks first, but" if leads and has_rivals else "was scored, but"
        if all(model.against_baseline == "worse" for model in subject.models):
            return f"{name} is worse than the baseline, and no requirement was checked.", "bad"
        return f"{name} {rank} no requirement was checked.", ""
    every = "its one check" if count == 1 else f"all {count:,} of its checks"
    every = every.replace("all 2 ", "both ")
    if failed:
        which = every if failed == count else f"{failed:,} of its {count:,} checks"
        return f"{name} does not meet the requirements: it fails {which}.", "bad"
    if any(gate.unsettled for gate in subject.gates):
        return f"{name} passes {every}, but the rows are too few to be sure of that.", "warn"
    return f"{name} meets the requirements that were checked: it passes {every}.", ""


def _sentences(model: ModelView) -> list[str]:
    added = (text for sections in contributors(model) for text in sections.card_sentences(model))
    return [_score(model), *added, _external_scores(model), _place(model)]


def _score(model: ModelView) -> str:
    view = model.dataset
    estimate = model.result.metrics[view.data.primary]
    if estimate.value is None:
        return f"On {view.rows}, its {view.metric} is undefined: {estimate.reason}."
    score = f"On {view.rows}, its {view.metric} is {view.score(estimate.value)}"
    baseline = view.model(BASELINE)
    usual = baseline.result.metrics[view.data.primary].value if baseline else None
    if baseline is None or usual is None or model.name == BASELINE:
        return f"{score}."
    score += (
        f", against {view.score(usual)} for the baseline ({mid_sentence(baseline.result.label)})"
    )
    if model.against_baseline == "worse":
        return f"{score}, so it is worse than the baseline."
    if model.against_baseline:
        return f"{score}, which it does not clearly beat."
    return f"{score}."


def _external_scores(model: ModelView) -> str:
    """Give the primary metric on the external set where it is worst."""
    data = model.dataset.data
    scores = {
        name: value
        for name, subset in model.result.external.items()
        if (value := subset.metrics[data.primary].value) is not None
    }
    if not scores:
        return ""
    worst = min(scores, key=lambda name: data.metrics[data.primary].merit(scores[name]))
    which = f", the worst of {counted(len(scores), 'external set')}" if len(scores) > 1 else ""
    view = model.dataset
    return f"On the set {worst}{which}, its {view.metric} is {view.score(scores[worst])}."


def _place(model: ModelView) -> str:
    view, standing = model.dataset, model.result.standing
    if not view.rivals[1:] or view.data.leader is None:
        return ""
    models = counted(len(view.rivals), "model")
    where = "" if view.ranking_rows == view.rows else f" on {view.ranking_rows}"
    if model.name == view.data.leader:
        close = [other.name for other in view.rivals if other.result.standing.tied]
        doubt = f", though {joined(['it', *close])} are too close to call" if close else ""
        return f"It ranks first of {models}{where}{doubt}."
    doubt = ", though the two are too close to call" if standing.tied else ""
    return f"Of the {models}, {view.data.leader} ranks first{where}{doubt}."

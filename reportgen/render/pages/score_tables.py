"""Builds the tables that compare models, with the gates and findings."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.render.amounts import Amount
from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Folded,
    Link,
    Notice,
    Paragraph,
    Table,
    Tone,
    present,
)
from reportgen.render.cells import (
    Ruler,
    amount_cell,
    count_cell,
    estimate_cell,
    metric_cells,
    metric_columns,
    number_cell,
    text_columns,
)
from reportgen.render.finding_titles import TITLES
from reportgen.render.pages.top_box import standing_words
from reportgen.render.views import DatasetView, ModelView, model_name
from reportgen.render.wording import counted, joined
from reportgen.results.notation import DASH, mid_sentence
from reportgen.results.types import DatasetResult, Finding, FoldScores, Gate, GateOutcome, Subset

_MOST_GATE_ROWS = 300
_MOST_OPEN_PASSES, _MOST_OPEN_DOUBTS = 8, 3
_MOST_METRICS_WITH_STRIPS = 6
_STANDING_TONES: dict[str, Tone] = {
    "leader": "lead",
    "too close to call": "",
    "ahead": "warn",
    "worse than baseline": "bad",
}
_MOST_ALIKE = 3


def leaderboard_table(view: DatasetView) -> Table:
    """Tabulate every model's standing and headline metrics."""
    data = view.data
    ranks_elsewhere = data.ranked_on != data.scored_on
    # The baseline is often far off, and would squeeze the others together.
    headline = {model.name: model.result.metrics[data.primary] for model in view.rivals}
    ruler = Ruler.around(headline.values())
    has_strips = len(headline) > 1 and len(data.metrics) <= _MOST_METRICS_WITH_STRIPS
    rows = []
    for model in view.models:
        standing, estimate = model.result.standing, headline.get(model.name)
        words = standing_words(model)
        is_untested = standing.gap is not None and standing.p_value is None
        rows.append(
            [
                model.cell(model.result.label),
                Cell(
                    words,
                    "not tested" if is_untested else "",
                    standing.rank,
                    tone=_STANDING_TONES.get(words, "quiet"),
                ),
                *([number_cell(standing.score)] if ranks_elsewhere else []),
                *(
                    [ruler.cell(estimate, model.look.colour) if estimate else Cell()]
                    if has_strips
                    else []
                ),
                *metric_cells(data, model.result.metrics),
            ]
        )
    ranking, scoring = (
        f"Ranked on {view.ranking_rows}" if ranks_elsewhere else "",
        f"On {view.rows}",
    )
    ranking_score = (
        f"{view.metric_label} on {'folds' if data.ranked_on == 'folds' else 'validation'}"
    )
    columns = [
        Column("Model", "text"),
        Column("Standing", "text", group=ranking or scoring),
        *([Column(ranking_score, group=ranking, places=view.places)] if ranks_elsewhere else []),
        *([Column(f"{view.metric_label} interval", "strips", group=scoring)] if has_strips else []),
        *metric_columns(data, scoring),
    ]
    caption = f"Scores on {view.rows}, with 95% intervals{view.of_positive}."
    note = f"The leader is chosen on {view.ranking_rows}." if ranks_elsewhere else ""
    return Table(caption, columns, rows, note=note)


def overview_table(views: Sequence[DatasetView]) -> Table:
    """Tabulate each model's primary metric on each dataset."""
    names = dict.fromkeys(name for view in views for name in view.data.models)
    rows = []
    for name in names:
        models = [view.model(name) for view in views]
        look = next(model.look for model in models if model)
        rows.append([Cell(name, look=look), *map(_overview_cell, models)])
    return Table(
        "Each dataset’s first metric, with 95% intervals.",
        [Column("Model", "text")]
        + [
            Column(view.name, note=f"{view.metric_label}, {view.rows}", places=view.places)
            for view in views
        ],
        rows,
        note=_overview_note(views),
    )


def _overview_note(views: Sequence[DatasetView]) -> str:
    """Explain the marks, and name the rows that rank the models where those are not shown."""
    elsewhere: dict[str, list[str]] = {}
    for view in views:
        if view.ranking_rows != view.rows and view.rivals[1:]:
            elsewhere.setdefault(view.ranking_rows, []).append(view.name)
    note = "★ leads on that dataset; ≈ is too close to the leader to call."
    if not elsewhere:
        return note
    ranked = "; ".join(f"on {rows} for {joined(names)}" for rows, names in elsewhere.items())
    return f"{note} The models are ranked {ranked}, so ★ may not mark the best score shown."


def _overview_cell(model: ModelView | None) -> Cell:
    if model is None:
        return Cell(DASH, reason="the model is not run on this dataset")
    view = model.dataset
    estimate, href = model.result.metrics[view.data.primary], view.href(model.name)
    if model.against_baseline == "worse":
        return replace(
            estimate_cell(estimate, "bad"), reason="it is worse than the baseline", href=href
        )
    leads = model.name == view.data.leader
    mark = "★ " if leads else "≈ " if model.result.standing.tied else ""
    return replace(estimate_cell(estimate, "lead" if leads else "", mark), href=href)


def leader_score(view: DatasetView) -> Cell:
    """Write the leader's primary metric or, where none leads, why that is undefined."""
    leader = view.model(view.data.leader) or view.models[0]
    return estimate_cell(leader.result.metrics[view.data.primary]).written(view.places)


def fold_cell(scores: FoldScores | None) -> Cell:
    """Write a metric's mean and spread over the folds."""
    if scores is None:
        return Cell(DASH, reason="the model is not trained here, so it has no folds")
    if scores.mean is None:
        return number_cell(None, scores.reason)
    if scores.pooled:
        return amount_cell(Amount(scores.mean), scores.reason, note="pooled")
    note = f"in {counted(scores.valid, 'fold')}" if scores.valid < len(scores.folds) else ""
    return amount_cell(Amount(scores.mean, deviation=scores.std), scores.reason, note=note)


def folds_table(view: DatasetView) -> Table | None:
    """Tabulate every model's scores over the folds, if any has them."""
    if not any(model.result.cv for model in view.models):
        return None
    return Table(
        f"Cross-validation scores, as {view.over_folds}{view.of_positive}.",
        [Column("Model", "text"), *metric_columns(view.data)],
        [
            [model.cell(), *(fold_cell(model.result.cv.get(name)) for name in view.data.metrics)]
            for model in view.models
        ],
    )


def other_rows(model: ModelView) -> dict[str, Subset]:
    """List the further sets of rows that a model was scored on, by what to call them."""
    result = model.result
    subsets = {
        "Validation rows": result.validation,
        "Rows not also in training": result.unseen,
        **{f"External set {name}": subset for name, subset in result.external.items()},
    }
    return {label: subset for label, subset in subsets.items() if subset}


def other_rows_tables(view: DatasetView) -> list[Block]:
    """Tabulate the models on each further set of rows."""
    tables: dict[str, list[list[Cell]]] = {}
    for model in view.models:
        for label, subset in other_rows(model).items():
            row = [model.cell(), count_cell(subset.rows), *metric_cells(view.data, subset.metrics)]
            tables.setdefault(label, []).append(row)
    columns = [Column("Model", "text"), Column(view.rows_label), *metric_columns(view.data)]
    caption = f"Scores of the same models, with 95% intervals{view.of_positive}."
    return [
        block
        for label, rows in tables.items()
        for block in (Paragraph("", Link(label, "")), Table(caption, columns, rows))
    ]


def gates_for_diffs(rules: Sequence[Gate], data: DatasetResult) -> str:
    """Say which gates a build cannot check."""
    labels = {name: mid_sentence(info.label) for name, info in data.metrics.items()}
    waiting = [
        ("the gap in " if rule.gap or rule.ratio else "") + labels.get(rule.metric, rule.metric)
        for rule in rules
        if not rule.against and rule.compares
    ]
    metrics = joined(list(dict.fromkeys(waiting)))
    return f"A diff also checks whether {metrics} got worse." if waiting else ""


def gates_table(
    gates: Sequence[GateOutcome], names_datasets: bool = False, caption: str = ""
) -> Table | None:
    """Tabulate the gates' outcomes, the failed ones first."""
    ordered = sorted(gates, key=lambda gate: (gate.passed, not gate.unsettled))
    firsts = {gate.metric: gate for gate in reversed(ordered)}
    rows = [
        [
            outcome_cell(gate),
            Cell(model_name(gate.model, gate.dataset, names_datasets)),
            Cell(
                f"{gate_subject(gate)}: {gate.test}",
                _key_note(gate) if gate is firsts[gate.metric] else "",
            ),
            Cell(gate.message),
        ]
        for gate in ordered
    ]
    left_off = len(rows[_MOST_GATE_ROWS:])
    note = f"Not shown: {counted(left_off, 'more check')}." if left_off else ""
    columns = text_columns("Gate", "Model", "Required", "Found")
    return Table(caption, columns, rows[:_MOST_GATE_ROWS], note=note, naming=2) if rows else None


def gate_blocks(
    gates: Sequence[GateOutcome],
    names_datasets: bool = False,
    caption: str = "",
    most_open: int = _MOST_OPEN_PASSES,
) -> list[Block]:
    """Show the gates' outcomes, and fold those that passed if they are more than `most_open`."""
    if sum(gate.passed for gate in gates) <= most_open:
        return present(gates_table(gates, names_datasets, caption))
    doubtful = [gate for gate in gates if gate.unsettled][:_MOST_OPEN_DOUBTS]
    shown = [gate for gate in gates if not gate.passed] + doubtful
    passed = [gate for gate in gates if gate.passed and gate not in doubtful]
    table = gates_table(passed, names_datasets, caption)
    summary = f"{counted(len(passed), 'check')} that passed"
    return present(gates_table(shown, names_datasets), table and Folded(summary, [table]))


def outcome_cell(gate: GateOutcome) -> Cell:
    """Say whether a gate check passed."""
    if gate.unsettled:
        return Cell("? passed", tone="warn")
    return Cell("✓ passed", tone="good") if gate.passed else Cell("✗ failed", tone="bad")


def gate_subject(gate: GateOutcome) -> str:
    """Say what a gate check tested: its metric, and on what."""
    phrases = {
        "of": gate.class_name if gate.column is None else gate.column,
        f"where {gate.slice} is": gate.slice_value,
        "gap by": gate.gap,
        "ratio by": gate.ratio,
        "on": gate.set,
    }
    given = (f"{words} {name}" for words, name in phrases.items() if name is not None)
    return " ".join([mid_sentence(gate.label) or gate.metric, *given])


def _key_note(gate: GateOutcome) -> str:
    """Give the name by which the spec knows a gate's metric, if the label does not show it."""
    return "" if gate.label.casefold() in ("", gate.metric.casefold()) else f"metric: {gate.metric}"


def finding_notices(findings: Sequence[Finding]) -> list[Block]:
    """Show findings. Where many models share a code, the first stands for them all."""
    notices: list[Block] = []
    for finding in findings:
        alike = [other for other in findings if other.code == finding.code]
        others = [
            *{other.model: None for other in alike if other.model and other.model != finding.model}
        ]
        title, text = TITLES.get(finding.code, finding.code), finding.message
        if len(others) >= _MOST_ALIKE:
            if finding is not alike[0]:
                continue
            text += f" Also raised for {joined(others)}."
        label = title if finding.model is None else f"{title} ({finding.model})"
        notices.append(Notice(label, text, finding.advice, finding.code))
    return notices

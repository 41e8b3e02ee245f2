"""Draws the scores fold by fold, and which rows each fold uses."""

import re

from reportgen.render.blocks import Figure, Key
from reportgen.render.charts.chart import (
    FAINT,
    GREY,
    INK,
    Axis,
    Boxes,
    Chart,
    Dots,
    Look,
    Mark,
    axis_around,
    names_down,
    segments,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.views import DatasetView
from reportgen.render.wording import counted, percent
from reportgen.results.arrays import FoldPicture

_ROLES = {"t": ("training", FAINT), "v": ("validation", Look("right")), "h": ("held out", INK)}


def fold_scores_figure(view: DatasetView) -> Figure | None:
    """Draw each model's primary metric in each fold."""
    scored = [
        (model, scores.mean, values)
        for model in view.rivals
        if (scores := model.result.cv.get(view.data.primary))
        and scores.mean is not None
        and (values := [value for value in scores.folds if value is not None])
    ]
    if not scored:
        return None
    marks: list[Mark] = []
    for place, (model, mean, values) in enumerate(scored):
        # Fanned out in fold order, so that equal scores stay apart.
        folds = model.result.cv[view.data.primary].folds
        y = [place + 0.4 * ((n + 0.5) / len(folds) - 0.5) for n in range(len(folds))]
        numbers = Field("Fold", range(1, len(folds) + 1), "count")
        fields: Fields = [numbers, "x", Field("Mean of the folds", [mean] * len(folds))]
        # The line leads the eye from a model's name to its dots.
        span = (min(values), max(values), place, place)
        marks.append(segments([span], Look(model.look.colour), 0.6, model.name))
        size = 7 if len(values) <= 20 else 4
        marks.append(Dots(folds, y, model.look.colour, size, 0.8, model.name, fields))
        marks.append(segments([(mean, mean, place - 0.3, place + 0.3)], INK, 2.0, model.name))
    chart = Chart(
        axis_around(view.metric_label, *(values for _, _, values in scored)),
        names_down("", [model.name for model, _, _ in scored], len(scored)),
        marks,
        height=max(190, 50 + 17 * len(scored)),
    )
    widest, _, values = max(scored, key=lambda entry: max(entry[2]) - min(entry[2]))
    varies = "varies most" if len(scored) > 1 else "varies"
    lowest, highest = view.score(min(values)), view.score(max(values))
    takeaway = f"{widest.name} {varies} between folds, from {lowest} to {highest}."
    if min(values) == max(values):
        takeaway = "No score varies from fold to fold."
    legend = [Key("one fold", GREY, "dot"), Key("mean", INK)]
    return Figure(f"{view.metric_label} in each fold", view.folds, chart, takeaway, legend)


def fold_rows_figure(view: DatasetView) -> Figure | None:
    """Draw which rows train, validate or are held out in each fold."""
    picture = view.arrays.folds if view.arrays else None
    if picture is None or not picture.roles:
        return None
    width = len(picture.roles[0])
    marks: list[Mark] = []
    legend = []
    for letter, (label, look) in _ROLES.items():
        corners = [
            (start / width, end / width, fold - 0.36, fold + 0.36)
            for fold, roles in enumerate(picture.roles)
            for start, end in _runs(roles, letter)
        ]
        if corners:
            shares = [picture.roles[round(box[2])].count(letter) / width for box in corners]
            share = Field(f"Share of the {width:,} drawn", shares, "percent")
            marks.append(Boxes(corners, look.colour, series=label, fields=["y", share]))
            legend.append(Key(label, look, "box"))
    order = "in the data’s order" if picture.order == "row" else f"by {picture.order}"
    names = [str(fold + 1) for fold in range(len(picture.roles))]
    chart = Chart(
        Axis(f"Rows, {order}", 0, 1, "percent"),
        names_down("Fold", names, 10),
        marks,
        height=190,
    )
    shown = "" if len(names) == picture.folds else f"the first {len(names)} of "
    rows = f"{shown}{counted(picture.folds, 'fold')}, {view.counted(width, 'evenly spread')}"
    return Figure("The rows of each fold", rows, chart, _how_folds_cut(picture), legend)


def _how_folds_cut(picture: FoldPicture) -> str:
    folds, letters = picture.roles, "".join(picture.roles)
    if not letters.count("v"):
        return "The scored rows are too few to show at this scale."
    share = "some" if picture.scored_share is None else percent(picture.scored_share)
    sentence = f"On average, a fold is scored on {share} of its rows"
    if all(roles.rfind("t") < roles.find("v") for roles in folds):
        sentence += ", always later ones than those trained on"
    if "h" in letters:
        sentence += ". The held-out rows play no part"
    return f"{sentence}."


def _runs(roles: str, letter: str) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer(f"{letter}+", roles)]

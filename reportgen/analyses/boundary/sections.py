"""Draws each model's decision boundary."""

from reportgen.analyses.boundary.results import Boundary, BoundaryArrays
from reportgen.render.blocks import Figure, Key, Section, section, side_by_side
from reportgen.render.charts.chart import INK, TALL, Axis, Chart, Dots, Mark, Region
from reportgen.render.charts.fields import Field
from reportgen.render.sections import Sections, each_featured
from reportgen.render.views import DatasetView, ModelView, class_looks
from reportgen.render.wording import SCALE_LABELS, counted, exact, quoted

_SURFACE_STEPS = 5
_READ_EVERY = 4


class BoundarySections(Sections):
    """Adds the boundaries to the report's page and to each model's."""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the leading models' boundaries side by side."""
        figures = each_featured(view, [_figure(model) for model in view.featured])
        return {"boundary": section("Decision boundaries", *figures)}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Draw one model's boundary."""
        return {"boundary": section("Decision boundary", side_by_side([_figure(model)]))}


def _figure(model: ModelView) -> Figure | None:
    boundary = model.arrays.part(BoundaryArrays).boundary
    if boundary is None:
        return None
    looks = class_looks(model)
    classes, colours = list(looks), [look.colour for look in looks.values()]
    legend = [Key(name, look, "dot") for name, look in looks.items()][:16]
    if boundary.scores is not None and boundary.level is not None and boundary.scale:
        positive = model.dataset.data.positive or ""
        marks = _surface(boundary, boundary.scores, boundary.level, looks[positive].colour)
        legend.append(Key("boundary", INK))
        shading = (
            f"Shading deepens with the {SCALE_LABELS[boundary.scale].lower()} of "
            f"{quoted(positive)}, and the boundary is at {exact(boundary.level)}"
        )
    else:
        marks = _territories(boundary, colours, classes)
        shading = "Shading is the predicted class"
    for place, colour in enumerate(colours):
        points = [point for point in boundary.points if point[2] == place]
        x, y = [point[0] for point in points], [point[1] for point in points]
        size = 5 if len(boundary.points) < 200 else 3
        marks.append(Dots(x, y, colour, size, series=classes[place], fields=()))
    marks.append(_answers(boundary, classes, model.dataset.data.positive))
    chart = Chart(
        Axis(boundary.features[0], boundary.x[0], boundary.x[-1]),
        Axis(boundary.features[1], boundary.y[0], boundary.y[-1]),
        marks,
        height=TALL,
    )
    takeaway = f"{shading}; dots are {counted(len(boundary.points), 'row')} by actual class."
    return Figure(model.name, model.dataset.rows, chart, takeaway, legend)


def _answers(grid: Boundary, classes: list[str], positive: str | None) -> Dots:
    """Mark some of the grid's points, at which the model's answer is read. Rows are not read."""
    across, up = (range(1, len(side), _READ_EVERY) for side in (grid.x, grid.y))
    cells = [(x, y) for y in reversed(up) for x in across]
    fields = [Field("Predicted class", [classes[grid.predicted[y][x]] for x, y in cells])]
    if grid.scores is not None and grid.scale:
        label = f"{SCALE_LABELS[grid.scale]} of {quoted(positive)}"
        fields.append(Field(label, [grid.scores[y][x] for x, y in cells]))
    places = [grid.x[x] for x, _ in cells], [grid.y[y] for _, y in cells]
    return Dots(*places, "ink", 0, fields=["x", "y", *fields])


def _surface(grid: Boundary, scores: list[list[float]], level: float, colour: str) -> list[Mark]:
    low, high = min(map(min, scores)), max(map(max, scores))
    steps = [low + (high - low) * (n + 0.5) / _SURFACE_STEPS for n in range(_SURFACE_STEPS)]
    shading: list[Mark] = [Region(grid.x, grid.y, scores, step, colour, 0.07) for step in steps]
    return [*shading, Region(grid.x, grid.y, scores, level, "ink", None)]


def _territories(grid: Boundary, colours: list[str], classes: list[str]) -> list[Mark]:
    return [
        Region(
            grid.x,
            grid.y,
            [[float(cell == place) for cell in row] for row in grid.predicted],
            0.5,
            colours[place],
            0.18,
            classes[place],
        )
        for place in sorted({cell for row in grid.predicted for cell in row})
    ]

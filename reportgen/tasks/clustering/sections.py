"""Shows a clusterer's clusters and their silhouettes."""

from math import ceil

from reportgen.render.blocks import (
    Cell,
    Column,
    Figure,
    Key,
    Section,
    Table,
    folded_if_long,
    section,
    side_by_side,
)
from reportgen.render.cells import count_cell, share_cell
from reportgen.render.charts.chart import (
    REFERENCE,
    Axis,
    Band,
    Chart,
    Dots,
    Mark,
    axis_around,
    reference,
)
from reportgen.render.charts.fields import Field, Fields
from reportgen.render.sections import TaskSections, each_featured
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import counted, quoted
from reportgen.results.notation import number
from reportgen.tasks.clustering.meanings import MEANINGS
from reportgen.tasks.clustering.results import ClusterArrays, ClusterResults

_GAP = 0.015
_THINNEST_NAMED = 0.05
_READ_POINTS = 150


class ClusteringSections(TaskSections):
    """Shows silhouettes and the sizes of clusters."""

    task = "clustering"
    meanings = MEANINGS
    label = "Clustering"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the leading models' silhouettes."""
        figures = each_featured(view, [_silhouette_figure(model) for model in view.featured])
        return {"clusters": section("Silhouettes", *figures)}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Draw one model's silhouettes beside the table of its clusters."""
        blocks = [_silhouette_figure(model), folded_if_long(_clusters_table(model), "clusters")]
        return {"clusters": section("Clusters", side_by_side(blocks))}


def _clusters_table(model: ModelView) -> Table | None:
    total = sum(model.result.part(ClusterResults).clusters.values())
    rows = [
        [Cell(name), count_cell(size), share_cell(size / total)]
        for name, size in model.result.part(ClusterResults).clusters.items()
    ]
    columns = [Column("Cluster", "text"), Column("Rows"), Column("Share")]
    return Table(f"The clusters of {model.dataset.rows}.", columns, rows) if rows else None


def _silhouette_figure(model: ModelView) -> Figure | None:
    silhouettes = model.arrays.part(ClusterArrays).silhouettes
    if silhouettes is None or not silhouettes.profiles:
        return None
    profiles = silhouettes.profiles
    sizes = {name: model.result.part(ClusterResults).clusters.get(name, 1) for name in profiles}
    total = sum(sizes.values())
    gap = min(_GAP, 0.2 / len(profiles))
    x: list[float | None] = []
    y: list[float | None] = []
    names, left, readings = [], 0.0, list[Mark]()
    for name, values in profiles.items():
        width = sizes[name] / total
        ordered = [*values[::-1], values[0]][: max(2, len(values))]
        shares = [n / (len(ordered) - 1) for n in range(len(ordered))]
        places = [left + width * share for share in shares]
        x += [*places, None]
        y += [*ordered, None]
        # Each cluster is read about as finely as it is drawn.
        step = ceil(len(ordered) / max(2, _READ_POINTS * width))
        percentiles = Field(
            "Percentile in the cluster", [1 - share for share in shares[::step]], "percent"
        )
        fields: Fields = [Field("Cluster", [name] * len(places[::step])), percentiles, "y"]
        readings.append(Dots(places[::step], ordered[::step], model.look.colour, 0, fields=fields))
        if width >= _THINNEST_NAMED:
            names.append((left + width / 2, name))
        left += width + gap
    marks: list[Mark] = [
        Band(x, [0.0] * len(x), y, model.look.colour, 0.7),
        reference(-gap, left, silhouettes.mean, silhouettes.mean),
        *readings,
    ]
    chart = Chart(
        Axis("Clusters; in each, its best rows first", -gap, left, names=names),
        axis_around("Silhouette", *_every_profile(model), [0]),
        marks,
    )
    takeaway = f"The mean silhouette is {number(silhouettes.mean)}."
    if means := silhouettes.cluster_means:
        weakest = min(means, key=means.__getitem__)
        takeaway += (
            f" Cluster {quoted(weakest)} is the least distinct, at {number(means[weakest])}."
        )
    is_sample = silhouettes.rows < total
    rows = f"a sample of {counted(silhouettes.rows, 'row')}" if is_sample else model.dataset.rows
    return Figure(model.name, rows, chart, takeaway, [Key("mean", REFERENCE)])


def _every_profile(model: ModelView) -> list[list[float]]:
    """List the profiles of every model on the dataset, so that their figures share a scale."""
    others = (other.arrays.part(ClusterArrays).silhouettes for other in model.dataset.models)
    return [values for other in others if other for values in other.profiles.values()]

"""Looks at how each of a dataset's files writes the target's labels."""

import pandas as pd

from reportgen.data.labels import label_text, refuse_other_spelling
from reportgen.data.sources import Source
from reportgen.data.tables.formats import format_of
from reportgen.errors import Problem, listed
from reportgen.spec.schema import DatasetSpec


def check_other_files(source: Source, block: DatasetSpec, is_task_guessed: bool) -> None:
    """Refuse a file that has its own spelling of the labels, or that would change the task."""
    if len(source.tables) < 2:
        return
    files = [
        (name, sorted(map(label_text, frame[source.target].dropna().unique())))
        for name, frame in source.tables
    ]
    refuse_other_spelling(files, block.classes)
    count = len(files) - len(block.external)
    usual = {label for _, labels in files[:count] for label in labels} | {*block.classes}
    for name, labels in files[count:]:
        if is_task_guessed and len(usual) == 2 and (new := sorted({*labels} - usual)):
            raise Problem(
                f"The target has two classes, and {name} also has {listed(new, 3)}.",
                "For a gap, list it in `read.missing`. Otherwise set `positive`, or write "
                "task: multiclass.",
                ("target",),
            )


def is_text_in_source(source: Source) -> bool:
    """Tell whether labels that were read as numbers are text where they come from."""
    if (original := source.originals.get(source.tables[0][0])) is None:
        return False
    first, _ = original.sources[0]
    if isinstance(first, pd.DataFrame):
        return source.target in first and isinstance(first[source.target].dropna().iloc[0], str)
    is_parquet = format_of(first.path, original.options).name == "Parquet"
    return is_parquet and source.target not in original.plain_numbers

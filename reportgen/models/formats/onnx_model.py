"""Loads and calls an ONNX model, with ONNX Runtime."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.models.formats.base import (
    Adapter,
    Answers,
    FormatError,
    LabelAnswers,
    Profile,
    import_library,
)
from reportgen.models.formats.blocks import answered
from reportgen.models.formats.category_search import TextColumn
from reportgen.models.formats.label_scores import from_matrix
from reportgen.models.formats.scores import (
    are_probabilities,
    from_array,
    from_logits,
    without_lone_axes,
)

_NUMPY_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_BATCH_ROWS = 4096


def load_onnx(path: Path, weights: list[Path]) -> OnnxModel:
    """Load a graph, which may keep its weights in the files `weights` and in no others."""
    import_library("onnxruntime")
    # In a folder of its own, it cannot read a file that the cache and a diff do not know of.
    with tempfile.TemporaryDirectory() as folder:
        for file in [path, *weights]:
            shutil.copyfile(file, Path(folder, file.name))
        try:
            return OnnxModel(str(Path(folder, path.name)))
        except Exception as error:
            if "external data" not in str(error).lower():
                raise
            raise FormatError(
                f"{path.name} keeps its weights in a file other than {path.name}.data.",
                "Save it as one file, or with that name as the location of its external data.",
            ) from None


class OnnxModel(Adapter):
    """Wraps a graph that takes one tensor of all the columns, or a named input for each."""

    only_reads = True

    def __init__(self, graph: str | bytes) -> None:
        runtime = import_library("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised as well.
        self.session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.inputs, self.outputs = self.session.get_inputs(), self.session.get_outputs()
        widths = [_width(tensor) for tensor in self.inputs]
        if len(widths) > 1 and set(widths) != {1}:
            raise FormatError(
                "The ONNX model has several inputs, and does not say which columns each takes.",
                "Call it from a `function`.",
            )
        self.has_labels = len(self.outputs) == 2 and _holds_labels(self.outputs[0])
        if len(self.outputs) > 1 and not self.has_labels:
            names = ", ".join(output.name for output in self.outputs)
            raise FormatError(
                f"The ONNX model has the outputs {names}, and any may be the prediction.",
                "Call it from a `function`.",
            )
        self.profile = Profile(
            label="ONNX",
            kind="classifier" if self.has_labels else None,
            columns=[tensor.name for tensor in self.inputs] if len(widths) > 1 else None,
            width=len(widths) if len(widths) > 1 else widths[0],
            libraries=("onnxruntime",),
        )

    def answer(self, inputs: Any) -> Answers:
        """Run the graph, and read its outputs by their types and values."""
        outputs = self._run(inputs)
        scores, classes = outputs[-1], None
        if self.outputs[-1].type.startswith("seq(map"):
            classes = list(scores[0])
            scores = np.array([[row[label] for label in classes] for row in scores])
        scores = without_lone_axes(scores)
        if not self.has_labels and classes is None:
            is_logits = "logit" in self.outputs[0].name.lower()
            return from_logits(scores) if is_logits else from_array(scores)
        labels = outputs[0].ravel() if self.has_labels else None
        # Converters call a support vector machine's margins "probabilities" too.
        if scores.ndim == 2 and are_probabilities(scores):
            return Answers(labels, probability=scores, classes=classes)
        return Answers(labels, decision=scores, classes=classes)

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Run a graph whose last output has a score for each label."""
        if not self.outputs[-1].type.startswith("tensor"):
            raise FormatError(
                f"The output '{self.outputs[-1].name}' is not one score for each label.",
                "Call the model from a `function`.",
            )
        *labels, scores = map(without_lone_axes, self._run(inputs))
        if "logit" in self.outputs[-1].name.lower():
            answers = LabelAnswers(decision=scores, are_logits=True)
        else:
            answers = from_matrix(scores)
        return replace(answers, predicted=labels[0]) if labels else answers

    def find_categories(self, names: list[str]) -> list[Any]:
        """List the columns that the graph takes as text."""
        tensors = self.inputs if len(self.inputs) > 1 else self.inputs * len(names)
        return [TextColumn(name) for name, tensor in zip(names, tensors) if "string" in tensor.type]

    def _run(self, inputs: Any) -> list[Any]:
        """Run in batches, of the one size that the graph takes if it was exported so."""
        if len(self.inputs) == 1:
            feed = [_as_tensor(inputs, self.inputs[0])]
        else:
            feed = [_as_tensor(inputs[tensor.name], tensor) for tensor in self.inputs]
        fixed = next(iter(self.inputs[0].shape), None)
        is_fixed, count = isinstance(fixed, int) and fixed > 0, len(feed[0])
        size = fixed if isinstance(fixed, int) and is_fixed else _BATCH_ROWS

        def run(start: int) -> list[Any]:
            rows = np.arange(start, start + size if is_fixed else min(start + size, count)) % count
            named = {tensor.name: cells[rows] for tensor, cells in zip(self.inputs, feed)}
            return [np.atleast_1d(output) for output in self.session.run(None, named)]

        starts = range(0, count, size)
        batches = answered(run, starts) if size >= _BATCH_ROWS else map(run, starts)
        return [np.concatenate(parts)[:count] for parts in zip(*batches)]


def _width(tensor: Any) -> int | None:
    sizes = tensor.shape[1:]
    return prod(sizes) if all(isinstance(size, int) for size in sizes) else None


def _holds_labels(output: Any) -> bool:
    return bool(output.type.startswith(("tensor(int", "tensor(string", "tensor(bool")))


def _as_tensor(cells: Any, tensor: Any) -> Any:
    """Give cells an input's type and shape, unless that would change their values."""
    name = tensor.type.removeprefix("tensor(").removesuffix(")")
    dtype = np.dtype(_NUMPY_TYPES.get(name, name))
    values = np.asarray(cells, object if dtype.kind == "O" else None)
    if dtype.kind == "O":  # ONNX has no gap in text, and converters take "" for one.
        values = np.vectorize(lambda cell: cell if isinstance(cell, str) else "", [object])(values)
    if dtype.kind in "iub" and values.dtype.kind not in "iub":
        values = values.astype(float)
        if not (values % 1 == 0).all():
            raise FormatError(
                f"Its input '{tensor.name}' takes whole numbers, not gaps or fractions."
            )
    shape = tensor.shape[1:] if _width(tensor) else [-1]
    return values.astype(dtype).reshape(len(values), *shape)

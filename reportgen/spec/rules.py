"""Checks how keys go together, as far as that needs neither the data nor scikit-learn."""

from collections.abc import Iterable

from reportgen.errors import did_you_mean
from reportgen.spec.block import SpecBlock
from reportgen.spec.composing import output_keys
from reportgen.spec.problems import Problems
from reportgen.spec.schema import DatasetSpec, GateSpec, MetricSpec, ModelSpec, Spec

_TRAINING_KEYS = (
    "params",
    "preprocess",
    "encode",
    "search",
    "fit_params",
    "fit_weights",
)


def check_rules(spec: Spec, problems: Problems) -> None:
    """Report keys that exclude each other, lack each other or name something unknown."""
    if not spec.datasets:
        example = "For example: datasets: {cancer: {builtin: breast_cancer}}"
        problems.add("The spec names no `datasets`.", example, ("datasets",))
    if not spec.models:
        example = "For example: models: {forest: RandomForestClassifier}"
        problems.add("The spec names no `models`.", example, ("models",))
    for name, dataset in spec.datasets.items():
        _check_dataset(dataset, problems.under("datasets", name))
        if spec.models and not spec.models_on(name):
            problems.add(f"No model runs on '{name}'.", at=("datasets", name))
    for name, model in spec.models.items():
        _check_model(model, spec, problems.under("models", name))
    if spec.baseline is not None:
        if spec.baseline.model_fields_set:
            _check_model(spec.baseline, spec, problems.under("baseline"))
        if "baseline" in spec.models:
            hint = "Rename it, or move it to the top-level key `baseline`."
            problems.add(
                "The name 'baseline' is the automatic one's.", hint, ("models", "baseline")
            )
    for index, metric in enumerate(spec.metrics or []):
        _check_metric(metric, problems.under("metrics", index))
    for index, gate in enumerate(spec.gates):
        _check_gate(gate, spec, problems.under("gates", index))
    _check_known("model", spec.card.model, _model_names(spec), problems.under("card", "model"))
    _check_validation(spec, problems)


def _model_names(spec: Spec) -> list[str]:
    return [*spec.models, *(["baseline"] if spec.baseline else [])]


def given(block: SpecBlock, keys: Iterable[str]) -> list[str]:
    """List those of the keys, as the spec spells them, to which the block gives a value."""
    fields = type(block).model_fields
    names = (name for name in block.model_fields_set if getattr(block, name) is not None)
    written = {fields[name].alias or name for name in names}
    return [key for key in keys if key in written]


def refuse(block: SpecBlock, keys: Iterable[str], reason: str, problems: Problems) -> None:
    """Report each of the keys that the block gives as one that does not apply."""
    for key in given(block, keys):
        problems.add(f"`{key}` does not apply {reason}.", "Remove it.", (key,))


def _one_of(
    block: SpecBlock, keys: tuple[str, ...], problems: Problems, needed: bool = True
) -> None:
    present = given(block, keys)
    if len(present) > 1:
        message = f"`{present[0]}` and `{present[1]}` exclude each other."
        problems.add(message, "Keep one.", (present[1],))
    elif needed and not present:
        problems.add(f"This needs one of: {', '.join(keys)}.")


def _check_dataset(dataset: DatasetSpec, problems: Problems) -> None:
    sources = ("builtin", "generate", "path", "loader", *given(dataset, ["data"]))
    _one_of(dataset, sources, problems)
    _one_of(dataset, ("features", "drop"), problems, needed=False)
    if not (dataset.path or dataset.loader or dataset.data or dataset.test or dataset.external):
        refuse(dataset, ["read"], "without a file to read", problems)
    if not dataset.loader:
        refuse(dataset, ["depends_on"], "without a `loader`", problems)
    for key in ("features", "keep"):
        for column in sorted({*dataset.target_columns} & {*(getattr(dataset, key) or [])})[:1]:
            problems.add(f"The target '{column}' cannot be a feature.", at=(key,))
    for column in sorted(set(dataset.keep) & set(dataset.drop)):
        problems.add(f"'{column}' is in both `keep` and `drop`.", at=("keep",))


def _check_model(model: ModelSpec, spec: Spec, problems: Problems) -> None:
    in_memory = given(model, ["estimator", "fitted"])
    sources = ("class", "factory", "file", "function", "predictions", *in_memory)
    others = [name for name, other in spec.models.items() if other is not model]
    if not given(model, sources) and problems.is_overridden and others:
        name = problems.prefix[-1]
        problems.add(f"Unknown model '{name}'.", did_you_mean(name, others))
        return
    _one_of(model, sources, problems)
    if not model.is_trained:
        unused = [key for key in _TRAINING_KEYS if key != "params" or not model.function]
        refuse(model, unused, "to a model that is not trained here", problems)
    else:
        outside_keys = ["labels", "trained_until", "trained_on"]
        refuse(model, outside_keys, "to a model that is trained here", problems)
    if model.estimator:
        refuse(model, ["params"], "to an estimator that is already made", problems)
    if not model.file:
        refuse(model, ["python"], "without a `file`", problems)
    if model.factory:
        unused = ["preprocess"] if model.encode == "categories" else ["preprocess", "encode"]
        refuse(model, unused, "to a factory, which gets raw columns", problems)
    for index, step in enumerate(model.preprocess):
        _one_of(step, ("class",), problems.under("preprocess", index))
    if model.threshold is not None:
        keys = tuple(type(model.threshold).model_fields)
        if given(model.threshold, ("probability", "decision")):  # It holds for the other labels.
            keys = tuple(key for key in keys if key != "labels")
        _one_of(model.threshold, keys, problems.under("threshold"))
    if stored := model.predictions:
        refuse(model, ["depends_on"], "to stored predictions", problems)
        inner = problems.under("predictions")
        kinds = ("probability", "probabilities", "logits", "confidence")
        _one_of(stored, kinds, inner, needed=False)
        if stored.confidence and not stored.predicted:
            message = "`confidence` is the probability of the predicted label."
            inner.add(message, "Add `predicted`.", ("confidence",))
        elif not given(stored, output_keys()):
            _one_of(stored, output_keys(), inner)
        if stored.path is None:
            refuse(stored, ["read", "match"], "without a `path`", inner)
    for name in model.datasets or []:
        _check_known("dataset", name, spec.datasets, problems.under("datasets"))


def _check_metric(metric: MetricSpec, problems: Problems) -> None:
    _one_of(metric, ("function", "metric"), problems, needed=metric.name is None)
    if metric.function is None:
        refuse(
            metric,
            ["needs", "columns", "bounds", "depends_on"],
            "without `function`",
            problems,
        )
    elif metric.greater_is_better is None:
        problems.add("Say which way this metric improves.", "Add greater_is_better: true or false.")


def _check_gate(gate: GateSpec, spec: Spec, problems: Problems) -> None:
    if not gate.compares and not given(gate, ("min", "max")):
        problems.add("This gate tests nothing.", "Add min, max, max_drop or not_worse: true.")
    if gate.min is not None and gate.max is not None and gate.min > gate.max:
        problems.add("`min` is above `max`, so this gate can never pass.", at=("min",))
    if gate.against and not gate.compares:
        problems.add("`against` needs max_drop or not_worse: true.", at=("against",))
    if gate.against and gate.against == gate.model:
        problems.add("This gate compares a model with itself.", at=("against",))
    if gate.confident and not given(gate, ("min", "max", "max_drop")):
        refuse(gate, ["confident"], "to `not_worse`, which already uses the interval", problems)
    if gate.slice == {}:
        problems.add("A gate names one slice.", "For example: {sex: female}", ("slice",))
    _one_of(gate, ("class", "slice", "gap", "ratio", "column"), problems, needed=False)
    models = _model_names(spec)
    _check_known("model", gate.model, models, problems.under("model"))
    _check_known("model", gate.against, models, problems.under("against"))
    _check_known("dataset", gate.dataset, spec.datasets, problems.under("dataset"))


def _check_validation(spec: Spec, problems: Problems) -> None:
    if spec.cv is not None:
        _one_of(spec.cv, ("folds", "class", "column"), problems.under("cv"), needed=False)
        if spec.cv.class_name is None:
            refuse(spec.cv, ["params", "depends_on"], "without `class`", problems.under("cv"))
    if spec.split is not None:
        _one_of(spec.split, ("test_size", "test_from"), problems.under("split"), needed=False)


def _check_known(kind: str, name: str | None, known: Iterable[str], problems: Problems) -> None:
    is_discarded = (f"{kind}s", name) in problems.discarded
    if name is not None and name not in known and not is_discarded:
        problems.add(f"Unknown {kind} '{name}'.", did_you_mean(name, known))

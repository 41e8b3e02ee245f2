"""Defines the keys that every spec has. Tasks and analyses add theirs in their `options.py`.

The descriptions reach editors through `reportgen schema`.
"""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from reportgen.spec import limits
from reportgen.spec.block import Columns, Params, Passage, SpecBlock, Text, Texts, plain, shorthand
from reportgen.spec.read_options import ReadSpec

Share = Annotated[float, Field(gt=0, lt=1)]
Size = Annotated[int, Field(ge=1)] | Share
Goal = Annotated[float, Field(gt=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
InMemory = SkipJsonSchema[str | None]
"""Names an object of a spec that Python gives as a mapping, so editors do not offer it."""


def _as_share(value: Any) -> Any:
    """Read a percentage such as 5% as a share, and refuse what is neither."""
    if isinstance(value, str) and re.fullmatch(_PERCENTAGE, value):
        value = float(value[:-1]) / 100
    if not (isinstance(value, float) and 0 < value < 1):
        raise ValueError("should be a share of the rows, above 0% and below 100%, such as 5%")
    return value


_PERCENTAGE = r"^[0-9]*\.?[0-9]+ ?%$"
Percentage = Annotated[str, Field(pattern=_PERCENTAGE)]
Budget = Annotated[float, BeforeValidator(_as_share, json_schema_input_type=Share | Percentage)]
ErrorCost = Annotated[float, Field(ge=0)] | str


def key(description: str, default: Any = None, **options: Any) -> Any:
    """Declare a key with its description and its default."""
    return Field(default, description=description, **options)


def _depends_on() -> Any:
    return key("The files, folders or globs that your code reads, or []. It allows caching.")


class GenerateSpec(SpecBlock):
    """Names a generator of synthetic data."""

    function: str = Field(description="One of scikit-learn's make_* functions.")
    params: Params = {}


class DatasetSpec(SpecBlock):
    """Says where a dataset comes from and what its columns mean."""

    builtin: str | None = key("One of scikit-learn's load_* or fetch_* sets, such as digits.")
    generate: Annotated[GenerateSpec | None, shorthand("function", GenerateSpec | str)] = None
    path: str | None = key("A data file, such as CSV or Parquet, or a folder or glob of parts.")
    loader: str | None = key("A module:function that returns a DataFrame.")
    data: InMemory = None
    depends_on: Texts | None = _depends_on()
    targets: Texts | None = key("The column to predict, or a 0/1 column a label.", alias="target")
    features: Texts | None = key("The columns to use.")
    drop: Texts = key("The columns to leave out.", [])
    keep: Texts = key("Id, group, time, weight or prediction columns to use as features.", [])
    positive: Text | None = key("The positive class; of many, it is set against the rest.")
    classes: dict[Text, Text] = key("Label to display name.", {})
    task: str | None = None
    test: str | None = key("A second file that holds the test rows.")
    external: dict[Text, str] = key("Name to file: further test sets.", {})
    ids: Texts | None = key("The column that identifies rows, or a list of them.", alias="id")
    groups: Text | None = key("A column whose groups are kept whole.")
    time: Text | None = key("A column of dates or numbers; models never train on the future.")
    weights: Text | None = key("A column of sample weights, for fitting and every metric.")
    read: ReadSpec = ReadSpec.model_construct()

    @property
    def target_columns(self) -> list[str]:
        """List the columns that together hold the target."""
        return list(dict.fromkeys(filter(None, self.targets or ())))

    @property
    def target(self) -> str | None:
        """Name the one column of the target. For several, the task adds it as the data is read."""
        names = self.target_columns
        return " + ".join([*names[:3], f"{len(names) - 3} more"] if names[4:] else names) or None

    @property
    def id_columns(self) -> list[str]:
        """List the columns that together identify a row."""
        return list(dict.fromkeys(filter(None, self.ids or ())))

    @property
    def id(self) -> str | None:
        """Name the one column of ids. For several columns, it is added as the data is read."""
        return " + ".join(self.id_columns) or None


class ObjectSpec(SpecBlock):
    """Names a class and its parameters."""

    class_name: str | None = key("A scikit-learn class, or a dotted path.", alias="class")
    params: Params = {}


class StepSpec(ObjectSpec):
    """Names a step that comes before the estimator."""

    columns: Text | list[Text] | None = key("The step gets these columns, raw.")


class PredictionsSpec(SpecBlock):
    """Says where a model's stored output is."""

    path: str | None = key("A file of predictions.")
    read: ReadSpec = ReadSpec.model_construct()
    match: Literal["id", "order"] = Field("id", description="How the file's rows are joined.")
    answers: Text | list[Text] | dict[Text, Text] | None = key(
        "The column of labels or values; for multilabel, also a 0/1 column a label.",
        alias="predicted",
    )
    probability: Text | None = key("The column of the positive class's probability.")
    confidence: Text | None = key("The column of the predicted label's probability.")
    score: Text | None = key("A column that only ranks: higher is more positive.")
    probabilities: dict[Text, Text] | str | list[Text] | None = key(
        "Label to column, 'p_{label}', or one column of lists."
    )
    logits: dict[Text, Text] | str | list[Text] | None = key(
        "Label to column, 'z_{label}', or one column."
    )

    @property
    def predicted(self) -> str | None:
        """Name the one column of labels or values, if they are in one."""
        is_one = isinstance(self.answers, str) and "{label}" not in self.answers
        return str(self.answers) if is_one else None


class ThresholdSpec(SpecBlock):
    """Gives a fixed threshold, or a goal to tune one for."""

    probability: float | None = None
    decision: float | None = key("A decision value.")
    maximize: str | None = key("A metric of labels to tune for.")
    minimize: str | None = key("A metric of labels of which less is better, such as a cost.")
    recall: Goal | None = key("The least recall to tune for.")
    precision: Goal | None = key("The least precision to tune for.")
    specificity: Goal | None = key("The least specificity to tune for.")
    top: Budget | None = key("The largest share of rows to flag, such as 5%.")
    labels: dict[Text, float] | None = key("For multilabel: the thresholds of some labels.")

    @property
    def is_tuned(self) -> bool:
        """Tell whether it is a goal."""
        return self.probability is None and self.decision is None and self.labels is None

    @property
    def metric(self) -> str | None:
        """Name the metric to get the best value of, if that is the goal."""
        return self.maximize or self.minimize


class CostsSpec(SpecBlock):
    """Says what each outcome of a row costs: a number, or a column that has one for each row."""

    false_positive: ErrorCost = Field(description="The cost of flagging a negative row.")
    false_negative: ErrorCost = Field(description="The cost of missing a positive row.")
    true_positive: float | str = key("The cost of flagging a positive row; a gain is negative.", 0)
    true_negative: float | str = key("The cost of leaving a negative row; a gain is negative.", 0)

    @property
    def columns(self) -> dict[str, str]:
        """List the costs that are columns, by their keys."""
        return {name: cost for name, cost in self if isinstance(cost, str)}


class Range(SpecBlock):
    """Gives evenly spaced numbers, with both ends included."""

    start: int | float = Field(alias="from")
    to: int | float
    step: Annotated[int | float, Field(gt=0)] = 1

    @property
    def count(self) -> int:
        """Count its numbers."""
        return int(min((self.to - self.start) / self.step + 1e-9, 1e18) // 1) + 1

    @model_validator(mode="after")
    def _is_walkable(self) -> "Range":
        if self.to < self.start or self.count > limits.CURVE_POINTS:
            raise ValueError(f"should run upwards, through at most {limits.CURVE_POINTS:,} values")
        return self


Values = (
    Annotated[
        list[Any], BeforeValidator(plain), Field(min_length=1, max_length=limits.CURVE_POINTS)
    ]
    | Range
)


def spelled_out(values: list[Any] | Range) -> list[Any]:
    """List the values, given as a list or as a range."""
    if isinstance(values, list):
        return values
    steps = [values.start + index * values.step for index in range(values.count)]
    return [float(f"{value:.12g}") if isinstance(value, float) else value for value in steps]


class SearchSpec(SpecBlock):
    """Gives the parameters to search over."""

    grid: dict[str, Values] = Field(min_length=1, description="Parameter to values.")
    samples: Annotated[int, Field(ge=1)] | None = key("Try only this many, drawn at random.")


class ModelSpec(ObjectSpec):
    """Says where a model comes from and how it is trained."""

    preprocess: list[Annotated[StepSpec, shorthand("class", StepSpec | str)]] = []
    encode: bool | Literal["categories"] = key(
        "Encode text, categories, dates and gaps first; or give text as pandas categories.", True
    )
    factory: str | None = key("A module:function that returns an unfitted estimator.")
    file: str | None = key("A fitted model: a pickle, a booster's file, ONNX or an MLflow folder.")
    python: str | None = key("The interpreter that scores `file`. It does not need reportgen.")
    function: str | None = key("A module:function that predicts from a DataFrame of the features.")
    predictions: PredictionsSpec | None = None
    estimator: InMemory = None
    fitted: InMemory = None
    threshold: Annotated[ThresholdSpec | None, shorthand("probability", ThresholdSpec | float)] = (
        None
    )
    search: SearchSpec | None = None
    datasets: Texts | None = key("The datasets to run on; all by default.")
    labels: dict[Text, Text] = key("A finished model's own label to the target's.", {})
    depends_on: Texts | None = _depends_on()
    trained_until: Text | None = key("If not trained here: the last `time` that it saw.")
    trained_on: Texts | None = key("If not trained here: the file of its training rows.")
    fit_params: Params = key("Keywords for the final estimator's fit.", {})
    fit_weights: bool = key("Pass the dataset's weights to fit.", True)

    @property
    def is_trained(self) -> bool:
        """Tell whether the model is trained here."""
        return all(
            each is None for each in (self.file, self.function, self.fitted, self.predictions)
        )


class MetricSpec(SpecBlock):
    """Names a known metric, or a function of the user's."""

    name: Text | None = key("What the report calls it.")
    metric: str | None = key("A known metric, or any scikit-learn scorer name.")
    function: str | None = key("A module:function, called as f(y_true, y_pred).")
    greater_is_better: bool | None = None
    bounds: list[float | None] = key(
        "The function's least and greatest values; null for none.", [None, None]
    )
    needs: Literal["predicted", "score"] = "predicted"
    columns: Texts = key("Columns passed to the function by keyword.", [])
    depends_on: Texts | None = _depends_on()
    params: Params = {}


class SplitSpec(SpecBlock):
    """Says which rows are held out."""

    test_size: Annotated[int, Field(ge=0)] | Share = key("A share of the rows, or a count.", 0.25)
    validation_size: Size | None = key("A share of all rows, or a count.")
    stable: bool = key("Choose sides by a hash of the id or group, so that rows keep them.", False)
    stratify: bool | None = key("On by default for classes.")
    seed: Seed | None = None
    test_from: Text | None = key("With `time`: the first date of the test rows.")
    gap: Text | None = key("With `time`: a span left unused before each cut, such as 30d.")
    by: Literal["time", "groups"] | None = key("Which rules, where a dataset has both.")


class FoldsSpec(ObjectSpec):
    """Says how the training rows are cut into folds."""

    folds: Annotated[int, Field(ge=2, le=limits.FITS_PER_MODEL)] = 5
    column: Text | None = key("A column that gives each row's fold.")
    depends_on: Texts | None = _depends_on()


class GateSpec(SpecBlock):
    """Sets a requirement on a metric."""

    metric: Text
    model: Text | None = None
    dataset: Text | None = None
    class_name: Text | None = key("A class, or 'each'.", alias="class")
    slice: Columns | dict[Text, Text] | None = key("A slice column, {column: value}, or 'each'.")
    gap: Columns | None = key("A sensitive column, or 'each': tests the largest difference.")
    ratio: Columns | None = key("A sensitive column, or 'each': tests the lowest over the highest.")
    column: Text | None = key("A column, or 'each', for a value that columns have.")
    set: Text | None = key("'test', or the name of an external set.")
    min: float | None = None
    max: float | None = None
    max_drop: Annotated[float, Field(ge=0)] | Percentage | None = key(
        "How far the metric may worsen: 0.01, or 2%."
    )
    not_worse: bool = key("The verdict must not be 'worse'.", False)
    confident: bool = key("Test the interval's bad end, not the value.", False)
    against: Text | None = key("Compare with this model of the same report.")

    @property
    def compares(self) -> bool:
        """Tell whether it tests a change. A `max_drop` of 0 does."""
        return self.not_worse or self.max_drop is not None


class CardSpec(SpecBlock):
    """Gives the model card's own text, in Markdown, and says which model it is about."""

    purpose: Passage = key("What the model is for.", "")
    users: Passage = key("Who is meant to use it.", "")
    limits: Passage = key("Where it must not be trusted.", "")
    data: Passage = key("Where the data comes from.", "")
    owner: Passage = key("Who answers for it.", "")
    model: Text | None = key("The model that the card is about; by default the leader.")


def _folds_shorthand(value: Any) -> Any:
    return {"class": value} if isinstance(value, str) else value


class Spec(SpecBlock):
    """Describes a reportgen report."""

    extends: str | list[str] | None = key("A spec or a list of them, to start from.")
    title: Text | None = None
    description: Text = key("Markdown, shown under the title.", "")
    card: CardSpec = CardSpec.model_construct()
    seed: Seed = key("Seeds everything random.", 0)
    seeds: Annotated[int, Field(ge=1, le=limits.SEEDS)] = key(
        "Trainings of each model that has randomness, to measure its noise; 1 turns that off.", 3
    )
    datasets: dict[Text, DatasetSpec] = {}
    models: dict[Text, ModelSpec] = {}
    metrics: (
        Annotated[
            list[Annotated[MetricSpec, shorthand("metric", MetricSpec | str)]], Field(min_length=1)
        ]
        | None
    ) = key("The first is the primary: it ranks models and scores curves and searches.")
    costs: CostsSpec | None = key("What each kind of error costs. It adds expected_cost.")
    split: Annotated[SplitSpec | None, shorthand("test_size", SplitSpec | bool | float)] = (
        SplitSpec.model_construct()
    )
    cv: Annotated[
        FoldsSpec | None,
        shorthand("folds", Any),
        BeforeValidator(_folds_shorthand, json_schema_input_type=FoldsSpec | bool | int | str),
    ] = FoldsSpec.model_construct()
    baseline: ModelSpec | None = None
    templates: str | None = key("A folder of Jinja templates.")
    gates: list[GateSpec] = []

    def key_of_model(self, name: str) -> tuple[str, ...]:
        """Return the path of a model's block, for a message about it."""
        return ("models", name) if name in self.models else ("baseline",)

    def block_of_model(self, name: str) -> ModelSpec | None:
        """Return a model's block; for the baseline, that of the top-level key."""
        return self.models.get(name, self.baseline)

    def models_on(self, dataset: str) -> dict[str, ModelSpec]:
        """Return the models that run on a dataset."""
        return {
            name: model
            for name, model in self.models.items()
            if model.datasets is None or dataset in model.datasets
        }

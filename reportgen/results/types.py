"""Defines the records of `results.json`. Tasks and analyses add to them in their `results.py`.

Stored reports must open in every later release: a new field needs a default, and any other
change needs a new `FORMAT` and a migration.
"""

from typing import Any, Literal

from reportgen.results.parts import Extensible, Record

FORMAT = 1
BASELINE = "baseline"
TEST_SET = "test"
"""What a gate's `set` calls the rows behind the headline figures."""
DEFAULT_ENCODING = "Default encoding"
NOT_READ = "not read, as nothing uses it"
"""Why a column of a large table is left out."""
FEWEST_NAMED_ROWS = 10
"""A slice or category with fewer rows is never named, as its name could identify someone."""

ScoreScale = Literal["probability", "decision"]
TunedOn = Literal["validation", "folds", "train", "test"]
"""Only a budget is ever set on the test rows, by their scores alone."""
Count = int | float
"""A number of rows or, with sample weights, their total weight."""


class Estimate(Record, frozen=True, kw_only=True):
    """Holds a value with its 95% interval. `reason` says why either is missing, or qualifies it."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
    left_out: int = 0
    """The rows that it leaves out, since the model has no score for them."""


class MetricInfo(Record, frozen=True, kw_only=True):
    """Says what a metric is called and which way it improves."""

    label: str
    greater_is_better: bool | None
    """None if neither is so: it has an `ideal`, or it only describes, as a selection rate does."""
    definition: str
    """Equal for two metrics exactly when their values can be compared."""
    ideal: float | None = None
    """Its best value, where that is no extreme: 0 for a bias."""

    @property
    def is_judged(self) -> bool:
        """Tell whether one value of it can be better than another."""
        return self.greater_is_better is not None or self.ideal is not None

    def merit(self, values: Any) -> Any:
        """Turn a value, or an array of them, into one of which more is better; 0 if none is."""
        if self.ideal is not None:
            return -abs(values - self.ideal)
        return values * {True: 1, False: -1, None: 0}[self.greater_is_better]


class FoldScores(Record, frozen=True, kw_only=True):
    """Holds one metric's scores over the folds."""

    mean: float | None
    std: float | None
    folds: list[float | None]
    """Empty when `pooled`."""
    valid: int
    """The number of folds on which the metric is defined."""
    train: float | None = None
    """The mean score on the folds' own training rows."""
    pooled: bool = False
    """Folds of one row are scored together, not one by one."""
    reason: str | None = None


class Subset(Record, frozen=True, kw_only=True):
    """Holds the metrics on some other set of rows: a slice, validation rows, an external set."""

    rows: int
    metrics: dict[str, Estimate]


class Standing(Record, frozen=True, kw_only=True):
    """Gives a model's place by the primary metric, on the rows of `DatasetResult.ranked_on`."""

    rank: int
    """From 1, the leader. The baseline leads only when it stands alone."""
    score: float | None
    gap: float | None = None
    """This model's score minus the leader's; None for the leader."""
    statistic: float | None = None
    p_value: float | None = None
    """Two-sided, and Holm-adjusted over all pairs. None for the leader, or if there is no test."""
    tied: bool = False
    """It cannot be told from the leader. False for the leader itself."""


class Threshold(Record, frozen=True, kw_only=True):
    """Gives the score from which a row is called positive."""

    value: float
    scale: ScoreScale
    goal: str | None = None
    """What it was tuned for, such as 'recall of at least 0.95'; None for a fixed one."""
    tuned_on: TunedOn | None = None
    by_label: list[float] = []
    """Where a row may have several labels, each one's own. `value` is then the typical one."""


class Candidate(Record, frozen=True, kw_only=True):
    """Holds one set of parameters that a search tried, with its score."""

    params: dict[str, Any]
    score: float | None


class Search(Record, frozen=True, kw_only=True):
    """Records the final fit's search, scored on inner folds of its training rows."""

    best: dict[str, Any]
    candidates: list[Candidate]


class Step(Record, frozen=True, kw_only=True):
    """Describes one step of a model's pipeline."""

    name: str
    params: dict[str, str] = {}
    """Those that differ from the class's defaults, as text."""
    columns: list[str] = []


class Noise(Record, frozen=True, kw_only=True):
    """Says what would make a model's figures differ if it were trained again on the same rows."""

    randomness: Literal["none", "measured", "not measured"]
    trainings: int = 1
    """How many trainings, each with its own seed, measured it."""
    spread: dict[str, float] = {}
    """Each metric's standard deviation over those trainings."""
    tuned_threshold: bool = False


class ModelResult(Extensible, frozen=True, kw_only=True):
    """Holds what a report says about one model on one dataset."""

    label: str
    """What it is, in a few words: 'LogisticRegression', 'Stored predictions', 'Class priors'."""
    source: Literal["trained", "file", "function", "predictions", "constant"]
    metrics: dict[str, Estimate]
    """The headline figures, on the rows named by `DatasetResult.scored_on`."""
    standing: Standing
    train: dict[str, float | None] = {}
    cv: dict[str, FoldScores] = {}
    validation: Subset | None = None
    external: dict[str, Subset] = {}
    unseen: Subset | None = None
    """The test rows that do not repeat a training row, where a finding says that some do."""
    threshold: Threshold | None = None
    """None where labels come from the model's own `predict`, or from a stored column."""
    noise: Noise | None = None
    """None in reports from 0.1.0, which did not look for any."""
    pipeline: list[Step] = []
    column_order: list[str] = []
    """The columns as they were given to a file's model that knows no names."""
    content: str | None = None
    """A hash of the model's file or of the user's code behind it, to tell when that changed."""


class Finding(Record, frozen=True, kw_only=True):
    """Points out something to worry about, in the data or in one model."""

    code: str
    model: str | None
    message: str
    """The evidence."""
    advice: str

    @property
    def is_urgent(self) -> bool:
        """Tell whether it puts every score in doubt, so that it comes first and in the top box."""
        return self.code in ("shared_ids", "early_test_rows", "id_spellings")

    @property
    def is_below_baseline(self) -> bool:
        """Tell whether it says that a model is worse than the baseline, and not just no better."""
        # Stored reports tell the two apart by their words alone.
        is_worse = " is worse than the baseline" in self.message
        return self.code == "no_better_than_baseline" and is_worse


class DatasetResult(Extensible, frozen=True, kw_only=True):
    """Holds what a report says about one dataset, and its models."""

    task: str
    classes: list[str] | None
    positive: str | None
    rows: dict[str, int]
    """Those that apply of: train, validation, test, all (no holdout), without_target, unused."""
    row_names: tuple[str, str] = ("row", "rows")
    """What its task calls one row, and several."""
    leader: str | None
    """None if the primary metric is undefined for every model."""
    ranked_on: Literal["validation", "folds", "test", "pooled", "in-sample"]
    scored_on: Literal["test", "pooled", "in-sample"]
    source: str
    target: str | None
    metrics: dict[str, MetricInfo]
    """The first is the primary."""
    fingerprint: str
    """Equal for two reports whose scored rows have the same ids, targets, weights and units."""
    has_ids: bool
    weighted: bool
    ranked_rows: int | None = None
    """Where models leave out different rows: how many all of them count. Those rank them."""
    weights: str | None = None
    """The column of weights. Release 0.1.0 did not store it."""
    labels: list[str] = []
    """The source's label for each of `classes`."""
    content: str | None = None
    """A hash of the features and the target, to tell when they changed."""
    class_word: str = "class"
    """What pages call one of `classes`."""
    class_counts: dict[str, int] = {}
    """Among the scored rows."""
    features: dict[str, str] = {}
    """Column to kind: number, category, date or text."""
    left_out: dict[str, str] = {}
    """Column to the reason why it is not a feature."""
    method: dict[str, str] = {}
    """Topic (Split, Folds, Encoding, Intervals, ...) to a sentence on what was done."""
    findings: list[Finding]
    models: dict[str, ModelResult]
    """In the spec's order, with the baseline last."""

    @property
    def primary(self) -> str:
        """Return the name of the metric that ranks the models."""
        return next(iter(self.metrics))


class Gate(Record, frozen=True, kw_only=True, rename={"class_name": "class"}):
    """Holds a gate as the spec gives it. It may make several tests."""

    metric: str
    model: str | None = None
    dataset: str | None = None
    class_name: str | None = None
    """A display name, or 'each'."""
    slice: str | None = None
    """A slice column, or 'each' for all of them."""
    slice_value: str | None = None
    """One value of that column; None for every value."""
    set: str | None = None
    """'test', or an external set's name."""
    gap: str | None = None
    ratio: str | None = None
    """Either is a sensitive column, or 'each' for all of them."""
    column: str | None = None
    """A column, or 'each', for a value that columns have."""
    min: float | None = None
    max: float | None = None
    max_drop: float | str | None = None
    """An amount, or a share of the old value written as '2%'."""
    not_worse: bool = False
    confident: bool = False
    against: str | None = None

    @property
    def compares(self) -> bool:
        """Tell whether it tests a change. A `max_drop` of 0 does."""
        return self.not_worse or self.max_drop is not None


class GateOutcome(Record, frozen=True, kw_only=True, rename={"class_name": "class"}):
    """Holds the outcome of one test of one gate, on one model and one scope."""

    metric: str
    model: str
    passed: bool
    dataset: str
    class_name: str | None = None
    slice: str | None = None
    slice_value: str | None = None
    set: str | None = None
    """An external set's name."""
    gap: str | None = None
    ratio: str | None = None
    column: str | None = None
    test: str
    """What is required, in words: 'at least 0.9'."""
    message: str
    """What was found."""
    unsettled: bool = False
    """It passed, but the figure fell and there are too few rows to tell whether that matters."""
    label: str = ""
    """What pages call the metric. Release 0.1.0 did not store it."""


class CardText(Record, frozen=True, kw_only=True):
    """Holds the spec's `card`: passages of Markdown, and the model that it is about."""

    purpose: str = ""
    users: str = ""
    limits: str = ""
    data: str = ""
    owner: str = ""
    model: str | None = None


class Results(Record, frozen=True, kw_only=True):
    """Holds the whole of `results.json`."""

    format: int
    name: str
    title: str
    description: str = ""
    card: CardText = CardText()
    datasets: dict[str, DatasetResult]
    gate_rules: list[Gate] = []
    gates: list[GateOutcome] = []
    """The outcomes of the tests that a build can check."""
    spec: dict[str, Any]
    """As written and overridden, without its title, description, card, paths or secrets."""
    libraries: dict[str, str]


class Version(Record, frozen=True, kw_only=True):
    """Holds what a tag adds to a stored report, in `version.json`."""

    tag: str
    number: int
    """Its place in the order stored, from 1."""
    date: str
    commit: str | None = None
    modified: bool = False
    """It was built with changes that the commit lacks."""

    @property
    def source(self) -> str:
        """Name the commit in short, and say whether it was modified."""
        commit = (self.commit or "")[:7]
        return f"{commit}, modified" if self.modified else commit

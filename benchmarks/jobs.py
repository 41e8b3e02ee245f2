"""What is timed: each job's data, its spec and the rival scripts that do the same work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification

BUILD = ["build", "spec.yml"]
CSV = "datasets: {d: {path: data.csv, target: y%s}}\n"
PARQUET = "datasets: {d: {path: data.parquet, target: y}}\n"
CANCER_DATA = "datasets: {d: {builtin: breast_cancer}}\n"
LOGISTIC = "{class: LogisticRegression, preprocess: [StandardScaler]}"
STORED = "models: {model: {predictions: {probability: p}}}\n"
CANCER = f"""{CANCER_DATA}
models:
  logistic: {LOGISTIC}
  forest: RandomForestClassifier
  svm: {{class: SVC, preprocess: [StandardScaler]}}
metrics: [f1, recall, precision, roc_auc, average_precision, accuracy]
"""
COST = "def cost(y_true, y_pred, amount):\n    return (amount * (y_true != y_pred)).mean()\n"
Content = pd.DataFrame | str | bytes | dict | Callable[[], pd.DataFrame]
"""A file's or folder's content, a table, or what makes a table. The suffix says CSV or Parquet."""


@dataclass(frozen=True)
class Job:
    spec: str
    rivals: dict[str, str]
    """Tool to its function in rivals/, or to code for `python -c`."""
    data: Callable[[], pd.DataFrame | dict[str, Content]] | None = None
    """Gives the table for data.csv, or the content of several files by their paths."""
    command: list[str] = field(default_factory=lambda: BUILD)
    """{run} stands for the number of the run."""
    before: list[list[str]] = field(default_factory=list)
    """Run once, untimed. Without any, every run starts with no cache and no site."""
    is_committed: bool = False
    """The spec is the HEAD of a git repository."""


def predictions(rows, *extras):
    random = np.random.default_rng(0)
    y = (random.random(rows) < 0.3).astype(int)
    table = pd.DataFrame({"y": y, "p": (1 / (1 + np.exp(-random.normal(2 * y - 1.5)))).round(7)})
    for name, values in extras:
        table[name] = random.choice(values, rows)
    return table


def names(prefix, count):
    return [f"{prefix} {number}" for number in range(count)]


def wide_predictions():
    random, table = np.random.default_rng(1), predictions(10**6)
    others = {f"x{number}": random.normal(size=len(table)) for number in range(130)}
    others |= {f"count{number}": random.integers(0, 100, len(table)) for number in range(10)}
    others |= {
        f"kind{number}": random.choice(names("kind", 12), len(table)) for number in range(10)
    }
    return {"data.parquet": pd.concat([table, pd.DataFrame(others)], axis=1)}


def prediction_parts(millions):
    """Make parts of a million rows. Their scores are not rounded, so that hardly any two tie."""

    def part(number):
        random = np.random.default_rng(number)
        y = (random.random(10**6) < 0.3).astype(int)
        return pd.DataFrame({"y": y, "p": 1 / (1 + np.exp(-random.normal(2 * y - 1.5)))})

    return {f"data.parquet/{number}.parquet": partial(part, number) for number in range(millions)}


def mixed(rows=500_000):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 8)).round(4)).add_prefix("x")
    for column, count in (("plan", 4), ("region", 12), ("shop", 2000)):
        table[column] = random.choice(names(column, count), rows)
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, rows), "D")
    table["y"] = (
        random.logistic(table.x0 + table.x1 * table.x2 + (table.plan == "plan 1")) > 1
    ) * 1
    return table.assign(x3=table.x3.mask(random.random(rows) < 0.1))


def numeric(rows, columns, classes=2):
    x, y = make_classification(
        rows, columns, n_informative=15, n_classes=classes, n_clusters_per_class=1, random_state=0
    )
    labels = y if classes == 2 else np.array(names("kind", classes))[y]
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(y=labels)


def logits(rows=50_000, classes=1_000):
    random = np.random.default_rng(0)
    y, values = random.integers(0, classes, rows), random.standard_normal((rows, classes), "f4")
    values[np.arange(rows), y] += 4
    return {"data.parquet": pd.DataFrame(values).add_prefix("l_").assign(y=y)}


def documents(rows=40_000):
    random = np.random.default_rng(0)
    y, words = random.integers(0, 2, rows), np.array([f"w{number}" for number in range(20_000)])
    drawn = (random.zipf(1.2, (rows, 80)) + y[:, None] * (random.random((rows, 80)) < 0.1)) % 20_000
    return pd.DataFrame({"text": [" ".join(words[row]) for row in drawn], "y": y})


def blobs():
    return pd.DataFrame(make_blobs(100_000, 10, centers=5, random_state=0)[0].round(4)).add_prefix(
        "x"
    )


IMPORT = {"import": "import sklearn.ensemble"}
SLICES = [
    (name, names(name, count)) for name, count in (("region", 30), ("device", 5), ("channel", 10))
]
THIRTY = "".join(f"  m{n}: {LOGISTIC[:-1]}, params: {{C: {0.01 * 1.3**n}}}}}\n" for n in range(30))
TAG = [*BUILD, "--set", "models.logistic.params.C=1.{run}", "--tag", "v{run}"]
DIFF = ["diff", "spec.yml", "--base", "HEAD", "--set", "models.logistic.params.C=1.1{run}"]

JOBS = {
    "cancer": Job(CANCER, {"plain": "cancer", "skore": "cancer"}),
    "unchanged": Job(CANCER, IMPORT, before=[BUILD]),
    "help": Job(CANCER, IMPORT, command=["--help"]),
    "new-title": Job(
        CANCER, {"plain": "cancer"}, command=[*BUILD, "--set", "title=T{run}"], before=[BUILD]
    ),
    "stored-diff": Job(
        CANCER,
        {"plain": "cancer"},
        command=["diff", "site/spec/versions/v1", "site/spec/versions/v2"],
        before=[[part.format(run=run) for part in TAG] for run in (1, 2)],
    ),
    "diff-head": Job(
        CANCER, {"plain": "cancer_twice"}, command=DIFF, before=[BUILD], is_committed=True
    ),
    "diff-head-cold": Job(CANCER, {"plain": "cancer_twice"}, command=DIFF, is_committed=True),
    "forest-curve": Job(
        """
        datasets: {d: {builtin: digits}}
        models:
          forest:
            class: RandomForestClassifier
            validation_curve: {n_estimators: {from: 1, to: 249, step: 2}}
        split: false
        cv: 3
        learning_curve: false
        metrics: [accuracy]
        """,
        {"plain": "forest_curve"},
    ),
    "million": Job(
        CSV % "" + STORED,
        dict.fromkeys(["plain", "skore", "evidently"], "stored"),
        partial(predictions, 10**6),
    ),
    "ten-million": Job(CSV % "" + STORED, {"plain": "stored"}, partial(predictions, 10**7)),
    "wide-parquet": Job(
        PARQUET + STORED + "discover: false", {"plain": "stored_parquet"}, wide_predictions
    ),
    "wide-searched": Job(PARQUET + STORED, {"plain": "stored_parquet"}, wide_predictions),
    "10-parts": Job(PARQUET + STORED, {"plain": "stored_parquet"}, partial(prediction_parts, 10)),
    "100-parts": Job(PARQUET + STORED, {}, partial(prediction_parts, 100)),
    "mixed-csv": Job(
        CSV
        % ""
        + f"models: {{logistic: {LOGISTIC}, boosting: {{class: HistGradientBoostingClassifier, "
        "params: {max_iter: 30}}}\ncv: 3\nlearning_curve: false",
        {"plain": "mixed"},
        mixed,
    ),
    "text": Job(
        CSV % ""
        + "models:\n"
        + "".join(
            f"  {name}: {{class: {name}, preprocess: [TfidfVectorizer]}}\n"
            for name in ("LogisticRegression", "MultinomialNB", "LinearSVC")
        )
        + "learning_curve: false",
        {"plain": "text"},
        documents,
    ),
    "2000-columns": Job(
        CSV % "" + f"models: {{m: {LOGISTIC}}}", {"plain": "wide"}, partial(numeric, 3000, 2000)
    ),
    "100-classes": Job(
        CSV % "" + f"models: {{logistic: {LOGISTIC}, bayes: GaussianNB}}",
        {"plain": "many_classes"},
        partial(numeric, 20_000, 20, 100),
    ),
    "1000-classes": Job(
        """
        datasets: {d: {path: data.parquet, target: y}}
        models: {model: {predictions: {logits: "l_{label}"}}}
        metrics: [accuracy, f1_macro, log_loss, {metric: top_k_accuracy, params: {k: 5}}]
        """,
        {"plain": "logits"},
        logits,
    ),
    "30-models": Job(f"{CANCER_DATA}models:\n{THIRTY}", {"plain": "many_models"}),
    "leave-one-out": Job(
        f"{CANCER_DATA}models: {{m: {LOGISTIC}}}\nsplit: false\ncv: LeaveOneOut\nlearning_curve: false",
        {"plain": "leave_one_out"},
    ),
    "slices": Job(
        CSV % ", slices: [region, device, channel]" + STORED,
        {"plain": "slices"},
        partial(predictions, 10**6, *SLICES),
    ),
    "importance": Job(
        CSV % ""
        + "models: {m: {class: RandomForestClassifier, params: {n_estimators: 50}}}\ncv: false\nimportance: true",
        {"plain": "importance"},
        partial(numeric, 20_000, 40),
    ),
    "own-metric": Job(
        CSV % ""
        + STORED
        + "metrics: [{function: 'costs:cost', greater_is_better: false, columns: [amount]}, roc_auc, f1]",
        {"plain": "own_metric"},
        partial(predictions, 10**6, ("amount", np.arange(1, 500))),
    ),
    "clustering": Job(
        "datasets: {d: {path: data.csv}}\nmodels: {m: {class: KMeans, params: {n_clusters: 5}, "
        "validation_curve: {n_clusters: {from: 2, to: 8}}}}",
        {"plain": "clustering"},
        blobs,
    ),
}

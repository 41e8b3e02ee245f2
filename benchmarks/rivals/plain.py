"""What a competent person would write with scikit-learn and matplotlib: python plain.py JOB.

It gives no intervals, tests or findings, and draws fewer figures than a report has.
"""

import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn import model_selection as selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler

matplotlib.use("svg")
import matplotlib.pyplot as plt

BINARY = ["f1", "recall", "precision", "roc_auc", "average_precision", "accuracy"]
page = []


def folds(count):
    return selection.StratifiedKFold(count, shuffle=True, random_state=0)


def save_figures():
    for number in plt.get_fignums():
        name = f"plain-{len(page)}.svg"
        plt.figure(number).savefig(name)
        page.append(f'<img src="{name}">')
    plt.close("all")


def score(name, y, predicted, scores, roc, pr):
    page.append(f"<h2>{name}</h2><pre>{metrics.classification_report(y, predicted)}</pre>")
    if scores is None:
        plt.matshow(metrics.confusion_matrix(y, predicted))
        return
    metrics.ConfusionMatrixDisplay.from_predictions(y, predicted)
    metrics.RocCurveDisplay.from_predictions(y, scores, name=name, ax=roc)
    metrics.PrecisionRecallDisplay.from_predictions(y, scores, name=name, ax=pr)


def learning_curves(models, x, y, cv, scoring):
    _, axes = plt.subplots()
    for name, model in models.items():
        selection.LearningCurveDisplay.from_estimator(
            model,
            x,
            y,
            cv=cv,
            scoring=scoring,
            shuffle=True,
            random_state=0,
            n_jobs=-1,
            ax=axes,
            score_name=name,
        )


def compare(models, x, y, cv, scoring=BINARY, curves=True):
    x_train, x_test, y_train, y_test = selection.train_test_split(x, y, stratify=y, random_state=0)
    roc, pr = plt.subplots()[1], plt.subplots()[1]
    for name, model in models.items():
        model.fit(x_train, y_train)
        scores = None
        if len(model.classes_) == 2:
            has_decision = hasattr(model, "decision_function")
            scores = (
                model.decision_function(x_test)
                if has_decision
                else model.predict_proba(x_test)[:, 1]
            )
        score(name, y_test, model.predict(x_test), scores, roc, pr)
        if cv:
            table = selection.cross_validate(
                model, x_train, y_train, cv=cv, scoring=scoring, n_jobs=-1
            )
            page.append(pd.DataFrame(table).to_html())
    if curves:
        learning_curves(models, x_train, y_train, cv, scoring[0])
    return x_test, y_test


def logistic(*steps, **params):
    from sklearn.linear_model import LogisticRegression

    return make_pipeline(*steps, StandardScaler(), LogisticRegression(**params))


def cancer_data():
    from sklearn.datasets import load_breast_cancer

    x, y = load_breast_cancer(return_X_y=True)
    return x, 1 - y


def cancer_models():
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.svm import SVC

    forest, svm = RandomForestClassifier(random_state=0), make_pipeline(StandardScaler(), SVC())
    return {"logistic": logistic(), "forest": forest, "svm": svm}


def read():
    table = pd.read_csv("data.csv")
    return table.drop(columns="y"), table.y


def cancer():
    compare(cancer_models(), *cancer_data(), folds(5))


def cancer_twice():
    for models in (cancer_models(), cancer_models() | {"logistic": logistic(C=1.1)}):
        compare(models, *cancer_data(), folds(5))


def forest_curve():
    from sklearn.datasets import load_digits
    from sklearn.ensemble import RandomForestClassifier

    selection.ValidationCurveDisplay.from_estimator(
        RandomForestClassifier(random_state=0),
        *load_digits(return_X_y=True),
        param_name="n_estimators",
        param_range=range(1, 250, 2),
        cv=folds(3),
        n_jobs=-1,
    )


def stored():
    x, y = read()
    score("model", y, (x.p >= 0.5).astype(int), x.p, None, None)
    return x, y


def stored_parquet():
    table = pd.read_parquet("data.parquet", columns=["y", "p"])
    score("model", table.y, (table.p >= 0.5).astype(int), table.p, None, None)


def score_groups(x, y, keys):
    areas = {}
    for value, rows in x.groupby(keys):
        truth, predicted = y[rows.index], rows.p >= 0.5
        scores = [
            metrics.roc_auc_score(truth, rows.p),
            metrics.average_precision_score(truth, rows.p),
            metrics.precision_recall_fscore_support(truth, predicted, average="binary"),
            metrics.accuracy_score(truth, predicted),
        ]
        page.append(f"<p>{value}: {scores}")
        areas[str(value)] = scores[0]
    return areas


def slices():
    x, y = stored()
    for column in ("region", "device", "channel"):
        score_groups(x, y, column)


def periods():
    x, y = stored()
    areas = score_groups(x, y, pd.to_datetime(x.day).dt.to_period("M"))
    plt.subplots()[1].plot(list(areas), list(areas.values()))


def own_metric():
    x, y = stored()
    page.append(str(np.mean(x.amount * (y != (x.p >= 0.5)))))


def mixed():
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    x, y = read()
    day = pd.to_datetime(x.pop("day"))
    x = x.assign(time=day.astype("int64") / 1e15, month=day.dt.month, weekday=day.dt.day_of_week)

    def encoder():
        return make_column_transformer(
            (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(
                max_categories=51, handle_unknown="ignore", sparse_output=False
            ),
        )

    boosting = make_pipeline(encoder(), HistGradientBoostingClassifier(max_iter=30, random_state=0))
    compare({"logistic": logistic(encoder()), "boosting": boosting}, x, y, folds(3), curves=False)


def text():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    x, y = read()
    kinds = LogisticRegression, MultinomialNB, LinearSVC
    models = {kind.__name__: make_pipeline(TfidfVectorizer(), kind()) for kind in kinds}
    compare(models, x.text, y, folds(5), curves=False)


def wide():
    x, y = read()
    compare({"logistic": logistic()}, x.to_numpy(), y, folds(5))


def many_classes():
    from sklearn.naive_bayes import GaussianNB

    x, y = read()
    scoring = ["f1_macro", "balanced_accuracy", "accuracy"]
    compare(
        {"logistic": logistic(), "bayes": GaussianNB()},
        x.to_numpy(),
        y.to_numpy(),
        folds(5),
        scoring,
    )


def logits():
    from scipy.special import softmax

    table = pd.read_parquet("data.parquet")
    y = table.pop("y").to_numpy()
    probability = softmax(table.to_numpy(), axis=1)
    predicted = probability.argmax(axis=1)
    score("model", y, predicted, None, None, None)
    figures = [metrics.accuracy_score(y, predicted), metrics.log_loss(y, probability)]
    page.append(str([*figures, metrics.top_k_accuracy_score(y, probability, k=5)]))


def many_models():
    compare({f"m{n}": logistic(C=0.01 * 1.3**n) for n in range(30)}, *cancer_data(), folds(5))


def leave_one_out():
    x, y = cancer_data()
    scores = selection.cross_val_predict(
        logistic(), x, y, cv=selection.LeaveOneOut(), method="decision_function", n_jobs=-1
    )
    score("logistic", y, (scores > 0).astype(int), scores, None, None)


def importance():
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.inspection import permutation_importance

    x, y = read()
    forest = RandomForestClassifier(n_estimators=50, random_state=0, n_jobs=-1)
    held_out = compare({"forest": forest}, x.to_numpy(), y, None, curves=False)
    found = permutation_importance(forest, *held_out, scoring="roc_auc", n_jobs=-1)
    plt.subplots()[1].barh(x.columns, found.importances_mean, xerr=found.importances_std)


def search():
    x, y = read()
    grid = {"logisticregression__C": [0.001, 0.01, 0.1, 1, 10, 100]}
    tuned = selection.GridSearchCV(logistic(), grid, scoring="f1", cv=folds(5), n_jobs=-1)
    compare({"logistic": tuned}, x.to_numpy(), y, folds(5), curves=False)


def clustering():
    from sklearn.cluster import KMeans

    x = pd.read_csv("data.csv").to_numpy()
    labels = {count: KMeans(count, random_state=0).fit_predict(x) for count in range(2, 9)}
    sweep = [metrics.silhouette_score(x, it, sample_size=5000) for it in labels.values()]
    plt.plot(list(labels), sweep)
    page.append(
        f"{metrics.calinski_harabasz_score(x, labels[5])} {metrics.davies_bouldin_score(x, labels[5])}"
    )
    plt.subplots()[1].plot(np.sort(metrics.silhouette_samples(x[:5000], labels[5][:5000])))


def regression():
    is_csv = Path("data.csv").exists()
    table = pd.read_csv("data.csv") if is_csv else pd.read_json("data.jsonl", lines=True)
    for metric in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score):
        page.append(str(metric(table.y, table.p)))
    for kind in ("actual_vs_predicted", "residual_vs_predicted"):
        metrics.PredictionErrorDisplay.from_predictions(table.y, table.p, kind=kind)
    plt.subplots()[1].hist(table.y - table.p, bins=50)


def probabilities_from(file, x):
    if file.suffix == ".joblib":
        import joblib

        return joblib.load(file).set_params(n_jobs=-1).predict_proba(x)[:, 1]
    if file.suffix == ".mlflow":
        from mlflow.sklearn import load_model

        return load_model(str(file)).set_params(n_jobs=-1).predict_proba(x)[:, 1]
    if file.suffix == ".onnx":
        from onnxruntime import InferenceSession

        return InferenceSession(file).run(None, {"X": x.to_numpy("float32")})[1][:, 1]
    if file.suffix == ".ubj":
        import xgboost

        return xgboost.Booster(model_file=file).inplace_predict(x)
    if file.suffix == ".txt":
        import lightgbm

        return lightgbm.Booster(model_file=file).predict(x)
    if file.suffix == ".cbm":
        from catboost import CatBoostClassifier

        return CatBoostClassifier().load_model(file).predict_proba(x)[:, 1]
    return runpy.run_path(file)["predict"](x)


def model_file():
    x = pd.read_parquet("data.parquet")
    y = x.pop("y")
    probability = probabilities_from(next(Path().glob("model.*")), x)
    score("model", y, (probability >= 0.5).astype(int), probability, None, None)


def multilabel():
    table = pd.read_csv("data.csv")
    scores = table.filter(like="p_")
    names = [column.removeprefix("p_") for column in scores]
    tags = [cell.split("|") if cell else [] for cell in table.tags.fillna("")]
    y = MultiLabelBinarizer(classes=names).fit_transform(tags)
    scores = scores.to_numpy()
    given = (scores >= 0.5).astype(int)
    page.append(metrics.classification_report(y, given, target_names=names, zero_division=0))
    page.append(str([metrics.accuracy_score(y, given), metrics.hamming_loss(y, given)]))
    for display in (metrics.RocCurveDisplay, metrics.PrecisionRecallDisplay):
        axes = plt.figure().gca()
        for at, name in enumerate(names):
            display.from_predictions(y[:, at], scores[:, at], name=name, ax=axes)


def finish():
    save_figures()
    Path("plain.html").write_text("\n".join(page))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    finish()

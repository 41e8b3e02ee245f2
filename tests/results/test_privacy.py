"""A site is public: no row, path or credential reaches it unasked."""

import gzip

import pytest
from sklearn.utils import all_estimators
from support import files_of, model, save, table

import reportgen
from reportgen.models.objects import declared_parameters
from reportgen.results.privacy import public_value

SECRET_NAMES = ["openai_key", "db_pass", "apiKey", "APIKEY", "key2", "dbpass", "auth_header"]
SECRET_NAMES += ["secret_value", "X-Api-Key", "credentials_json", "hf_tokens", "keyfile", "oauth"]
HARMLESS_NAMES = ["tokenizer", "passthrough", "keyword", "author", "monkey", "pad_token", "bypass"]


def site_text():
    files = files_of("site").items()
    return b"".join(
        gzip.decompress(item) if name.endswith(".gz") else item for name, item in files
    ).decode()


def test_no_cell_reaches_the_site_without_show_rows(project):
    numbers = range(200)
    save(
        table().assign(
            key=[f"SECRETID{n}" for n in numbers],
            name=[f"SECRETNAME{n // 4}" for n in numbers],
            note=[f"secretword{n % 3} was said on day {n}" for n in numbers],
        )
    )
    spec = """
        datasets: {d: {path: data.csv, target: y, id: key, slices: [name, note, key]}}
        models:
          m: LogisticRegression
          routed:
            class: DecisionTreeClassifier
            preprocess:
              - {class: TfidfVectorizer, columns: note}
              - {class: OneHotEncoder, columns: [name], params: {handle_unknown: warn, drop: first}}
        importance: true
        cv: 2
    """
    project.build(spec)
    assert "secret" not in site_text().lower()
    worst = model(project.build(spec + "    show_rows: 3"))["worst_rows"]
    assert len(worst) == 3 and all(
        item["actual"] != item["predicted"] and item["row"] in site_text() for item in worst
    )


def test_no_path_or_credential_reaches_the_site(project):
    save(table())
    project.write(
        "mine.py",
        """
        import warnings
        from sklearn.naive_bayes import GaussianNB

        class Remote(GaussianNB):
            def __init__(self, url=None, api_key=None, folder=None, options=None):
                super().__init__()
                self.url, self.api_key, self.folder, self.options = url, api_key, folder, options

            def fit(self, X, y):
                warnings.warn(f"Cannot lock {self.folder}/lock at {self.url}")
                return super().fit(X, y)

        def broken(y_true, y_pred):
            raise ValueError(f"{__file__} met 'hunter2'")
        """,
    )
    project.build(f"""
        datasets: {{d: {{path: {project.folder}/data.csv, target: y}}}}  # hunter2
        models:
          m:
            class: mine.Remote
            params:
              url: postgres://admin:hunter2@db/x?sslkey=hunter2
              api_key: hunter2
              folder: {project.folder}/models
              options: {{password: hunter2}}
        metrics: [f1, {{function: "mine:broken", greater_is_better: true}}]
        cv: false
    """)
    text = site_text()
    assert "Cannot lock" not in text and "UserWarning" in text and "ValueError" in text
    assert not [
        secret for secret in ("hunter2", "admin", project.folder.parent.name) if secret in text
    ]


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        ("token_pattern", r"(?u)\b\w\w+\b", None),
        ("max_tokens", 5, None),
        ("path", "data/train.csv", None),
        ("date_format", "%d/%m/%Y", None),
        ("positive", "a/b", None),
        ("path", "/home/ann/My Data/train.csv", "…/train.csv"),
        ("path", r"C:\Users\ann\train.csv", "…/train.csv"),
        ("path", "/home/ann", "…"),
        ("path", "…/train.csv", None),
        ("path", "…/home/ann/train.csv", "…/train.csv"),
        ("accessToken", "abc", "[hidden]"),
        *((name, "abc", "[hidden]") for name in SECRET_NAMES),
        *((name, "abc", None) for name in HARMLESS_NAMES),
        ("db_pass", 1234, "[hidden]"),
        ("n_keys", 3, None),
        ("use_auth", True, None),
        ("class_weight", {"pass": 1, "fail": 2}, None),
        ("args", ["--api-key", "abc", "-v"], ["--api-key", "[hidden]", "-v"]),
        ("note", "a=db_pass=abc max_tokens=5", "a=db_pass=[hidden] max_tokens=5"),
        ("header", "Authorization: Basic abc", "Authorization: [hidden]"),
        ("connection", "Server=x;Password=abc;", "Server=x;Password=[hidden];"),
    ],
)
def test_what_is_hidden_and_what_is_not(key, value, shown):
    assert public_value(value, key) == (shown or value)


def test_no_parameter_of_scikit_learn_is_hidden():
    names = {name for _, kind in all_estimators() for name in declared_parameters(kind)}
    assert len(names) > 300 and not [name for name in names if public_value("x", name) != "x"]


def test_no_message_reaches_the_site_or_a_diff(project, capfd):
    save(table().assign(name=[f"Customer{number}" for number in range(200)]))
    project.write(
        "mine.py",
        """
        import warnings
        from sklearn.naive_bayes import GaussianNB
        from sklearn.preprocessing import LabelEncoder

        class CustomerError(ValueError):
            pass

        class Picky(GaussianNB):
            def fit(self, X, y):
                warnings.warn("Customer1 is odd", stacklevel=3)
                if self.var_smoothing == 1 or len(X) < 30:
                    raise CustomerError("no price for Customer2")
                return super().fit(X, y)

        def own(y_true, y_pred, name):
            raise CustomerError(f"no price for {name[0]}")

        def library(y_true, y_pred, name):
            LabelEncoder().fit(["x"]).transform(name[:1])
        """,
    )
    results = project.build("""
        datasets: {d: {path: data.csv, target: y, features: [a]}}
        models:
          m: mine.Picky
          searched: {class: mine.Picky, search: {grid: {var_smoothing: [0.1, 1]}}}
        metrics:
          - accuracy
          - {function: "mine:own", greater_is_better: true, columns: [name]}
          - {function: "mine:library", greater_is_better: true, columns: [name]}
        learning_curve: true
        cv: 2
    """)
    terminal = capfd.readouterr().err
    assert "Customer1 is odd" in terminal and "no price for Customer2" in terminal
    assert terminal.count("mine:own is undefined") == 1
    assert "previously unseen labels" in model(results)["metrics"]["library"]["reason"]
    assert "ValueError" in model(results)["learning_curve"]["reason"]
    changed = reportgen.diff("site/report", "report.yml", overrides={"seed": 1}, jobs=1)
    for text in (site_text(), changed.markdown(), changed.json()):
        assert "Customer" not in text and "no price" not in text


def test_nothing_stored_depends_on_a_hidden_value(project):
    save(table())
    project.write(
        "mine.py",
        """
        from sklearn.naive_bayes import GaussianNB

        def make(openai_key):
            return GaussianNB()

        def cost(y_true, y_pred, sort_key):
            return len(sort_key)
        """,
    )
    spec = """
        datasets: {d: {path: data.csv, target: y}}
        models: {m: {factory: "mine:make", params: {openai_key: %s}, depends_on: []}}
        metrics:
          - accuracy
          - {function: "mine:cost", greater_is_better: true, params: {sort_key: %s}, depends_on: []}
        cv: false
    """
    project.build(spec % ("hunter2", "hunter2"), tag="v1")
    first = (project.folder / "site/report/results.json").read_bytes()
    # Not even a hash of the value may be stored: the results are the same for another.
    results = project.build(spec % ("hunter3", "hunter3"))
    assert (project.folder / "site/report/results.json").read_bytes() == first
    assert model(results)["metrics"]["cost"]["value"] == len("hunter3")
    assert "hunter" not in site_text()
    # As an earlier release stored it.
    stored = project.folder / "site/report/versions/v1/results.json"
    stored.write_text(stored.read_text().replace("[hidden]", "hunter2"))
    assert "hunter" not in reportgen.diff(stored, "site/report").markdown()

"""Builds, diffs and exports rankings, with the analyses that every task has."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import simulation
from rankings import DATASET, results_of, searches, table_values
from simulations import ranking
from simulations.harness import misses
from support import files_of, save

import reportgen

FRAME = searches(60)
FRAME["worse"] = FRAME.score.where(FRAME.kind == "short", FRAME.noise)


def spec(project, name, column, data="data.csv", dataset="", rest=""):
    block = f"{DATASET.replace('data.csv', data)}{dataset}"
    model = column if "{" in column or column.istitle() else f"{{predictions: {{score: {column}}}}}"
    return project.write(name, f"datasets: {{d: {{{block}}}}}\nmodels: {{m: {model}}}\n{rest}")


def test_a_diff_counts_and_lists_queries_and_shows_ids_only_on_request(project):
    save(FRAME)
    old = spec(project, "old.yml", "score")
    change = (table_values(FRAME, "worse") - table_values(FRAME))["map"].sort_values()
    for rest, shows_ids in (("", False), ("show_rows: 3", True)):
        rest += "\nmetrics: [map]\ngates: [{metric: map, not_worse: true}]"
        old = spec(project, "old.yml", "score", rest="metrics: [map]")
        found = reportgen.diff(old, spec(project, "new.yml", "worse", rest=rest), jobs=1)
        page = found.html()
        assert (change.index[0] in page) == shows_ids
        assert "Queries that changed most" in page and "q00" not in found.markdown()
    assert not found.passed
    rows = found.rows
    assert rows.change.value_counts().to_dict() == {
        "broken": (change < -1e-9).sum(),
        "fixed": (change > 1e-9).sum(),
    }
    assert (rows.after - rows.before).tolist() == pytest.approx(change[rows.id].tolist())
    assert rows.id.iloc[0] == change.index[0] and set(rows.kind) == {"long"}


def test_a_site_names_no_query_or_item_and_the_export_scores_the_same(project):
    frame = FRAME.assign(
        grade=FRAME.grade.mask(FRAME.noise > 1), score=FRAME.score.mask(FRAME.noise < -1)
    )
    save(frame.assign(item="doc-" + frame.item, text="about " + frame["query"]))
    path = spec(project, "r.yml", "score", dataset=", slices: [text], sensitive: [kind]")
    built = reportgen.build(path, predictions="out.csv", jobs=1)
    site = b"".join(files_of("site").values()).decode(errors="replace")
    assert "q00" not in site and "doc-" not in site
    assert "60 test queries" in site
    expected = table_values(frame)
    hits = f"first for {expected['hit@1'].mean():.0%} of the queries"
    assert hits in Path("site/r/card.md").read_text(encoding="utf-8")
    arrays = built.report.arrays["d"].models["m"]
    at_three = {kind: own[arrays.depths.index(3)].value for kind, own in arrays.by_depth.items()}
    for kind in ("ndcg", "precision", "recall"):
        assert at_three[kind] == pytest.approx(expected[f"{kind}@3"].mean(), abs=1e-5)
    exported = pd.read_csv("out.csv").query("model == 'm'").rename(columns={"actual": "grade"})
    for scores in (exported.score, -exported["rank"]):
        again = table_values(exported.assign(score=scores))
        assert again.mean().tolist() == pytest.approx(expected.mean().tolist())


@pytest.mark.heavy
def test_other_judgements_unpair_a_diff_but_for_the_queries_that_stayed(project):
    save(FRAME)
    # The same grades go to other items, so every count stays as it was.
    is_moved = FRAME["query"] < "q0010"
    moved = FRAME.groupby("query").grade.transform(lambda grades: np.roll(grades, 1))
    save(FRAME.assign(grade=moved.where(is_moved, FRAME.grade)), "new.csv")
    stayed = (moved.eq(FRAME.grade) | ~is_moved).groupby(FRAME["query"]).all()
    sides = spec(project, "old.yml", "score"), spec(project, "new.yml", "worse", "new.csv")
    found = reportgen.diff(*sides, jobs=1)
    change = (table_values(FRAME, "worse") - table_values(FRAME))["ndcg@10"][stayed].mean()
    part = next(own for own in found.diff.change_parts if own.metric == "ndcg@10")
    assert found.flips.shared_rows.item() == stayed.sum()
    assert (part.rows, part.delta) == (stayed.sum(), pytest.approx(change, abs=1e-5))


@pytest.mark.heavy
def test_same_test_scores_an_old_run_on_the_new_judgements(project):
    save(FRAME[FRAME["query"] < "q0030"])
    save(FRAME, "new.csv")
    run = "{{predictions: {{path: new.csv, score: {}}}, trained_on: []}}"
    old = spec(project, "old.yml", run.format("score"))
    new = spec(project, "new.yml", run.format("worse"), "new.csv")
    change = reportgen.diff(old, new, same_test=True, jobs=1).diff.changes[0]
    expected = [table_values(FRAME, name)["ndcg@10"].mean() for name in ("score", "worse")]
    assert [change.before, change.after] == pytest.approx(expected, abs=1e-5)


@pytest.mark.heavy
def test_same_test_leaves_out_the_queries_that_the_old_model_trained_on(project):
    save(FRAME[FRAME["query"] < "q0030"])
    save(FRAME[FRAME["query"] >= "q0030"], "test.csv")
    save(FRAME[FRAME["query"] >= "q0020"], "more.csv")
    lean = "cv: false\nlearning_curve: false"
    old = spec(
        project, "old.yml", "Ridge", dataset=", test: test.csv, features: [score]", rest=lean
    )
    new = spec(project, "new.yml", "Lars", dataset=", test: more.csv, features: [score]", rest=lean)
    found = reportgen.diff(old, new, same_test=True, jobs=1).diff
    assert "30 of the 40 new test queries" in " ".join(found.notes)
    expected = table_values(FRAME[FRAME["query"] >= "q0030"])["ndcg@10"].mean()
    assert found.changes[0].before == pytest.approx(expected, abs=1e-5)


@pytest.mark.heavy
def test_a_shift_in_the_items_features_is_found(project):
    save(searches(150))
    later = searches(150, seed=1).assign(query=lambda table: "x" + table["query"])
    save(later, "june.csv")
    save(later.assign(noise=later.noise + 3).drop(columns="grade"), "july.csv")
    dataset = f"{DATASET}, external: {{june: june.csv}}, unlabelled: {{july: july.csv}}"
    found = results_of(project, "m: Ridge", dataset, "learning_curve: false")
    shifted = {
        name: [own.column for own in found.compared_sets[name].shifted] for name in ("june", "july")
    }
    assert shifted == {"june": [], "july": ["noise"]}
    assert found.models["m"].external["june"].rows == 150


@pytest.mark.heavy
def test_intervals_cover_and_equal_runs_are_seldom_told_apart(monkeypatch):
    monkeypatch.setattr(ranking, "_POPULATION", 4000)
    (case,) = simulation.chosen_cases(["ranking: 50 queries"])
    assert misses(case, 200) == {}


def retrieved(queries, place, seed):
    """List ten items for each query. Only the one at `place` is judged, and the others vary."""
    names = np.random.default_rng(seed).integers(10**9, size=(len(queries), 10)).astype(str)
    names[:, place] = "5"
    return pd.DataFrame(
        {
            "query": np.repeat([f"q{query}" for query in queries], 10),
            "item": names.ravel(),
            "grade": np.where(names.ravel() == "5", 1, np.nan),
            "score": np.tile(np.arange(10.0, 0, -1), len(queries)),
        }
    )


@pytest.mark.parametrize("added", [0, 30])
@pytest.mark.parametrize("shortest", [10, 7])
def test_queries_are_compared_though_their_unjudged_items_differ(project, added, shortest):
    old = retrieved(range(100), 1, seed=0)
    worse = retrieved(range(25), 3, seed=1).query(f"score > {10 - shortest}")
    save(old, "old.csv")
    save(pd.concat([worse, old[250:], retrieved(range(100, 100 + added), 0, seed=2)]), "new.csv")
    rest = "metrics: [mrr]\ngates: [{metric: mrr, not_worse: true}]"
    specs = (
        spec(project, f"{side}.yml", "score", f"{side}.csv", rest=rest) for side in ("old", "new")
    )
    found = reportgen.diff(*specs, jobs=1)
    assert not found.passed and found.diff.flips[0].shared_rows == (100 if added else None)
    assert found.rows[["before", "after"]].to_numpy().tolist() == [[1 / 2, 1 / 4]] * 25


def test_a_gain_from_ties_or_below_the_baseline_is_no_plain_ok(project):
    by_name = (FRAME.groupby("query").item.rank(ascending=False) <= 2) * 1
    signal = by_name + FRAME.noise
    save(FRAME.assign(grade=by_name, fair=signal, flat=0.0, far=-by_name, near=-signal))
    rest = "metrics: [map]\ngates: [{metric: map, not_worse: true}]"
    for columns, words in ((("fair", "flat"), "rests on ties"), (("far", "near"), "Despite its")):
        specs = (spec(project, f"{column}.yml", column, rest=rest) for column in columns)
        text = reportgen.diff(*specs, jobs=1).markdown()
        assert "Check before you merge" in text and "m is better" in text and words in text


def test_a_category_of_a_few_queries_is_not_named_however_many_items_they_have(project):
    numbers = pd.factorize(FRAME["query"])[0]
    save(FRAME.assign(user=[f"user-{number // 4}" for number in numbers]))
    reportgen.build(spec(project, "r.yml", "Ridge", rest="cv: false"), jobs=1)
    arrays = gzip.decompress(Path("site/r/arrays.json.gz").read_bytes())
    assert b"user-" not in arrays and b'"long"' in arrays


@pytest.mark.parametrize(("sign", "key"), [(1, "score: score"), (-1, "rank: rank")])
def test_init_goes_by_the_ranks_where_the_scores_are_distances(project, sign, key):
    ranks = FRAME.groupby("query").score.rank(ascending=False, method="first")
    save(FRAME[["query", "item", "grade"]])
    save(FRAME[["query", "item"]].assign(score=sign * FRAME.score, rank=ranks), "run.csv")
    done = project.run("init", "data.csv", "--model", "run.csv", "--out", "s.yml")
    assert done.returncode == 0 and key in Path("s.yml").read_text()


def test_init_tells_a_run_in_json_from_a_model(project):
    save(FRAME[["query", "item", "grade"]])
    FRAME[["query", "item", "score"]].to_json("rows.json", orient="records")
    project.write("nested.json", '{"q1": {"d1": 0.5, "d2": 0.4}}')
    project.write("ranker.json", '{"learner": {"attributes": {}}}')
    init = "init", "data.csv", "--out", "s.yml", "--model"
    assert "A run needs columns" in project.run(*init, "nested.json").stderr
    assert project.run(*init, "rows.json", "--model", "ranker.json").returncode == 0
    written = Path("s.yml").read_text()
    assert "{path: rows.json, score: score}" in written and "{file: ranker.json}" in written

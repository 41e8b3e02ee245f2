"""Sizes against SciPy, what counts as noise, and what a profile may hold."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cityblock
from scipy.stats import fisher_exact, ks_2samp
from simulations import shifts as simulated
from simulations.harness import misses

from reportgen.analyses.shifts import noise
from reportgen.analyses.shifts.profile_sizes import aspects_between
from reportgen.analyses.shifts.profiling import profiles_of
from reportgen.analyses.shifts.results import Worth
from reportgen.analyses.shifts.sampling import Likeness, RowSample
from reportgen.analyses.shifts.sizes import distance_of

SEEDS = st.integers(0, 10_000)


def cells(values, kind="numbers", **ties):
    column = pd.Series(values)
    return RowSample(column.to_frame(), **ties).cells(column, kind)


def profile(values, kind="numbers", **ties):
    worth = Worth(len(values), len(values))
    return profiles_of({"x": cells(values, kind, **ties)}, {"x": worth}, 1)["x"]


def two_samples(seed):
    random = np.random.default_rng(seed)
    digits, scale = random.integers(0, 3), 10.0 ** random.integers(-3, 6)
    return [
        random.lognormal(random.normal(), 1, random.integers(30, 400)).round(digits) * scale
        for _ in range(2)
    ]


@given(SEEDS)
def test_numbers_have_the_kolmogorov_smirnov_distance(seed):
    before, after = two_samples(seed)
    expected = ks_2samp(before, after, method="asymp").statistic
    assert distance_of(cells(before), cells(after)) == pytest.approx(expected)


def test_a_weight_counts_as_copies_of_its_row():
    before, after = two_samples(0)
    copies = np.random.default_rng(0).integers(0, 4, len(after))
    expected = ks_2samp(before, after.repeat(copies), method="asymp").statistic
    found = distance_of(cells(before), cells(after, weights=copies.astype(float)))
    assert found == pytest.approx(expected)


def test_categories_have_the_total_variation():
    before, after = np.repeat(list("abc"), [50, 30, 20]), np.repeat(list("bcd"), [20, 120, 60])
    expected = cityblock([0.5, 0.3, 0.2, 0], [0, 0.1, 0.6, 0.3]) / 2
    sides = [cells(side, "categories") for side in (before, after)]
    assert distance_of(*sides) == pytest.approx(expected)
    stored = aspects_between(profile(before, "categories"), profile(after, "categories"))
    sizes = {aspect.kind: aspect.size for aspect in stored}
    assert sizes == pytest.approx({"gaps": 0, "values": expected, "unknown": 0.3})


def test_chances_are_no_smaller_than_exact_tests_give():
    random = np.random.default_rng(0)
    exact = ks_2samp(random.normal(size=300), random.normal(0.4, size=200), method="exact")
    assert 1 <= noise.of_numbers(exact.statistic, (300, 200)).chance / exact.pvalue < 2
    chance = noise.of_odd_cells("gaps", 10 / 500, 20 / 100, (500, 100)).chance
    assert 1 <= chance / fisher_exact([[10, 490], [20, 80]]).pvalue < 20


@given(SEEDS)
def test_profiles_never_overstate_a_distance_and_come_near_it(seed):
    before, after = two_samples(seed)
    found = max(aspect.size for aspect in aspects_between(profile(before), profile(after)))
    exact = ks_2samp(before, after, method="asymp").statistic
    assert found <= exact + 0.001
    if min(len(before), len(after)) >= 200:
        assert found > exact - 0.15


@given(SEEDS)
def test_a_cut_is_round_and_has_ten_rows_on_each_side(seed):
    values = np.random.default_rng(seed).lognormal(8, 2, 30 + seed % 300)
    found = profile(values)
    assert found.cuts
    for cut in found.cuts + found.quartiles:
        assert cut not in values and np.sort(values)[4] < cut < np.sort(values)[-5]
    for cut, share in zip(found.cuts, found.under, strict=True):
        assert 10 <= (values < cut).sum() <= len(values) - 10
        assert share == pytest.approx((values < cut).mean(), abs=0.001)


def test_a_profile_names_no_rare_category_and_none_of_one_group():
    names = np.repeat(["common", "nine rows", "one patient"], [60, 9, 31])
    assert set(profile(names, "categories").shares) == {"common", "one patient"}
    patients = np.where(names == "one patient", 99, np.arange(100) % 20)
    assert set(profile(names, "categories", units=patients).shares) == {"common"}
    assert profile(np.arange(29.0) + 0.5).cuts == []


def test_copies_within_a_group_are_worth_one_row():
    units = np.arange(200).repeat(10)
    column = pd.Series(np.random.default_rng(0).normal(size=200)[units])
    sample = RowSample(column.to_frame(), units=units)
    worth = Likeness.of(sample, sample.cells(column, "numbers")).worth(sample)
    assert worth.of_values == pytest.approx(200)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "name", ["alike, 30 unequal groups against 8", "alike, unequal weights", "a spread doubles"]
)
def test_rates_are_within_their_bounds(name):
    (case,) = (case for case in simulated.CASES if case.name == f"shift: {name}")
    assert misses(case, 15) == {}


def test_columns_that_are_profiled_together_get_the_profiles_that_they_get_alone():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.lognormal(0, 3, (400, 12)).round(1) * 10.0 ** np.arange(-6, 6))
    table = table.mask(random.random(table.shape) < np.linspace(0, 1, 12)).add_prefix("x")
    columns = RowSample(table).columns(dict.fromkeys(table, "numbers"))
    together = profiles_of(columns, dict.fromkeys(table, Worth(400, 400)), 1)
    assert together == {name: profile(table[name]) for name in table}
    assert len({len(each.cuts) for each in together.values()}) > 3

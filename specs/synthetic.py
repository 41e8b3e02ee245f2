"""The examples' synthetic data. Run this file to write data/ again."""

from pathlib import Path

import numpy as np
import pandas as pd

NOTES = [
    ["happy with the service", "asked about an upgrade", "praised the support team", ""],
    ["complained about the price", "reported slow speeds again", "asked how to cancel", ""],
]
TOPICS = {
    "billing": "invoice charged payment card price",
    "delivery": "parcel late courier tracking address",
    "login": "password locked code reset email",
    "refund": "refund money return charged cancel",
    "damage": "broken cracked parcel dented leaking",
    "account": "profile email address delete rename",
    "app": "crash update screen slow code",
    "warranty": "warranty repair broken receipt replace",
    "privacy": "data consent delete tracking cookies",
}
FILLERS = "hello please help thanks today again order question soon still"


def daily_sales():
    random = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", "2024-12-31")
    table = pd.merge(
        pd.DataFrame({"day": days}), pd.DataFrame({"shop": ["harbour", "hill"]}), how="cross"
    )
    table["offer"] = (random.random(len(table)) < 0.15).astype(int)
    level = 200 + 0.05 * (table.day - days[0]).dt.days + 60 * (table.shop == "harbour")
    level *= 1 + 0.3 * (table.day.dt.day_of_week >= 5) + 0.2 * table.offer
    return table.assign(sales=random.normal(level, 15).round())


def churn(rows=800):
    random = np.random.default_rng(0)
    plan = random.choice(["monthly", "yearly", "family"], rows, p=[0.5, 0.3, 0.2])
    months, fee = random.integers(1, 72, rows), random.normal(45, 12, rows).round(2)
    is_unhappy = random.random(rows) < 0.3
    odds = -1.2 + 1.3 * (plan == "monthly") - 0.03 * months + 0.03 * (fee - 45) + 1.8 * is_unhappy
    places, times = ["by phone", "by chat", "in a shop"], ["today", "last week", "in May", "twice"]
    notes = [random.choice(NOTES[int(unhappy)]) for unhappy in is_unhappy]
    customers = pd.DataFrame(
        {
            "customer": [f"C{number:04}" for number in range(rows)],
            "plan": plan,
            "months": months,
            "fee": fee,
            "calls": pd.Series(random.poisson(1 + is_unhappy), dtype="Int64").mask(fee < 28),
            "last_seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(months * 37 % 360, "D"),
            "note": [
                note and f"{note} {random.choice(places)} {random.choice(times)}" for note in notes
            ],
            "churned": np.where(random.logistic(odds) > 0, "yes", "no"),
        }
    )
    predictions = customers[["customer"]].assign(
        champion=(1 / (1 + np.exp(-random.normal(0.7 * odds - 0.3, 0.7)))).round(3),
        challenger=(1 / (1 + np.exp(-random.normal(odds, 0.3)))).round(3),
    )
    return customers, predictions


def deliveries(rows=12000):
    """Long trips and the rush hour make any parcel late. Rain delays only those that go by bike."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "parcel": [f"P{number:05}" for number in range(rows)],
            "vehicle": random.choice(["van", "bike", "scooter"], rows, p=[0.5, 0.3, 0.2]),
            "distance_km": random.gamma(3, 2, rows).round(1),
            "stops_before": random.poisson(8, rows),
            "hour": random.integers(8, 20, rows),
            "rain_mm": (random.gamma(2, 3, rows) * (random.random(rows) < 0.3)).round(1),
        }
    )
    odds = -10 + 0.6 * table.distance_km + 0.45 * table.stops_before + 2 * (table.hour >= 17)
    odds += 5 * ((table.vehicle == "bike") & (table.rain_mm > 5))
    return table.assign(late=np.where(random.logistic(odds) > 0, "yes", "no"))


def coding_results(tasks=120, tries=4):
    """Three assistants try each task several times. The largest sometimes runs out of time."""
    random = np.random.default_rng(0)
    language = random.choice(["Python", "Rust", "SQL"], tasks)
    ease = random.normal(0, 1.5, tasks) - 1.2 * (language == "Rust")
    lines = pd.DataFrame({"task": np.arange(1, tasks + 1), "language": language, "ease": ease})
    lines = lines.merge(pd.DataFrame({"run": np.arange(1, tries + 1)}), how="cross")
    tables = []
    for model, skill, price in (("small", -0.3, 0.2), ("medium", 0.9, 0.7), ("large", 1.2, 2.4)):
        passed = np.where(random.logistic(lines.ease + skill) > 0, "pass", "fail")
        is_late = (model == "large") & (random.logistic(-lines.ease - 5) > 0)
        cost = (price * random.lognormal(-0.1 * lines.ease, 0.4)).round(2)
        tables.append(lines.assign(model=model, tests=np.where(is_late, "", passed), cents=cost))
    return pd.concat(tables).drop(columns="ease")


def searches(queries=120, items=12):
    random, rows = np.random.default_rng(0), queries * items
    table = pd.DataFrame(
        {
            "query": np.repeat([f"Q{number:03}" for number in range(queries)], items),
            "kind": np.repeat(random.choice(["keywords", "question"], queries), items),
            "page": [f"P{number:04}" for number in random.permutation(rows)],
        }
    )
    fit = random.normal(size=rows)
    table["word_match"] = (
        fit + random.normal(0, np.where(table.kind == "question", 3, 0.8))
    ).round(2)
    table["meaning_match"] = (fit + random.normal(0, 1.2, rows)).round(2)
    return table.assign(grade=np.digitize(fit, [0.7, 1.3, 1.9]))


def tickets(rows=1200):
    random = np.random.default_rng(0)
    names = list(TOPICS)
    has_topic = random.random((rows, len(names))) < np.geomspace(0.35, 0.03, len(names))
    channel = random.choice(["email", "chat", "phone"], rows, p=[0.5, 0.3, 0.2])
    texts, tags = [], []
    for marks, how in zip(has_topic, channel, strict=True):
        topics = [name for name, mark in zip(names, marks, strict=True) if mark]
        # Notes of calls leave more out, and any ticket may mention another topic in passing.
        told = [topic for topic in topics if random.random() < (0.65 if how == "phone" else 0.95)]
        passing = random.choice(names, random.binomial(2, 0.15)).tolist()
        words = [random.choice(TOPICS[topic].split()) for topic in [*told, *told, *passing]]
        words += random.choice(FILLERS.split(), 3).tolist()
        texts.append(" ".join(random.permutation(words)))
        tags.append("|".join(topics))
    numbers = [f"T{number:04}" for number in range(rows)]
    return pd.DataFrame({"ticket": numbers, "channel": channel, "text": texts, "tags": tags})


def backtest(shops=12, known=84, cutoffs=4, horizon=14):
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=known + cutoffs * horizon)
    week = 1 + 0.3 * (days.day_of_week.to_numpy() >= 5)
    drift = np.exp(random.normal(0.002, 0.012, (shops, len(days))).cumsum(axis=1))
    usual = random.uniform(80, 300, (shops, 1)) * drift * week
    sales = (usual * random.normal(1, 0.06, usual.shape)).round().astype(int)
    history, forecasts = [], []
    for number, sold in enumerate(sales):
        shop = {"shop": f"shop {number + 1:02}", "region": ["coast", "inland"][number % 2]}
        history.append(pd.DataFrame({"shop": shop["shop"], "day": days, "sales": sold})[:known])
        for start in range(known, len(days), horizon):
            ahead, steps = slice(start, start + horizon), np.arange(1, horizon + 1)
            levels = sold[:start] / week[:start]
            smooth, slow = levels[-7:].mean() * week[ahead], levels.mean() * week[ahead]
            reach = 1.28 * smooth * np.sqrt(0.065**2 + 0.012**2 * (steps + 2))
            columns = {"day": days[ahead], "cutoff": days[start - 1], "sales": sold[ahead]}
            columns |= {
                "smooth": smooth,
                "smooth_low": smooth - reach,
                "smooth_high": smooth + reach,
            }
            columns |= {"slow": slow, "slow_low": slow * 0.93, "slow_high": slow * 1.07}
            forecasts.append(pd.DataFrame(shop | columns))
    numbers = dict.fromkeys(list(columns)[3:], 1)
    return pd.concat(forecasts).round(numbers), pd.concat(history)


if __name__ == "__main__":
    for name, table in zip(
        ["churn", "predictions", "backtest", "history"], (*churn(), *backtest()), strict=True
    ):
        table.to_csv(Path(__file__).parent / "data" / f"synthetic-{name}.csv", index=False)
    coding_results().to_csv(Path(__file__).parent / "data" / "synthetic-coding.csv", index=False)
    searches().to_csv(Path(__file__).parent / "data" / "synthetic-searches.csv", index=False)

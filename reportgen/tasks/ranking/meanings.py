"""Says what each metric of rankings measures, for a reader who is no statistician."""

_OF_WHOLE_LISTS = {
    "ndcg": (
        "Normalised discounted cumulative gain: how close a query’s list comes to the best order, "
        "with the first places counting most. The best order scores 1."
    ),
    "map": (
        "Mean average precision: how well all of a query’s relevant items are gathered at the top "
        "of its list. The best order scores 1."
    ),
    "mrr": (
        "Mean reciprocal rank: a query scores 1 if its first relevant item is in first place, "
        "½ in second, and so on."
    ),
}
_DEPTH = "The number after @ says how many of the first items count."
MEANINGS = _OF_WHOLE_LISTS | {
    f"{name}@": f"{meaning} {_DEPTH}"
    for name, meaning in {
        **_OF_WHOLE_LISTS,
        "precision": "The share of a query’s first items that are relevant.",
        "recall": "The share of a query’s relevant items that are among its first items.",
        "hit": "The share of queries with a relevant item among their first items.",
    }.items()
}

"""Says what each metric of scored outputs measures."""

MEANINGS = {
    "pass@": (
        "The chance that at least one of several tries at an item passes. The number after @ "
        "says how many tries."
    ),
    "unscored": (
        "The share of items that have no score. An item with several runs counts by the share "
        "of them that have none."
    ),
    "": "The average of this score over the items.",
}

"""Lists the words by which a column's name tells what it holds."""

import re

ABOUT_ITEMS = ("doc", "metadata", "meta", "info", "attributes", "tags", "item", "example")
"""The objects in which a log's lines describe their items."""
KINDS = {
    *("topic", "subtopic", "subject", "category", "subcategory", "domain", "subdomain", "area"),
    *("field", "subfield", "discipline", "skill", "capability", "genre", "type", "subtype", "kind"),
    *("language", "lang", "locale", "dialect", "accent", "modality", "format", "tag", "repo"),
    *("difficulty", "complexity", "level", "tier", "bucket", "band", "plan", "product", "tenant"),
    *("subtask", "suite", "benchmark", "dataset", "corpus", "subset", "split", "section", "slice"),
    *("group", "subgroup", "segment", "cohort", "persona", "audience", "age", "gender", "sex"),
    *("region", "country", "continent", "market", "industry", "sector", "vertical", "jurisdiction"),
    *("team", "department", "division", "channel", "device", "platform", "os", "browser"),
    *("environment", "weekday", "month", "quarter", "season"),
}
"""These sort items. Intent is often the answer, and a source or a task the prompt."""
QUALIFIERS = {
    *ABOUT_ITEMS,
    *("question", "prompt", "query", "input", "instruction", "problem", "task", "test", "case"),
    *("document", "source", "data", "vars", "user", "customer", "account", "client", "speaker"),
    *("sub", "main", "primary", "secondary", "high", "programming", "business", "sales", "length"),
}
"""These may stand before a kind, as in question_type, and leave it about the item."""
SIZES = {*("length", "len", "size", "characters", "chars", "words", "tokens", "turns", "year")}
ANSWERS = {
    *("answer", "ans", "response", "resp", "reply", "completion", "output", "out", "generation"),
    *("generated", "prediction", "predicted", "pred", "guess", "said", "says", "got", "assistant"),
    *("target", "tgt", "gold", "golden", "reference", "ref", "expected", "solution", "ideal"),
    *("label", "truth", "gt", "actual", "y", "result", "choice", "chosen", "rejected", "option"),
    *("distractor", "ending", "extracted", "parsed", "translation", "summary", "reasoning"),
    *("rationale", "explanation", "verdict", "model", "llm", "judge", "error"),
    *("pick", "picked", "selected", "sampled"),
}
RUNS = {"run", "repeat", "repetition", "rep", "trial", "attempt", "try", "epoch", "seed", "sample"}
PASSES = {
    "pass",
    "passed",
    "passes",
    "correct",
    "correctness",
    "success",
    "resolved",
    "solved",
    "win",
}
MARKS = {"score", "mark", "grade", "rating"}
"""These say that a column is a score, but not of what."""
GAINS = {
    *PASSES,
    *("acc", "accuracy", "precision", "recall", "match", "em", "auc", "mrr", "ndcg", "overlap"),
    *("f", "bleu", "rouge", "chrf", "reward", "preference", "quality"),  # F1 has the word f.
    *("helpfulness", "relevance", "faithfulness", "coherence", "safety", "throughput"),
}
COSTS = {
    *("cost", "price", "usd", "eur", "dollar", "cent", "spend", "token", "energy", "memory"),
    *("latency", "time", "duration", "runtime", "elapsed", "seconds", "sec", "ms", "ttft"),
}
FAULTS = {
    *("error", "loss", "perplexity", "wer", "cer", "ter", "mae", "mse", "rmse", "brier"),
    *("toxicity", "toxic", "hallucination", "hallucinated", "unsafe", "harmful", "violation"),
    *("fail", "failed", "failure", "timeout", "retry", "exception", "crash", "crashed", "mistake"),
    *("wrong", "incorrect", "invalid", "mismatch", "omission", "contradiction", "leak", "leaked"),
    *("defect", "bug", "penalty", "regret", "nll", "ppl", "bits", "bpb", "mape", "smape"),
}
EITHER_WAY = {
    *("refusal", "refused", "abstention", "abstained", "jailbreak", "jailbroken", "attack"),
    *("bias", "biased", "distance", "divergence"),
}
"""Some tests want more of these and some less: a safe model refuses, and a helpful one does not."""
QUALITIES = MARKS | GAINS | {"judge"}
OUTCOMES = QUALITIES | {
    *("ok", "right", "wrong", "failed", "outcome", "status", "finish", "timeout"),
    *("latency", "elapsed", "runtime", "ttft", "ms", "cost", "usd", "cents", "logprob", "loss"),
    *("perplexity", "confidence", "toxicity"),
    *("old", "new", "before", "after", "baseline", "candidate"),
}
"""What a run gives, even if the spec does not report it."""
_NAMING = {"id", "idx", "index", "number", "name", "label"}
_SHORTEST_JOINED = 5
"""Shorter words begin and end too many others by chance."""


def words_of(name: str) -> list[str]:
    """Split a name such as doc.promptLength or cost_usd into words in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def has_word(name: str, words: set[str]) -> bool:
    """Tell whether a name has one of some words, or its plural."""
    return any(words & _singulars(word) for word in words_of(name))


def has_joined_word(name: str, words: set[str]) -> bool:
    """Tell that too where the word is joined to another, as in groundtruth."""
    long = tuple(word for word in words if len(word) >= _SHORTEST_JOINED)
    forms = (form for word in words_of(name) for form in _singulars(word))
    return any(form in words or form.startswith(long) or form.endswith(long) for form in forms)


def is_named(name: str, words: set[str]) -> bool:
    """Tell whether a name is just one of some words, or that with `id` or the like after it."""
    own = set(words_of(name)) - _NAMING
    return len(own) == 1 and own <= words


def states_item(name: str) -> bool:
    """Tell whether a name is that of an item's question. A prompt may change, while that stays."""
    words = set(words_of(name)) - {*ABOUT_ITEMS, "hash", "text"}
    return name == "doc_hash" or words in ({"question"}, {"problem"})


def _singulars(word: str) -> set[str]:
    return {word, re.sub(r"(?<=..)s$", "", word), re.sub(r"ies$", "y", word)}

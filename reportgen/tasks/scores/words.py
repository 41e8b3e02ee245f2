"""Lists the words by which a column's name tells what it holds."""

import re

KINDS = {
    *("topic", "subject", "category", "subcategory", "domain", "source", "area", "field", "skill"),
    *("language", "lang", "locale", "difficulty", "level", "tier", "type", "kind", "genre", "tag"),
    *("task", "subtask", "suite", "benchmark", "dataset", "subset", "split", "section", "segment"),
    *("group", "region", "country", "channel", "product", "plan", "format", "repo"),
}
SIZES = {*("length", "len", "size", "characters", "chars", "words", "tokens", "turns", "year")}
PROMPTS = {
    *("prompt", "question", "query", "instruction", "input", "context", "passage", "template"),
    *("text", "sentence", "word", "phrase", "message", "content", "body", "title", "utterance"),
    *("system", "user", "human", "request", "problem", "premise", "hypothesis", "ctx", "src"),
    *("argument", "arg", "hint", "note", "comment", "code", "secret", "q"),
}
ANSWERS = {
    *("answer", "ans", "response", "resp", "reply", "completion", "output", "out", "generation"),
    *("generated", "prediction", "predicted", "pred", "guess", "said", "says", "got", "assistant"),
    *("target", "tgt", "gold", "golden", "reference", "ref", "expected", "solution", "ideal"),
    *("label", "truth", "gt", "actual", "y", "result", "choice", "chosen", "rejected", "option"),
    *("distractor", "ending", "extracted", "parsed", "translation", "summary", "reasoning"),
    *("rationale", "explanation", "verdict", "model", "llm", "judge", "error"),
    *("pick", "picked", "selected"),
}
MARKS = {"score", "mark", "grade", "rating"}
"""These say that a column is a score, but not of what."""
GAINS = {
    *("pass", "passed", "passes", "correct", "correctness", "success", "resolved", "solved", "win"),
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
    *("wrong", "incorrect"),
}
QUALITIES = MARKS | GAINS | {"judge"}
OUTCOMES = QUALITIES | {
    *("ok", "right", "wrong", "failed", "outcome", "status", "finish", "timeout"),
    *("latency", "elapsed", "runtime", "ttft", "ms", "cost", "usd", "cents", "logprob", "loss"),
    *("perplexity", "confidence", "toxicity"),
    *("old", "new", "before", "after", "baseline", "candidate"),
}
"""What a run gives, even if the spec does not report it."""
ABOUT_ITEMS = ("doc", "metadata", "meta", "info", "attributes", "tags", "item", "example")
"""The objects in which a log's lines describe their items."""


def words_of(name: str) -> list[str]:
    """Split a name such as doc.promptLength or cost_usd into words in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def has_word(name: str, words: set[str]) -> bool:
    """Tell whether a name has one of some words, or its plural."""
    return any(words & _singulars(word) for word in words_of(name))


def _singulars(word: str) -> set[str]:
    return {word, re.sub(r"(?<=..)s$", "", word), re.sub(r"ies$", "y", word)}

"""Raises `data_shift`, and holds back the advice about models that a shift would explain."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from reportgen.analyses.shifts.results import ComparedSet
from reportgen.render.wording import joined, quoted
from reportgen.results.types import TEST_SET, Finding

CODE = "data_shift"
_MOST_DESCRIBED = 3
_FOR_TEST_ROWS = (
    "Check how those rows were collected and prepared, before changing any model. If the change "
    "is real, train on rows like them."
)
_FOR_OTHER_ROWS = (
    "The test scores may not hold for such rows. Check how they were collected and prepared. If "
    "the change is real, train on rows like them."
)
_REWORDED = ("no_better_than_baseline",)
_EXPLAINED = ("poor_calibration",)


def shift_findings(sets: Mapping[str, ComparedSet]) -> Iterator[Finding]:
    """Say, for each set that differs, what moved."""
    for name, compared in sets.items():
        if not (compared.shifted or compared.failures):
            continue
        columns = [shift for shift in compared.shifted if shift.role != "output"]
        outputs = [shift for shift in compared.shifted if shift.role == "output"]
        described = columns[:_MOST_DESCRIBED] + outputs[:1]
        rest = columns[_MOST_DESCRIBED:] + outputs[1:]
        sentences = [f"The {compared.label} differ from the {compared.reference}."]
        for shift in described:
            subject = f"The {shift.column}" if shift.role == "output" else quoted(shift.column)
            sentences.append(f"{subject}: {shift.what}.")
        if rest:
            sentences.append(f"Also shifted: {joined([shift.column for shift in rest], 6)}.")
        sentences += [
            f"The model {model} cannot predict them: {why}."
            for model, why in compared.failures.items()
        ]
        advice = _FOR_TEST_ROWS if name == TEST_SET else _FOR_OTHER_ROWS
        yield Finding(code=CODE, model=None, message=" ".join(sentences), advice=advice)


def reviewed(findings: list[Finding], is_test_shifted: bool, has_folds: bool) -> list[Finding]:
    """Put `data_shift` first. If the test rows shifted, it replaces what they say of a model.

    With folds, overfitting is judged on those, which the test rows have no part in.
    """
    own = [finding for finding in findings if finding.code == CODE]
    others = [finding for finding in findings if finding.code != CODE]
    if not is_test_shifted:
        return own + others
    explained = _EXPLAINED if has_folds else (*_EXPLAINED, "overfitting")
    if held_back := sorted({finding.code for finding in others} & set(explained)):
        note = f" Findings that the shift may have caused are held back: {joined(held_back)}."
        own[0] = replace(own[0], advice=own[0].advice + note)
    return own + [
        replace(finding, advice="The test rows have shifted, so look into that first.")
        if finding.code in _REWORDED
        else finding
        for finding in others
        if finding.code not in explained
    ]

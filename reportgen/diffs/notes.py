"""Writes the sentences around a diff's figures: caveats to read first, and notes on the method."""

from collections.abc import Iterator

from reportgen.diffs.matching import Matching, one_for_one
from reportgen.diffs.records import Edit, Match
from reportgen.diffs.verdicts import Changes
from reportgen.errors import listed
from reportgen.results.measures import ALL_ROWS, ReportedModel
from reportgen.results.types import BASELINE


def caveats_on(matching: Matching, judged: list[Changes], edits: list[Edit]) -> Iterator[str]:
    """Say what weakens the comparison or the gates."""
    yield from _unpaired(matching.matches)
    yield from dict.fromkeys(_unpaired_sets(matching.matches))
    yield from _weakened(edits)
    yield from _flattered(matching)
    yield from _gains_below_baseline(matching.matches, judged)
    doubts = {
        new.name: doubt
        for index, doubt in matching.doubts.items()
        if (new := matching.matches[index].new)
    }
    for name, doubt in list(doubts.items())[:3]:
        yield f"{name} has {doubt}. If not, remove the old one in a change of its own."
    kept = {model.name for model in matching.new.models()} - {BASELINE}
    for old, new, _ in matching.matches:
        if old and not new and old.name in kept:
            yield f"{old.name} no longer runs on {old.dataset}, so no gate checks it there."
    yield from _no_longer_scored(matching.matches, judged, kept)


def notes_on(matching: Matching, judged: list[Changes]) -> Iterator[str]:
    """Say what was compared with what, on which rows, and allowing for which noise."""
    if matching.old is None:
        yield "The report is new, so there is nothing to compare it with."
    yield from matching.notes
    by_noise: dict[str, list[str]] = {}
    with_folds = {}
    for (old, new, _), changes in zip(matching.matches, judged, strict=True):
        is_tested = any(change.low != change.high for change in changes.values())
        if old and new and is_tested and new.name != BASELINE:
            by_noise.setdefault(_noise_allowed_for(old, new), []).append(new.name)
            if any(change.with_folds for change in changes.values()):
                with_folds[new.dataset] = new.data
    for noise, names in by_noise.items():
        yield f"For {listed(list(dict.fromkeys(names)), 6)}, the intervals allow for {noise}."
    for dataset, data in with_folds.items():
        rows, noun = data.rows, data.row_names[1]
        yield (
            f"{dataset} has only {rows['test']:,} test {noun}, so the verdicts on its "
            f"metrics rest on those and on the {rows['train']:,} {noun} that the folds held out."
        )


def _no_longer_scored(matches: list[Match], judged: list[Changes], kept: set[str]) -> Iterator[str]:
    """Name the external sets, classes and columns of slices that the gates have lost."""
    is_scored: dict[tuple[str, str, str], bool] = {}
    for match, own in zip(matches, judged, strict=True):
        for change in (change for change in own.values() if change.model in kept):
            named = {"external set": change.set}
            if match.new:  # A model that has left its dataset is reported as a whole.
                named |= {
                    match.new.data.class_word: change.class_name,
                    "slice column": change.slice,
                }
            for kind, name in named.items():
                if name is not None:
                    key = change.dataset, kind, name
                    is_scored[key] = is_scored.get(key, False) or change.verdict != "removed"
    lost: dict[tuple[str, str], list[str]] = {}
    for dataset, kind, name in (key for key, scored in is_scored.items() if not scored):
        lost.setdefault((dataset, kind), []).append(name)
    for (dataset, kind), names in lost.items():
        yield from (f"The {kind} {name} of {dataset} is no longer scored." for name in names[:5])


def _noise_allowed_for(old: ReportedModel, new: ReportedModel) -> str:
    counted, lacking = ["chance in which rows were tested"], []
    noises = {"old": old.result.noise, "new": new.result.noise}
    seeded = {
        side: noise.trainings
        for side, noise in noises.items()
        if noise and noise.randomness == "measured"
    }
    if len(seeded) == 2 and seeded["old"] == seeded["new"]:
        counted.append(f"training noise, from {seeded['new']} seeds a side")
    else:
        counted += [
            f"the {side} side's training noise, from {count} seeds"
            for side, count in seeded.items()
        ]
    if any(noise and noise.tuned_threshold for noise in noises.values()):
        counted.append("the noise of tuning the threshold")
    for side, result in (("old", old.result), ("new", new.result)):
        is_tuned = result.threshold is not None and result.threshold.goal is not None
        if result.noise is None and (result.source == "trained" or is_tuned):
            lacking.append(
                f"The {side} side is from reportgen 0.1.0, which did not measure training noise"
            )
        elif result.noise and result.noise.randomness == "not measured":
            lacking.append(f"The {side} side has seeds: 1, so its training noise is not counted")
    if not (seeded or lacking):
        is_trained = "trained" in (old.result.source, new.result.source)
        why = "training shows no randomness" if is_trained else "nothing is trained here"
        lacking.append(f"There is no training noise, since {why}")
    return ". ".join([" and for ".join(counted), *lacking])


def _unpaired(matches: list[Match]) -> Iterator[str]:
    paired = {new.dataset: is_paired for old, new, is_paired in matches if old and new}
    for name in (name for name, is_paired in paired.items() if not is_paired):
        where = f" in {name}" if len(paired) > 1 else ""
        yield f"The test rows differ{where}, so a change may be due to the data and not the model."


def _unpaired_sets(matches: list[Match]) -> Iterator[str]:
    for old, new, _ in matches:
        if not (old and new):
            continue
        renamed = one_for_one(old.result.external, new.result.external)
        for was, before in old.result.external.items():
            if (after := new.result.external.get(name := renamed.get(was, was))) is None:
                continue
            # Release 0.1.0 stored no fingerprint, so only the count can tell.
            known = old.data_arrays.external_fingerprints.get(was)
            is_other = known not in (None, new.data_arrays.external_fingerprints.get(name))
            if is_other or before.rows != after.rows:
                yield (
                    f"The {new.data.row_names[1]} of the external set {name} differ "
                    f"({before.rows:,} before, {after.rows:,} now), so a change there may be due "
                    "to the data and not the model."
                )


def _weakened(edits: list[Edit]) -> Iterator[str]:
    for edit in edits:
        if edit.what == "gate removed":
            yield f"A gate was removed: {edit.before}."
        elif edit.what == "gate loosened":
            yield f"A gate was loosened: {edit.before} is now {edit.after}."


def _gains_below_baseline(matches: list[Match], judged: list[Changes]) -> Iterator[str]:
    """Doubt the gain of a model that is worse than guessing, whose scores may be upside down."""
    names = [
        new.name
        for (_, new, _), changes in zip(matches, judged, strict=True)
        if new and (change := changes.get((new.data.primary, ALL_ROWS)))
        if change.verdict == "better"
        if any(own.is_below_baseline and own.model == new.name for own in new.data.findings)
    ]
    if names:
        yield (
            f"Despite its gain, {listed(list(dict.fromkeys(names)), 3)} is worse than the "
            "baseline. If its outputs are read the wrong way round, that gain is a loss."
        )


def _flattered(matching: Matching) -> Iterator[str]:
    """Repeat the findings that put a side's every score in doubt, such as a leak of test rows.

    A feature that gives the target away counts only if the old side did not have it too.
    """
    old_datasets = matching.old.results.datasets.values() if matching.old else ()
    known = [finding for dataset in old_datasets for finding in dataset.findings]
    sides: dict[str, list[str]] = {}
    for side, report in (("old", matching.old), ("new", matching.new)):
        for name, dataset in report.results.datasets.items() if report else ():
            for finding in dataset.findings:
                if finding.is_urgent or (finding.code == "target_leak" and finding not in known):
                    evidence = f"{finding.message.removesuffix('.')} ({finding.code}, in {name})"
                    sides.setdefault(evidence, []).append(side)
    for evidence, names in sides.items():
        yield f"The {' and '.join(names)} scores may be too good: {evidence}."

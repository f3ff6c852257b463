"""How each picture fared: a stored example held out, or a picture of a test set."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from saltag.learning.classifier import Classifier
from saltag.learning.holdout import SAMPLE_LIMIT, Holdout
from saltag.learning.method import NEGATIVE, votes_of
from saltag.learning.store import Labels
from saltag.learning.types import Verdict
from saltag.schemas import SkippedFile
from saltag.service.answers.scores import tags_that_apply
from saltag.service.quality.figures import Outcome
from saltag.wording import counted, listed

MIN_SCENES = 10
"""Fewer held-out examples than this give no accuracy."""

ONE_LABEL = "With one label and no negative example, the first candidate cannot be wrong."


@dataclass
class Findings:
    source: Literal["examples", "test_set"]
    outcomes: list[Outcome] = field(default_factory=list)
    unlearned: list[Outcome] = field(default_factory=list)
    """Of pictures none of whose labels the collection has."""
    skipped: list[SkippedFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sampled: bool = False
    obstacle: str | None = None
    """Why no accuracy can be given."""

    @property
    def labelled(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.labels]


def outcome_of(picture: str, labels: Labels, verdict: Verdict, weight: float = 1.0) -> Outcome:
    answer, confidence = NEGATIVE, 0.0
    if verdict.candidates and verdict.unknown_reason != "negative":
        answer, confidence = verdict.candidates[0]
    alike = (near.id for near in verdict.neighbors if answer in votes_of(near.labels))
    return Outcome(
        picture=picture,
        labels=labels,
        answer=answer,
        confidence=confidence,
        unknown=verdict.unknown_reason is not None,
        tags=tuple(tag.label for tag in tags_that_apply(verdict)),
        look_alike=next(alike, None),
        weight=weight,
    )


def try_examples(
    classifier: Classifier, sizes: Mapping[str, int], strictness: float, limit: int = SAMPLE_LIMIT
) -> Findings:
    """Try one example of each scene, leaving out the others of that scene."""
    findings = Findings("examples")
    if not (len(classifier) and any(sizes.values())):
        findings.obstacle = "There is no labelled example yet."
        return findings
    holdout = Holdout(classifier, limit)
    likeness, labels = holdout.likeness, holdout.labels
    firsts = [row for row, scene in enumerate(likeness.scenes) if row == scene]
    # A negative needs no kin: being unfamiliar is as good.
    rows = [
        row
        for row in firsts
        if not labels[row] or (likeness.kin(row) & ~likeness.siblings(row)).any()
    ]
    sampled = Counter(name for names in labels for name in names)
    for row, verdict in holdout.verdicts(rows, likeness.siblings, strictness):
        weight = min((sizes.get(name, 1) / sampled[name] for name in labels[row]), default=1.0)
        findings.outcomes.append(outcome_of(holdout.records[row].id, labels[row], verdict, weight))

    findings.sampled = len(labels) < len(classifier)
    if findings.sampled:
        findings.notes.append(
            f"A sample of {len(labels):,} of the {len(classifier):,} examples, with "
            f"{counted(len(sampled), 'label')}, stood in for the collection."
        )
    if repeats := len(labels) - len(firsts):
        findings.notes.append(
            f"{counted(repeats, 'example')} nearly duplicated another, and counted as one with it."
        )
    tested = {name for outcome in findings.outcomes for name in outcome.labels}
    if untested := sorted(sampled.keys() - tested):
        findings.notes.append(
            f"The examples of {listed(untested)} are too few or too alike to be tested: "
            "with one scene left out, nothing is left of the label."
        )
    findings.obstacle = _obstacle(findings, len(tested), len(untested), has_negatives=() in labels)
    return findings


def _obstacle(findings: Findings, tested: int, untested: int, *, has_negatives: bool) -> str | None:
    if tested + untested + has_negatives < 2:
        return ONE_LABEL
    if len(findings.labelled) < MIN_SCENES:
        return (
            "The examples are too few or too alike to tell the accuracy: "
            f"{len(findings.labelled)} could be tested, and it takes {MIN_SCENES}."
        )
    if untested >= tested:
        return (
            "The examples are too few or too alike to tell the accuracy: "
            f"only {tested:,} of {tested + untested:,} labels could be tested."
        )
    return None

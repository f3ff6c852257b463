"""Putting the quality report together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from saltag.learning import evaluation
from saltag.learning.evaluation import Outcome
from saltag.learning.method import NEGATIVE
from saltag.schemas import Evaluation
from saltag.service.quality.advice import advise
from saltag.service.quality.findings import Findings
from saltag.storage.collections import Collection

_TAGGING_SHARE = 0.1
"""Once this share of the pictures has several labels, a label is judged as a tag."""

_WIDE_INTERVAL = 0.2


def write_report(
    collection: Collection, sizes: Mapping[str, int], findings: Findings
) -> Evaluation:
    """`sizes` has each of the collection's labels, with its number of examples."""
    outcomes, labelled = findings.outcomes, findings.labelled
    # Figures for the whole are given only if they can be trusted.
    trusted = [] if findings.obstacle else labelled
    answered = [outcome for outcome in trusted if not outcome.unknown]
    accuracy = evaluation.accuracy(trusted) if trusted else None
    by_tags = _is_tagging(labelled)

    notes = [findings.obstacle, *findings.notes] if findings.obstacle else list(findings.notes)
    if accuracy and accuracy.high - accuracy.low > _WIDE_INTERVAL:
        notes.append("So few pictures give only a rough figure: go by the interval.")
    if by_tags:
        notes.append("Pictures have several labels, so precision and recall are those of tags.")
    # Such a label has no recall at all, but its pictures say nothing of the others' precision.
    missed = [replace(outcome, answer=NEGATIVE, tags=()) for outcome in findings.unlearned]
    report = Evaluation(
        collection=collection.name,
        pipeline=collection.pipeline,
        revision=collection.revision,
        source=findings.source,
        tested=len(labelled),
        sampled=findings.sampled,
        by_tags=by_tags,
        accuracy=accuracy,
        answered=evaluation.share_answered(trusted) if trusted else None,
        accuracy_when_answered=evaluation.accuracy(answered).value if answered else None,
        labels=evaluation.label_quality([*outcomes, *missed], sizes, by_tags=by_tags),
        confusion=evaluation.confusion_matrix(outcomes),
        confused=evaluation.confused_pairs(outcomes),
        calibration=None if by_tags or not trusted else evaluation.calibration(trusted),
        coverage=evaluation.coverage(trusted) if trusted else [],
        tags=evaluation.tag_quality(trusted),
        negatives=evaluation.rejection([outcome for outcome in outcomes if not outcome.labels]),
        unlearned=evaluation.rejection(findings.unlearned),
        skipped=findings.skipped,
        notes=notes,
        advice=[],
    )
    return report.model_copy(update={"advice": advise(report)})


def _is_tagging(labelled: Sequence[Outcome]) -> bool:
    return sum(len(outcome.labels) > 1 for outcome in labelled) > _TAGGING_SHARE * len(labelled)

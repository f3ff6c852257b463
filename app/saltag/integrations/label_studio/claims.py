"""What annotations say about an example, kept in its refs, and what follows for its labels.

An annotation leaves three kinds of ref, of which the first two are for looking it up:

    label-studio:PROJECT/task/12
    label-studio:PROJECT/annotation/7
    label-studio:PROJECT/task/12/annotation/7/SAVED_AT/DIGEST/LABEL
"""

import re
from collections.abc import Iterable, Set
from typing import NamedTuple

from saltag.labels import fold_label, same_labels
from saltag.repeats import agree
from saltag.service.writes.assignment import LabelAssignment
from saltag.service.writes.unit_of_work import UnitOfWork
from saltag.storage import examples
from saltag.storage.examples import Example

BATCH = "label-studio"
REF_PREFIX = "label-studio:"
WAITING = LabelAssignment("review", [])

_CLAIM = re.compile(REF_PREFIX + r"([\d.-]+)/task/(\d+)/annotation/(\d+)/([^/]+)/(\w+)/(.+)")


class Source(NamedTuple):
    """An annotation, as it was saved at one time. Later ones sort last."""

    saved_at: str
    project: str
    task: int
    annotation: int
    digest: str
    """Of its labels. Renaming one in Label Studio changes annotations without saving them anew."""


class Claim(NamedTuple):
    source: Source
    label: str


def task_ref(project: str, task: int) -> str:
    return f"{REF_PREFIX}{project}/task/{task}"


def annotation_ref(project: str, annotation: int) -> str:
    return f"{REF_PREFIX}{project}/annotation/{annotation}"


def claim_ref(claim: Claim) -> str:
    saved_at, project, task, annotation, digest = claim.source
    return f"{task_ref(project, task)}/annotation/{annotation}/{saved_at}/{digest}/{claim.label}"


def claims_in(refs: Iterable[str]) -> set[Claim]:
    matches = (match.groups() for ref in refs if (match := _CLAIM.fullmatch(ref)))
    return {
        Claim(Source(saved_at, project, int(task), int(annotation), digest), label)
        for project, task, annotation, saved_at, digest, label in matches
    }


def amend(work: UnitOfWork, example: Example, withdrawn: Set[str], made: Set[Claim]) -> None:
    """Drop the claims of the tasks and annotations whose refs are `withdrawn`, and add `made`.

    Labels follow the annotation that was saved last, unless they were given by other means.
    """
    before = claims_in(example.refs)
    if example.state != "review" and not before:
        return
    after = {claim for claim in before if withdrawn.isdisjoint(_lookup_refs(claim.source))} | made
    other_refs = {*example.refs} - _refs_of(before)
    work.remove_refs(example, _refs_of(before) - _refs_of(after))
    work.add_refs(example, _refs_of(after), BATCH)

    is_ours = example.batch == BATCH
    is_corrected = not same_labels(example.labels, _latest_labels(before))
    if example.state != "review" and (is_corrected or (is_ours and other_refs)):
        return
    # Any other example got its first claim while it waited for a label, and waits again.
    assignment = LabelAssignment("labelled", _latest_labels(after)) if after else WAITING
    if is_ours and not (after or other_refs):
        work.remove([example.id])
    elif not agree(assignment, example):
        # Undoing the batch removes the examples that it added, so those have no labels to restore.
        work.relabel(example, assignment, None if is_ours else BATCH)


def rename_claims(work: UnitOfWork, old: str, new: str) -> None:
    """Without this, a renamed label would pass for a correction."""
    refs = examples.refs_starting(work.connection, work.collection, REF_PREFIX)
    renamed = {
        claim_ref(claim): claim_ref(Claim(claim.source, new))
        for claim in claims_in(refs)
        if fold_label(claim.label) == fold_label(old) and claim.label != new
    }
    for example in examples.find_by_refs(work.connection, work.collection, list(renamed)):
        work.remove_refs(example, renamed)
        work.add_refs(example, (renamed[ref] for ref in example.refs if ref in renamed), BATCH)


def _latest_labels(claims: Set[Claim]) -> list[str]:
    latest = max((claim.source for claim in claims), default=None)
    labels = sorted(claim.label for claim in claims if claim.source == latest)
    # A merge can leave one label in two spellings.
    return list({fold_label(label): label for label in labels}.values())


def _lookup_refs(source: Source) -> tuple[str, str]:
    return task_ref(source.project, source.task), annotation_ref(source.project, source.annotation)


def _refs_of(claims: Iterable[Claim]) -> set[str]:
    refs = set()
    for claim in claims:
        refs |= {*_lookup_refs(claim.source), claim_ref(claim)}
    return refs

"""Every way to change a collection. Each one records what the indexes must read again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from saltag.pipelines.base import Pipeline
from saltag.service.workers.jobs import Description
from saltag.service.writes.assignment import LabelAssignment, NewExample
from saltag.storage import batches, collections, examples, labels, vectors
from saltag.storage.collections import Collection
from saltag.storage.examples import Example


class UnitOfWork:
    """One transaction on one locked collection. Use `connection` only to read."""

    def __init__(self, connection: Connection, collection: Collection, *, created: bool) -> None:
        self.connection = connection
        self.collection = collection
        self.created = created
        self.changed = False
        self.erased = False
        """Something was deleted, whose bytes must not stay in the database's files."""
        self._touched: set[str | None] = set()

    @property
    def revision(self) -> int:
        """The collection's revision once this commits."""
        return self.collection.revision + self.changed

    def find(self, example_id: str) -> Example | None:
        return examples.find(self.connection, self.collection, example_id)

    def get(self, example_id: str) -> Example:
        return examples.get(self.connection, self.collection, example_id)

    def add(self, new: NewExample, picture: Description, pipeline: Pipeline) -> list[str]:
        """Returns the labels in their stored spelling, as `relabel` does."""
        pk = examples.add(
            self.connection,
            self.collection,
            new.id,
            state=new.assignment.state,
            batch=new.batch,
            size=(picture.size.width, picture.size.height),
            media_type=picture.media_type,
            data=new.data,
            thumbnail=picture.thumbnail,
        )
        vectors.store(self.connection, pk, pipeline.recipe, pipeline.packing.pack(picture.vector))
        examples.add_refs(self.connection, pk, new.refs, new.batch)
        self._record([new.id])
        return labels.attach(self.connection, self.collection, pk, new.assignment.labels)

    def relabel(
        self, example: Example, assignment: LabelAssignment, batch: str | None = None
    ) -> list[str]:
        batches.remember_labels(self.connection, example, batch)
        examples.set_state(self.connection, [example.pk], assignment.state)
        labels.detach_all(self.connection, example.pk)
        stored = labels.attach(self.connection, self.collection, example.pk, assignment.labels)
        if example.labels:
            labels.prune(self.connection, self.collection.id, example.labels)
        self._record([example.id])
        return stored

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            examples.remove(self.connection, self.collection.id, ids)
            self._record(ids, erased=True)

    def add_refs(self, example: Example, refs: Iterable[str], batch: str | None) -> None:
        if new := {*refs} - {*example.refs}:
            examples.add_refs(self.connection, example.pk, [*new], batch)
            self._record()

    def remove_refs(self, example: Example, refs: Iterable[str]) -> None:
        if held := {*refs} & {*example.refs}:
            examples.remove_refs(self.connection, example.pk, [*held])
            self._record(erased=True)

    def cache_features(self, example_id: str, recipe: str, data: bytes) -> None:
        """Keep what was computed from an example, unless it has been deleted meanwhile."""
        if example := self.find(example_id):
            vectors.store(self.connection, example.pk, recipe, data)

    def release_batch(self, batch: str) -> None:
        """Take off its refs, and give away its examples that others have since claimed."""
        if batches.hand_over_shared(self.connection, self.collection, batch):
            self._record(erased=True)

    def declare_label(self, name: str, description: str | None) -> None:
        label = labels.find_or_create(self.connection, self.collection, name)
        labels.declare(self.connection, label, description)
        self._record([collections.DECLARED_LABELS])

    def rename_label(self, old: labels.Label, name: str) -> str:
        """Merges into the label of that name, if there is one. Returns the stored spelling."""
        self._record_label(old)
        other = labels.find(self.connection, self.collection, name)
        if other is None or other.pk == old.pk:
            labels.rename(self.connection, old, name)
        else:
            name = other.name
            labels.merge(self.connection, old, other)
            if old.declared and not other.declared:
                labels.declare(self.connection, other, old.description)
        batches.rename_remembered(self.connection, self.collection, old.name, name)
        return name

    def remove_label(self, label: labels.Label) -> None:
        """An example that is left with no label waits for review."""
        self._record_label(label)
        unlabelled = labels.examples_with_only(self.connection, label)
        examples.set_state(self.connection, unlabelled, "review")
        labels.remove(self.connection, label)
        batches.rename_remembered(self.connection, self.collection, label.name, None)

    def configure(self, changed: Collection) -> None:
        """Replace the collection's settings. A new recipe drops the vectors of all others."""
        if changed.recipe != self.collection.recipe:
            vectors.keep_only(self.connection, changed, changed.recipe)
        if changed != self.collection:
            self.collection = changed
            self._record()

    def flush(self) -> None:
        """Write the new revision and its log. `Transactions` calls it just before the commit."""
        if self.changed:
            saved = replace(self.collection, revision=self.revision)
            collections.save(self.connection, saved, self._touched)

    def _record_label(self, label: labels.Label) -> None:
        holders = labels.example_ids(self.connection, label)
        self._record([*holders, collections.DECLARED_LABELS], erased=True)

    def _record(self, touched: Iterable[str | None] = (), *, erased: bool = False) -> None:
        self._touched.update(touched)
        self.changed = True
        self.erased |= erased

"""Queries on labels. A label exists while it is declared or has an example."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from saltag.errors import LabelNotFound
from saltag.labels import fold_label
from saltag.storage.collections import Collection
from saltag.storage.tables import example_labels, examples, labels


@dataclass(frozen=True)
class Label:
    pk: int
    name: str
    declared: bool
    description: str | None

    @property
    def words(self) -> str:
        return self.description or self.name


_COLUMNS = (labels.c.pk, labels.c.name, labels.c.declared, labels.c.description)
_BY_NAME = select(*_COLUMNS).where(
    labels.c.collection_id == bindparam("collection_id"), labels.c.folded == bindparam("folded")
)
_NAMES_BY_EXAMPLE = (
    select(example_labels.c.example_pk, labels.c.name)
    .join(labels)
    .where(example_labels.c.example_pk.in_(bindparam("pks", expanding=True)))
    .order_by(example_labels.c.position)
)
_ATTACH = insert(example_labels)
_NO_WORD_VECTOR = {"word_recipe": None, "word_vector": None}


def find(connection: Connection, collection: Collection, name: str) -> Label | None:
    row = connection.execute(
        _BY_NAME, {"collection_id": collection.id, "folded": fold_label(name)}
    ).first()
    return Label(*row) if row else None


def get(connection: Connection, collection: Collection, name: str) -> Label:
    label = find(connection, collection, name)
    if label is None:
        raise LabelNotFound(f"Collection {collection.name!r} has no label {name!r}.")
    return label


def find_or_create(connection: Connection, collection: Collection, name: str) -> Label:
    if label := find(connection, collection, name):
        return label
    row = connection.execute(
        insert(labels)
        .values(collection_id=collection.id, name=name, folded=fold_label(name))
        .returning(*_COLUMNS)
    ).one()
    return Label(*row)


def with_counts(
    connection: Connection, collection: Collection, only: Label | None = None
) -> list[tuple[Label, int]]:
    count = select(func.count()).where(example_labels.c.label_pk == labels.c.pk).scalar_subquery()
    query = select(*_COLUMNS, count).where(labels.c.collection_id == collection.id)
    if only:
        query = query.where(labels.c.pk == only.pk)
    counted = [(Label(*row[:-1]), row[-1]) for row in connection.execute(query)]
    # Sorted here, because the two databases order text differently.
    return sorted(counted, key=lambda pair: fold_label(pair[0].name))


def names(connection: Connection, collection: Collection) -> list[str]:
    query = select(labels.c.name).where(labels.c.collection_id == collection.id)
    return sorted(connection.scalars(query), key=fold_label)


def names_by_example(connection: Connection, pks: Sequence[int]) -> defaultdict[int, list[str]]:
    names: defaultdict[int, list[str]] = defaultdict(list)
    for pk, name in connection.execute(_NAMES_BY_EXAMPLE, {"pks": pks}).all():
        names[pk].append(name)
    return names


def attach(
    connection: Connection, collection: Collection, example_pk: int, names: Sequence[str]
) -> list[str]:
    """Label an example that has no labels, and return their stored spellings."""
    found = [find_or_create(connection, collection, name) for name in names]
    if found:
        connection.execute(
            _ATTACH,
            [
                {"example_pk": example_pk, "label_pk": label.pk, "position": position}
                for position, label in enumerate(found)
            ],
        )
    return [label.name for label in found]


def detach_all(connection: Connection, example_pk: int) -> None:
    connection.execute(delete(example_labels).where(example_labels.c.example_pk == example_pk))


def prune(connection: Connection, collection_id: UUID, names: Sequence[str] = ()) -> None:
    """Forget labels that are neither declared nor used: those named, or else all such."""
    unused = delete(labels).where(
        labels.c.collection_id == collection_id,
        ~labels.c.declared,
        ~exists().where(example_labels.c.label_pk == labels.c.pk),
    )
    if names:
        unused = unused.where(labels.c.folded.in_([fold_label(name) for name in names]))
    connection.execute(unused)


def example_ids(connection: Connection, label: Label) -> list[str]:
    query = select(examples.c.id).join(example_labels).where(example_labels.c.label_pk == label.pk)
    return list(connection.scalars(query))


def examples_with_only(connection: Connection, label: Label) -> list[int]:
    others = example_labels.alias()
    query = select(example_labels.c.example_pk).where(
        example_labels.c.label_pk == label.pk,
        ~exists().where(
            others.c.example_pk == example_labels.c.example_pk, others.c.label_pk != label.pk
        ),
    )
    return list(connection.scalars(query))


def declare(connection: Connection, label: Label, description: str | None) -> None:
    _update(connection, label, declared=True, description=description, **_NO_WORD_VECTOR)


def rename(connection: Connection, label: Label, name: str) -> None:
    _update(connection, label, name=name, folded=fold_label(name), **_NO_WORD_VECTOR)


def merge(connection: Connection, label: Label, into: Label) -> None:
    others = example_labels.alias()
    connection.execute(
        update(example_labels)
        .where(
            example_labels.c.label_pk == label.pk,
            ~exists().where(
                others.c.example_pk == example_labels.c.example_pk, others.c.label_pk == into.pk
            ),
        )
        .values(label_pk=into.pk)
    )
    remove(connection, label)


def remove(connection: Connection, label: Label) -> None:
    connection.execute(delete(labels).where(labels.c.pk == label.pk))


def declared_with_vectors(
    connection: Connection, collection: Collection, recipe: str
) -> list[tuple[Label, bytes | None]]:
    """Each declared label, with the vector of its words if this recipe has made one."""
    rows = connection.execute(
        select(*_COLUMNS, labels.c.word_recipe, labels.c.word_vector).where(
            labels.c.collection_id == collection.id, labels.c.declared
        )
    )
    return [
        (Label(*row[:-2]), row.word_vector if row.word_recipe == recipe else None) for row in rows
    ]


def store_word_vector(connection: Connection, label: Label, recipe: str, vector: bytes) -> None:
    """Does nothing if the label's words have changed since they were read."""
    connection.execute(
        update(labels)
        .where(
            labels.c.pk == label.pk,
            func.coalesce(labels.c.description, labels.c.name) == label.words,
        )
        .values(word_recipe=recipe, word_vector=vector)
    )


def _update(connection: Connection, label: Label, **values: object) -> None:
    connection.execute(update(labels).where(labels.c.pk == label.pk).values(values))

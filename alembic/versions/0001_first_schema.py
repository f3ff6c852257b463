"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("pipeline", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("next_pipeline", sa.Text(), nullable=True),
        sa.Column("strictness", sa.Double(), nullable=False),
        sa.Column("review_limit", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_collections")),
        sa.UniqueConstraint("name", name=op.f("uq_collections_name")),
    )
    op.create_table(
        "keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("collection", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_keys")),
        sa.UniqueConstraint("hash", name=op.f("uq_keys_hash")),
    )
    op.create_table(
        "changes",
        sa.Column("pk", ROW_NUMBER, nullable=False),
        sa.Column("collection_id", sa.Uuid(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("example_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collections.id"],
            name=op.f("fk_changes_collection_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("pk", name=op.f("pk_changes")),
    )
    op.create_index(
        op.f("ix_changes_collection_id_revision"),
        "changes",
        ["collection_id", "revision"],
        unique=False,
    )
    op.create_table(
        "examples",
        sa.Column("pk", ROW_NUMBER, nullable=False),
        sa.Column("collection_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("batch", sa.Text(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collections.id"],
            name=op.f("fk_examples_collection_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("pk", name=op.f("pk_examples")),
        sa.UniqueConstraint("collection_id", "id", name=op.f("uq_examples_collection_id_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_examples_collection_id_batch_pk"),
        "examples",
        ["collection_id", "batch", "pk"],
        unique=False,
    )
    op.create_index(
        op.f("ix_examples_collection_id_pk"), "examples", ["collection_id", "pk"], unique=False
    )
    op.create_index(
        op.f("ix_examples_collection_id_state_pk"),
        "examples",
        ["collection_id", "state", "pk"],
        unique=False,
    )
    op.create_table(
        "labels",
        sa.Column("pk", ROW_NUMBER, nullable=False),
        sa.Column("collection_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("declared", sa.Boolean(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("word_recipe", sa.Text(), nullable=True),
        sa.Column("word_vector", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(
            ["collection_id"],
            ["collections.id"],
            name=op.f("fk_labels_collection_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("pk", name=op.f("pk_labels")),
        sa.UniqueConstraint("collection_id", "folded", name=op.f("uq_labels_collection_id_folded")),
    )
    op.create_table(
        "example_labels",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("label_pk", ROW_NUMBER, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["example_pk"],
            ["examples.pk"],
            name=op.f("fk_example_labels_example_pk"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["label_pk"], ["labels.pk"], name=op.f("fk_example_labels_label_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("example_pk", "label_pk", name=op.f("pk_example_labels")),
    )
    op.create_index(
        op.f("ix_example_labels_label_pk_example_pk"),
        "example_labels",
        ["label_pk", "example_pk"],
        unique=False,
    )
    op.create_table(
        "originals",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("thumbnail", sa.LargeBinary(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["example_pk"],
            ["examples.pk"],
            name=op.f("fk_originals_example_pk"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("example_pk", name=op.f("pk_originals")),
    )
    op.create_table(
        "refs",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("batch", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["example_pk"], ["examples.pk"], name=op.f("fk_refs_example_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("example_pk", "ref", name=op.f("pk_refs")),
    )
    op.create_index(op.f("ix_refs_batch"), "refs", ["batch"], unique=False)
    op.create_index(op.f("ix_refs_ref"), "refs", ["ref"], unique=False)
    op.create_table(
        "replaced",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("batch", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["example_pk"], ["examples.pk"], name=op.f("fk_replaced_example_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("example_pk", name=op.f("pk_replaced")),
    )
    op.create_index(op.f("ix_replaced_batch"), "replaced", ["batch"], unique=False)
    op.create_table(
        "vectors",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["example_pk"], ["examples.pk"], name=op.f("fk_vectors_example_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("example_pk", "recipe", name=op.f("pk_vectors")),
    )

"""Boxes drawn on examples, and a stable number for each label."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _part_of(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "drawings",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("example_pk", name=op.f("pk_drawings")),
        _part_of("drawings", "example_pk", "examples.pk"),
    )
    op.create_table(
        "boxes",
        sa.Column("example_pk", ROW_NUMBER, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("label_pk", ROW_NUMBER, nullable=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("x", "y", "width", "height")),
        sa.PrimaryKeyConstraint("example_pk", "position", name=op.f("pk_boxes")),
        _part_of("boxes", "example_pk", "drawings.example_pk"),
        _part_of("boxes", "label_pk", "labels.pk"),
    )
    op.create_index(op.f("ix_boxes_label_pk_example_pk"), "boxes", ["label_pk", "example_pk"])

    op.create_table(
        "former_labels",
        sa.Column("collection_id", sa.Uuid(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("collection_id", "digest", name=op.f("pk_former_labels")),
        _part_of("former_labels", "collection_id", "collections.id"),
    )

    op.add_column("collections", sa.Column("objects_from", sa.Text()))
    op.add_column(
        "collections", sa.Column("boxed", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "collections",
        sa.Column("last_label_number", sa.Integer(), nullable=False, server_default="0"),
    )
    op.add_column("labels", sa.Column("number", sa.Integer(), nullable=False, server_default="0"))
    connection = op.get_bind()
    numbered = (
        "SELECT pk, row_number() OVER (PARTITION BY collection_id ORDER BY pk) AS n FROM labels"
    )
    if rows := [dict(row._mapping) for row in connection.execute(sa.text(numbered))]:
        connection.execute(sa.text("UPDATE labels SET number = :n WHERE pk = :pk"), rows)
    op.execute(
        "UPDATE collections SET last_label_number ="
        " (SELECT count(*) FROM labels WHERE collection_id = collections.id)"
    )

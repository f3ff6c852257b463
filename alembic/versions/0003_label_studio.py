"""Label Studio's bindings, webhooks and drawings. Projects that have taught are bound."""

import re
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TASK_REF = re.compile(r"label-studio:([0-9]{1,18})(\.-?[0-9]+)?/task/[0-9]+")


def upgrade() -> None:
    bindings = op.create_table(
        "label_studio_bindings",
        sa.Column("id", sa.Uuid(), primary_key=True),
        sa.Column("collection_id", sa.Uuid(), part_of("collections.id"), nullable=False),
        sa.Column("project", sa.BigInteger(), nullable=False),
        sa.Column("lease", sa.Uuid()),
        sa.Column("lease_expires_at", sa.DateTime(timezone=True)),
        sa.Column("last_error", sa.Text()),
        sa.UniqueConstraint("collection_id", "project"),
    )
    op.create_table(
        "label_studio_jobs",
        sa.Column("pk", ROW_NUMBER, primary_key=True),
        sa.Column("binding_id", sa.Uuid(), part_of("label_studio_bindings.id"), nullable=False),
        sa.Column("key_id", sa.Text(), part_of("keys.id")),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("task", sa.BigInteger()),
        sa.Column("annotation", sa.BigInteger()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(timezone=True)),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.Index(None, "binding_id", "retry_at", "pk"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "label_studio_drawings",
        sa.Column("example_pk", ROW_NUMBER, part_of("examples.pk"), primary_key=True),
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("annotation_ref", sa.Text(), nullable=False),
        sa.Column("has_boxes", sa.Boolean(), nullable=False),
        sa.Column("drawing", sa.JSON(), nullable=False),
    )

    stored = sa.text(
        "SELECT collection_id, ref FROM refs JOIN examples ON examples.pk = example_pk "
        "WHERE ref LIKE 'label-studio:%'"
    ).columns(collection_id=sa.Uuid(), ref=sa.Text())
    named = {
        (collection_id, int(match[1]))
        for collection_id, ref in op.get_bind().execute(stored)
        if (match := TASK_REF.fullmatch(ref))
    }
    op.bulk_insert(
        bindings,
        [{"id": uuid4(), "collection_id": owner, "project": project} for owner, project in named],
    )


def part_of(target: str) -> sa.ForeignKey:
    return sa.ForeignKey(target, ondelete="CASCADE")

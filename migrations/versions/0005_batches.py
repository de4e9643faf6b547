"""Batches, and the share of the full price that a reply cost."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "replies", sa.Column("price_share", sa.Float(), server_default="1", nullable=False)
    )
    op.create_table(
        "batches",
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("provider", sa.JSON(), nullable=False),
        sa.Column("batch_id", sa.Text(), nullable=True),
        sa.Column("items", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("sent_at", sa.Float(), nullable=False),
        sa.Column("written_by", sa.Text(), server_default="0.1.0", nullable=False),
        sa.PrimaryKeyConstraint("tag"),
    )

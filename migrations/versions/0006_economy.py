"""Whether a run buys its replies in batches."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("economy", sa.Boolean(), server_default="0", nullable=False))

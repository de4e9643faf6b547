"""Whether a run is a forward test."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("forward", sa.Boolean(), server_default="0", nullable=False))

"""A ledger of charges, and what decides whether a reply may be reused."""

import json
import re
import zlib

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.drop_index("replies_by_buyer", "replies")
    op.execute("ALTER TABLE replies RENAME COLUMN buyer TO job_id")
    op.create_index("replies_by_job", "replies", ["job_id"])
    op.add_column("replies", sa.Column("served_by", sa.Text(), nullable=True))
    op.execute("UPDATE replies SET reuse = 'job' WHERE reuse = 'buyer'")
    op.create_table(
        "charges",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("charges_by_job", "charges", ["job_id"])
    # The agents' ceiling counts from a reply's id, so the ids stay, and the last one with them.
    op.execute(
        "INSERT INTO charges (id, job_id, cost, tokens, settled) "
        "SELECT id, job_id, cost, input_tokens + output_tokens, 1 FROM replies "
        "WHERE input_tokens > 0 OR id = (SELECT max(id) FROM replies)"
    )
    _note_output_limits()


def _note_output_limits() -> None:
    """The replies so far have the output limit in their keys, which are hashes. They can only be
    found by trying each limit that was in use."""
    db = op.get_bind()
    frozen = db.scalars(sa.text("SELECT body FROM run_parts WHERE name = 'settings'"))
    texts = [zlib.decompress(body).decode() for body in frozen]
    texts += db.scalars(sa.text("SELECT body FROM documents"))
    limits = {int(n) for text in texts for n in re.findall(r'"max_output_tokens": ?(\d+)', text)}
    if limits:
        db.execute(
            sa.text("INSERT INTO settings VALUES ('output limits in reply keys', :limits)"),
            {"limits": json.dumps(sorted(limits))},
        )

"""The database's tables. Times are seconds since 1970 in UTC."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from cortiq import __version__

REVISION = "0007"
metadata = MetaData()


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _written_by() -> Column[Any]:
    """The version of Cortiq that wrote a row's JSON, which says how a later one is to read it."""
    return Column("written_by", Text, nullable=False, default=__version__, server_default="0.1.0")


def _stop_request() -> Column[Any]:
    """Select it through `JobTable.select`, which gives it this name in rows too."""
    return Column("wish", Text, key="stop_request")


def _run_key() -> Column[Any]:
    return Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


settings = Table("settings", metadata, _key("key", Text), _required("value", JSON))

# Every version of what users write: sessions, playbooks, data packages, check suites.
documents = Table(
    "documents",
    metadata,
    _key("kind", Text),
    _key("name", Text),
    _key("version", Integer),
    _required("body", JSON),
    _required("saved_at", Integer),
    _written_by(),
)

symbols = Table(
    "symbols", metadata, _key("name", Text), _required("spec", JSON), _required("origin", Text)
)

# A file of M1 for each month. All of H1, or of D1, is one more, with that name as its month.
candle_months = Table(
    "candle_months",
    metadata,
    _key("symbol", Text),
    _key("month", Text),
    _required("digest", Text),
    _required("bars", Integer),
    _required("first", Integer),
    _required("last", Integer),
)

calendar_events = Table(
    "calendar_events",
    metadata,
    _key("time", Integer),
    _key("currency", Text),
    _key("title", Text),
    _required("impact", Text),
    _required("forecast", Text),
    _required("previous", Text),
    _required("actual", Text),
)

headlines = Table("headlines", metadata, _key("time", Integer), _key("text", Text))

artifacts = Table(
    "artifacts",
    metadata,
    _key("id", Integer),
    _required("symbol", Text),
    _required("package", Text),
    _required("effective", Integer),
    _required("expires", Integer),
    _required("text", Text),
    _required("source", Text),
    _required("mask_offset", Integer),
    Column("reply_id", Integer),
    # For a generated one: the instructions, model and prices that it was written from.
    Column("origin", JSON),
    _required("saved_at", Integer),
    Index("artifacts_by_time", "symbol", "package", "effective"),
)

# Every reply ever received. It outlives the run or job that bought it.
replies = Table(
    "replies",
    metadata,
    _key("id", Integer),
    _required("request", Text),
    _required("job_id", Text),
    _required("text", Text),
    _required("ending", Text),
    _required("input_tokens", Integer),
    _required("cached_tokens", Integer),
    _required("output_tokens", Integer),
    Column("cost", Float),
    _required("latency", Float),
    _required("reuse", Text),
    _required("received_at", Integer),
    Column("served_by", Text),
    Column("price_share", Float, nullable=False, server_default="1"),
    Index("replies_by_request", "request"),
    Index("replies_by_job", "job_id"),
)

# Every try at a paid call. It holds the most that the try can cost, until it is settled.
charges = Table(
    "charges",
    metadata,
    _key("id", Integer),
    _required("job_id", Text),
    Column("cost", Float),
    _required("tokens", Integer),
    _required("settled", Boolean),
    Index("charges_by_job", "job_id"),
)

# Every batch of requests, stored before it is sent. `items` is null once it has been collected.
batches = Table(
    "batches",
    metadata,
    _key("tag", Text),
    _required("job_id", Text),
    _required("provider", JSON),
    Column("batch_id", Text),
    Column("items", JSON(none_as_null=True)),
    _required("sent_at", Float),
    _written_by(),
)

runs = Table(
    "runs",
    metadata,
    _key("id", Text),
    _required("created_at", Float),
    Column("ended_at", Float),
    _required("status", Text),
    Column("stop_reason", Text),
    Column("message", Text),
    _stop_request(),
    _required("session", Text),
    _required("session_version", Integer),
    _required("symbol", Text),
    _required("model", Text),
    _required("start", Integer),
    _required("end", Integer),
    _required("max_cost", Float),
    _required("max_tokens", Integer),
    _required("reached", Integer),
    _required("progress", Float),
    _required("seconds", Float),
    _required("cycles", Integer),
    _required("trades", Integer),
    _required("net_profit", Float),
    Column("cost", Float),
    _required("tokens", Integer),
    _required("notes", Text),
    _required("unread", Boolean),
    Column("study_id", Text),
    Column("played_from", Integer),
    Column("economy", Boolean, nullable=False, server_default="0"),
    Column("forward", Boolean, nullable=False, server_default="0"),
)

# Every run ever started, deleted ones too. `outcome` keeps what a deleted one had come to.
tries = Table(
    "tries",
    metadata,
    _key("run_id", Text),
    Column("symbol", Text),
    _required("session", Text),
    _required("start", Integer),
    _required("end", Integer),
    _required("content", JSON),
    _required("replies", Text),
    _required("by_rules", Boolean),
    Column("outcome", JSON),
    _written_by(),
    Index("tries_by_symbol", "symbol"),
)

# A run's journal: each cycle's replies and prompt, and what was booked from them.
cycles = Table(
    "cycles",
    metadata,
    _run_key(),
    _key("number", Integer),
    Column("reply_id", Integer, ForeignKey("replies.id"), nullable=False),
    Column("rejected_reply_id", Integer, ForeignKey("replies.id")),
    _required("request", Text),
    _required("record", Text),
    _required("prompt", LargeBinary),
    _written_by(),
)

# A run's larger pieces by name, as compressed JSON: frozen settings, results, analyses.
run_parts = Table(
    "run_parts",
    metadata,
    _run_key(),
    _key("name", Text),
    _required("body", LargeBinary),
    _written_by(),
)

studies = Table(
    "studies",
    metadata,
    _key("id", Text),
    _required("created_at", Float),
    _required("status", Text),
    Column("stop_reason", Text),
    Column("message", Text),
    _stop_request(),
    _required("body", JSON),
    _written_by(),
)

check_runs = Table(
    "check_runs",
    metadata,
    _key("id", Integer),
    _required("session", Text),
    _required("session_digest", Text),
    _required("suite_digest", Text),
    _required("created_at", Float),
    _required("body", JSON),
    _written_by(),
)

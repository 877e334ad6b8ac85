"""The store's tables as they are today. A change here needs a new revision in `migrations/versions`."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, MetaData, Table, Text, UniqueConstraint

METADATA = MetaData()

# SQLite gives out ids only in a column that is spelled INTEGER.
_ID = BigInteger().with_variant(Integer, "sqlite")

# Times are microseconds since 1970, UTC. A unique key starts with a time, so that a day's rows lie together in it.
EVENTS = Table(
    "events",
    METADATA,
    Column("id", _ID, primary_key=True),
    Column("scheduled", BigInteger, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("flight", Text, nullable=False),
    Column("known_at", BigInteger, nullable=False),
    Column("changes", Text, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    UniqueConstraint("scheduled", "digest", name="events_once"),
)

RECORDS = Table(
    "records",
    METADATA,
    Column("id", _ID, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    Column("body", Text, nullable=False),
    Column("received_at", BigInteger, nullable=False),
    UniqueConstraint("kind", "time", "digest", name="records_once"),
    Index("records_by_digest", "digest"),
)
"""What belongs to no one flight: weather, the fleet list, and the text of messages."""

"""The store's tables as they are today. A change here needs a new revision in `migrations/versions`.

Times are microseconds since 1970, in UTC. A unique key starts with a time, so that a day's rows lie together in it.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISIONS = ("0001", "0002")
"""Those in `migrations/versions`, oldest first."""

METADATA = MetaData()

# SQLite gives out ids only in a column that is spelled INTEGER.
_ID = BigInteger().with_variant(Integer, "sqlite")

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
    Column("source", Text),
    Column("author", Text),
    UniqueConstraint("scheduled", "digest", name="events_once"),
)
"""What was learned of each flight, and when. Rows are only ever added."""

ENTRIES = Table(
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
"""What belongs to no one flight, such as weather, the fleet list and the text of messages. Rows are only ever added."""

EXPORTS = Table(
    "exports",
    METADATA,
    Column("source", Text, primary_key=True),
    Column("header", Text, nullable=False),
    Column("taken_at", BigInteger, nullable=False),
    Column("cells", LargeBinary, nullable=False),
)
"""What each watched source last said of each flight, as Parquet. Its next export replaces the row."""

FILE_FAULTS = Table(
    "file_faults",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("noted_at", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
)
"""What could not be used of each watched file, as JSON. The row goes when the file is mended."""

ISSUED_FORECASTS = Table(
    "issued_forecasts",
    METADATA,
    Column("sobt", BigInteger, primary_key=True),
    Column("flight", Text, primary_key=True),  # as `ops.flight_id` spells it
    Column("lead_min", Integer, primary_key=True),
    Column("airport", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("learned_until", BigInteger, nullable=False),  # the last SOBT that the model had learned from
    Column("delay_q10", Float, nullable=False),
    Column("delay_q50", Float, nullable=False),
    Column("delay_q90", Float, nullable=False),
    Column("p_late", Float, nullable=False),
    Column("p_cancel", Float),
    Column("rule_delay", Float, nullable=False),  # the plain rule's estimate then, in minutes after SOBT
    Column("tobt_delay", Float),  # the TOBT then, likewise
)
"""The off-block forecast that the service issued `lead_min` before each SOBT. Rows are only ever added."""

DAILY_SCORES = Table(
    "daily_scores",
    METADATA,
    Column("day", Date, primary_key=True),
    Column("airport", Text, primary_key=True),
    Column("lead_min", Integer, primary_key=True),
    Column("flights", Integer, nullable=False),
    Column("error_min", Float, nullable=False),
    Column("bias_min", Float, nullable=False),
    Column("within_15_min", Float, nullable=False),
    Column("within_range", Float, nullable=False),
    Column("schedule_error_min", Float, nullable=False),
    Column("rule_error_min", Float, nullable=False),
    Column("tobt_flights", Integer, nullable=False),
    Column("tobt_error_min", Float),
    Column("error_beside_tobt_min", Float),
    Column("learned_from_it", Boolean, nullable=False),  # true only in a replay of days that the model has learned from
)
"""How the issued forecasts fared, by the scores that the manual's page on the service explains.

A day's rows are replaced for as long as its off-block times still come in.
"""

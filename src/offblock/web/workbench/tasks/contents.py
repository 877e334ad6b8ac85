"""What a record holds, as far as that decides which questions can be asked, and about which day."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import polars as pl
from polars import col
from pydantic import BaseModel

from offblock.core.messages import text
from offblock.forecast.events import Event
from offblock.ops.airports import zone_of
from offblock.ops.flight_columns import flight_column, own_column_names
from offblock.ops.local_time import local_times
from offblock.ops.operations import SCHEDULED, Operations
from offblock.punctuality.change.periods import FEWEST_DAYS_IN_A_MONTH
from offblock.report.about import span_text
from offblock.report.numbers import number
from offblock.web.workbench.tasks.log_end import overtaken_day_begins

MOST_LISTED = 50
"""Of the airports and carriers, the busiest are offered as filters."""

USUAL_GROUPS = ("carrier", "origin", "destination", "stand", "remote_stand", "aircraft_type", "size_code")
PERIODS = ("hour", "day", "month")
MOST_GROUPS = 500

COMING_DAYS_OFFERED = 7
LONGEST_LEAD = timedelta(hours=48)
NIGHT_ENDS = timedelta(hours=4)
"""An export that is taken before this time of the night still belongs to the day before."""

LONGEST_LULL = timedelta(hours=3)
"""If the next flight is due within this time of the last movement, the files were exported in the middle of a day."""

MOST_SUBJECTS = 2000
"""Of the aircraft and of the airports, the busiest are offered for a disruption."""

_LAST_MOVEMENT = pl.max_horizontal("aobt", "atot", "aldt", "aibt")


class ComingDay(BaseModel):
    """A local day whose flights are still to come."""

    start: datetime
    end: datetime
    as_of: datetime
    """When the files end, or the earliest instant from which a forecast reaches the end of this day."""


class Contents(BaseModel):
    flights: int = 0
    departed: int = 0
    """The flights with a scheduled and an actual departure time."""
    arrived: int = 0
    with_off_block: int = 0
    with_tasks: int = 0
    with_ready: int = 0
    with_block_times: int = 0
    still_to_come: int = 0
    event: Event = Event.OFFBLOCK
    """The first event of a flight that the log reports, which is the one to forecast."""
    airports: list[str] = []
    carriers: list[str] = []
    zone: str = "UTC"
    """That of the busiest airport, on whose clock days and moments are chosen."""
    aircraft: list[str] = []
    served_airports: list[str] = []
    """These two are what a disruption can be about: those of the flights to come, if there are any."""
    group_columns: list[str] = []
    """The columns by which the flights can be split into a readable number of groups."""
    span: tuple[date, date] | None = None
    flown_days: int = 0
    flown_span: tuple[date, date] | None = None
    months: list[date] = []
    """The first day of each month in which flights were flown."""
    last_month: date | None = None
    """The last of those that is nearly whole, if there are several."""
    last_movement: datetime | None = None
    """The latest actual time that can be believed, which is about when the files were exported.

    In a log of whole days, it is no later than the hour from which the next day is planned.
    """
    coming_days: dict[date, ComingDay] = {}
    """The first few days that have flights still to come, on the clock of the busiest airport."""
    tomorrow: date | None = None
    """The coming day that is offered first: the next after the files' last day, unless the latest schedule lacks it."""
    moment: datetime | None = None
    """From when a plan is made, unless the user chooses."""

    @classmethod
    def of(cls, ops: Operations, latest_schedule: tuple[datetime, datetime] | None = None) -> Self:
        """`latest_schedule` is the span of the schedule that was added last."""
        flights = ops.flights
        if flights.is_empty():
            return cls()
        departures = flights.drop_nulls("sobt")
        legs = flights if departures.is_empty() else departures
        unreported = Event.INBLOCK if departures.is_empty() else Event.OFFBLOCK
        event = next((event for event in Event if legs[event.actual].count()), unreported)
        airports = _busiest(legs[event.airport])
        zone_of_busiest = zone_of(airports[0]) if airports else None
        zone = ZoneInfo(zone_of_busiest or "UTC")
        legs = legs.select(
            day=SCHEDULED.dt.convert_time_zone(zone.key).dt.date(),
            scheduled=SCHEDULED,
            airport=col(event.airport).cast(pl.String),
            moved=_LAST_MOVEMENT,
            is_open=_LAST_MOVEMENT.is_null() & ~col("cancelled").fill_null(False),
        )
        flown_days = _flown_days(legs)
        last_movement = _last_movement(legs, flown_days)
        today = (last_movement.astimezone(zone) - NIGHT_ENDS).date() if last_movement else date.min
        if last_movement and (first_due := overtaken_day_begins(legs, last_movement)):
            today = last_movement.astimezone(zone).date() - timedelta(days=1)
            last_movement = hour_before(first_due)
        to_come = legs.filter("is_open", col("scheduled") > last_movement) if last_movement else legs.filter("is_open")
        tomorrow = _tomorrow(to_come, today, latest_schedule)
        days = sorted({*to_come["day"].unique().sort().head(COMING_DAYS_OFFERED), *filter(None, [tomorrow])})
        planned = departures.filter(col("sobt") >= to_come["scheduled"].min()) if tomorrow else departures
        days_in_month = Counter(day.replace(day=1) for day in flown_days)
        whole_months = [month for month, count in days_in_month.items() if count >= FEWEST_DAYS_IN_A_MONTH]
        return cls(
            flights=len(legs),
            departed=departures.select(pl.coalesce("aobt", "atot").count()).item(),
            arrived=flights.drop_nulls("sibt").select(pl.coalesce("aibt", "aldt").count()).item(),
            with_off_block=departures["aobt"].count(),
            with_tasks=len(departures.join(ops.tasks, "id", "semi")),
            with_ready=departures["ardt"].count(),
            with_block_times=len(departures.drop_nulls(["destination", "sibt", "aobt", "aibt"])),
            still_to_come=len(to_come),
            event=event,
            airports=airports,
            carriers=_busiest(flights["carrier"]),
            zone=zone.key,
            aircraft=sorted(_busiest(planned["registration"], MOST_SUBJECTS)),
            served_airports=sorted(_busiest(pl.concat([planned["origin"], planned["destination"]]), MOST_SUBJECTS)),
            group_columns=_group_columns(ops),
            span=legs.select(first=col("day").min(), last=col("day").max()).row(0),
            flown_days=len(flown_days),
            flown_span=(flown_days[0], flown_days[-1]) if flown_days else None,
            months=list(days_in_month),
            last_month=whole_months[-1] if whole_months and len(days_in_month) > 1 else None,
            last_movement=last_movement,
            coming_days={day: _coming_day(day, zone, last_movement) for day in days},
            tomorrow=tomorrow,
            moment=_moment(to_come, tomorrow, last_movement) or _morning_of(flown_days, zone),
        )

    def figures(self) -> list[tuple[str, str]]:
        """The main counts, each with its label."""
        counts = {
            "flights": self.flights,
            "flown": self.departed or self.arrived,
            "to_come": self.still_to_come,
            "with_tasks": self.with_tasks,
        }
        figures = [(text(f"workbench.figure_{name}"), number(count)) for name, count in counts.items()]
        return [*figures, (text("report.period"), span_text(self.span))] if self.span else figures


def _busiest(names: pl.Series, most: int = MOST_LISTED) -> list[str]:
    counts = names.drop_nulls().value_counts(name="flights").sort("flights", names.name, descending=[True, False])
    return counts[names.name].head(most).to_list()


def _group_columns(ops: Operations) -> list[str]:
    names = dict.fromkeys([*own_column_names(ops), *USUAL_GROUPS])
    return [*(name for name in names if 0 < flight_column(ops, name).drop_nulls().n_unique() <= MOST_GROUPS), *PERIODS]


def _flown_days(legs: pl.DataFrame) -> list[date]:
    """The days with at least a quarter of the usual number of flown legs. One mistyped date makes no such day."""
    days = legs.group_by("day").agg(moved=col("moved").count()).filter(col("moved") > 0)
    return days.filter(4 * col("moved") >= col("moved").median())["day"].sort().to_list()


def _last_movement(legs: pl.DataFrame, flown_days: list[date]) -> datetime | None:
    """When the export was taken, as near as it shows. That may be early on the day after the last one flown."""
    if not flown_days:
        return None
    latest_day = flown_days[-1] + timedelta(days=1)
    plausible = legs.filter(col("day") <= latest_day, col("moved") < col("scheduled") + timedelta(days=1))
    last: datetime | None = plausible.select(col("moved").max()).item()
    return last


def _tomorrow(to_come: pl.DataFrame, today: date, latest_schedule: tuple[datetime, datetime] | None) -> date | None:
    in_latest = to_come.filter(col("scheduled").is_between(*latest_schedule)) if latest_schedule else to_come
    legs = to_come if in_latest.is_empty() else in_latest
    # The evening flights of airports far to the west fall on the next day of this clock, and make no day of their own.
    on_their_day = legs.filter(col("day") == local_times(legs["scheduled"], legs["airport"]).dt.date())
    days: list[date] = (legs if on_their_day.is_empty() else on_their_day)["day"].unique().sort().to_list()
    return next((day for day in days if day > today), days[0] if days else None)


def _moment(to_come: pl.DataFrame, tomorrow: date | None, last_movement: datetime | None) -> datetime | None:
    """When the files end, if that is in the middle of a day. Otherwise about an hour before tomorrow's first flight."""
    if tomorrow is None:
        return None
    next_due: datetime = to_come.select(col("scheduled").min()).item()
    if last_movement and next_due - last_movement <= LONGEST_LULL:
        return (last_movement + timedelta(seconds=59)).replace(second=0, microsecond=0)
    return hour_before(to_come.filter(day=tomorrow).select(col("scheduled").min()).item())


def hour_before(first_flight: datetime) -> datetime:
    """The whole hour from which a day is planned."""
    return first_flight.replace(minute=0, second=0, microsecond=0) - timedelta(hours=1)


def _morning_of(flown_days: list[date], zone: ZoneInfo) -> datetime | None:
    """With no flight to come, the last day can be planned again, from what was known that morning."""
    return datetime.combine(flown_days[-1], time(), zone) + NIGHT_ENDS if flown_days else None


def _coming_day(day: date, zone: ZoneInfo, last_movement: datetime | None) -> ComingDay:
    start = datetime.combine(day, time(), zone).astimezone(UTC)
    end = datetime.combine(day + timedelta(days=1), time(), zone).astimezone(UTC)
    return ComingDay(start=start, end=end, as_of=max(last_movement or start, end - LONGEST_LEAD))

"""The settings that are not columns: the station, the time zone, the dates, and the habits of a sheet's rows."""

import re
from pathlib import PurePath

import numpy as np
import polars as pl

from offblock.core.messages import Message
from offblock.ops.airports import iata, zone_of
from offblock.ops.instants import DAY_MIN
from offblock.ops.local_time import Zones
from offblock.readers.layouts.dialects import Dialect
from offblock.readers.layouts.headers import zone_noted
from offblock.readers.layouts.vocabulary import DIRECTIONS
from offblock.readers.settings import Settings
from offblock.readers.suggest.actuals import ACTUALS, MOVED
from offblock.readers.suggest.assignment import Evidence
from offblock.readers.suggest.evidence import MOST_STATUS_WORDS, direction_words
from offblock.readers.suggest.outlines import SCHEDULES, Rows
from offblock.readers.suggest.profiles import MOST, Profile, known
from offblock.readers.suggest.proposal import Proposal
from offblock.readers.tables.block_times import Verdict, zone_verdict
from offblock.readers.tables.sheets import Sheet
from offblock.readers.tables.statuses import without_time
from offblock.readers.tables.times import date_in_name

NIGHT_HOURS = (1, 5)
FEWEST_AT_NIGHT = 0.05
NIGHT_RATIO = 4
"""One zone is preferred if another would put this share of all flights, and this many times as many, in the night."""

FEWEST_HOURS = 12
FEWEST_FLIGHTS = 60
"""A smaller sample says little about when an airport sleeps."""

CODESHARE_ROWS = 0.05
CODESHARE_ROWS_BY_SCHEDULE = 0.2
"""The shares of rows that must repeat a flight: with the same actual time, or where there is none. Rivals do less."""

_STATUS_LETTERS = {"A": "arrived", "L": "arrived", "D": "departed", "C": "cancelled", "X": "cancelled"}


def add_choices(proposal: Proposal, given: Settings, dialect: Dialect) -> None:
    """Choose, or ask for, each setting that the dialect does not fix."""
    if not (scheduled := proposal.first_of(*SCHEDULES)):
        return
    _choose_words(proposal, given)
    if not (dialect.station_in_title or _names_station(proposal)):
        proposal.ask("station", Message("suggest.which_station"), airports_in_title(proposal.sheet))
    if not dialect.zone:
        _choose_time_zone(proposal, scheduled, given.station)
    if not (dialect.day_first or dialect.month_first):
        _ask_for_date_order(proposal)
    _choose_date(proposal)
    if dialect.has_common_names:
        _choose_whether_status_decides(proposal)
        _choose_fill_down(proposal, scheduled)
        _choose_codeshares(proposal)


def _choose_words(proposal: Proposal, given: Settings) -> None:
    if (column := proposal["direction"]) and (words := direction_words(column)):
        for word, meaning in zip(words, DIRECTIONS, strict=True):
            proposal.choose("directions", meaning, Message("suggest.usual_meaning"), word=word)
    elif column and len(column.distinct) == 2:
        for word in column.texts.filter(column.directions.is_null()).drop_nulls().unique(maintain_order=True):
            proposal.ask("directions", Message("suggest.which_direction"), DIRECTIONS, word=word)
    if column := proposal["status"]:
        unknown = without_time(column.texts).filter(column.statuses.is_null()).drop_nulls().value_counts(name="rows")
        for word, rows in unknown.sort("rows", "text", descending=[True, False]).head(MOST_STATUS_WORDS).rows():
            if status := given.statuses.get(word) or _STATUS_LETTERS.get(word):
                proposal.choose("statuses", status, Message("suggest.usual_meaning"), word=word)
                column.statuses = column.statuses.set(column.texts.eq_missing(word), status)
            else:
                proposal.ask("statuses", Message("suggest.which_status", count=rows), ["normal"], word=word)


def airports_in_title(sheet: Sheet) -> list[str]:
    """The airports whose codes stand in the name of a sheet or above its header."""
    words = re.findall(r"(?<![A-Za-z])[A-Z]{3,4}(?![A-Za-z])", f"{PurePath(sheet.name).name} {sheet.title}")
    return list(dict.fromkeys(map(iata, filter(zone_of, words))))


def _names_station(proposal: Proposal) -> bool:
    origin, destination = proposal["origin"], proposal["destination"]
    if proposal.first_of("route", "inbound_route"):
        return True
    if proposal.rows in (Rows.ARRIVALS, Rows.VISITS):
        return (destination if proposal.rows == Rows.ARRIVALS else origin) is not None
    if proposal.rows == Rows.MOVEMENTS and origin and not proposal.first_of("destination", "other_airport"):
        return origin.is_constant
    if origin and destination and (origin.texts.is_null() != destination.texts.is_null()).sum() > len(origin.texts) / 2:
        return False
    return origin is not None and (destination is not None or proposal.rows != Rows.LEGS or len(origin.distinct) == 1)


def _ask_for_date_order(proposal: Proposal) -> None:
    dated = [each for each in proposal.meanings if each.is_date or each.is_time]
    orders = {order for each in dated for order in each.times.orders}
    if orders != {"either"}:
        return
    for column in dated:
        if written := re.search(r"(?i)(dd|jj|tt)\W?mm|mm\W?dd", column.name):
            proposal.choose("day_first", bool(written[1]), Message("suggest.order_in_header"), sure=True)
            return
    # A log covers days that follow each other, and not the same day of several months.
    day_first, month_first = (
        np.ptp(known(np.concatenate([getattr(each.times, reading) for each in dated])))
        for reading in ("day", "day_if_month_first")
    )
    example = next(each for each in dated if each.times.orders).examples[0]
    if max(day_first, month_first) > 10 * min(day_first, month_first) > 0:
        proposal.choose("day_first", bool(day_first < month_first), Message("suggest.days_follow", example=example))
    elif re.search(r"\d\.\d\d?\.\d", example):
        proposal.choose("day_first", True, Message("suggest.dots_mean_day_first", example=example))
    else:
        proposal.ask("day_first", Message("suggest.which_date_order", example=example), [True, False])


def _choose_time_zone(proposal: Proposal, scheduled: Profile, station: str | None) -> None:
    times = [each for each in proposal.all_of(*SCHEDULES, *ACTUALS) if each.fill]
    zoneless = [each for each in times if not len(known(each.times.offset)) and not zone_noted(each.name)]
    noted = {topic for each in times for topic in each.topics & {"utc", "local"}}
    twins = [each for each in proposal.unused if each.is_time and each.is_twin_of(scheduled)]
    verdict = _by_block_times(proposal)
    airports = _airports_of_clock(proposal, station)
    home = airports.drop_nulls().mode().min()
    home_zone = zone_of(str(home))
    # A written offset is believed, but a Z is often added to local times.
    may_be_local = not (scheduled.times.is_certain or known(scheduled.times.offset).any() or zone_noted(scheduled.name))
    if may_be_local and verdict and verdict.is_local:
        proposal.choose("timezone", "local", Message("suggest.local_by_block_times", route=verdict.route), sure=True)
    elif not zoneless:
        if may_be_local and not verdict and _by_night(scheduled, airports) == "local":
            proposal.choose("timezone", "local", Message("suggest.quiet_nights"))
    elif len(noted) == 1 and (zoneless[0].about(*noted) or zoneless[0].distance_from(scheduled) < 45):
        is_sure = all(each.about(*noted) for each in zoneless)
        proposal.choose(
            "timezone", "UTC" if "utc" in noted else "local", Message("suggest.zone_in_header"), sure=is_sure
        )
    elif any(each.zone_mark in ("utc", "offset") and each.distance_from(scheduled) for each in twins):
        proposal.choose("timezone", "local", Message("suggest.twin_in_utc"))
    elif verdict:
        proposal.ask("timezone", Message("suggest.which_one_zone"), ["UTC", home_zone or "UTC"])
    elif zone := _by_night(scheduled, airports):
        proposal.choose("timezone", zone, Message("suggest.quiet_nights"))
    else:
        proposal.ask("timezone", Message("suggest.which_zone"), filter(None, ["local", "UTC", home_zone]))


def _by_block_times(proposal: Proposal) -> Verdict | None:
    origin, destination, leaves, arrives = (proposal[name] for name in ("origin", "destination", "sobt", "sibt"))
    if not (origin and destination and leaves and arrives) or zone_noted(leaves.name) != zone_noted(arrives.name):
        return None
    start = leaves.wall_times(proposal.first_of("date", "first_day"))
    end = start - leaves.times.clock + arrives.times.clock
    return zone_verdict(origin.airports, destination.airports, start, end, fewest_routes=2)


def _airports_of_clock(proposal: Proposal, station: str | None) -> pl.Series:
    """For each row, the airport at which its first scheduled time is."""
    count = len(proposal.profiles[0].texts)
    origin, destination, direction = (proposal[name] for name in ("origin", "destination", "direction"))
    if proposal.rows == Rows.MOVEMENTS and origin and destination and direction:
        return destination.airports.zip_with(direction.directions.eq_missing("arrival"), origin.airports)
    home = destination if proposal.rows == Rows.ARRIVALS else origin
    is_either_end = proposal.rows == Rows.MOVEMENTS and destination is not None
    return home.airports if home and not is_either_end else pl.repeat(station, count, dtype=pl.String, eager=True)


def _by_night(scheduled: Profile, airports: pl.Series) -> str | None:
    """Whichever of "UTC" and "local" leaves the night far emptier."""
    written = scheduled.wall_times()
    if_utc = Zones.at(airports).wall(written)
    hours = [each[~np.isnan(if_utc)] % DAY_MIN // 60 for each in (written, if_utc)]
    if len(hours[0]) < FEWEST_FLIGHTS or len(np.unique(hours[0])) < FEWEST_HOURS:
        return None
    at_night_if_local, at_night_if_utc = (((each >= NIGHT_HOURS[0]) & (each < NIGHT_HOURS[1])).mean() for each in hours)
    if at_night_if_local >= max(FEWEST_AT_NIGHT, NIGHT_RATIO * at_night_if_utc):
        return "UTC"
    return "local" if at_night_if_utc >= max(FEWEST_AT_NIGHT, NIGHT_RATIO * at_night_if_local) else None


def _choose_date(proposal: Proposal) -> None:
    """For a table of bare clocks with no column of dates, or one whose dates have no year."""
    lacks_year = any(each.lacks_year for each in proposal.all_of(*SCHEDULES, "date"))
    dates = proposal.all_of("date", "day", "first_day", "inbound_date", *(f"{name}_date" for name in SCHEDULES))
    has_dates = bool(dates) or any(each.is_dated for each in proposal.all_of(*SCHEDULES))
    if proposal["exported"] or (has_dates and not lacks_year):
        return
    # Any day within half a year of the flights gives their dates a year. Bare clocks need the very day.
    stamps = [each for each in proposal.unused if each.is_dated and each.fill == 1 and not each.lacks_year]
    stamps = [each for each in stamps if not each.is_numeric and (lacks_year or len(each.distinct) == 1)]
    # Dates such as "Mon 13" cannot be read, but they show that the flights are not all on one day.
    unread = [each for each in proposal.unused if each.topics - {"flight", "day"} == {"date"} and not each.is_constant]
    is_possible = lacks_year or not unread
    if is_possible and (day := date_in_name(proposal.sheet)):
        reason = Message("suggest.year_from_name" if lacks_year else "suggest.date_from_name", day=day.isoformat())
        proposal.choose("date", "name", reason)
    elif is_possible and stamps and (lacks_year or not _passes_midnight(proposal.all_of(*SCHEDULES)[0])):
        reason = Message("suggest.year_from_column" if lacks_year else "suggest.day_of_export")
        proposal.give(stamps[0], "exported", Evidence(0, reason))
    else:
        proposal.ask("date", Message("suggest.which_year" if lacks_year else "suggest.which_date"))


def _passes_midnight(scheduled: Profile) -> bool:
    return bool((np.diff(scheduled.clocks) < -DAY_MIN / 2).any())


def _choose_fill_down(proposal: Proposal, scheduled: Profile) -> None:
    """Sheets that are made for the eye write a flight or a date only once, above or beside its group of rows."""
    if not scheduled.fill:
        return
    is_flight_row = scheduled.texts.is_not_null()
    names = []
    for meaning in ("flight", "number", "date"):
        if (column := proposal[meaning]) and column.fill:
            has_value = column.texts.is_not_null()
            leads = has_value.arg_true()[0] <= is_flight_row.arg_true()[0]
            on_flight_rows = has_value.filter(is_flight_row).to_numpy().mean()
            # Every flight has a date, but many a row may truly lack a number.
            if leads and (on_flight_rows <= 0.5 if meaning == "date" else on_flight_rows == 0):
                names.append(column.name)
    if names:
        proposal.choose("fill_down", names, Message("suggest.written_once"))


def _choose_codeshares(proposal: Proposal) -> None:
    """Boards list a flight under each of its numbers. Look for other flights at the same time and place."""
    flight, actual = proposal.first_of("flight", "number"), proposal.first_of(*ACTUALS)
    has_aircraft = any(each.fill > MOST for each in proposal.all_of("registration"))
    has_places = any(
        len(each.distinct) > 1 for each in proposal.all_of("origin", "destination", "other_airport", "route")
    )
    if not flight or has_aircraft or proposal["is_codeshare"] or not has_places:
        return
    actuals = actual.texts if actual and actual.fill > 1 - MOST else None
    rows = pl.DataFrame(
        {"slot": proposal.slots(), "flight": flight.texts, "actual": "" if actuals is None else actuals}
    )
    rows = rows.drop_nulls("actual").unique()
    repeats = len(rows) - rows.n_unique(["slot", "actual"])
    if repeats >= max(2, (CODESHARE_ROWS_BY_SCHEDULE if actuals is None else CODESHARE_ROWS) * len(rows)):
        proposal.choose("codeshares", True, Message("suggest.codeshare_rows", share=repeats / len(rows)))


def _choose_whether_status_decides(proposal: Proposal) -> None:
    """Boards keep one column for the latest time. It is an estimate until the status says that the flight has moved."""
    if not (status := proposal["status"]):
        return
    actuals = {name: column for name in ACTUALS if (column := proposal[name]) and not column.has_status_words}
    is_to_come = status.statuses.eq_missing("normal").to_numpy()
    if status.statuses.is_in(MOVED).any():
        names = [column.name for meaning, column in actuals.items() if _holds_estimates(column, status, meaning)]
        for delays in proposal.all_of("departure_delay", "arrival_delay"):
            if len(so_far := known(delays.numbers[is_to_come])) and (so_far == 0).mean() > MOST:
                names.append(delays.name)
    else:
        # Where no status says that a flight has moved, "On time" may judge a past flight. Then most rows have a time.
        names = [each.name for each in actuals.values() if each.fill < 1 - MOST and is_to_come.mean() > MOST]
    if names:
        proposal.choose("actuals_need_status", names, Message("suggest.latest_times"))


def _holds_estimates(column: Profile, status: Profile, meaning: str) -> bool:
    rows = {name: status.statuses.eq_missing(name).to_numpy() for name in ("normal", "delayed", *MOVED)}
    # In a table of whole legs, a flight that has left still has only an estimate of its arrival.
    is_to_come = rows["normal"] | (rows["departed"] & (meaning in ("aibt", "aldt") and rows["arrived"].any()))
    times = column.wall_times()
    if column.about("estimated", "expected") or len(known(times[is_to_come])) > 0.3 * is_to_come.sum():
        return True
    # "Delayed" may be the last word on a flight that left long ago. On a board, those flights come last.
    delayed, moved = known(times[rows["delayed"]]), known(times[rows["departed"] | rows["arrived"]])
    return bool(column.is_dated and len(delayed) and len(moved) and np.median(delayed) >= np.quantile(moved, 0.95))

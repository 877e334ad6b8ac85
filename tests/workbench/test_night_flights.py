"""A log of whole days, whose last flights land after the next day's first ones are due out."""

from datetime import UTC, date, datetime, time, timedelta

import polars as pl

import offblock
from offblock.web.workbench.tasks.contents import Contents

PLANNED = date(2024, 6, 6)
MORNING = [(f"XA{hour}", "MDW", "DFW", hour, 2) for hour in range(6, 14)]
NIGHT = ("XA90", "HNL", "LAS", 23, 9)


def rows_of(day, flights, *, is_flown):
    for flight, origin, destination, hour, hours_by_the_clocks in flights:
        leaves = datetime.combine(day, time(hour))
        arrives = leaves + timedelta(hours=hours_by_the_clocks)
        named = {"flight": flight, "origin": origin, "destination": destination, "sobt": leaves, "sibt": arrives}
        yield named | ({"aobt": leaves, "aibt": arrives} if is_flown else {"aobt": None, "aibt": None})


def flown_days():
    days = (PLANNED - timedelta(days=before) for before in (3, 2, 1))
    return [row for day in days for row in rows_of(day, [*MORNING, NIGHT], is_flown=True)]


def contents_of(rows):
    return Contents.of(offblock.read(pl.DataFrame(rows), timezone="local"))


def test_the_next_days_first_flights_are_still_to_come():
    contents = contents_of([*flown_days(), *rows_of(PLANNED, [*MORNING, NIGHT], is_flown=False)])
    assert (contents.still_to_come, contents.tomorrow) == (len(MORNING) + 1, PLANNED)
    assert contents.moment == contents.coming_days[PLANNED].as_of == datetime(2024, 6, 6, 10, tzinfo=UTC)


def test_the_next_days_first_flights_are_no_part_of_past_punctuality():
    rows = [*flown_days(), *rows_of(PLANNED, MORNING, is_flown=False)]
    found = offblock.punctuality(pl.DataFrame(rows), timezone="local")
    assert (found.overall["flights"], found.not_yet_flown) == (len(flown_days()), len(MORNING))


def test_a_day_that_has_begun_is_planned_from_the_last_movement():
    today = [*rows_of(PLANNED, MORNING[:1], is_flown=True), *rows_of(PLANNED, [*MORNING[1:], NIGHT], is_flown=False)]
    contents = contents_of([*flown_days(), *today])
    assert (contents.moment, contents.tomorrow) == (datetime(2024, 6, 6, 15, tzinfo=UTC), PLANNED)


def test_a_revision_withdraws_the_first_flight_of_the_morning(quick_bench):
    files = {
        "log.csv": flown_days(),
        "plan.csv": [*rows_of(PLANNED, MORNING, is_flown=False)],
        "revised.csv": [*rows_of(PLANNED, MORNING[1:], is_flown=False)],
    }
    for hour, (name, rows) in enumerate(files.items()):
        table = pl.DataFrame(rows).rename(lambda column: f"{column} (LT)" if column.endswith("bt") else column)
        text = table.write_csv(datetime_format="%Y-%m-%d %H:%M")
        quick_bench.add_text(name, text, modified_ms=1_717_000_000_000 + hour * 3_600_000)
    assert quick_bench.preview()["files"]["revised.csv"]["lacking"] == 1

"""The lists above an answer, which narrow its question, and what the values chosen from them mean."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from offblock.core.messages import text
from offblock.punctuality.scope import months_later
from offblock.web.workbench.tasks.contents import Contents

MOST_DAYS_LISTED = 800
CHOSEN_DAYS = "days"
"""The period that runs from one chosen day to another."""

Option = dict[str, Any]
"""A drop-down list: its `name`, its `values` and the `default` among them. With no values, any text will do.

It may have `labels` to show for them, a `kind` (day, month or table), and `shown_if` another list has some value.
"""

_DAY = timedelta(days=1)


def option(name: str, values: Iterable[object], default: object, **more: object) -> Option:
    return {"name": name, "values": [*map(str, values)], "default": str(default), **more}


def worded(name: str, values: Iterable[object], default: object) -> Option:
    """A list whose values have their words in the catalogue."""
    labels = {str(value): text(f"workbench.{name}_{value}") for value in values}
    return option(name, labels, default, labels=labels)


def filter_by(name: str, values: list[str], default: str = "") -> Option:
    """The empty value stands for all."""
    return option(name, ["", *sorted(values)], default) if len(values) > 1 else option(name, [""], "")


def table_option(kind: str, tables: Mapping[str, list[str]], *, is_needed: bool = False) -> Option:
    """The default is the file that was added last. The empty value stands for none."""
    files = tables[kind]
    values = files if is_needed and files else ["", *files]
    return option(kind, values, values[-1], kind="table", labels={"": text(f"workbench.without_{kind}")})


def period_options(contents: Contents, default: date | None) -> list[Option]:
    """A month, all the days, or any first and last day."""
    days = _days_of(contents.flown_span)
    if len(days) < 2:
        return [option("period", [""], "")]
    months = [f"{month:%Y-%m}" for month in reversed(contents.months)] if len(contents.months) > 1 else []
    labels = {"": text("workbench.all_days"), CHOSEN_DAYS: text("workbench.chosen_days")}
    shown_if = ["period", CHOSEN_DAYS]
    return [
        option("period", [*months, *labels], f"{default:%Y-%m}" if default else "", kind="month", labels=labels),
        option("first_day", days, days[0], kind="day", shown_if=shown_if),
        option("last_day", days, days[-1], kind="day", shown_if=shown_if),
    ]


def chosen_period(options: dict[str, Any]) -> tuple[date | None, date | None]:
    """Takes the period out of the chosen options: its first day and the day after its last."""
    period, *days = (options.pop(name, None) for name in ("period", "first_day", "last_day"))
    if period == CHOSEN_DAYS:
        first, last = sorted(map(date.fromisoformat, days))
        return first, last + _DAY
    if not period:
        return None, None
    start = datetime.fromisoformat(f"{period}-01")
    return start.date(), months_later(start, 1).date()


def moment_options(contents: Contents) -> list[Option]:
    """The moment from which to plan, on the clock of the busiest airport."""
    if contents.moment is None or contents.span is None:
        return []
    moment = contents.moment.astimezone(ZoneInfo(contents.zone))
    first, last = contents.span
    around = timedelta(days=MOST_DAYS_LISTED // 2)
    day = moment.date()
    days = _days_of((max(min(first, day), day - around), min(max(last, day), day + around)))
    clocks = {f"{hour:02}:{minute:02}" for hour in range(24) for minute in (0, 15, 30, 45)} | {f"{moment:%H:%M}"}
    return [option("day", days, day, kind="day"), option("clock", sorted(clocks), f"{moment:%H:%M}")]


def chosen_moment(options: dict[str, Any], contents: Contents) -> datetime:
    """Takes the moment out of the chosen options."""
    day, clock = date.fromisoformat(options.pop("day")), time.fromisoformat(options.pop("clock"))
    return datetime.combine(day, clock, ZoneInfo(contents.zone))


def _days_of(span: tuple[date, date] | None) -> list[date]:
    if span is None:
        return []
    first, last = span
    count = min((last - first).days + 1, MOST_DAYS_LISTED + 1)
    return [last - before * _DAY for before in reversed(range(count))]

"""What a punctuality report found, as tables and sentences. `page.py` lays them out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl
import polars.selectors as cs
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.punctuality.change.analysis import Comparer
from offblock.punctuality.change.periods import Days
from offblock.punctuality.change.result import ChangeInPunctuality
from offblock.punctuality.knock_on import KnockOn
from offblock.punctuality.measures import EVENT_COLUMNS, Measures, is_in_china
from offblock.punctuality.retiming import Retiming
from offblock.punctuality.schedule.proposal import Proposal
from offblock.punctuality.scope import Scope
from offblock.punctuality.tally import GROUPS, GROUPS_IN_TIME, MEANS, FlightTally, figures_of_sums
from offblock.report.about import About, joined, span_text
from offblock.report.numbers import number, percent
from offblock.report.table import Table

FEWEST_LINKED_SHARE = 0.5


@dataclass(frozen=True)
class TwoPeriods:
    """The figures of two periods, by column name."""

    days: Days
    figures: dict[str, Any]
    days_before: Days
    figures_before: dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class PunctualityFindings:
    """The counts of a period, from which each table and sentence of the report is made when it is asked for."""

    about: About
    by: str
    """The grouping that the user asked for."""
    measures: Measures
    tally: FlightTally
    tally_before: FlightTally | None
    """The counts of the period before, if a start was given and the log reaches back before it."""
    not_yet_flown: int
    """How many flights were left out because they were still to come."""
    knock_on: KnockOn
    retiming: Retiming | None
    periods: tuple[Scope, Scope] | None
    """The period whose change is explained, and the one that it is compared with."""
    comparer: Comparer
    leads_with_change: bool
    """Whether the user named a period or asked for a comparison, so that the change is the first thing to say."""
    leads_with_schedule: bool
    """Whether a new timetable was asked for, so that the page opens with the proposal."""
    propose_schedule: Callable[[], Proposal] = field(kw_only=True)

    @cached_property
    def schedule(self) -> Proposal:
        """What to schedule next season. It is worked out on first use, and refused if the log shows too little."""
        return self.propose_schedule()

    @property
    def table(self) -> pl.DataFrame:
        """The figures of each group that `by` names."""
        return self.table_by(self.by)

    def table_by(self, group: str) -> pl.DataFrame:
        """The figures by "all", "airport", "carrier", "route", "flight", "hour", "day", "month" or the column `by`.

        Columns that end in `_before` hold the day or month before, or else the period before, if there is one.
        """
        if group not in (*GROUPS, self.by):
            raise OffblockError("punctuality.unknown_group", value=group, groups=", ".join(GROUPS))
        table = self._figures(self.tally, group)
        earlier = None
        if group in ("day", "month"):
            # The first row's day or month before lies in the period before, wholly or in part.
            sums = pl.concat(tally.sums(group) for tally in (self.tally, self.tally_before) if tally)
            figures = sums.group_by(group).sum().select(group, *figures_of_sums(self.measure_names))
            earlier = figures.with_columns(col(group).dt.offset_by("1d" if group == "day" else "1mo"))
        elif self.tally_before:
            earlier = self._figures(self.tally_before, group)
        if earlier is not None:
            compared = earlier.select(group, col("flights", *self.share_names).name.suffix("_before"))
            table = table.join(compared, group, "left", nulls_equal=True)
        if group in GROUPS_IN_TIME:
            return table.sort(group)
        return table.sort("flights", group, descending=[True, False], nulls_last=True)

    def full_table(self, figures: pl.DataFrame) -> Table:
        """Figures for people, without the columns that the log cannot give."""
        return self._display_table(figures, [column.name for column in figures if column.is_not_null().any()])

    def short_table(self, group: str) -> Table:
        """The figures of a group for people, with only the columns that fit a page."""
        means = [name for name in ("departure_delay_min", "taxi_out_min") if self.overall[name] is not None]
        columns = [group, "flights", "cancelled", *self.known_measures, f"{self.main_measure}_before", *means]
        return self._display_table(self.table_by(group), columns)

    @cached_property
    def overall(self) -> dict[str, Any]:
        """The figures of all the flights together, by column name. One that the log cannot give is None."""
        return self._figures(self.tally, "all").drop("all").row(0, named=True)

    @cached_property
    def measure_names(self) -> list[str]:
        """The measures that apply. China's do to flights in China, and to a log that can give no other."""

        def has_times(name: str) -> bool:
            return name in self.measures.by_name and self.tally.total(f"{name}:timed") > 0

        by_name = {
            name: measure
            for name, measure in self.measures.by_name.items()
            if measure.stands_in_for is None or (has_times(name) and not has_times(measure.stands_in_for))
        }
        general = [name for name, measure in by_name.items() if measure.region == "all"]
        in_china = any(map(is_in_china, self.tally.airports))
        has_general = any(has_times(name) for name in general if not by_name[name].stands_in_for)
        return list(by_name) if in_china or not has_general else general

    @property
    def share_names(self) -> list[str]:
        return [*self.measure_names, "completion"]

    @cached_property
    def known_measures(self) -> list[str]:
        """The measures that the log has the times for."""
        return [name for name in self.measure_names if self.tally.total(f"{name}:timed")]

    @property
    def main_measure(self) -> str:
        """The share by which groups are ranked and charted."""
        preferred = [name for name in ("d15", "a14") if name in self.known_measures]
        return next(iter(preferred or self.known_measures), "completion")

    @cached_property
    def comparison(self) -> TwoPeriods | None:
        """This period and the one before. Without that, the last month or week of the log and the one before it."""
        if self.tally_before:
            before = self._figures(self.tally_before, "all").row(0, named=True)
            return TwoPeriods(days_of(self.tally), self.overall, days_of(self.tally_before), before)

        if self.periods is None:
            return None

        def days_and_figures(period: Scope) -> tuple[Days, dict[str, Any]] | None:
            sums = self.tally.sums("day").sort("day")
            sums = sums.filter(col("day").is_between(*period.days, closed="left"))
            if sums.is_empty():
                return None
            figures = sums.select(cs.exclude("day").sum()).select(figures_of_sums(self.measure_names))
            return (sums["day"][0], sums["day"][-1]), figures.row(0, named=True)

        latest, earlier = map(days_and_figures, self.periods)
        return TwoPeriods(*latest, *earlier) if latest and earlier else None

    @cached_property
    def why(self) -> ChangeInPunctuality | None:
        """The change in the main measure between the two periods, shared out. It reads both periods again."""
        if self.periods is None or self.change is None or self.main_measure not in self.measures.by_name:
            return None
        return self.comparer.compare(*self.periods, self.main_measure)

    @property
    def answer(self) -> str:
        """How punctual the flights were, in one sentence."""
        named = [name for name in ("d15", "a14") if name in self.known_measures] or self.known_measures[:2]
        clauses = [self._clause(name) for name in named]
        # A log may not record cancellations at all, so finding none is no proof that there were none.
        code = "punctuality.cancelled" if self.overall["cancelled"] else "punctuality.none_cancelled"
        cancelled = text(code, share=percent(1 - self.overall["completion"]), count=self.overall["flights"])
        listed = text("punctuality.clause_separator").join(clauses)
        return text("punctuality.answer" if clauses else "punctuality.short_answer", clauses=listed, last=cancelled)

    @property
    def answer_beside_change(self) -> str:
        """The same, naming its days if they are not those whose change is explained."""
        if self.comparison is None or self.tally_before:
            return self.answer
        return text("punctuality.in_whole_period", days=span_text(days_of(self.tally)), answer=self.answer)

    def _clause(self, name: str) -> str:
        among = int(self.tally.total(f"{name}:counted")) if self.tally.total(f"{name}:unreported") else None
        return self.measures.clause(name, self.overall[name], among)

    @property
    def change(self) -> str | None:
        """The main measure against the period before, in one sentence."""
        name, comparison = self.main_measure, self.comparison
        if comparison is None or None in (comparison.figures[name], comparison.figures_before[name]):
            return None
        return text(
            "punctuality.change",
            measure=self.measures.title(name),
            share=percent(comparison.figures[name]),
            days=span_text(comparison.days),
            share_before=percent(comparison.figures_before[name]),
            days_before=span_text(comparison.days_before),
        )

    @property
    def departure_delay_min(self) -> float:
        """All minutes by which departures left late."""
        return self.tally.total("departure_delay_min")

    @property
    def knock_on_answer(self) -> str | None:
        """How much knock-on delay there was, and where the most began."""
        if not self.knock_on.total_min:
            return None
        airport, _, share = self.knock_on.by("airport").row(0)
        return text(
            "punctuality.knock_on_answer",
            minutes=number(self.knock_on.total_min),
            share=percent(self.knock_on.total_min / self.departure_delay_min),
            airport=airport or "?",
            airport_share=percent(share),
        )

    @property
    def retiming_answer(self) -> str | None:
        """What the moves saved on the days that were not used to choose them."""
        if self.retiming is None:
            return None
        if self.retiming.moves.is_empty():
            return text("punctuality.no_moves")
        return text(
            "punctuality.retiming_saves" if self.retiming.saved_min > 0 else "punctuality.retiming_fails",
            count=len(self.retiming.moves),
            most=self.retiming.limits.most_min,
            knock_on=percent(abs(self.retiming.knock_on_cut)),
            total=percent(abs(self.retiming.total_cut)),
            replayed=span_text(self.retiming.replayed_on),
            chosen=span_text(self.retiming.chosen_on),
        )

    @property
    def cautions(self) -> list[Message]:
        """What the log lacks, and what that means for the figures."""
        total = self.tally.total
        cautions = []
        if self.not_yet_flown:
            cautions.append(Message("punctuality.not_yet_flown", count=self.not_yet_flown))
        if arrivals := int(total("arrivals_only")):
            cautions.append(Message("punctuality.arrivals_only", count=arrivals))

        for event, column in EVENT_COLUMNS.items():
            names = [name for name in self.measure_names if self.measures.by_name[name].event == event]
            cautions += self._missing_times(names, column)

        departures = total("departure_delay_min:counted")
        linked = total("knock_on_min:counted")
        if not linked:
            cautions.append(Message("punctuality.no_rotations"))
        elif linked < FEWEST_LINKED_SHARE * departures:
            cautions.append(Message("punctuality.few_rotations", share=percent(linked / departures)))
        return cautions

    def _missing_times(self, names: list[str], column: str) -> list[Message]:
        """Why some of the measures of one event are empty, or leave flights out."""
        by_name = self.measures.by_name
        known = [name for name in names if name in self.known_measures]
        unreported = {name: int(self.tally.total(f"{name}:unreported")) for name in names}
        titles = joined(map(self.measures.title, known or names))
        heading = Message(f"columns.{column}")
        if names and not known:
            return [Message("punctuality.no_times", heading=heading, measures=titles)]
        cautions = []
        lacking = max((unreported[name] for name in known if not by_name[name].add_inbound_delay), default=0)
        if lacking:
            cautions.append(Message("punctuality.lacking_times", count=lacking, heading=heading, measures=titles))
        # The caution on knock-on delay already speaks for turnarounds.
        for name in (name for name in names if by_name[name].needs_inbound_legs and by_name[name].flights != "turns"):
            title = self.measures.title(name)
            if name not in known:
                cautions.append(Message("punctuality.no_inbound_legs", measure=title))
            elif unreported[name] > lacking:
                cautions.append(Message("punctuality.lacking_inbound", count=unreported[name] - lacking, measure=title))
        return cautions

    def definitions(self) -> dict[str, str]:
        """Each figure's title with its definition."""
        by_name = self.measures.by_name
        meanings = {self.measures.title(name): by_name[name].definition() for name in self.known_measures}
        for name in ("completion", *MEANS, "knock_on_min"):
            if self.overall[name] is not None:
                meanings[self.measures.title(name)] = text(f"punctuality.meaning_{name}")
        return meanings

    def _display_table(self, figures: pl.DataFrame, columns: list[str]) -> Table:
        headings = {}
        for name in columns:
            title = self.measures.title(name.removesuffix("_before"))
            headings[name] = text("punctuality.before", figure=title) if name.endswith("_before") else title
        shares = [name for name in columns if name.removesuffix("_before") in self.share_names]
        return Table(figures, headings, shares, {"knock_on_min": 0}, main=self.main_measure)

    def _figures(self, tally: FlightTally, group: str) -> pl.DataFrame:
        return tally.sums(group).select(group, *figures_of_sums(self.measure_names))


def days_of(tally: FlightTally) -> Days:
    """The first and last local day with a flight."""
    days = tally.sums("day")["day"].sort()
    return days[0], days[-1]

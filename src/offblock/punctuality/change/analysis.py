"""Reading two periods, and sharing out the change between them."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl
from polars import col

from offblock.core.messages import Message, text
from offblock.ops.record import Record
from offblock.ops.standards import MinimumTurns
from offblock.punctuality.change import groups
from offblock.punctuality.change.causes import ComparedPeriod, cause_parts, worst_days
from offblock.punctuality.change.chance import FALSE_ALARM_DETAILS, FALSE_ALARM_WHOLE, DailySums, margins
from offblock.punctuality.change.departures import Evidence, compared_legs
from offblock.punctuality.change.result import COLUMNS, ChangeInPunctuality
from offblock.punctuality.change.tasks import leading_task, task_changes, task_sums
from offblock.punctuality.grouping import Grouping
from offblock.punctuality.knock_on import with_knock_on
from offblock.punctuality.legs import month_records
from offblock.punctuality.measures import Measures
from offblock.punctuality.scope import Scope
from offblock.punctuality.spilled_table import SpilledTable
from offblock.punctuality.tally import is_to_come, with_standard_taxi

FACTORS_WITH_ONE_MEANING = ("cause", "delay_code", "day")

ROUTINELY_CODED_SHARE = 0.5
"""A log that codes more of its late flights than this does so as a routine. A period with none then lacks the codes."""


@dataclass(frozen=True)
class _Counts:
    period: ComparedPeriod
    by_factor: dict[str, pl.DataFrame]
    by_code: pl.DataFrame
    tasks: pl.DataFrame
    has_inbound_legs: bool

    @property
    def coded_share(self) -> float:
        """The share of the late flights that have a recorded cause."""
        late = float(self.by_code["late"].sum())
        uncoded = float(self.by_code.filter(group=groups.NO_CODE)["late"].sum())
        return 1 - uncoded / late if late else 0


@dataclass(frozen=True)
class Comparer:
    """A log with the settings of its report. It compares any two periods of the flights in `scope`."""

    log: Record
    measures: Measures
    minimum_turns: MinimumTurns
    grouping: Grouping
    scope: Scope

    def compare(self, period: Scope, earlier: Scope, measure: str) -> ChangeInPunctuality | None:
        """Share out the change in one of the measures. None if either period has no flight that it covers."""
        now, before = (self._count(each, measure, Evidence()) for each in (period, earlier))
        if now is None or before is None:
            return None
        shared = _shared_evidence(now, before)
        cautions = [Message(f"change.one_sided_{kind}") for kind in shared._fields if not getattr(shared, kind)]
        if cautions:
            now = self._count(period, measure, shared) or now
            before = self._count(earlier, measure, shared) or before
        totals = [now.period.totals, before.period.totals]
        # The delay codes and the tasks are tested too.
        false_alarm = FALSE_ALARM_DETAILS / (len(now.by_factor) + 2)
        settings = self.measures.by_name[measure]
        is_of_departures = settings.is_departure and not settings.needs_inbound_legs

        tasks = task_changes(now.tasks, before.tasks, false_alarm)
        causes = cause_parts(now.period, before.period, is_of_departures=is_of_departures)
        parts = {"cause": _with_task(causes, tasks)}
        for factor, counts in now.by_factor.items():
            if groups.names_any(counts) == groups.names_any(before.by_factor[factor]):
                parts[factor] = groups.group_parts(counts, before.by_factor[factor], false_alarm)
            else:
                cautions.append(Message("change.one_sided_column", column=factor))
        parts["day"] = groups.day_parts(*totals)
        codes = groups.code_parts([now.by_code, before.by_code], totals, false_alarm)
        if (codes["group"] != groups.NO_CODE).any():
            parts["delay_code"] = codes

        late_now, late_before = map(groups.late_share, totals)
        return ChangeInPunctuality(
            measure=measure,
            title=self.measures.title(measure) if settings.title else None,
            days=(totals[0]["day"][0], totals[0]["day"][-1]),
            days_before=(totals[1]["day"][0], totals[1]["day"][-1]),
            share=1 - late_now,
            share_before=1 - late_before,
            margin=_margin_of_whole(totals),
            table=_as_one_table(parts),
            tasks=tasks,
            worst_days=worst_days(*totals),
            left_out=cautions,
        )

    def _count(self, period: Scope, measure: str, evidence: Evidence) -> _Counts | None:
        kept = SpilledTable()
        by_factor = defaultdict(list)
        by_code, tasks = [], []
        has_inbound_legs = False
        factor = self._own_factor()
        for ops, legs in month_records(self.log, *period.reach(), self.minimum_turns, text("change.comparing")):
            legs = with_standard_taxi(with_knock_on(legs), self.measures)
            legs = legs.with_columns(chosen=col("in_month") & period.selects() & self.scope.selects() & ~is_to_come())
            if not legs["chosen"].any():
                continue
            if factor:
                legs = self.grouping.added_to(legs, ops)
            compared, coded = compared_legs(ops, legs, self.measures.by_name[measure], evidence)
            has_inbound_legs |= not compared.filter("counted", kind="turnarounds").is_empty()
            for name, counts in groups.counts_by_factor(compared, factor).items():
                by_factor[name].append(counts)
            by_code.append(groups.late_by_code(compared, coded))
            tasks.append(task_sums(ops.tasks, legs))
            kept.add(compared.drop("by", strict=False))
        counts_by_factor = {name: pl.concat(parts) for name, parts in by_factor.items()}
        if not by_factor or counts_by_factor["carrier"].is_empty():
            return None
        totals = groups.daily_totals(counts_by_factor["carrier"])
        return _Counts(
            period=ComparedPeriod(totals, kept.parts),
            by_factor=counts_by_factor,
            by_code=pl.concat(by_code),
            tasks=pl.concat(tasks),
            has_inbound_legs=has_inbound_legs,
        )

    def _own_factor(self) -> str | None:
        """The name under which the user's grouping is a further factor, if it is one."""
        name = self.grouping.name
        if name in (*groups.FACTORS, "all", "day", "month"):
            return None
        return f"by_{name}" if name in FACTORS_WITH_ONE_MEANING else name


def _shared_evidence(now: _Counts, before: _Counts) -> Evidence:
    least_coded, most_coded = sorted([now.coded_share, before.coded_share])
    both_have_late_flights = not (now.by_code.is_empty() or before.by_code.is_empty())
    one_lacks_codes = both_have_late_flights and least_coded == 0 and most_coded > ROUTINELY_CODED_SHARE
    return Evidence(delay_codes=not one_lacks_codes, inbound_legs=now.has_inbound_legs == before.has_inbound_legs)


def _margin_of_whole(totals: list[pl.DataFrame]) -> float | None:
    now, before = (DailySums(days["late"].to_numpy()[None], days["flights"].to_numpy()) for days in totals)
    least_variance = sum(period.means * (1 - period.means) / period.counts.sum() for period in (now, before))
    margin: float | None = pl.Series(100 * margins(now, before, FALSE_ALARM_WHOLE, least_variance)).fill_nan(None)[0]
    return margin


def _with_task(causes: pl.DataFrame, tasks: pl.DataFrame) -> pl.DataFrame:
    """Name, for the turnarounds, the task that changed most in the way that would explain their points."""
    slower, faster = (leading_task(tasks, direction) for direction in (1, -1))
    task = pl.when(col("points") < 0).then(pl.lit(slower, pl.String)).otherwise(pl.lit(faster, pl.String))
    on_stand = "turnarounds" if "turnarounds" in causes["group"] else "untraced"
    return causes.with_columns(task=pl.when(group=on_stand).then(task))


def _as_one_table(parts: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Within each factor, the largest part comes first."""
    in_order = [
        table.sort(col("points").abs(), "group", descending=[True, False]).with_columns(factor=pl.lit(factor))
        for factor, table in parts.items()
    ]
    table = pl.concat([pl.DataFrame(schema=COLUMNS), *in_order], how="diagonal_relaxed")
    table = table.with_columns(col("margin").fill_nan(None))
    return table.with_columns(significant=col("points").abs() > col("margin"))

"""Lateness before and after some carriers made a change, such as joining an alliance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl
from polars import col

from offblock.causes.difference import Difference, difference
from offblock.core.errors import OffblockError

CARRIER = col("carrier").str.to_uppercase()


@dataclass(frozen=True)
class Change:
    """The policy holds for `carriers` from the local day `since` on."""

    carriers: tuple[str, ...]
    since: date

    def __str__(self) -> str:
        return f"{', '.join(self.carriers)} from {self.since}"

    @classmethod
    def parse(cls, text: str) -> "Change":
        """Read "MU=2011-06-21", or "MU,FM=2011-06-21"."""
        carriers, _, day = text.partition("=")
        try:
            change = cls(tuple(name.strip().upper() for name in carriers.split(",")), date.fromisoformat(day.strip()))
        except ValueError:
            change = None
        if change is None or not all(change.carriers):
            raise OffblockError(f"--change: cannot read {text!r}.\nWrite carriers and a date, as MU,FM=2011-06-21.")
        return change

    @property
    def theirs(self) -> pl.Expr:
        return CARRIER.is_in(self.carriers)

    @property
    def holds(self) -> pl.Expr:
        return self.theirs & (col("day") >= self.since)


@dataclass(frozen=True)
class Comparison:
    """Shares of flights late. `against` is the raw difference less the control's over the same days and airports."""

    change: Change
    control: str
    before: float
    after: float
    raw: Difference
    against: Difference | None
    series: pl.DataFrame
    """By `day`: the carriers' `flights` and `rate`, the whole `airport`'s rate and the `control`'s."""

    def summary(self) -> dict[str, object]:
        against = self.against._asdict() if self.against else None
        return {
            "carriers": self.change.carriers,
            "since": self.change.since,
            "control": self.control,
            "before": self.before,
            "after": self.after,
            "raw": self.raw._asdict(),
            "against_control": against,
        }

    def sentence(self) -> str:
        raw = f"{self.change}: {self.before:.1%} late before and {self.after:.1%} after, {_points(self.raw)}."
        if self.against is None:
            return f"{raw} No control flew at the same airports on both sides of the date."
        _, low, high = self.against
        if low is None or high is None:
            verdict = "That is too short a time on one side to tell a difference from chance."
        elif low <= 0 <= high:
            verdict = "That is within the swings that come without any change."
        else:
            verdict = f"The change is associated with {'more' if low > 0 else 'fewer'} late flights."
        return f"{raw} Against {self.control}: {_points(self.against)}. {verdict}"


def _points(step: Difference) -> str:
    estimate, low, high = step
    interval = "" if low is None or high is None else f" (95% interval {100 * low:+.1f} to {100 * high:+.1f})"
    return f"{100 * estimate:+.1f} points{interval}"


def compare(
    tallies: pl.DataFrame, changes: Sequence[Change], control: str | None = None, *, monthly: bool = False
) -> list[Comparison]:
    """Before and after each change whose date falls within the data.

    `tallies` holds `flights` and `late` by `day`, `airport` and `carrier`; if `monthly`, a day stands for its month.
    """
    present = set(tallies.select(CARRIER.unique()).drop_nulls().to_series())
    control = control.strip().upper() if control else None
    for carrier in [*(name for change in changes for name in change.carriers), *([control] if control else [])]:
        if carrier not in present:
            raise OffblockError(f"Carrier {carrier} has no flights here.\nUse one of {', '.join(sorted(present))}.")

    def spans(change: Change) -> bool:
        return _periods(tallies.filter(change.theirs), change, monthly)["after"].n_unique() == 2

    within = [change for change in changes if spans(change)]
    changing = [carrier for change in within for carrier in change.carriers]
    if control in changing:
        raise OffblockError(f"--control: {control} changes too.\nChoose a carrier that stayed as it was.")
    others = CARRIER.eq(control) if control else ~CARRIER.is_in(changing)
    name = control or "the other carriers at the same airports"
    return [_comparison(_series(tallies, change, others, monthly), change, name) for change in within]


def _periods(table: pl.DataFrame, change: Change, monthly: bool) -> pl.DataFrame:
    """A month that the date splits belongs to neither side."""
    day = col("day")
    period = day.dt.year() * 12 + day.dt.month() if monthly else day.cast(pl.Int32)
    clear = (day >= change.since) | ((day.dt.month_end() if monthly else day) < change.since)
    return table.filter(clear).with_columns(period=period, after=day >= change.since)


def _series(tallies: pl.DataFrame, change: Change, others: pl.Expr, monthly: bool) -> pl.DataFrame:
    """Each airport counts toward a control's rate as much as it does toward the carriers' own."""
    groups = {"own": change.theirs, "all": pl.lit(True), "other": others}
    sums = {
        f"{group}_{name}": (col(name) * rows).sum() for group, rows in groups.items() for name in ("flights", "late")
    }
    cells = tallies.group_by("day", "airport").agg(**sums).filter(col("own_flights") > 0)
    own, matched = col("own_flights"), col("other_flights") > 0

    def rate(group: str, rows: pl.Expr) -> pl.Expr:
        weighted = own * col(f"{group}_late") / col(f"{group}_flights")
        return (weighted.filter(rows).sum() / own.filter(rows).sum()).fill_nan(None)

    days = cells.group_by("day").agg(
        flights=own.sum(),
        rate=rate("own", own > 0),
        airport=rate("all", own > 0),
        control=rate("other", matched),
        gap=rate("own", matched) - rate("other", matched),
        matched=own.filter(matched).sum(),
    )
    return _periods(days.sort("day"), change, monthly)


def _comparison(series: pl.DataFrame, change: Change, control: str) -> Comparison:
    chance: float = series.select((col("rate").dot("flights") + 1) / (col("flights").sum() + 2)).item()

    def step(value: str, weight: str) -> Difference | None:
        days = series.drop_nulls(value)
        periods, values, weights, after = (days[name].to_numpy() for name in ("period", value, weight, "after"))
        both_sides = after.any() and not after.all()
        return difference(periods, values, weights, after, chance * (1 - chance) / weights) if both_sides else None

    raw = step("rate", "flights")
    assert raw is not None
    before = series.filter(~col("after")).select(col("rate").dot("flights") / col("flights").sum()).item()
    shown = series.select("day", "flights", "rate", "airport", "control")
    return Comparison(change, control, before, before + raw.estimate, raw, step("gap", "matched"), shown)

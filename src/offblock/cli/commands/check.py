from pathlib import Path
from typing import Annotated, Any

from typer import Option

from offblock.cli.options import Files, Json
from offblock.cli.output import say, show_json, show_table
from offblock.cli.reading import Column, DayFirst, SettingsFile, Station, Timezone, settings_from
from offblock.core.cells import cell_text

Folder = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Write flights.parquet, set_aside.parquet and so on.")
]


def command(
    files: Files,
    out: Folder = None,
    json: Json = False,
    column: Column = None,
    timezone: Timezone = None,
    station: Station = None,
    day_first: DayFirst = None,
    settings: SettingsFile = None,
) -> None:
    """Show what was read, what each column was taken to mean, and what was set aside and why."""
    from offblock.readers.account import account_of
    from offblock.readers.export import write_tables
    from offblock.readers.parts import combine
    from offblock.readers.reading import examine

    reading = examine(files, settings_from(column, timezone, station, day_first, settings), combine)
    account = account_of(reading)
    if out:
        write_tables(reading.ops, out, inputs=files)
    if json:
        show_json(account)
        return
    _show_tables(account)
    if account["rows_set_aside"]:
        first = reading.ops.set_aside.group_by("source", "reason").first().select("source", "reason", first_row="row")
        show_table(reading.reasons().join(first, ["source", "reason"], maintain_order="left"), "Set aside")
    _show_totals(account)
    if out:
        say(f"Wrote the tables to {out}.")


def _show_tables(account: dict[str, Any]) -> None:
    import polars as pl

    above = None
    for table in account["tables"]:
        say(f"{table['source']}: {table['layout']}, {_tally(table)}")
        if table["columns"] not in ({}, above):
            above, notes = table["columns"], table["notes"]
            rows = [(name, ours, notes.get(name, "")) for name, ours in above.items() if ours or name in notes]
            shown = pl.DataFrame(rows, ["column", "taken as", "note"], orient="row")
            show_table(shown if notes else shown.drop("note"))
            if unused := [name for name, ours in above.items() if not ours and name not in notes]:
                say(f"Not used: {', '.join(unused)}\n")
    for source in account["skipped"]:
        say(f"{source}: skipped, being of no layout that offblock knows")


def _show_totals(account: dict[str, Any]) -> None:
    say(f"In all, {_tally(account)}.")
    kinds = ("flights", "updates", "tasks", "weather", "aircraft")
    counts = ", ".join(f"{kind} {account[kind]:,}" for kind in kinds if account[kind] or kind == "flights")
    say(f"{'Simulated record' if account['simulated'] else 'Record'}: {counts}.")
    if account["first_sobt"]:
        say(f"Departures are due from {cell_text(account['first_sobt'])} to {cell_text(account['last_sobt'])}.")
        say(
            "Of {departed:,} that left, {paired:,} have an inbound leg; {left_before_inbound:,} more left before "
            "theirs was in block, and are unlinked from then on.".format_map(account)
        )


def _tally(counts: dict[str, Any]) -> str:
    return "{rows_read:,} rows read = {rows_kept:,} kept + {rows_set_aside:,} set aside".format_map(counts)

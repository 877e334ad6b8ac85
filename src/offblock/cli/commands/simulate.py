from pathlib import Path
from typing import Annotated

from typer import Option

from offblock.cli.options import Seed
from offblock.cli.output import say
from offblock.core.errors import OffblockError


def command(
    out: Annotated[Path, Option("--out", metavar="DIR", help="Where to write flights.parquet and the other tables.")],
    days: Annotated[int, Option(help="How many days to fly.")] = 28,
    aircraft: Annotated[int, Option(help="Each flies five or six legs a day.")] = 64,
    start: Annotated[str, Option(metavar="DATE", help="The first day. Winter brings de-icing.")] = "2024-01-08",
    apron: Annotated[bool, Option(help="Run the hub's turns task by task.")] = True,
    lost: Annotated[float, Option(metavar="SHARE", help="The share of task times that go unrecorded.")] = 0.1,
    csv: Annotated[bool, Option("--csv", help="Write CSV instead of Parquet.")] = False,
    seed: Seed = 0,
) -> None:
    """Write the log of a made-up airline, with rotations, weather, timed updates and handling tasks."""
    from offblock.readers.export import write_tables
    from offblock.simulation import simulate

    suffix = ".csv" if csv else ".parquet"
    _spare_real_tables(out, suffix)
    ops = simulate(days=days, aircraft=aircraft, seed=seed, start=start, apron=apron, lost=lost)
    write_tables(ops, out, suffix=suffix)
    say(f"Wrote {len(ops.flights):,} simulated flights and {len(ops.tasks):,} task records to {out}.")


def _spare_real_tables(folder: Path, suffix: str) -> None:
    """A user's own flights.csv must not give way to made-up ones, nor be read together with them."""
    import polars as pl

    from offblock.ops.operations import Operations
    from offblock.readers.export import tables_of

    if not any(
        (folder / f"{name}{ending}").exists() for name in tables_of(Operations()) for ending in (".csv", ".parquet")
    ):
        return
    try:
        flights = (pl.scan_csv if suffix == ".csv" else pl.scan_parquet)(folder / f"flights{suffix}", glob=False)
        ours = flights.select(pl.col("simulated").all(ignore_nulls=False)).collect().item()
    except (OSError, pl.exceptions.PolarsError):
        ours = False
    if not ours:
        raise OffblockError(
            f"{folder}: it holds tables that are not an earlier simulation in this format.\nChoose another folder."
        )

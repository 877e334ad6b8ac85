from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from offblock.cli.options import Json, ModelFile, ModelOut, Report, Seed, TableOut
from offblock.cli.output import remark, say, show_json, show_table
from offblock.core.errors import OffblockError
from offblock.core.files import spare_inputs

command = Typer(
    help="Score flight operational risk. A model reproduces past ratings; it is no approved safety system.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Table = Annotated[Path, Argument(metavar="TABLE", help="A row for each flight (CSV, Excel or Parquet).")]
Label = Annotated[str, Option("--label", metavar="COLUMN", help="The column with each flight's risk level.")]
Levels = Annotated[str, Option("--levels", metavar="A,B,C", help="The levels from the lowest, if unusual.")]
Ignore = Annotated[list[str] | None, Option("--ignore", metavar="COLUMNS", help="Columns that are no factors.")]
Keep = Annotated[list[str] | None, Option("--keep", metavar="COLUMNS", help="Factors that are never dropped.")]

_FLIGHTS_SHOWN = 50


def _listed(given: list[str] | None) -> list[str]:
    """An option may be repeated, or list its items with commas."""
    return [item.strip() for text in given or () for item in text.replace("，", ",").split(",") if item.strip()]


def _pairs(given: list[str] | None, option: str, example: str) -> dict[str, str]:
    if wrong := [pair for pair in _listed(given) if "=" not in pair]:
        raise OffblockError(f"{option} {wrong[0]}: this has no equals sign.\nWrite it as {example}.")
    return {name.strip(): value.strip() for name, _, value in (pair.rpartition("=") for pair in _listed(given))}


def _shares(given: str) -> dict[str | int, float]:
    example = "low=90,medium=9,high=1"
    try:
        return {level: float(share.rstrip("%")) for level, share in _pairs([given], "--base-rates", example).items()}
    except ValueError:
        raise OffblockError(f"--base-rates {given}: a share is no number.\nWrite it as {example}.") from None


@command.command()
def fit(
    table: Table,
    label: Label,
    out: ModelOut,
    method: Annotated[str, Option(metavar="NAME", help="blend, or the paper's lasso-rf.")] = "blend",
    levels: Levels = "",
    ignore: Ignore = None,
    keep: Keep = None,
    worse_higher: Annotated[list[str] | None, Option(metavar="COLUMNS", help="More never lowers the risk.")] = None,
    worse_lower: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Less never lowers the risk.")] = None,
    rule: Annotated[
        list[str] | None, Option(metavar="TEST:LEVEL", help='Force a minimum level, as "crosswind_kt>=30:high".')
    ] = None,
    base_rates: Annotated[str, Option(metavar="SHARES", help="Real shares, as low=90,medium=9,high=1.")] = "",
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Find the factors that matter, and learn the level from them."""
    from offblock import risk

    spare_inputs([out], [table])
    model = risk.fit(
        table,
        label,
        method=method,
        levels=_listed([levels]),
        ignore=_listed(ignore),
        keep=_listed(keep),
        worse_higher=_listed(worse_higher),
        worse_lower=_listed(worse_lower),
        rules=rule or (),
        base_rates=_shares(base_rates),
        seed=seed,
    )
    model.save(out)
    found = model.findings
    assert found
    for text in found.remarks:
        remark(text)
    if json:
        about = {"factors": model.factors, "levels": model.levels, "method": method, "version": model.version}
        show_json(about | asdict(found))
        return
    flights = f"{found.flights:,} {'simulated ' * found.simulated}flights"
    say(f"Learned {' < '.join(map(str, model.levels))} from {flights}.")
    if found.identifiers:
        say(f"Left out as identifiers: {', '.join(found.identifiers)}.")
    say(f"Kept {len(model.factors)} of {len(model.candidates)} factors: {', '.join(model.factors)}.")
    if found.accuracy is not None:
        say(f"Right on {found.accuracy:.1%} of held-out flights; the commonest level has {found.commonest_share:.1%}.")
    say(f"Wrote model {model.version} to {out}.")


@command.command()
def score(model: ModelFile, table: Table, out: TableOut = None) -> None:
    """Give each flight a level, its probabilities and reasons, and say which need review."""
    from offblock import risk
    from offblock.core.export import check_table_name, write_table

    spare_inputs([out], [model, table])
    if out:
        check_table_name(out)
    loaded = risk.load(model)
    scores = loaded.score(table)
    if loaded.simulated:
        remark("This model was fitted on simulated flights.")
    if out:
        write_table(scores, out)
    else:
        show_table(scores.head(_FLIGHTS_SHOWN).drop("model_version"))
        if len(scores) > _FLIGHTS_SHOWN:
            say(f"These are the first {_FLIGHTS_SHOWN}. Add --out scores.csv for all.")
    counts = ", ".join(f"{(scores['risk'] == level).sum():,} {level}" for level in loaded.levels)
    say(f"Model {loaded.version}: {counts}; {scores['review'].sum():,} to review.{f' Wrote {out}.' if out else ''}")


@command.command()
def compare(
    table: Table,
    label: Label,
    levels: Levels = "",
    ignore: Ignore = None,
    keep: Keep = None,
    folds: Annotated[int, Option(metavar="N", help="Folds of cross-validation.")] = 10,
    cut: Annotated[str | None, Option(metavar="DATE", help="Instead, test on the flights from this date on.")] = None,
    date: Annotated[str, Option(metavar="COLUMN", help="The column that --cut goes by.")] = "date",
    group: Annotated[list[str] | None, Option(metavar="COLUMN=GROUP", help="A factor's group on the page.")] = None,
    report: Report = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Test the default, the paper's method and its rivals on held-out flights."""
    from offblock import risk

    spare_inputs([report], [table])
    result = risk.compare(
        table,
        label,
        levels=_listed([levels]),
        ignore=_listed(ignore),
        keep=_listed(keep),
        folds=folds,
        cut=cut,
        date=date,
        groups=_pairs(group, "--group", "apu_inoperative=aircraft"),
        seed=seed,
    )
    for text in result.remarks:
        remark(text)
    if report:
        result.to_html(report)
    if json:
        show_json(result.summary())
        return
    show_table(result.scores, f"{result.design}{' (simulated data)' * result.history.simulated}")
    say(
        "The default called {high_called_low:,} of {high_risk_flights:,} flights of the highest level the lowest "
        "(95% interval {high_called_low_interval[0]:.1%} to {high_called_low_interval[1]:.1%}), "
        "and sent {review_share:.1%} of all flights to review.".format_map(result.safety)
    )


@command.command()
def simulate(
    out: Annotated[Path, Option("--out", metavar="FILE", help="A .csv, .parquet or .xlsx file to write.")],
    flights: Annotated[int, Option(metavar="N", min=1, max=1_000_000, help="How many flights.")] = 450,
    seed: Seed = 0,
) -> None:
    """Write a simulated table of 63 factors and a risk level, to try the other commands on."""
    from offblock import risk
    from offblock.core.export import write_table

    write_table(risk.simulate(flights, seed=seed), out)
    say(f"Wrote {flights:,} simulated flights to {out}. Their label is risk_level.")

"""The figures of flight risk in docs/accuracy.md and docs/speed.md.

python -m benchmarks.risk simulated
python -m benchmarks.risk ntsb ntsb-accidents.csv
python -m benchmarks.risk speed
python -m benchmarks.risk repeats TABLE LABEL
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
import typer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from benchmarks.measure import command, median_s
from offblock import risk
from offblock.cli.output import show_table
from offblock.core.arrays import Floats
from offblock.risk.fitting import METHODS
from offblock.risk.simulated import SIMULATED_ID, TRUE_FACTORS

LABEL = "risk_level"
UNTUNED_SEEDS = range(1000, 1010)

app = typer.Typer(add_completion=False)


def columns_of(factors: pl.DataFrame) -> Floats:
    """A table as scikit-learn takes it: numbers with their gaps, and a column for each word."""
    return factors.to_dummies(cs.string()).cast(pl.Float32).to_numpy(order="c")


def plain_forest(columns: Floats, labels: pl.Series, **settings: object) -> Any:
    return RandomForestClassifier(500, random_state=0, n_jobs=-1, **settings).fit(columns, labels.to_numpy())


def figures(name: str, actual: pl.Series, levels: list[Any], chances: Floats) -> dict[str, Any]:
    called = np.array(levels)[chances.argmax(1)]
    loss = log_loss(actual.to_numpy(), chances[:, np.argsort(levels)] / chances.sum(1, keepdims=True))
    return {"method": name, "error": float((called != actual.to_numpy()).mean()), "log_loss": loss}


def chances_of(scores: pl.DataFrame) -> Floats:
    return scores.select(cs.starts_with("p_")).to_numpy()


@app.command()
def simulated() -> None:
    """Fit on 450 simulated flights and test on 6,000 more, for each of ten seeds."""
    rows = []
    for seed in UNTUNED_SEEDS:
        past, new = risk.simulate(seed=seed), risk.simulate(6000, seed=seed + 1000)
        high = (new[LABEL] == "high").to_numpy()
        columns = columns_of(pl.concat([past, new]).drop(SIMULATED_ID, "date", LABEL))
        forest = plain_forest(columns[:450], past[LABEL])
        votes = forest.predict_proba(columns[450:])
        plain = figures("plain forest", new[LABEL], list(forest.classes_), votes)
        missed = (forest.classes_[votes.argmax(1)][high] == "low").mean()
        rows.append(plain | {"high_called_low_%": 100 * missed})
        for method in METHODS:
            model = risk.fit(past, LABEL, method=method)
            scores = model.score(new)
            own = figures(method, new[LABEL], model.levels, chances_of(scores))
            rows.append(own | {
                "high_called_low_%": 100 * (scores["risk"].to_numpy()[high] == "low").mean(),
                "share_of_forest_errors": own["error"] / plain["error"],
                "true_kept": len(set(model.factors) & set(TRUE_FACTORS)),
                "kept": len(model.factors),
                "review": scores["review"].mean(),
            })  # fmt: skip
        shuffled = risk.fit(past.with_columns(pl.col(LABEL).shuffle(seed)), LABEL).findings
        assert shuffled
        rows.append({"method": "blend, shuffled labels", "error": 1 - (shuffled.accuracy or 0)})
    by_method = pl.DataFrame(rows, infer_schema_length=None).group_by("method", maintain_order=True)
    for title, table in {"Mean": by_method.mean(), "Least": by_method.min(), "Most": by_method.max()}.items():
        show_table(table, f"{title} of {len(UNTUNED_SEEDS)} seeds (simulated data)")


@app.command()
def ntsb(table: Path, first_test_year: int = 2019) -> None:
    """Fit on the earlier years of the NTSB accident table, without its outcome columns, and test on the later."""
    label = "severity_level"
    accidents = pl.read_csv(table, infer_schema_length=None).drop("damage_severity", "fatal_outcome")
    earlier = (accidents["ev_year"] < first_test_year).to_numpy()
    past, new, columns = (
        accidents.filter(earlier),
        accidents.filter(~earlier),
        columns_of(accidents.drop("ev_id", label)),
    )
    rows = []
    for method in METHODS:
        model = risk.fit(past, label, method=method)
        rows.append(figures(method, new[label], model.levels, chances_of(model.score(new))))
    for name, smallest_leaf in ("plain forest", 1), ("forest, leaves of 5", 5):
        forest = plain_forest(columns[earlier], past[label], min_samples_leaf=smallest_leaf)
        rows.append(figures(name, new[label], list(forest.classes_), forest.predict_proba(columns[~earlier])))
    levels, shares = past[label].value_counts(normalize=True)
    rows.append(figures("share of each level", new[label], levels.to_list(), np.tile(shares, (len(new), 1))))
    show_table(pl.DataFrame(rows), f"Fitted on {len(past):,} accidents, tested on {len(new):,}")


@app.command()
def speed() -> None:
    """scikit-learn gets only the kept factors, as a ready matrix, and the faster of one thread and all."""
    past, new = risk.simulate(seed=1000), risk.simulate(100_000, seed=2000)
    flight, rows = new.row(0, named=True), []
    for method in METHODS:
        model = risk.fit(past, LABEL, method=method)
        rows.append({
            "what": method,
            "one_flight_ms": 1000 * median_s(model.score_flight, flight, repeats=500),
            "100k_flights_s": median_s(model.score, new),
            "fit_s": median_s(risk.fit, past, LABEL, method=method, repeats=1),
        })  # fmt: skip
    columns = columns_of(pl.concat([past, new]).select(TRUE_FACTORS))
    forest = plain_forest(columns[:450], past[LABEL])
    many_s = median_s(forest.predict_proba, columns[450:])
    one_s = median_s(forest.set_params(n_jobs=1).predict_proba, columns[:1], repeats=20)
    rows.append({"what": "scikit-learn, 500 trees", "one_flight_ms": 1000 * one_s, "100k_flights_s": many_s})
    with tempfile.TemporaryDirectory() as folder:
        small, one, large, saved, out = (Path(folder, name) for name in ("a.csv", "b.csv", "c.csv", "model", "d.csv"))
        for table, path in (past, small), (new.head(1), one), (new, large):
            table.write_csv(path)
        rows.append({
            "what": "the command, from CSV to CSV",
            "fit_s": median_s(command, "risk", "fit", small, "--label", LABEL, "--out", saved, repeats=1),
            "one_flight_ms": 1000 * median_s(command, "risk", "score", saved, one, "--out", out),
            "100k_flights_s": median_s(command, "risk", "score", saved, large, "--out", out, repeats=1),
        })  # fmt: skip
    show_table(pl.DataFrame(rows), "Simulated flights")


@app.command()
def repeats(table: Path, label: str) -> None:
    """Time `risk fit` as a command, and fit again with half the rows repeated twice and all of them shuffled."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = median_s(command, "risk", "fit", table, "--label", label, "--out", Path(folder, "model"), repeats=1)
    print(f"The command took {seconds:.1f} s.")
    rows = pl.read_csv(table, infer_schema_length=None)
    half = rows.head(len(rows) // 2)
    repeated = pl.concat([rows, half, half]).sample(fraction=1, shuffle=True, seed=0)
    for name, flights in ("as given", rows), ("with repeats", repeated):
        model = risk.fit(flights, label)
        print(f"{name}: {len(flights):,} rows, version {model.version}, accuracy {model.findings.accuracy:.1%}")


if __name__ == "__main__":
    app()

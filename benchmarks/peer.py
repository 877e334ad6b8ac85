"""Other tools' models, as `offblock.backtest` takes them. Each learns from the table of `offblock.features`.

They are also examples of a user's own model. The learners forecast the minutes beyond the `anchor`, which is `net`'s
own first guess. CatBoost and RealMLP are large, so install them apart: `pip install catboost pytabkit 'torch<2.10'`.
"""

from itertools import product

import numpy as np
import polars as pl
from polars import col

from benchmarks.measure import LEVELS

CATEGORIES = ("carrier", "origin", "destination")

PLAIN_INPUTS = (
    "anchor", "timing.lead", "schedule.clock", "schedule.block", "rotation.ground", "timing.slack", "timing.until_in",
    "timing.inbound_left", "timing.inbound_in", "rotation.left_late", "rotation.comes_late",
    "airport.slack_delay_0", "airport.slack_delay_1", "airport.slack_delay_2", "airport.delay_0", "airport.overdue",
    "carrier.slack_delay_0", "carrier.slack_delay_1", "carrier.delay_0", "schedule.origin_flights",
)  # fmt: skip
"""What a data scientist would build in a day: the schedule, the inbound's state, and recent delays."""

JOURNEY_INPUTS = (
    "timing.until_due", "timing.left_late", "timing.comes_late", "timing.extra_taxi", "habit.flight.taxi",
    "habit.wave.taxi", "habit.carrier_destination.taxi_in", "habit.padding", "habit.block_by_overrun",
    "taxi.airport_1", "taxi.carrier_airport_0", "taxi.origin_taxiing", "taxi.queue_per_take_off", "air.anchor",
    "air.wind", "air.route_1", "air.destination_1", "schedule.clock_sine", "schedule.clock_cosine", "schedule.arrivals",
)  # fmt: skip
"""What LightGBM also gets for the events after off-block: usual and recent taxi and air times, the queue and wind."""

VALIDATION_EVERY_DAYS = 5
"""One training day in so many decides when a model stops learning. The latest days thus still teach it."""


def quantile_table(table, beyond_anchor):
    delays = table["anchor"].to_numpy()[:, None] + beyond_anchor
    return {f"delay_q{round(100 * level):02d}": column for level, column in zip(LEVELS, delays.T, strict=True)}


def target(table):
    return (table["outcome"] - table["anchor"]).to_numpy()


def every_input(table):
    """The inputs that vary in `table`."""
    return [name for name in table.columns if (name == "anchor" or "." in name) and table[name].n_unique() > 1]


def training_and_validation(table):
    is_validation = col("sobt").dt.epoch("d") % VALIDATION_EVERY_DAYS == 0
    return table.filter(~is_validation), table.filter(is_validation)


def categories_in(table):
    return {name: table[name].drop_nulls().unique().sort() for name in CATEGORIES}


def lightgbm_matrix(table, categories, inputs):
    """The codes of the categories come first."""
    codes = (col(name).cast(pl.Enum(known), strict=False).to_physical() for name, known in categories.items())
    return table.select(*codes, col("sobt").dt.weekday(), *inputs).cast(pl.Float32).to_numpy()


class LightGbm:
    """Quantile LightGBM on the plain inputs, with a booster for each quantile and moment."""

    ROUNDS = 200
    LEAVES = 63

    def fit(self, table):
        import lightgbm

        self.categories = categories_in(table)
        is_later_event = "journey.timing.left_late" in table
        self.inputs = [*PLAIN_INPUTS, *(f"journey.{name}" for name in JOURNEY_INPUTS if is_later_event)]
        settings = {"objective": "quantile", "num_leaves": self.LEAVES, "deterministic": True, "verbose": -1}
        self.boosters = {}
        for (moment,), rows in table.group_by("moment"):
            data = lightgbm.Dataset(self.matrix(rows), target(rows), categorical_feature=[*range(len(CATEGORIES))])
            self.boosters[moment] = [lightgbm.train(settings | {"alpha": level}, data, self.ROUNDS) for level in LEVELS]

    def predict(self, table):
        rows = self.matrix(table)
        boosters = self.boosters[table["moment"][0]]
        return quantile_table(table, np.column_stack([booster.predict(rows) for booster in boosters]))

    def matrix(self, table):
        return lightgbm_matrix(table, self.categories, self.inputs)


class CatBoost:
    """CatBoost's MultiQuantile loss on all of `net`'s inputs, with its default 1,000 trees and the best round kept."""

    def fit(self, table):
        from catboost import CatBoostRegressor

        self.inputs = every_input(table)
        training, validation = training_and_validation(table)
        loss = f"MultiQuantile:alpha={','.join(map(str, LEVELS))}"
        self.model = CatBoostRegressor(
            loss_function=loss, cat_features=list(CATEGORIES), thread_count=1, verbose=False, allow_writing_files=False
        )
        self.model.fit(self.frame(training), target(training), eval_set=(self.frame(validation), target(validation)))

    def predict(self, table):
        return quantile_table(table, self.model.predict(self.frame(table)))

    def frame(self, table):
        return table.select(col(CATEGORIES).fill_null(""), *self.inputs).to_pandas()


class RealMlp:
    """RealMLP from pytabkit on all of `net`'s inputs, with its tuned defaults, 256 epochs and the best epoch kept."""

    def fit(self, table):
        from pytabkit import RealMLP_TD_Regressor

        self.inputs = every_input(table)
        self.medians = {name: table[name].median() for name in self.inputs}
        # RealMLP takes no missing numbers. Inputs that are missing in the same rows share one column that says so.
        self.sometimes_missing = list(
            {
                table[name].is_null().to_numpy().tobytes(): name for name in self.inputs if table[name].null_count()
            }.values()
        )
        training, validation = training_and_validation(table)
        loss = f"multi_pinball({','.join(map(str, LEVELS))})"
        self.model = RealMLP_TD_Regressor(train_metric_name=loss, val_metric_name=loss, n_threads=1, random_state=0)
        self.model.fit(
            self.frame(training),
            target(training),
            self.frame(validation),
            target(validation),
            cat_col_names=list(CATEGORIES),
        )

    def predict(self, table):
        return quantile_table(table, self.model.predict(self.frame(table)))

    def frame(self, table):
        numbers = (col(name).fill_null(median) for name, median in self.medians.items())
        gaps = (col(name).is_null().cast(pl.Float32).alias(f"{name} missing") for name in self.sometimes_missing)
        return table.select(col(CATEGORIES).fill_null(""), *numbers, *gaps).to_pandas()


class AnalystsRule:
    """For a few hundred turnarounds: the later of the schedule and the usual time after the moment's milestone.

    Its spread is that of its past errors, kept apart for the turns that have time to spare and those that have none.
    """

    USUAL_DELAYS_MIN = range(-15, 10)
    REMAINING_MIN = range(120)

    def fit(self, table):
        self.rules = {}
        for (moment,), rows in table.group_by("moment"):
            self.rules[moment] = self.best_rule(self.now_min(rows), rows["outcome"].to_numpy())

    def predict(self, table):
        usual_min, remaining_min, spread = self.rules[table["moment"][0]]
        earliest_min = self.now_min(table) + remaining_min
        is_tight = earliest_min > usual_min
        delays = np.maximum(usual_min, earliest_min)[:, None] + spread[is_tight.astype(int)]
        return quantile_table(table, delays - table["anchor"].to_numpy()[:, None])

    def best_rule(self, now_min, delay_min):
        def errors(usual_min, remaining_min):
            return delay_min - np.maximum(usual_min, now_min + remaining_min)

        choices = product(self.USUAL_DELAYS_MIN, self.REMAINING_MIN)
        usual_min, remaining_min = min(choices, key=lambda choice: np.abs(errors(*choice)).mean())
        missed_min = errors(usual_min, remaining_min)
        is_tight = now_min + remaining_min > usual_min
        groups = (missed_min[~is_tight], missed_min[is_tight])
        spread = np.array([np.quantile(group if len(group) else missed_min, LEVELS) for group in groups])
        return usual_min, remaining_min, spread

    @staticmethod
    def now_min(table):
        return (table["as_of"] - table["sobt"]).dt.total_minutes().to_numpy()


PEERS = {"analyst": AnalystsRule, "lightgbm": LightGbm, "catboost": CatBoost, "realmlp": RealMlp}

"""From stored events to the tables that `assemble` takes: each flight's plan, and its timed updates.

Each field of each event is a fact. The facts that are first told of a flight make its row of the flights table, and
later ones are updates.
"""

from datetime import timedelta

import polars as pl
from polars import col

from offblock.ops.assembly.merged_legs import ALWAYS_KNOWN_BEFORE
from offblock.ops.fields import (
    DECIDED,
    ESTIMATES,
    INBOUND_PREFIX,
    MOVEMENTS,
    OUTCOME_FLAGS,
    OWN_COLUMN_PREFIX,
    PLANNED,
    TIME,
    as_text,
    field_named,
    from_text,
    time_in,
)
from offblock.ops.operations import SCHEDULED
from offblock.ops.schema import NAMING
from offblock.ops.standards import MinimumTurns

STORED = pl.Schema({"id": pl.Int64, "flight": pl.String, "known_at": TIME, "changes": pl.String})
"""Events as they are read from the store. `flight` is the flight's key, as JSON."""

MARKED = pl.Schema([*STORED.items(), ("is_decided", pl.Boolean())])
"""The same, with whether an editor decided it on the board."""

PLAN_IN_FIRST_EVENT = [*(name for name in PLANNED if name not in ("sobt", "sibt")), "inbound_registration"]
"""These are plan only in a flight's first event. Told later, they are updates."""

PAIRING = ["inbound_carrier", "inbound_number", "inbound_origin", "inbound_sibt"]
"""These name the leg that brings a departure's aircraft."""

PLAN_WHEN_FIRST_TOLD = ["origin", "destination", "sibt", "simulated", "codeshares", *PAIRING]
"""These are plan in whichever event first tells them."""

PLAN = [*PLAN_IN_FIRST_EVENT, *PLAN_WHEN_FIRST_TOLD]

_IMPLY_AN_INBOUND = ["inbound_aldt", "inbound_aibt"]
"""These are updates, and also show that there is an inbound leg where nothing else names one."""

_FIELD = col("field")
_VALUE = col("value")
_KNOWN_AT = col("known_at")
_VALUE_IS_IN_KEY = col("flight").str.contains(pl.format('"{}":"{}"', _FIELD, _VALUE), literal=True)


def facts_of(events: pl.DataFrame) -> pl.DataFrame:
    """A row for each field of each event, with `key` as a hash of `flight`. An event with no field keeps one row."""
    entries = col("changes").str.json_decode(pl.Map(pl.String, pl.String)).map.entries()
    is_decided = col("is_decided") if "is_decided" in events else pl.lit(False)
    rows = events.select("id", "flight", "known_at", is_decided=is_decided, entry=entries)
    entry = col("entry").struct
    return rows.explode("entry", empty_as_null=True).select(
        "id", "flight", "known_at", "is_decided", key=col("flight").hash(), field=entry[0], value=entry[1]
    )


def with_roles(facts: pl.DataFrame) -> pl.DataFrame:
    """All the facts of some flights, each marked as `plan`, `update`, both or neither, and with its `leg`.

    They are sorted by `known_at`, and the order in which they were stored only breaks ties. `leg` is the same as `key`,
    but for the facts of an inbound leg that another has replaced. A fact `posts` its flight if it is among the first to
    show that the flight exists. It `shapes_row` if the flight's row in the flights table would differ without it.
    """
    facts = _with_earlier_inbounds_apart(with_echoes(facts.sort("key", "known_at", "id", "field")))
    has_value = _VALUE.is_not_null()
    # An estimate does not make a flight. Its sender may have the key wrong, or the schedule may be still to come.
    shows_flight = ~_FIELD.is_in(ESTIMATES).fill_null(False)
    posts = shows_flight & (pl.when(shows_flight).then(_KNOWN_AT).min().over("leg") == _KNOWN_AT)
    is_first_told = has_value & (pl.when(has_value).then(_KNOWN_AT).min().over("leg", "field") == _KNOWN_AT)
    facts = facts.with_columns(posts=posts.fill_null(False), is_first_told=is_first_told.fill_null(False))

    field_in_key = col("flight").str.contains(pl.format('"{}":', _FIELD), literal=True)
    is_plan = (
        (_FIELD.is_in(PLAN_IN_FIRST_EVENT) & col("posts"))
        | (_FIELD.is_in(PLAN_WHEN_FIRST_TOLD) & col("is_first_told"))
        | _FIELD.str.starts_with(OWN_COLUMN_PREFIX)
    ) & ~field_in_key
    # Feeds repeat the plan in every message, and a repeated aircraft must not count as a swap.
    value_before = pl.coalesce(_value_before(facts), pl.when(_VALUE_IS_IN_KEY).then(_VALUE))
    repeats_plan = _FIELD.is_in([*PLAN, "sobt"]) & _VALUE.eq_missing(value_before)
    changes_nothing = (
        repeats_plan | (_FIELD.is_in(PAIRING) & ~has_value) | _FIELD.is_in(["carrier", "number", "codeshares"])
    )
    plan = (is_plan | (_FIELD.is_in(_IMPLY_AN_INBOUND) & col("is_first_told"))).fill_null(False)
    return facts.with_columns(
        plan=plan,
        update=(~is_plan & ~changes_nothing & ~col("is_echo")).fill_null(False),
        shapes_row=plan | col("posts") | col("ends_pairing"),
    )


def with_echoes(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts, which must be in order, with whether each `is_echo`. An echo does not count.

    Feeds repeat themselves, and hear of a decision late or never. So once an editor has set a field, a feed that only
    says again what the feeds said last is an echo. But an event that reports a movement says how the flight was flown.
    """
    if not facts["is_decided"].any():
        return facts.with_columns(is_echo=False)
    is_denial = _FIELD.is_in(OUTCOME_FLAGS) & _VALUE.eq_missing("false")
    said = pl.when(~is_denial).then(_VALUE)
    said_before = pl.coalesce(said.shift().over("key", "field", "is_decided"), pl.when(_VALUE_IS_IN_KEY).then(_VALUE))
    follows_decision = ~col("is_decided") & col("is_decided").cum_max().over("key", "field")
    reports_movement = (_FIELD.is_in(MOVEMENTS) & _VALUE.is_not_null()).any().over("id")
    is_echo = follows_decision & said.eq_missing(said_before) & ~reports_movement
    facts = facts.with_row_index()
    of_decided_flights = facts.filter(col("key").is_in(col("key").filter("is_decided").implode()))
    echoes = of_decided_flights.filter(is_echo)["index"]
    return facts.with_columns(is_echo=col("index").is_in(echoes.implode())).drop("index")


def _value_before(facts: pl.DataFrame) -> pl.Expr:
    """The value that each fact replaces."""
    apart_from_echoes = ["is_echo"] if facts["is_echo"].any() else []
    return _VALUE.shift().over("leg", "field", *apart_from_echoes)


def _with_earlier_inbounds_apart(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts with their `leg`, and with whether each `ends_pairing`. They must be in order.

    A pairing ties a departure to its inbound leg, and ends when `inbound_number` changes or is emptied. The facts of
    the earlier inbound leg then become those of an arrival of its own. If they give only its name, they are dropped.
    """
    names_inbound = _FIELD.eq_missing("inbound_number")
    number_before = _VALUE.shift().over("key", "field")
    ends_pairing = names_inbound & number_before.is_not_null() & _VALUE.ne_missing(number_before)
    if not facts.select(names_inbound.any()).item():
        ends_pairing = pl.lit(False)
    facts = facts.with_columns(leg="key", ends_pairing=ends_pairing)
    if not facts["ends_pairing"].any():
        return facts

    # Each flight's pairings are numbered. All the facts of the instant that ends one belong to the next.
    facts = facts.with_columns(pairing=col("ends_pairing").cum_sum().over("key"))
    facts = facts.with_columns(col("pairing").max().over("key", "known_at"))
    is_earlier = _FIELD.str.starts_with(INBOUND_PREFIX).fill_null(False) & (
        col("pairing") < col("pairing").max().over("key")
    )
    pairing = ["key", "pairing"]
    has_more_than_a_name = (~_FIELD.is_in([*PAIRING, "inbound_registration"])).any().over(pairing)
    earlier = with_names(facts.filter(is_earlier).filter(has_more_than_a_name))

    def told(name: str) -> pl.Expr:
        return _VALUE.filter(_FIELD.eq_missing(INBOUND_PREFIX + name)).first(ignore_nulls=True).over(pairing)

    due_in = as_text(col("sobt") - timedelta(minutes=MinimumTurns().default), TIME)
    arrival_key = pl.struct(
        carrier=pl.coalesce(told("carrier"), "carrier"),
        destination="origin",
        number=told("number"),
        sibt=pl.coalesce(told("sibt"), due_in),
    )
    earlier = earlier.with_columns(
        flight=arrival_key.struct.json_encode(),
        field=_FIELD.str.strip_prefix(INBOUND_PREFIX),
        leg=pl.struct(pairing).hash(),
    )
    return pl.concat([facts.filter(~is_earlier), earlier.select(facts.columns)]).drop("pairing")


def plans_of(facts: pl.DataFrame) -> pl.DataFrame:
    """A row of the flights table for each flight in `facts`, which must have their roles.

    `posted_at` and `paired_at` say when the flight and its inbound leg were first told. The extra column
    `last_planned` is the time from which the whole row was known.
    """
    plans = facts.filter("plan").pivot("field", index="leg", values="value", aggregate_function="last")
    plans = plans.with_columns(
        from_text(pl.nth(place), field_named(name).type) for place, name in enumerate(plans.columns) if name != "leg"
    )
    first_facts = facts.filter("posts").unique("leg", keep="first", maintain_order=True)
    flights = _placed_names(first_facts).join(plans, "leg", "left", suffix="_told")

    # A column such as the destination is in the key of some flights, and in the plan of others.
    in_both = [name for name in NAMING if f"{name}_told" in flights]
    flights = flights.with_columns(pl.coalesce(name, f"{name}_told") for name in in_both)
    flights = flights.drop(f"{name}_told" for name in in_both)

    names_inbound = col("plan") & _FIELD.is_in([*PAIRING, *_IMPLY_AN_INBOUND])
    is_earlier_inbound = (col("leg") != col("key")).any()
    # An inbound leg with neither a number nor an SIBT is told by its carrier alone.
    has_inbound_key = _FIELD.is_in(["inbound_number", "inbound_sibt"]).any()
    has_nameless_inbound = (col("plan") & (_FIELD == "inbound_carrier")).any() & ~has_inbound_key
    times = facts.group_by("leg").agg(
        inbound_sibt_assumed=pl.when(has_nameless_inbound).then(True),
        sibt_assumed=pl.when(is_earlier_inbound & ~_FIELD.eq_missing("sibt").any()).then(True),
        posted_at=pl.when("posts").then(_KNOWN_AT).min(),
        paired_at=pl.when(names_inbound).then(_KNOWN_AT).min(),
        last_planned=pl.when("shapes_row").then(_KNOWN_AT).max(),
    )
    flights = flights.join(times, "leg", "left", maintain_order="left").drop("leg")
    # What was told before this counts as known from the start, which a null stands for.
    long_before = SCHEDULED - ALWAYS_KNOWN_BEFORE
    return flights.with_columns(pl.when(col(name) > long_before).then(name) for name in ("posted_at", "paired_at"))


def updates_in(facts: pl.DataFrame) -> pl.DataFrame:
    """The rows of the updates table in `facts`, which must have their roles."""
    updates = facts.filter("update")
    if updates["is_decided"].any():
        decisions = updates.filter("is_decided").unique(["leg", "known_at"], maintain_order=True)
        updates = pl.concat([updates, decisions.with_columns(field=pl.lit(DECIDED), value=pl.lit("true"))])
    names = _placed_names(updates.unique("leg")).drop("row")
    return (
        updates.select("leg", "known_at", "field", "value", row="id")
        .join(names, "leg", maintain_order="left")
        .drop("leg")
    )


def with_names(facts: pl.DataFrame) -> pl.DataFrame:
    """Each row with the JSON key in its `flight` spelled out as columns, such as `carrier`, `number` and `sobt`."""
    names = col("flight").str.json_decode(pl.Struct(dict.fromkeys(NAMING, pl.String))).struct.unnest()
    return facts.with_columns(names).with_columns(time_in(col("sobt", "sibt")))


def _placed_names(facts: pl.DataFrame) -> pl.DataFrame:
    """Each fact's flight as columns, and the event under which the row is listed if it is set aside."""
    return with_names(facts).select("key", "leg", *NAMING, source=pl.lit("event"), row="id")

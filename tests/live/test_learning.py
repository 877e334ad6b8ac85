"""The gate on a reloaded model, the nightly update, and the pretrained model in the service."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.export import as_text_times
from offblock.forecast.selection import Selection
from offblock.live.clock import ReplayClock
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.ops.instants import instant
from offblock.ops.rewind import rewind
from offblock.store.database import StoreError
from offblock.store.tables_to_events import batch_of
from offblock.web.service.application import Application
from tests.live.helpers import HandClock, running

CUT = instant("2024-01-12T09:00Z")
NIGHT = instant("2024-01-15T09:00Z")
"""03:00 at the simulated airline's hub."""


@pytest.fixture(scope="module")
def week():
    return offblock.simulate(days=8, aircraft=14, apron=False, seed=4)


@pytest.fixture(scope="module")
def shifted(week):
    """The same, but from CUT on the feed's clock is an hour ahead."""
    shift = pl.when(col("sobt") >= CUT).then(timedelta(hours=1)).otherwise(timedelta())
    return replace(week, flights=week.flights.with_columns(col("aobt", "atot", "aldt", "aibt") + shift))


@pytest.fixture(scope="module")
def fitted_at_the_cut(week):
    return offblock.fit(rewind(week, CUT), model="rule")


@pytest.fixture
def file(fitted_at_the_cut, tmp_path):
    fitted_at_the_cut.save(tmp_path / "airline.model")
    return tmp_path / "airline.model"


def application_at(when, store, model, **options):
    clock = HandClock()
    clock.time = when
    return Application(Service(store, ModelWatcher(model, offblock.load), clock), **options)


def test_a_reloaded_model_must_pass_the_gate(store, file, week, shifted):
    store.append(batch_of(week))
    guarded, forced = application_at(NIGHT, store, file), application_at(NIGHT, store, file, force=True)
    first = guarded.service.model.current()
    offblock.fit(shifted.between(CUT, NIGHT), model="rule", force=True).save(file)
    guarded.service.model.refresh()
    assert guarded.service.model.current() is first
    assert "clock" in str(*guarded.faults())
    assert "force" in str(*guarded.faults())
    assert forced.service.model.current().last > first.last

    for force in (False, True):
        replay = Service(store, ModelWatcher(file, offblock.load), ReplayClock(NIGHT, NIGHT, 0))
        assert Application(replay, force=force).service.model.current().last > first.last

    restarted = application_at(NIGHT, store, file)
    assert restarted.service.model.current().last == first.last
    restarted.service.model.refresh()
    assert (restarted.service.model.current().last, restarted.faults()) == (first.last, guarded.faults())

    offblock.fit(rewind(week, NIGHT), model="rule").save(file)
    guarded.service.model.refresh()
    assert (guarded.service.model.current().last > first.last, guarded.faults()) == (True, [])
    assert application_at(NIGHT, store, file).service.model.current().last > first.last


def test_the_night_after_a_refusal_keeps_the_good_model_as_the_previous_one(store, file, week, shifted):
    store.append(batch_of(week))
    application = application_at(NIGHT, store, file, learn_into=file)
    good = application.service.model.current()
    offblock.fit(shifted.between(CUT, NIGHT), model="rule", force=True).save(file)
    refused = file.read_bytes()
    application.learning.step()
    assert offblock.load(file.with_name("airline.previous.model")).last == good.last
    assert file.with_name("airline.refused.model").read_bytes() == refused


def test_a_model_that_comes_while_the_store_is_away_is_judged_when_it_is_back(store, file, tmp_path):
    watcher = application_at(NIGHT, store, file).service.model
    first = watcher.current()
    first.save(file)
    away = Path(store.name).rename(tmp_path / "away")
    with pytest.raises(StoreError):
        watcher.refresh()
    away.rename(store.name)
    watcher.refresh()
    assert (watcher.current() is first, watcher.fault) == (False, None)


def test_the_model_learns_once_a_night_and_nothing_that_is_not_yet_known(store, file, week):
    store.append(batch_of(week))
    application = application_at(NIGHT - timedelta(hours=10), store, file, learn_into=file)
    service, before = application.service, file.read_bytes()
    application.learning.step()
    caught_up = service.model.current()
    assert CUT < caught_up.last <= service.clock.now()
    assert file.with_name("airline.previous.model").read_bytes() == before

    service.clock.time = NIGHT - timedelta(minutes=1)
    application.learning.step()
    restarted = application_at(service.clock.time, store, file, learn_into=file)
    restarted.learning.step()
    assert service.model.current().flights == restarted.service.model.current().flights == caught_up.flights

    service.clock.time = NIGHT
    application.learning.step()
    assert (
        offblock.load(file).flights
        == service.model.current().flights
        == week.flights.filter(col("aobt") <= NIGHT).height
    )


def test_days_with_a_shifted_clock_are_not_learned_unless_forced(store, file, shifted):
    store.append(batch_of(shifted))
    before = file.read_bytes()
    application_at(NIGHT, store, file, learn_into=file).learning.step()
    assert file.read_bytes() == before
    assert "clock seems to have shifted" in str(*application_at(NIGHT, store, file, learn_into=file).faults())
    forced = application_at(NIGHT, store, file, learn_into=file, force=True)
    forced.learning.step()
    assert (offblock.load(file).last > CUT, forced.faults()) == (True, [])


def test_a_faulty_day_that_the_fit_left_out_does_not_stop_the_nightly_update(store, file, week):
    first_day = week.span[0] + timedelta(days=1)
    offblock.fit(rewind(week.between(first_day, NIGHT), CUT), model="rule").save(file)
    shift = pl.when(col("sobt") < first_day).then(timedelta(hours=1)).otherwise(timedelta())
    faulty = replace(week, flights=week.flights.with_columns(col("aobt", "atot", "aldt", "aibt") + shift))
    store.append(batch_of(faulty))
    application = application_at(NIGHT, store, file, learn_into=file)
    application.learning.step()
    sound = week.flights.filter(col("sobt") >= first_day, col("aobt") <= NIGHT)
    assert (offblock.load(file).flights, application.faults()) == (len(sound), [])

    application_at(NIGHT + timedelta(days=1), store, file, learn_into=file, force=True).learning.step()
    assert offblock.load(file).first == week.span[0]


def test_base_takes_its_statistics_from_the_store_s_earlier_days(store, week):
    now = NIGHT + timedelta(hours=8)
    expected = json.loads(
        as_text_times(offblock.load("base").forecasts(week, Selection.read(at=now)).table).write_json()
    )
    assert len(expected) > 10
    so_far = rewind(week, now)
    store.append(batch_of(so_far.between(CUT, now + timedelta(days=2))))
    with running(store, "base") as live:
        live.clock.time = now
        assert live.get("/forecasts")["forecasts"] != expected
        store.append(batch_of(so_far.between(CUT - timedelta(days=30), CUT)))
        assert live.get("/forecasts")["forecasts"] == expected


def test_base_learns_into_a_file_of_its_own(store, week, tmp_path):
    application = application_at(NIGHT, store, "base", learn_into=tmp_path / "learned.model")
    application.learning.step()
    assert (application.service.model.current().is_base, application.faults()) == (True, [])
    store.append(batch_of(week.between(CUT, NIGHT)))
    application.service.clock.time += timedelta(minutes=1)
    application.learning.step()
    learned = offblock.load(tmp_path / "learned.model")
    assert (learned.is_base, learned.flights) == (False, application.service.model.current().flights)

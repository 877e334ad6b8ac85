"""A model whose forecasts a test can work out by hand, a day to serve, and short ways to read the board."""

import os
import re
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from offblock.core.distribution import BINS, Distribution, bin_of
from offblock.forecast.events import Event
from offblock.forecast.protocol import Model
from offblock.store.store import EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.board.settings import BoardSettings
from tests.live.helpers import INBOUND, running
from tests.store.helpers import at, event

ON_TIME = event("08:00", INBOUND, aobt=at("08:00"))
LANDED = event("09:00", INBOUND, aobt=at("08:00"), aibt=at("09:00"))
TOKEN = "0123456789abcdef"

SCREENS = {"phone": (390, 844), "tablet": (820, 1180), "laptop": (1280, 900), "wall": (1920, 1080)}
PAPER = {"light": "rgb(255, 255, 255)", "dark": "rgb(19, 28, 38)"}
LOOKS = """() => ({
    paper: getComputedStyle(document.body).backgroundColor,
    overflowing: [...document.querySelectorAll("html, main, dialog[open]")]
        .filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.tagName),
    smallest_label: Math.min(...[...document.querySelectorAll("svg text")]
        .map((label) => label.getBoundingClientRect().height).filter((height) => height > 0)),
})"""
PROGRAMMERS_WORDS = re.compile(r"--[a-z]+|`|\b[a-z]+_[a-z_\d]+\b|OFFBLOCK_|\b(?:undefined|null|NaN)\b")


@dataclass(eq=False)
class Sharp(Model):
    """The A-CDM rule's own estimate, give or take two minutes, with what a richer model would add to it."""

    rule: object
    ready_min: float = np.nan
    p_cancel: float = 0.0
    handling: object = None
    disrupted: float = 0.5
    events: tuple = tuple(Event)

    def predict(self, cases, *, explain=False):
        estimate = self.rule.estimate(cases)
        weights = np.zeros((len(cases), BINS), np.float32)
        weights[:, bin_of(np.arange(-2.0, 3))] = 1, 2, 6, 2, 1
        return replace(
            self.rule.predict(cases, explain=explain),
            delay=Distribution.above(cases.floor, weights, estimate),
            ready=np.full(len(cases), self.ready_min),
            p_cancel=np.full(len(cases), self.p_cancel),
        )

    def disruption(self, cases):
        return self.disrupted


def rows(live, airport="LHR", view="departures"):
    """The board's rows by flight number, in their order."""
    return {row["number"]: row for row in live.get("/board", airport=airport, view=view)["flights"]}


def codes(row):
    return [alert["code"] for alert in row["alert_details"]]


@contextmanager
def serving(ops, model, now, token=None, **board):
    """A service whose store holds this log, with its clock stopped at `now`. `board` has BoardSettings' fields."""
    with tempfile.TemporaryDirectory() as folder, EventStore(Path(folder, "events.db")) as store:
        store.append(batch_of(ops))
        with running(store, model, token, board=BoardSettings(**board)) as live:
            live.clock.time = now
            yield live


def serving_day(day, model, token=None, **board):
    """Serve a BadDay with the planners' tables. No disruption is in force until the test declares one."""
    tables = {name: table for name, table in day.tables.items() if name != "disruptions"}
    return serving(day.ops, model, day.at, token, **{"apron": day.airport, **tables, **board})


def open_board(tab, live, query=""):
    return tab.goto(f"{live.http.base_url}/?{query}")


def sign_in(tab, live, token):
    """Give the tab's browser the cookie of this token, without the dialog."""
    assert tab.request.post(f"{live.http.base_url}/session", headers={"authorization": f"Bearer {token}"}).ok


def use_screen(tab, screen):
    width, height = SCREENS[screen]
    tab.set_viewport_size({"width": width, "height": height})


def check_picture(tab, name):
    """It fits the screen's width, its labels can be read, and it uses no programmer's words, in both colour schemes.

    With OFFBLOCK_PICTURES set to a folder, the pictures are saved there.
    """
    assert PROGRAMMERS_WORDS.findall(tab.inner_text("body")) == []
    for scheme, paper in PAPER.items():
        tab.emulate_media(color_scheme=scheme)
        looks = tab.evaluate(LOOKS)
        assert (looks["paper"], looks["overflowing"]) == (paper, [])
        assert looks["smallest_label"] >= 11
        if folder := os.environ.get("OFFBLOCK_PICTURES"):
            tab.screenshot(path=Path(folder, f"{name}-{scheme}.png"))


def english_words(tab):
    """The English words on a Chinese page, apart from the link to the English one and the name of the time zone."""
    return set(re.findall(r"[A-Za-z]*[a-z]{3,}", tab.inner_text("body"))) - {"English", "America", "Chicago"}

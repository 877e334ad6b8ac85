"""The bodies of the outlook's routes: actions to try, connections to judge, and disruptions to allow for."""

from datetime import date as Date  # noqa: N812
from typing import Annotated, Literal

import polars as pl
from pydantic import AwareDatetime, Field

from offblock.outlook import actions
from offblock.outlook.connections import MOST_CONNECTIONS, read_connections
from offblock.outlook.disruption_table import MOST_DISRUPTIONS, Kind
from offblock.outlook.disruptions import Disruptions, read_disruptions
from offblock.store.events import LONGEST_TEXT
from offblock.web.bodies import Body

MOST_ACTIONS = 100

Flight = Annotated[str, Field(max_length=LONGEST_TEXT, description="Such as WN123, or the `id` of a row.")]


class HoldBody(Body):
    action: Literal["hold"]
    flight: Flight
    minutes: int = 0
    until: AwareDatetime | None = None

    def as_action(self) -> actions.Action:
        return actions.Hold(self.flight, self.minutes, self.until)


class SwapBody(Body):
    action: Literal["swap"]
    flight: Flight
    other: Flight

    def as_action(self) -> actions.Action:
        return actions.Swap(self.flight, self.other)


class CancelBody(Body):
    action: Literal["cancel"]
    flight: Flight

    def as_action(self) -> actions.Action:
        return actions.CancelRoundTrip(self.flight)


class SpareBody(Body):
    action: Literal["spare"]
    flight: Flight
    ready: AwareDatetime | None = None

    def as_action(self) -> actions.Action:
        return actions.UseSpare(self.flight, self.ready)


class Connection(Body):
    inbound: Flight
    outbound: Flight
    minimum_connection: float = Field(description="In minutes.")
    passengers: int = 1
    airport: str | None = Field(None, max_length=LONGEST_TEXT)
    date: Date | None = Field(None, description="The outbound flight's local date.")


Cell = Annotated[str, Field(max_length=LONGEST_TEXT)]


class DisruptionBody(Body):
    kind: Cell = Field(description=", ".join(Kind))
    subject: Cell = Field(description="A registration, an airport or a flight.")
    start: Cell | None = Field(None, alias="from", description="An instant with its zone, or a local clock.")
    until: Cell | None = None
    value: Cell | float | None = Field(None, description="A rate, minutes of delay, or the airport of a maintenance.")


class WithDisruptions(Body):
    disruptions: list[DisruptionBody] | None = Field(None, max_length=MOST_DISRUPTIONS)

    def read_disruptions(self) -> Disruptions:
        return read_disruptions([row.model_dump(by_alias=True) for row in self.disruptions or ()])


class WithConnections(WithDisruptions):
    connections: list[Connection] | None = Field(
        None, min_length=1, max_length=MOST_CONNECTIONS, description="By default, those that the service was given."
    )

    def connections_table(self) -> pl.DataFrame | None:
        if self.connections is None:
            return None
        return read_connections(pl.DataFrame([vars(each) for each in self.connections], infer_schema_length=None))


class WhatIfBody(WithConnections):
    actions: list[Annotated[HoldBody | SwapBody | CancelBody | SpareBody, Field(discriminator="action")]] = Field(
        min_length=1, max_length=MOST_ACTIONS, description="They are made in this order."
    )

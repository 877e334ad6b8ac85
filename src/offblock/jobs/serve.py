"""The job `serve`: the live service and its board."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from offblock.core.errors import OffblockError
from offblock.jobs.arguments import FILES, File, Host, Port, ReadsFlights, Token
from offblock.jobs.forecast_arguments import Model
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.ops.instants import Instant
    from offblock.readers import Source
    from offblock.readers.tables.table import TableSource


def _table(help: str) -> Argument:
    return Argument(help, "TABLE")


@dataclass(frozen=True)
class ServeRequest(ReadsFlights[None]):
    """Run the live service and its departure board.

    A model file is loaded again whenever it changes, if it passes the gate. A replay has a temporary store, unless one
    is named.

    Examples
    --------
    >>> offblock.serve("base", watch="exports", learn=True)  # doctest: +SKIP
    """

    command = "serve"
    has_json = False
    takes_further_words = True

    model: Model
    _: KW_ONLY
    db: Annotated[File, Argument("The event store: an SQLite file (offblock.db), or postgresql://...", "URL")] = None
    host: Host = "127.0.0.1"
    port: Port = 8000
    token: Token = None
    reader_token: Annotated[
        str | None,
        Argument("A second secret, which may only read.", "SECRET", typer={"envvar": "OFFBLOCK_READER_TOKEN"}),
    ] = None
    watch: Annotated[File, Argument("Take in any export or message dropped here.", "DIR")] = None
    learn: Annotated[bool, Argument("Update the model from the store each night, through the gate.")] = False
    force: Annotated[bool, Argument("Take up a new model even if the gate would refuse it.")] = False
    risk: Annotated[File, Argument("A risk model, for POST /risk.", "MODEL")] = None
    replay: Annotated["Source | None", replace(FILES, help="Play a past day from these files.")] = None
    start: Annotated["Instant | None", Argument("Where the replay starts: by default, its last day.", "TIME")] = None
    speed: Annotated[
        float, Argument("Seconds of replay to a real one; 0 holds it still.", typer={"min": 0, "max": 100_000})
    ] = 10
    editors: Annotated[File, Argument("The users who may decide on the board, with their tokens.", "FILE.toml")] = None
    webhook: Annotated[
        str | None, Argument("Post each urgent alert here.", "URL", typer={"envvar": "OFFBLOCK_WEBHOOK"})
    ] = None
    webhook_secret: Annotated[
        str | None, Argument("Sign each alert with this.", "SECRET", typer={"envvar": "OFFBLOCK_WEBHOOK_SECRET"})
    ] = None
    connections: Annotated[File, Argument("Connecting passengers or crews, for alerts and advice.", "TABLE")] = None
    minimum_turn: Annotated[
        float | str | None, Argument("For alerts. By default, as the model was fitted.", "MINUTES")
    ] = None
    interchangeable: Annotated[
        bool, Argument("Advice and plans may swap any of a carrier's aircraft of unknown type.")
    ] = False
    disruptions: Annotated["TableSource | None", _table("Standing limits, such as curfews and maintenance.")] = None
    bookings: Annotated["TableSource | None", _table("Who travels, for the Recovery view.")] = None
    crews: Annotated["TableSource | None", _table("Duties and reserves, for the Recovery view.")] = None
    costs: Annotated["TableSource | None", _table("Your own costs, for the Recovery view.")] = None
    stands: Annotated["TableSource | None", _table("The stands and what fits them, for the Stands view.")] = None
    neighbours: Annotated["TableSource | None", _table("The stands that block each other.")] = None
    needs: Annotated["TableSource | None", _table("The vehicles and staff that each flight needs.")] = None
    roster: Annotated["TableSource | None", _table("The vehicles and staff on duty.")] = None
    apron: Annotated[str | None, Argument("The airport of those stands, needs and roster.", "CODE")] = None
    gap: Annotated[int | None, Argument("The least time between two aircraft on a stand; 10.", "MIN")] = None
    browse: Annotated[bool, Argument("Open the board in a browser.", in_command=False)] = False

    @classmethod
    def from_command(cls, further_words: Sequence[str] = (), **named: Any) -> Self:
        """A flag takes one value, so in `--replay a.csv b.csv` the further files arrive as words of their own."""
        if "replay" in named:
            named["replay"] += further_words
        elif further_words or "start" in named:
            raise OffblockError("service.only_for_replay")
        return cls(**named)

    def work(self) -> Result[None]:
        from offblock.web.service.server import run_service

        own = self.arguments().keys() - ReadsFlights.arguments().keys()
        run_service(**self.pick(*own), settings=self.reading())
        return Result(None)


serve = python_call(ServeRequest)

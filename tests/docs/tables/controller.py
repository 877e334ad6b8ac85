"""The made tables of the controller's pages."""

from offblock.outlook import connections, disruption_table, result
from offblock.planning.recovery.tables.costs import Costs
from offblock.web.service import outlook_routes
from tests.docs.tables import columns_table, markdown_table

CONNECTIONS = {
    "inbound": "A flight such as `XA101`, or its `id`. `inbound_carrier` with `inbound_number` works too",
    "outbound": "Likewise",
    "minimum_connection": "The least minutes from in-block to off-block",
    "passengers": "1 by default",
    "airport": "Where the flights meet",
    "date": "The outbound's local date. By default, its next departure",
}

COSTS = {
    "currency": "A label, which converts nothing",
    "delay_per_min": "A flight's delay. It counts twice if its aircraft's next flight is just beyond the plan",
    "cancellation": "Without its passengers",
    "swap": "Each flight on another aircraft",
    "ferry ferry_per_hour": "A ferry; each block hour",
    "reserve_crew": "Calling one",
    "out_of_position other_type_in_position": "An aircraft missing at the end; another type of its family there",
    "passenger_delay_per_min": "A late arrival",
    "rebooking": "A passenger on other flights",
    "stranded": "A passenger with no flight, besides care and legal claims",
    "meal hotel hotel_after_min": "Care. A meal is due from 3 hours, or as below",
    "fare refund_share": "A fare that is not given; the share who take a refund",
    "eu261_short eu261_medium eu261_long": "Compensation in euros",
    "euro eu261_claim_share": "One euro in your currency; the share who claim",
    "eu_carrier": "By default, true if it has a flight within the EU261 area",
    "extraordinary": "No compensation during airports' rates and closures, apart from curfews. Or `all`, or `none`",
    "load_factor": "The seats taken, where passengers are unknown",
    "longest_delay_min": "The most that a plan may choose",
}


def costs():
    defaults = Costs().model_dump()
    assert {name for names in COSTS for name in names.split()} == defaults.keys()

    def written(value):
        return f"{value:,}" if isinstance(value, int | float) else value or ""

    rows = [
        ("`" + names.replace(" ", "`, `") + "`", "; ".join(written(defaults[name]) for name in names.split()), meaning)
        for names, meaning in COSTS.items()
    ]
    return markdown_table(("Setting", "Default", "For"), rows)


def outlook_limits():
    limits = {
        "Hours": result.MOST_HOURS,
        "Scenarios": result.MOST_SCENARIOS,
        "Scenarios over HTTP": outlook_routes.MOST_SCENARIOS,
        "Legs times scenarios": result.MOST_DRAWS,
        "Connections": connections.MOST_CONNECTIONS,
        "Disruptions": disruption_table.MOST_DISRUPTIONS,
    }
    return markdown_table(("Limit", "At most"), [(name, f"{most:,}") for name, most in limits.items()])


TABLES = {
    "outlook-connections": lambda: columns_table(connections.COLUMNS, CONNECTIONS),
    "outlook-limits": outlook_limits,
    "recovery-costs": costs,
}

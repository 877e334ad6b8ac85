// The departures view: its columns.

import { html } from "../shared/dom.js";
import { flightLink, stateWords } from "../flights.js";
import { clock, clockNodes, withDelay } from "../times.js";
import { say } from "../shared/words.js";
import { range, scale } from "./range.js";
import { standColumn, why } from "./table.js";

function offBlock(flight) {
  if (flight.grounded) return say("grounded");
  return flight.delay_min === null ? say(`group_${flight.group}`) : withDelay(flight.expected, flight.sobt);
}

const tobt = (flight) => [
  clockNodes(flight.tobt),
  flight.suggested_tobt && html("small.suggested", say("suggested", { time: clock(flight.suggested_tobt) })),
];

function inbound(flight) {
  if (!flight.offblock || !flight.inbound_state) return [];
  return [
    flight.in_block && [clockNodes(flight.in_block), " "],
    html("span.state", stateWords(flight.inbound_state)),
    html("small", flight.inbound, flight.inbound_origin && ` ${say("from", { airport: flight.inbound_origin })}`),
  ];
}

export const departures = {
  name: "departures",
  farEnd: "destination",
  columns: [
    {
      kind: "name",
      heading: () => say("flight"),
      cell: (flight) => [flightLink(flight), html("small", flight.destination && say("to", { airport: flight.destination }))],
    },
    standColumn,
    { kind: "scheduled", heading: () => "SOBT", cell: (flight) => clockNodes(flight.sobt) },
    { kind: "expected", heading: () => say("off_block"), cell: offBlock },
    { kind: "range", heading: () => [say("minutes_after", { time: "SOBT" }), scale()], cell: range },
    { kind: "tobt", heading: () => "TOBT", needs: (flight) => flight.tobt || flight.suggested_tobt, cell: tobt },
    { kind: "tsat", heading: () => "TSAT", needs: (flight) => flight.tsat, cell: (flight) => clockNodes(flight.tsat) },
    { kind: "ctot", heading: () => "CTOT", needs: (flight) => flight.ctot, cell: (flight) => clockNodes(flight.ctot) },
    { kind: "linked", heading: () => say("inbound"), needs: (flight) => flight.inbound_state, cell: inbound },
    { kind: "why", heading: () => say("why"), cell: why },
  ],
};

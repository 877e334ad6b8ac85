// The arrivals view: its columns.

import { html } from "../shared/dom.js";
import { flightLink, stateWords } from "../flights.js";
import { clock, clockNodes, withDelay } from "../times.js";
import { say } from "../shared/words.js";
import { range, scale } from "./range.js";
import { standColumn, why } from "./table.js";

/** More time to spare than this is not worth showing. */
const AMPLE_MIN = 120;

function inBlock(flight) {
  if (flight.grounded) return say("grounded");
  return flight.delay_min === null ? say(`group_${flight.group}`) : withDelay(flight.expected, flight.sibt);
}

function progress(flight) {
  if (flight.group === "cancelled") return [];
  const since = flight.aldt ? say("landed_at", { time: clock(flight.aldt) }) : flight.aobt && say("left_at", { time: clock(flight.aobt) });
  return [stateWords(flight.state), html("small", since)];
}

function nextDeparture(flight) {
  if (!flight.next_sobt) return [];
  const spare = flight.spare_min !== null && flight.spare_min >= 0 && flight.spare_min < AMPLE_MIN && html("span.state", ` ${say("spare", { minutes: flight.spare_min })}`);
  return [
    clockNodes(flight.next_sobt),
    spare,
    html("small", flight.next, flight.next_destination && ` ${say("to", { airport: flight.next_destination })}`),
  ];
}

export const arrivals = {
  name: "arrivals",
  farEnd: "origin",
  columns: [
    {
      kind: "name",
      heading: () => say("flight"),
      cell: (flight) => [flightLink(flight), html("small", flight.origin && say("from", { airport: flight.origin }))],
    },
    standColumn,
    { kind: "scheduled", heading: () => "SIBT", cell: (flight) => clockNodes(flight.sibt) },
    { kind: "expected", heading: () => say("in_block"), cell: inBlock },
    { kind: "range", heading: () => [say("minutes_after", { time: "SIBT" }), scale()], cell: range },
    { kind: "progress", heading: () => say("progress"), cell: progress },
    { kind: "linked", heading: () => say("next_departure"), needs: (flight) => flight.next_sobt, cell: nextDeparture },
    { kind: "why", heading: () => say("why"), cell: why },
  ],
};

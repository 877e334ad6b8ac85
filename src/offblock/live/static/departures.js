// The table of departures, by urgency, and its filters.

import { byId, fill, html } from "./dom.js";
import { range } from "./range.js";
import { changesOf, clock, minutesAfter, nameOf, publishedAs, sentence, shownZone, signed } from "./words.js";

// Each group has a sign of its own, so that none is told by colour alone.
const GROUPS = {
  attention: ["▲", "Needs attention"],
  late: ["◆", "Running late"],
  on_time: ["●", "On time"],
  cancelled: ["✕", "Cancelled"],
  unknown: ["?", "Status unknown"],
  left: ["↗", "Just left"],
};
const COLUMNS = 10;

const groups = Object.entries(GROUPS).map(([name, [sign, words]]) => {
  const [count, label] = [html("b"), () => [html("i", { "aria-hidden": true }, sign), ` ${words} `]];
  const button = html(`button.${name}`, { "data-group": name }, label(), count);
  return { name, count, button, heading: html(`tr.heading.${name}`, html("th", { colspan: COLUMNS }, label())) };
});
const drawn = new WeakMap();

/** `chosen` is a set of groups, and empty for all of them. */
export function showDepartures(all, { chosen, search }) {
  const terms = search.toUpperCase().split(/[\s,]+/).filter(Boolean);
  const flights = all.filter((flight) => !terms.length || terms.some((term) => matches(flight, term))).sort(byTime);
  const rows = groups.flatMap(({ name, count, button, heading }) => {
    const members = flights.filter((flight) => flight.group === name);
    count.textContent = members.length;
    button.hidden = !members.length && !chosen.has(name);
    button.setAttribute("aria-pressed", chosen.has(name));
    return members.length && (!chosen.size || chosen.has(name)) ? [heading, ...members.map(rowOf)] : [];
  });
  const focused = document.activeElement.closest("tr")?.dataset.id;
  fill(byId("groups"), groups.map(({ button }) => button));
  fill(byId("flights"), rows);
  if (focused) rows.find((row) => row.dataset.id === focused)?.querySelector("button").focus({ preventScroll: true });
  byId("empty").hidden = rows.length > 0;
  byId("empty").textContent = all.length ? "No flight fits these filters." : "No departure is due in the next six hours.";
  document.body.classList.toggle("no-targets", !all.some((flight) => flight.tobt || flight.tsat || flight.ctot));
  document.body.classList.toggle("no-stands", !all.some((flight) => flight.stand || flight.registration));
}

const matches = (flight, term) =>
  [nameOf(flight), flight.number, flight.destination, flight.stand, flight.registration, flight.inbound].some((text) =>
    text?.toUpperCase().startsWith(term),
  );

const due = (flight) => flight.published ?? flight.aobt ?? flight.sobt;
const byTime = (one, other) => due(one).localeCompare(due(other)) || one.id.localeCompare(other.id);

function rowOf(flight) {
  if (drawn.get(flight)?.zone !== shownZone()) drawn.set(flight, { zone: shownZone(), row: draw(flight) });
  return drawn.get(flight).row;
}

function draw(flight) {
  const waits = Boolean(flight.published);
  return html(
    `tr.flight.${flight.group}`,
    { "data-id": flight.id },
    html("td.name", html("button", nameOf(flight)), html("small", flight.destination && `to ${flight.destination}`)),
    html("td.stand", flight.stand, html("small", flight.registration)),
    html("td.sobt", clock(flight.sobt)),
    html("td.published", published(flight)),
    html("td.range", range(flight)),
    ["tobt", "tsat", "ctot"].map((target) => html("td.target", clock(flight[target]))),
    html("td.inbound", waits && flight.inbound_state && inbound(flight)),
    html("td.why", waits && why(flight)),
  );
}

function published(flight) {
  if (flight.group === "cancelled") return "Cancelled";
  const time = flight.published ?? flight.aobt;
  if (!time) return "Left";
  const delay = minutesAfter(time, flight.sobt);
  const kind = flight.published ? publishedAs(flight) : "off-block";
  return [html("b", clock(time)), delay !== 0 && html("span.delay", signed(delay)), html("small", kind)];
}

const inbound = (flight) => [
  flight.inbound_state !== "diverted" && `${clock(flight.in_block)} `,
  html("span.state", flight.inbound_state),
  html("small", flight.inbound, flight.inbound_origin && ` from ${flight.inbound_origin}`),
];

function why(flight) {
  const [first, ...rest] = [...flight.alerts.map((alert) => html("strong", alert)), sentence(flight.reason)];
  const changes = changesOf(flight).map((words) => html("span.tag", words));
  return [html("div", first, changes), html("small", rest.flatMap((part, place) => [place > 0 && " · ", part]))];
}

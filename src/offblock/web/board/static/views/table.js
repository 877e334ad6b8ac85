// What the departures and arrivals views share: a table of flights in groups, the worst first, and its filters.
//
// A view gives its `name`, the `farEnd` of its flights, and its `columns`. A column has a CSS class `kind`, a
// `heading(flights)`, and `cell(flight)`. With `needs(flight)`, it is shown only if that holds for some flight.

import { byId, fill, html } from "../shared/dom.js";
import { alertClass, alertWords, knockOnWords, reasonWords, tagsOf } from "../flights.js";
import { matching } from "../search.js";
import { calendar } from "../times.js";
import { say } from "../shared/words.js";

/** The groups in their order. Each has a sign of its own, so that none is told by colour alone. */
const SIGNS = { attention: "▲", late: "◆", on_time: "●", cancelled: "✕", diverted: "↪", unknown: "?", left: "↗", arrived: "↘" };
const RANKED = ["attention", "late"];

const OUTAGES = ["aircraft_out", "maintenance"];
const OTHER_DISRUPTIONS = ["closed", "arrival_rate", "departure_rate", "flight_delay", "flight_cancelled"];

/** The row last drawn for each flight. The feed replaces a flight's object whenever the flight changes. */
const drawnRows = new WeakMap();

export function showTable(view, feed, { find, show }) {
  const all = feed.heading ? [...feed.flights.values()] : [];
  const columns = view.columns.filter(({ needs }) => !needs || all.some(needs));
  const found = matching(all, find, [view.farEnd]);
  const groups = Object.keys(SIGNS).map((name) => ({ name, flights: found.filter((flight) => flight.group === name) }));
  const shown = groups.filter(({ name, flights }) => flights.length && (!show.length || show.includes(name)));
  const layout = [calendar(), location.search.replace(/&?flight=[^&]*/, ""), ...columns.map(({ kind }) => kind)].join();

  const offered = groups.filter(({ name, flights }) => flights.length || show.includes(name));
  fill(byId("groups"), offered.map((group) => groupButton(group, show.includes(group.name))));
  fill(byId("columns"), shown.length > 0 && html("tr", columns.map(({ kind, heading }) => html(`th.${kind}`, heading(all)))));
  fill(
    byId("flights"),
    shown.map(({ name, flights }) => [
      html(`tr.heading.${name}`, html("th", { colspan: columns.length }, groupLabel(name))),
      flights.sort(RANKED.includes(name) ? worstFirst : soonestFirst).map((flight) => rowOf(flight, columns, layout)),
    ]),
  );
  if (feed.heading) fill(byId("empty"), !shown.length && whyEmpty(view, feed.heading, all));
}

function whyEmpty(view, heading, all) {
  if (all.length) return say("none_fits");
  return say(heading.known_airport ? `none_due_${view.name}` : "unknown_airport", { airport: heading.airport });
}

const soonestFirst = (one, other) => (one.expected ?? "").localeCompare(other.expected ?? "") || one.id.localeCompare(other.id);
const worstFirst = (one, other) => other.priority - one.priority || soonestFirst(one, other);

const groupLabel = (name) => [html("i", { "aria-hidden": true }, SIGNS[name]), html("span", ` ${say(`group_${name}`)} `)];

function groupButton({ name, flights }, isChosen) {
  const attributes = { "data-group": name, "data-key": `group ${name}`, "aria-pressed": isChosen };
  return html(`button.${name}`, attributes, groupLabel(name), html("b", flights.length));
}

function rowOf(flight, columns, layout) {
  if (drawnRows.get(flight)?.layout !== layout) {
    const contents = columns.map(({ kind, cell }) => html(`td.${kind}`, cell(flight)));
    drawnRows.set(flight, { layout, row: html(`tr.flight.${flight.group}`, { "data-flight": flight.id }, contents) });
  }
  return drawnRows.get(flight).row;
}

export const standColumn = {
  kind: "stand",
  heading: (flights) => say(flights.some((flight) => flight.stand) ? "stand" : "aircraft"),
  needs: (flight) => flight.stand || flight.registration,
  cell: (flight) => [flight.stand, html("small", flight.registration)],
};

/** Whether the reason is a disruption that says more than the row's first alert. */
function disruptionLeads({ reason_code: code, grounded, alert_details: [alert] }) {
  if (!alert) return false;
  return OUTAGES.includes(code) || (OTHER_DISRUPTIONS.includes(code) && (grounded || alert.code === "long_delay"));
}

const marked = (alert, words) => html(`strong.${alertClass(alert)}`, alert.acknowledged && "✓ ", words);

/** An outage, or else the most pressing alert, or else the reason for the forecast. The rest follows in small print. */
export function why(flight) {
  const reasonLeads = disruptionLeads(flight);
  // The row's own figures already show a long delay, so that alert is worded only where it is the headline.
  const worded = flight.alert_details.filter((alert, place) => (place === 0 && !reasonLeads) || alert.code !== "long_delay");
  const alerts = worded.map((alert) => marked(alert, alertWords(alert)));
  if (reasonLeads) alerts.unshift(marked(flight.alert_details[0], reasonWords(flight)));
  const acknowledged = flight.alert_details.find((alert) => alert.acknowledged)?.acknowledged;
  const note = acknowledged && html("em", say(acknowledged.note ? "note_by" : "seen_by", acknowledged));
  const passesOn = flight.next_late_min > 0 && flight.group !== "on_time" && !worded.some(({ code }) => code === "next_departure_late");
  const passedOn = passesOn && knockOnWords(flight);
  const [first, ...rest] = [alerts[0], note, ...alerts.slice(1), !reasonLeads && reasonWords(flight), passedOn].filter(Boolean);
  return [html("div", first, tagsOf(flight)), html("small", rest.map((part, place) => [place > 0 && " · ", part]))];
}

// One flight, opened: its charts, its rotation and the what-if.

import { distribution, gantt, history } from "./charts.js";
import { byId, fill, html, table } from "./dom.js";
import { get } from "./service.js";
import {
  changesOf, clock, clockAt, minuteOf, minutesAfter, nameOf, percent, publishedAs, routeOf, sentence, signed,
} from "./words.js";

const REFRESH_MS = 5000;

let flight, askedAt;

export function openPanel(chosen) {
  [flight, askedAt] = [chosen, -Infinity];
  fill(byId("panel-details"), html("p.note", "Loading…"));
  fill(byId("hold-result"));
  byId("panel").showModal();
  refreshPanel(new Map());
}

/** Follow the board's latest `flights`. One that has left the board stays as it was last seen. */
export async function refreshPanel(flights) {
  if (!byId("panel").open) return;
  flight = flights.get(flight.id) ?? flight;
  fill(byId("panel-title"), nameOf(flight), html("span", routeOf(flight)), html("small", aircraftOf(flight)));
  fill(byId("panel-summary"), summary(flight));
  byId("what-if").hidden = !flight.offblock;
  if (performance.now() - askedAt < REFRESH_MS) return;
  askedAt = performance.now();
  await answerInto("panel-details", "flight", {}, (details) => sections(details, flight));
}

byId("hold").onsubmit = (event) => {
  event.preventDefault();
  answerInto("hold-result", "flight/hold", { minutes: byId("hold-minutes").value }, ({ legs }) => held(legs));
};

async function answerInto(place, path, query, draw) {
  const id = flight.id;
  const answer = await get(path, { id, ...query }).catch((error) => error);
  if (id === flight.id) fill(byId(place), answer instanceof Error ? html("p.note", answer.message) : draw(answer));
}

const aircraftOf = (flight) =>
  [flight.registration, flight.aircraft_type, flight.stand && `stand ${flight.stand}`].filter(Boolean).join(" · ");

function summary(flight) {
  const after = (minutes) => clockAt(minuteOf(flight.sobt) + minutes);
  const figures = [
    ["SOBT", clock(flight.sobt)],
    [sentence(publishedAs(flight)), clock(flight.published)],
    ["Median off-block", clock(flight.offblock)],
    ["8 in 10 between", flight.offblock && `${after(flight.delay_q10)}–${after(flight.delay_q90)}`],
    ["Over 15 min late", flight.offblock && percent(flight.p_late)],
    ...["tobt", "tsat", "ctot", "aobt"].map((name) => [name.toUpperCase(), clock(flight[name])]),
  ];
  return [
    html("dl", figures.map(([name, value]) => value && html("div", html("dt", name), html("dd", value)))),
    flight.alerts?.map((alert) => html("p.alert", `▲ ${alert}`)),
    html(
      "p",
      flight.group === "cancelled" ? "Cancelled" : flight.reason && sentence(flight.reason),
      changesOf(flight).map((words) => html("span.tag", words)),
    ),
  ];
}

const section = (kind, title, content, note) => html(`section.${kind}`, html("h3", title), content, note && html("p.note", note));

function sections(details, flight) {
  const { distribution: chances, history: points, tasks } = details;
  const critical = tasks.some((task) => task.critical) ? "◆ Critical path. " : "";
  return [
    chances && flight.offblock && section(
      "distribution", "When it will leave", distribution(chances, flight),
      `If it operates. Later than shown: ${percent(chances.beyond)}.`,
    ),
    points.length > 1 && section(
      "history", "How the forecast has moved", history(points, details.published, flight),
      "Minutes after SOBT: median and range. Dashed: published.",
    ),
    tasks.length > 0 && section(
      "tasks", "Handling", gantt(tasks, flight, details.as_of),
      `${critical}Solid: done. Pale: under way. Outline: expected, or not reported.`,
    ),
    section("rotation", "The aircraft's day", rotation(details.rotation, flight)),
  ];
}

function withDelay(time, scheduled) {
  const delay = time && scheduled && minutesAfter(time, scheduled);
  return [clock(time), Boolean(delay) && html("span.delay", signed(delay))];
}

const cells = (...contents) => contents.map((content) => html("td", content));

function rotation(legs, flight) {
  const either = (actual, expected, scheduled) =>
    actual ? [withDelay(actual, scheduled), html("small", " actual")] : withDelay(expected, scheduled);
  const rows = legs.map((leg) =>
    html(
      leg.id === flight.id ? "tr.this" : "tr",
      cells(
        nameOf(leg), routeOf(leg),
        clock(leg.sobt), either(leg.aobt, leg.offblock, leg.sobt),
        clock(leg.sibt), either(leg.aibt, leg.eibt, leg.sibt),
      ),
    ),
  );
  return table(["Flight", "Leg", "SOBT", "Off-block", "SIBT", "In-block"], rows);
}

function held(legs) {
  const rows = legs.map((leg) => {
    const lost = minutesAfter(leg.after, leg.before);
    const effect = lost ? html("b", `${lost} min later`) : "no change";
    return html("tr", cells(nameOf(leg), routeOf(leg), withDelay(leg.before, leg.sobt), withDelay(leg.after, leg.sobt), effect));
  });
  const reach = legs.length > 1 ? "" : "No later leg of this aircraft is due within 12 hours. ";
  return [table(["Flight", "Leg", "Before", "After", "Effect"], rows), html("p.note", `${reach}Nothing was stored.`)];
}

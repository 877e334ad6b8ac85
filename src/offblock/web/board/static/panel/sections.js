// The parts of a flight's panel that are only read: its figures, alerts, legs, charts and record.

import { addressOf } from "../address.js";
import { unitsOf } from "../chart.js";
import { cells, html, remPixels, section, table } from "../shared/dom.js";
import { alertClass, alertWords, flightLink, linkTo, nameOf, reasonWords, routeOf, swapWords, tagsOf } from "../flights.js";
import { user } from "../session.js";
import { clock, clockNodes, percent, span, withDelay } from "../times.js";
import { say } from "../shared/words.js";
import { distribution, handling, history } from "./charts.js";

/** In a narrower panel than this, in rem, the two small charts stand one above the other. */
const TWO_COLUMNS_REM = 44;
const GAP_REM = 1.5;

const figure = (name, value, note) => html("div", html("dt", name), html("dd", value), note && html("dd.note", note));

const STAND_ALERTS = { stand_needed: "origin", stand_occupied: "destination" };

/** A flight that waits for the end of a disruption may have no range. */
const rangeWords = (low, high) => low && low !== high && span(low, high);

/** One event of the flight: when it happened, or else its forecast and range. */
function eventFigure(name, event, scheduled) {
  if (!event?.time) return null;
  return figure(name, withDelay(event.time, scheduled), event.actual ? say("actual") : rangeWords(event.q10, event.q90));
}

/** The off-block figure is the row's own, so that the two cannot disagree. */
function offBlockOf(flight) {
  const after = (minutes) => new Date(Date.parse(flight.sobt) + 60000 * minutes).toISOString();
  if (!flight.offblock) return { time: flight.aobt, actual: true };
  return { time: flight.expected, q10: after(flight.delay_q10), q90: after(flight.delay_q90) };
}

export function summary(flight, details) {
  const events = details?.events ?? {};
  const pCancel = flight.p_cancel;
  const plan = ["sobt", "tobt", "tsat", "ctot", "sibt"].filter((name) => flight[name]);
  return [
    html(
      `dl.figures.${flight.group}`,
      flight.grounded ? figure(say("off_block"), say("grounded")) : eventFigure(say("off_block"), offBlockOf(flight), flight.sobt),
      eventFigure(say("take_off"), events.takeoff),
      eventFigure(say("landing"), events.landing),
      eventFigure(say("in_block"), events.inblock, flight.sibt),
      flight.offblock && !flight.grounded && figure(say("chance_late"), percent(flight.p_late), say("over_15")),
      Number.isFinite(pCancel) && figure(say("chance_cancelled"), pCancel < 0.005 ? "<1%" : percent(pCancel)),
    ),
    html("p.plan", plan.map((name) => html("span", html("small", `${name.toUpperCase()} `), clockNodes(flight[name])))),
    html("p.reason", flight.group === "cancelled" ? say("cancelled") : reasonWords(flight), tagsOf(flight)),
  ];
}

export function alertList(flight, details) {
  const own = new Set(flight.alert_details.map((alert) => alert.code));
  const arriving = (details?.arrival_alerts ?? []).filter((alert) => !own.has(alert.code));
  return [...flight.alert_details, ...arriving].map((alert) => {
    const { code, cdm, acknowledged } = alert;
    const button = html("button", { "data-code": code, "data-key": code, "data-words": alertWords(alert) }, say("acknowledge_more"));
    return html(
      `div.alert.${alertClass(alert)}`,
      html(
        "div",
        html("b", acknowledged ? "✓ " : "▲ ", alertWords(alert)),
        cdm && html("span.tag", cdm),
        STAND_ALERTS[code] && standsLink(flight[STAND_ALERTS[code]]),
        acknowledged && noteOf(acknowledged),
      ),
      user.may_edit && !acknowledged && button,
    );
  });
}

const standsLink = (airport) => html("p", html("a", { href: addressOf({ view: "stands", airport, flight: "" }) }, say("see_stands")));

const noteOf = (acknowledged) =>
  html("p", `${clock(acknowledged.at)} ${say(acknowledged.note ? "note_by" : "seen_by", acknowledged)}`);

export function detailSections(details, flight, pixels) {
  const { distribution: chances, history: points, tasks, connections } = details;
  const [onward, feeding] = ["inbound", "outbound"].map((side) => connections.filter((each) => each[`${side}_id`] === flight.id));
  const hasTwoColumns = pixels >= TWO_COLUMNS_REM * remPixels();
  const half = unitsOf(hasTwoColumns ? (pixels - GAP_REM * remPixels()) / 2 : pixels);
  const charts = [
    chances && flight.offblock && section(
      "distribution", say("when_it_leaves"), distribution(chances, flight, half), say("distribution_note", { chance: percent(chances.beyond) }),
    ),
    points.length > 1 && section("history", say("how_it_moved"), history(points, half), say("history_note")),
  ];
  return [
    onward.length > 0 && section("onward", say("connections_onward"), connectionTable(onward, "outbound", "sobt")),
    feeding.length > 0 && section("feeding", say("connections_feeding"), connectionTable(feeding, "inbound", "sibt")),
    section("rotation", say("aircraft_day"), legTable(details.rotation, flight)),
    html(hasTwoColumns ? "div.pair" : "div", charts),
    tasks.length > 0 && section("tasks", say("handling"), handling(tasks, flight, details.as_of, unitsOf(pixels)), say("handling_note")),
  ];
}

function legTable(legs, flight) {
  const time = (actual, expected, low, high, scheduled) => [
    withDelay(expected, scheduled),
    html("small", actual ? say("actual") : rangeWords(low, high)),
  ];
  const offBlock = (leg) => {
    if (leg.status === "cancelled") return say("cancelled");
    if (leg.status === "scheduled" && !leg.offblock) return say("grounded");
    if (leg.probably_left) return say("probably_left");
    return [time(leg.aobt, leg.offblock, leg.offblock_q10, leg.offblock_q90, leg.sobt), leg.with_own_aircraft && html("small.worse", swapWords(leg))];
  };
  const rows = legs.map((leg, place) => {
    const isAfterBreak = place > 0 && legs[place - 1].destination !== leg.origin;
    const missing = isAfterBreak && html("tr.break", html("td.note", { colspan: 4 }, say("leg_missing", { airport: leg.origin ?? "?" })));
    const isThis = leg.id === flight.id;
    const row = html(
      isThis ? "tr.this" : "tr",
      cells(
        [isThis ? nameOf(leg) : flightLink(leg), leg.is_ferry && html("span.tag", say("ferry")), html("small", routeOf(leg))],
        [clockNodes(leg.sobt), html("small", clockNodes(leg.sibt))],
        offBlock(leg),
        time(leg.aibt, leg.inblock, leg.inblock_q10, leg.inblock_q90, leg.sibt),
      ),
    );
    return [missing, row];
  });
  return table([say("flight"), say("scheduled"), say("off_block"), say("in_block")], rows);
}

/** Each connection by its flight on the `other` side, which is due at its time `due`. */
function connectionTable(connections, other, due) {
  const rows = connections.map((each) => {
    const link = html("a", { ...linkTo(each[`${other}_id`]), "data-key": `${other} ${each[`${other}_id`]}` }, each[other]);
    const needed = say("minutes", { minutes: each.minimum_connection });
    return html("tr", cells(link, clockNodes(each[due]), needed, String(each.passengers), percent(each.p_missed)));
  });
  return table([say("flight"), due.toUpperCase(), say("connection_needs"), say("passengers"), say("chance_missed")], rows);
}

function decisionRow({ at, author, text, taken_back_at: takenBackAt, taken_back_by: takenBackBy }) {
  const takenBack = takenBackAt && html("small", say("taken_back_by", { author: takenBackBy, time: clock(takenBackAt) }));
  return html(takenBack ? "tr.taken-back" : "tr", cells(clockNodes(at), author, [takenBack ? html("s", text) : text, takenBack]));
}

/** Who decided what, who set each time and when, and every note. */
export function recordSections({ decisions, times, acknowledgements }) {
  const setter = ({ author, source }) => [author, source && html("small", source)];
  const timeRows = times.map((told) =>
    html("tr", cells(told.field.toUpperCase(), told.value ? clockNodes(told.value) : say("taken_back"), clockNodes(told.known_at), setter(told))),
  );
  const noteRows = acknowledgements.map((each) => html("tr", cells(clockNodes(each.at), each.author, each.note)));
  return [
    decisions.length > 0 && section("decided", say("decisions"), table([say("set_at"), say("set_by"), say("decided")], decisions.map(decisionRow))),
    timeRows.length > 0 && section("times", say("who_set"), table([say("time"), say("set_to"), say("set_at"), say("set_by")], timeRows)),
    noteRows.length > 0 && section("notes", say("acknowledgements"), table([say("set_at"), say("set_by"), say("note")], noteRows)),
  ];
}

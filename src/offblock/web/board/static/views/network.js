// The network view: one carrier's outlook for the rest of the day, its advice, and its aircraft's lines.

import { adviceItem } from "../advice.js";
import { chart, gridLine, linear, timeLabels, timeTicks, unitsOf } from "../chart.js";
import { byId, cells, fill, html, section, svg, table } from "../shared/dom.js";
import { linkTo } from "../flights.js";
import { matching } from "../search.js";
import { get } from "../shared/request.js";
import { calendar, markedClockAt, minuteOf, percent, whole } from "../times.js";
import { say } from "../shared/words.js";
import { lineChart } from "./lines.js";

const ADVICE_EVERY_MS = 30000;
const MOST_ADVICE = 4;
/** So many aircraft are drawn, the worst first. The search finds any other. */
const MOST_LINES = 60;

const [totals, hours, airports, actions, lines] = ["totals", "hours", "airports", "actions", "lines"].map((name) => html(`div.${name}`));
byId("network").append(totals, html("div.overview", hours, airports, actions), lines);

/** The last answer about advice: for which `carrier`, its `rows` or the `refusal`, and when to ask again. */
let advice = { dueAt: 0 };
let drawn = {};

export function showNetwork(outlook, { find, utc }) {
  fill(byId("groups"), outlook && title(outlook, utc));
  byId("network").hidden = !outlook?.lines.length;
  if (!outlook) return;
  fill(byId("empty"), !outlook.lines.length && say("none_due_network", outlook));
  if (byId("network").hidden) return;
  if (advice.carrier !== outlook.carrier || performance.now() >= advice.dueAt) fetchAdvice(outlook.carrier);
  const layout = [calendar(), location.search.replace(/&?flight=[^&]*/, ""), innerWidth].join();
  if (drawn.outlook === outlook && drawn.layout === layout) return;
  drawn = { outlook, layout };

  fill(totals, outlook.totals && totalFigures(outlook.totals));
  fill(hours, outlook.by_hour.length > 0 && section("by-hour", say("by_hour"), hourChart(outlook.by_hour), say("by_hour_note")));
  fill(airports, outlook.airports.length > 0 && section("worst", say("worst_airports"), airportTable(outlook.airports)));
  showActions();
  showLines(outlook, find);
}

const endOf = (outlook) => minuteOf(outlook.as_of) + 60 * outlook.hours;
const title = (outlook, utc) => [
  html("b", say("outlook_until", { time: markedClockAt(endOf(outlook)) })),
  html("small", utc ? "UTC" : say("times_of", outlook)),
];
const rangeOf = (row, measure) => `${whole(row[`${measure}_q10`])}–${whole(row[`${measure}_q90`])}`;

function totalFigures(row) {
  const figure = (measure) => {
    const median = row[`${measure}_q50`];
    const share = measure !== "delay_min" && html("span.delay", percent(median / row.flights));
    const note = say("eight_in_ten", { range: rangeOf(row, measure) });
    return median !== null && html("div", html("dt", say(`total_${measure}`)), html("dd", whole(median), share), html("dd.note", note));
  };
  const departures = html("div", html("dt", say("total_flights")), html("dd", whole(row.flights)));
  return html("dl.figures", departures, ["late", "late_arrivals", "cancelled", "delay_min"].map(figure));
}

/** A pale bar for each hour's departures, and a dark one, with its range, for those expected to be late. */
function hourChart(rows) {
  const [width, top, floor] = [unitsOf(hours.clientWidth), 8, 128];
  const first = minuteOf(rows[0].hour);
  const last = minuteOf(rows.at(-1).hour) + 60;
  const most = Math.max(...rows.map((row) => row.flights));
  const x = linear(first, last, 30, width - 36);
  const y = linear(0, most, floor, top);
  const bars = rows.map((row) => {
    const [left, right] = [x(minuteOf(row.hour)) + 1.5, x(minuteOf(row.hour) + 60) - 1.5];
    const bar = (kind, count) => svg(`rect.${kind}`, { x: left, width: right - left, y: y(count), height: floor - y(count), rx: 1.5 });
    const middle = (left + right) / 2;
    return svg(
      "g",
      svg("title", say("hour_title", { time: markedClockAt(minuteOf(row.hour)), flights: row.flights, late: row.late_q50, range: rangeOf(row, "late") })),
      bar("all", row.flights),
      bar("late-share", row.late_q50),
      svg("line.whisker", { x1: middle, x2: middle, y1: y(row.late_q10), y2: y(row.late_q90) }),
    );
  });
  const counts = [0, most].map((count) => svg("text.end", { x: 25, y: y(count) + 4 }, String(count)));
  const minutes = timeTicks(x, first, last);
  return chart(say("by_hour"), width, floor + 20, minutes.map((minute) => gridLine(x(minute), top, floor)), timeLabels(x, minutes, floor + 15), counts, bars);
}

function airportTable(rows) {
  const airportLink = (airport) => html("a", { href: `?${new URLSearchParams({ airport })}`, "data-airport": airport, "data-key": airport }, airport);
  const lineOf = (row) =>
    html("tr", cells(airportLink(row.airport), row.flights, [row.late_q50, html("small", ` ${rangeOf(row, "late")}`)], whole(row.delay_min_q50)));
  return table([say("airport"), say("total_flights"), say("late"), say("total_delay_min")], rows.map(lineOf));
}

async function fetchAdvice(carrier) {
  if (advice.carrier !== carrier) advice = { carrier };
  const asked = advice;
  asked.dueAt = performance.now() + ADVICE_EVERY_MS;
  const answer = await get("network/advice", { carrier }).catch((error) => ({ advice: [], refusal: error.message }));
  Object.assign(asked, { rows: answer.advice, refusal: answer.refusal });
  showActions();
}

function showActions() {
  const { rows, refusal } = advice;
  const listed = rows?.length ? html("ul.advice", rows.slice(0, MOST_ADVICE).map((row) => adviceItem(row))) : null;
  const note = !rows ? say("loading") : (refusal ?? say(listed ? "advice_note" : "no_advice"));
  const connections = (drawn.outlook?.connections ?? []).map((row) => {
    const link = html("a", { ...linkTo(row.outbound_id), "data-key": `${row.inbound} ${row.outbound_id}` }, `${row.inbound} → ${row.outbound}`);
    return html("li", html("div", link, html("small", say("connection", { ...row, chance: percent(row.p_missed) }))));
  });
  fill(
    actions,
    section("advised", say("advice"), listed, note),
    connections.length > 0 && section("connections", say("connections_at_risk"), html("ul.advice", connections)),
  );
}

function showLines(outlook, find) {
  const found = new Set(matching(outlook.lines.flatMap((line) => line.legs), find, ["origin", "destination"]));
  const chosen = outlook.lines.filter((line) => line.legs.some((leg) => found.has(leg)));
  const shown = chosen.slice(0, MOST_LINES);
  const note = !chosen.length ? say("none_fits") : chosen.length > shown.length && say("lines_note", { shown: shown.length, count: chosen.length });
  const drawing = shown.length > 0 && lineChart(shown, minuteOf(outlook.as_of), unitsOf(lines.clientWidth));
  fill(lines, section("gantt", say("aircraft_lines"), drawing, note));
}

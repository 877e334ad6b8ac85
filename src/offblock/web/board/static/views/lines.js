// Each aircraft's line as a row of a Gantt chart. Times are minutes since 1970, and lengths are the units of chart.js.

import { ganttFrame, gridLine, timeLabels } from "../chart.js";
import { html, svg } from "../shared/dom.js";
import { linkTo, nameOf, routeOf, swapWords } from "../flights.js";
import { clock, minuteOf, minutesAfter, signed, span } from "../times.js";
import { say } from "../shared/words.js";

const HEIGHT = 40;
const LABEL_UNITS = 74;
const CHARACTER_UNITS = 8.1;
const PAST_SHOWN_MIN = 45;
/** A narrow screen shows fewer hours, so that an hour's leg still has room for its label. */
const UNITS_PER_HOUR = 52;
/** A leg with no arrival time is drawn this long. */
const UNKNOWN_BLOCK_MIN = 45;
const LATE_AFTER_MIN = 15;
const LONG_DELAY_MIN = 60;

export function lineChart(lines, now, width) {
  const end = Math.max(now, ...lines.flatMap(({ legs }) => legs.filter((leg) => leg.sobt).map((leg) => boxOf(leg).arrives)));
  const first = now - PAST_SHOWN_MIN;
  const last = Math.min(end + UNKNOWN_BLOCK_MIN, first + (60 * (width - LABEL_UNITS)) / UNITS_PER_HOUR);
  const { x, minutes, row } = ganttFrame(first, last, LABEL_UNITS, width);
  const drawLine = (line) =>
    row(
      "line", HEIGHT,
      minutes.map((minute) => gridLine(x(minute), 0, HEIGHT)),
      line.downtimes.map((downtime) => drawDowntime(downtime, line.legs.filter((leg) => leg.sobt).map(boxOf), x, last)),
      svg("text.label.start", { x: 0, y: 17 }, (line.registration ?? "?").slice(0, 8)),
      line.delay_min > LATE_AFTER_MIN && svg("text.start", { x: 0, y: 32 }, say("minutes", { minutes: signed(line.delay_min) })),
      svg("line.now", { x1: x(now), x2: x(now), y1: 0, y2: HEIGHT }),
      line.legs.filter((leg) => leg.sobt).toSorted(dashedFirst).map((leg) => drawLeg(leg, x)),
    );
  return [html("div.axis", row("times", 20, timeLabels(x, minutes, 14))), lines.map(drawLine)];
}

/** A leg that needs another aircraft overlaps the leg before, and must not hide it. */
const dashedFirst = (one, other) => Boolean(other.with_own_aircraft) - Boolean(one.with_own_aircraft);

/** Its label stands in the first space that the legs' `boxes` leave for it. */
function drawDowntime({ from, until }, boxes, x, last) {
  const [left, right] = [x(minuteOf(from)), x(until ? minuteOf(until) : last)];
  const words = until ? say("downtime", { span: span(from, until) }) : say("downtime_open", { time: clock(from) });
  const width = CHARACTER_UNITS * words.length;
  const isFree = (start) => start + width < right && boxes.every((box) => x(box.arrives) <= start || x(box.leaves) >= start + width);
  const start = [left, ...boxes.map((box) => x(box.arrives))].find((place) => place >= left && isFree(place));
  return svg(
    "g.downtime",
    svg("rect", { x: left, width: right - left, y: 1, height: HEIGHT - 2 }, svg("title", words)),
    start !== undefined && svg("text.start", { x: start + 6, y: 19.5 }, words),
  );
}

/** A leg that a disruption will probably cancel has no forecast, and stays at its scheduled time. */
function boxOf(leg) {
  const leaves = minuteOf(leg.offblock_q50 ?? leg.sobt);
  const inBlock = leg.offblock_q50 ? leg.inblock_q50 : leg.sibt;
  return { leaves, arrives: inBlock ? minuteOf(inBlock) : leaves + UNKNOWN_BLOCK_MIN };
}

function toneOf(leg, delay) {
  if (leg.status !== "scheduled") return "left";
  if (!leg.offblock_q50) return "grounded";
  return delay >= LONG_DELAY_MIN ? "attention" : delay > LATE_AFTER_MIN ? "late" : "on_time";
}

function titleOf(leg, delay) {
  const names = { flight: nameOf(leg), route: routeOf(leg) };
  if (!leg.offblock_q50) return say("leg_grounded", names);
  const remarks = [leg.offblock_q10 && say("eight_in_ten", { range: span(leg.offblock_q10, leg.offblock_q90) }), leg.is_ferry && say("ferry"), swapWords(leg)];
  return [say("leg_title", { ...names, time: clock(leg.offblock_q50), delay: signed(delay) }), ...remarks].filter(Boolean).join(" · ");
}

/** The thin bar below is the schedule, the box is the median, and the whisker is the range of the off-block time. */
function drawLeg(leg, x) {
  const { leaves, arrives } = boxOf(leg);
  const [left, right] = [x(leaves), x(arrives)];
  if (right - left < 1) return null;
  const delay = leg.offblock_q50 ? minutesAfter(leg.offblock_q50, leg.sobt) : 0;
  const mark = !leg.offblock_q50 ? " ✕" : delay > LATE_AFTER_MIN ? ` ${signed(delay)}` : "";
  const name = leg.is_ferry ? say("ferry") : nameOf(leg);
  const labels = [`${name} ${leg.origin}–${leg.destination}${mark}`, `${name} ${leg.destination}${mark}`, `${leg.destination}${mark}`, leg.destination];
  const label = labels.find((words) => words && CHARACTER_UNITS * words.length < right - left - 4);
  const scheduledEnd = leg.sibt ? minuteOf(leg.sibt) : minuteOf(leg.sobt) + UNKNOWN_BLOCK_MIN;
  const reach = () => `M${x(minuteOf(leg.offblock_q10))},26v5m0,-2.5H${x(minuteOf(leg.offblock_q90))}m0,-2.5v5`;
  return svg(
    `a.leg.${toneOf(leg, delay)}${leg.with_own_aircraft ? ".needs-swap" : ""}`,
    linkTo(leg.id),
    svg("title", titleOf(leg, delay)),
    svg("line.planned", { x1: x(minuteOf(leg.sobt)), x2: x(scheduledEnd), y1: 34, y2: 34 }),
    leg.offblock_q10 && svg("path.reach", { d: reach() }),
    svg("rect", { x: left, width: right - left, y: 5, height: 20, rx: 3 }),
    label && svg("text", { x: (left + right) / 2, y: 19.5 }, label),
  );
}

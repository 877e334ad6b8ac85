// What all charts share. A chart is drawn in units of a fourteenth of the page's text size, and as wide as its place,
// so its labels are as readable on a phone as on a wall screen.

import { remPixels, svg } from "./shared/dom.js";
import { clockAt, markedClockAt } from "./times.js";

const UNITS_PER_REM = 14;
const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360];
/** The room that one time label needs, with its day. */
const TIME_LABEL_UNITS = 66;
const BREAK_UNITS = 12;
const STRETCH_MARGIN_MIN = 3;
const HALF_LABEL_UNITS = 30;

export const unitsOf = (pixels) => Math.round((pixels * UNITS_PER_REM) / remPixels());

export const linear = (low, high, from, to) => (value) => from + ((to - from) * (value - low)) / (high - low || 1);

/** At most about `most` round numbers of minutes from `low` to `high`. */
export function ticks(low, high, most) {
  const step = STEPS.find((step) => (high - low) / step < most) ?? 720;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

export const timeTicks = (x, low, high) => ticks(low, high, (x(high) - x(low)) / TIME_LABEL_UNITS);

export const chart = (label, width, height, ...marks) =>
  svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);

export const gridLine = (x, top, bottom) => svg("line.grid", { x1: x, x2: x, y1: top, y2: bottom });

/** Labels for these minutes. Only the first label of another day carries the day's name. */
export function timeLabels(x, minutes, y) {
  const dayOf = (minute) => markedClockAt(minute).slice(0, -5);
  return minutes.map((minute, place) => {
    const startsDay = place === 0 || dayOf(minute) !== dayOf(minutes[place - 1]);
    return svg("text", { x: x(minute), y }, startsDay ? markedClockAt(minute) : clockAt(minute));
  });
}

/** For rows of bars that begin at `left`: the place `x` of a minute, the `minutes` to label, and a maker of one `row`. */
export function ganttFrame(first, last, left, width) {
  const scale = linear(first, last, left, width);
  const x = (minute) => Math.min(Math.max(scale(minute), left), width);
  const minutes = timeTicks(x, first, last).filter((minute) => x(minute) < width - HALF_LABEL_UNITS);
  const row = (kind, height, ...marks) => svg(`svg.chart.${kind}`, { viewBox: `0 0 ${width} ${height}` }, marks);
  return { x, minutes, row };
}

export function timeAxis(x, low, high, top, bottom) {
  const minutes = timeTicks(x, low, high);
  return [minutes.map((minute) => gridLine(x(minute), top, bottom)), timeLabels(x, minutes, bottom + 15)];
}

/**
 * A time scale from `from` to `to` that leaves out each gap of over `longestGap` between the `minutes`.
 * It gives `x`, and the `stretches` that it keeps, each as [first, last].
 */
export function brokenScale(minutes, longestGap, from, to) {
  const stretches = [];
  for (const minute of minutes.toSorted((one, other) => one - other)) {
    const last = stretches.at(-1);
    if (last && minute - last[1] <= longestGap) last[1] = minute + STRETCH_MARGIN_MIN;
    else stretches.push([minute - STRETCH_MARGIN_MIN, minute + STRETCH_MARGIN_MIN]);
  }
  const kept = stretches.reduce((sum, [first, last]) => sum + last - first, 0);
  const unitsPerMinute = (to - from - BREAK_UNITS * (stretches.length - 1)) / kept;
  const within = (minute, first, last) => Math.min(Math.max(minute, first), last) - first;
  const across = (minute, [first, last], place) => {
    const next = stretches[place + 1]?.[0];
    return unitsPerMinute * within(minute, first, last) + (next ? (BREAK_UNITS * within(minute, last, next)) / (next - last) : 0);
  };
  return { stretches, x: (minute) => stretches.reduce((sum, stretch, place) => sum + across(minute, stretch, place), from) };
}

/** The axis of a `brokenScale`. A band marks each gap, and a label too close to the one before is left out. */
export function brokenAxis({ x, stretches }, top, bottom) {
  const minutes = [];
  for (const [first, last] of stretches) {
    const round = timeTicks(x, first, last);
    for (const minute of round.length ? round : [first + STRETCH_MARGIN_MIN]) {
      if (!minutes.length || x(minute) - x(minutes.at(-1)) >= TIME_LABEL_UNITS) minutes.push(minute);
    }
  }
  const gaps = stretches.slice(1).map(([first]) => svg("rect.gap", { x: x(first) - BREAK_UNITS, width: BREAK_UNITS, y: top, height: bottom - top }));
  return [gaps, minutes.map((minute) => gridLine(x(minute), top, bottom)), timeLabels(x, minutes, bottom + 15)];
}

export const marker = (kind, x, top, bottom, words) => [
  svg(`line.${kind}`, { x1: x, x2: x, y1: top, y2: bottom }),
  svg("text.label", { x, y: top - 4 }, words),
];

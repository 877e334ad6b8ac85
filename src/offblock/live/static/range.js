// A forecast as a range against its schedule. All rows share one scale, which is finer near zero.

import { svg } from "./dom.js";
import { minutesAfter, percent, signed } from "./words.js";

const STOPS = [[-20, 1], [0, 15], [15, 34], [30, 48], [60, 66], [120, 82], [240, 95], [480, 99]];
const TICKS = [0, 15, 30, 60, 120, 240];

/** How far across, as an SVG percentage. */
function across(minutes) {
  const within = Math.min(Math.max(minutes, STOPS[0][0]), STOPS.at(-1)[0]);
  const next = Math.max(STOPS.findIndex(([stop]) => stop >= within), 1);
  const [[from, left], [to, right]] = STOPS.slice(next - 1, next + 1);
  return `${left + ((right - left) * (within - from)) / (to - from)}%`;
}

export const scale = () =>
  svg("svg", { "aria-hidden": true }, TICKS.map((tick) => svg("text", { x: across(tick), y: "80%" }, String(tick))));

export function range(flight) {
  const grid = TICKS.map((tick) =>
    svg(tick ? "line.grid" : "line.zero", { x1: across(tick), x2: across(tick), y1: 0, y2: "100%" }),
  );
  const dot = (time) => svg("circle", { r: "0.4em", cx: across(minutesAfter(time, flight.sobt)), cy: "50%" });
  if (!flight.offblock) return svg("svg", { "aria-hidden": true }, grid, flight.group === "left" && flight.aobt && dot(flight.aobt));
  const words = `${signed(flight.delay_q10)} to ${signed(flight.delay_q90)} min; ${percent(flight.p_late)} chance of over 15`;
  return svg(
    "svg",
    { role: "img" },
    svg("title", words),
    grid,
    svg("line.spread", { x1: across(flight.delay_q10), x2: across(flight.delay_q90), y1: "50%", y2: "50%" }),
    dot(flight.offblock),
  );
}

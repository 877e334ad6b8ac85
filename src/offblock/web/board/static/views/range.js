// A forecast as a range against its schedule. All rows share one scale, which is finer near zero.

import { svg } from "../shared/dom.js";
import { percent, signed } from "../times.js";
import { say } from "../shared/words.js";

/** Minutes of delay, each with how far across the column it lies, in percent. */
const STOPS = [[-30, 2], [0, 16], [15, 33], [30, 46], [60, 62], [120, 77], [240, 90], [480, 97]];
const TICKS = [0, 15, 30, 60, 120, 240];

function across(minutes) {
  const within = Math.min(Math.max(minutes, STOPS[0][0]), STOPS.at(-1)[0]);
  const next = Math.max(STOPS.findIndex(([stop]) => stop >= within), 1);
  const [[from, left], [to, right]] = STOPS.slice(next - 1, next + 1);
  return `${left + ((right - left) * (within - from)) / (to - from)}%`;
}

export const scale = () =>
  svg("svg.scale", { "aria-hidden": true }, TICKS.map((tick) => svg("text", { x: across(tick), y: "80%" }, String(tick))));

export function range({ delay_min: delay, delay_q10: low, delay_q90: high, p_late: late, grounded }) {
  const grid = TICKS.map((tick) =>
    svg(tick ? "line.grid" : "line.zero", { x1: across(tick), x2: across(tick), y1: 0, y2: "100%" }),
  );
  const dot = Number.isFinite(delay) && !grounded && svg("circle", { r: "0.4em", cx: across(delay), cy: "50%" });
  if (grounded || !Number.isFinite(low)) return svg("svg", { "aria-hidden": true }, grid, dot);
  return svg(
    "svg",
    { role: "img" },
    svg("title", say("range", { low: signed(low), high: signed(high), chance: percent(late) })),
    grid,
    svg("line.spread", { x1: across(low), x2: across(high), y1: "50%", y2: "50%" }),
    dot,
  );
}

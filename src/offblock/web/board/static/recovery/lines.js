// Each aircraft's line before a plan, and in it. Times are minutes since 1970, and lengths are the units of chart.js.

import { ganttFrame, gridLine, timeLabels, unitsOf } from "../chart.js";
import { html, section, svg } from "../shared/dom.js";
import { say } from "../shared/words.js";
import { markedClockAt, minuteOf } from "../times.js";

const HEIGHT = 50;
const BAR_HEIGHT = 19;
const [BEFORE_TOP, AFTER_TOP] = [4, 27];
const LABEL_UNITS = 74;
const CHARACTER_UNITS = 7.6;
const EDGE_MIN = 20;
/** An hour is never narrower than this, so on a narrow screen the chart scrolls sideways. */
const UNITS_PER_HOUR = 30;
const KINDS = ["scheduled", "cancel", "keep", "delay", "swap", "ferry", "downtime"];

export function lineSection({ lines, line_count: count }, asOf, pixels) {
  if (!lines.length) return null;
  const bars = lines.flatMap((line) => line.bars);
  const flights = bars.filter((bar) => bar.kind !== "downtime");
  const now = minuteOf(asOf);
  const first = Math.min(now, ...flights.map((bar) => bar.start)) - EDGE_MIN;
  const last = Math.max(...flights.map((bar) => bar.end)) + EDGE_MIN;
  const width = Math.max(unitsOf(pixels), LABEL_UNITS + Math.round((UNITS_PER_HOUR * (last - first)) / 60));
  const { x, minutes, row } = ganttFrame(first, last, LABEL_UNITS, width);
  const drawLine = (line) =>
    row(
      "line", HEIGHT,
      minutes.map((minute) => gridLine(x(minute), 0, HEIGHT)),
      svg("text.label.start", { x: 0, y: HEIGHT / 2 + 4 }, line.aircraft.slice(0, 8)),
      svg("line.now", { x1: x(now), x2: x(now), y1: 0, y2: HEIGHT }),
      line.bars.map((bar) => drawBar(bar, x)),
    );
  const drawing = html("div", row("times", 20, timeLabels(x, minutes, 14)), lines.map(drawLine));
  drawing.style.width = `${(100 * width) / unitsOf(pixels)}%`;
  const legend = KINDS.filter((kind) => bars.some((bar) => bar.kind === kind)).map((kind) => html(`span.bar.${kind}`, say(`desk.bar_${kind}`)));
  const note = count > lines.length && say("desk.lines_cut", { shown: lines.length, count });
  return section("before-after", say("desk.lines"), [html("p.legend", html("small", say("desk.lines_note")), legend), html("div.sideways", drawing)], note);
}

function drawBar({ kind, name, origin, destination, start, end, is_before: isBefore }, x) {
  const [left, right] = [x(start), x(end)];
  if (right - left < 1) return null;
  const top = isBefore ? BEFORE_TOP : AFTER_TOP;
  const kindWords = say(`desk.bar_${kind}`);
  const labels = kind === "downtime" ? [kindWords] : kind === "ferry" ? [destination] : [`${name} ${origin}–${destination}`, `${name} ${destination}`, name, destination];
  const label = labels.find((words) => CHARACTER_UNITS * words.length < right - left - 2);
  const title = kind === "downtime" ? kindWords : `${kindWords}: ${name} ${origin} ${markedClockAt(start)} → ${destination} ${markedClockAt(end)}`;
  return svg(
    `g.bar.${kind}`,
    svg("title", title),
    svg("rect", { x: left, width: right - left, y: top, height: BAR_HEIGHT, rx: 3 }),
    label && svg("text", { x: (left + right) / 2, y: top + 14 }, label),
  );
}

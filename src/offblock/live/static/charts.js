// The charts of one flight. Each is drawn in a box of fixed units, and scales to its panel.

import { svg } from "./dom.js";
import { clock, clockAt, minuteOf, percent, sentence, signed } from "./words.js";

const linear = (low, high, from, to) => (value) => from + ((to - from) * (value - low)) / (high - low || 1);

/** At most `most` round numbers of minutes from `low` to `high`. */
function ticks(low, high, most) {
  const step = [1, 2, 5, 10, 15, 30, 60, 120, 240].find((step) => (high - low) / step < most) ?? 720;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

const chart = (label, width, height, ...marks) =>
  svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, marks);

const timeAxis = (x, low, high, most, top, bottom) =>
  ticks(low, high, most).map((minute) => [
    svg("line.grid", { x1: x(minute), x2: x(minute), y1: top, y2: bottom }),
    svg("text", { x: x(minute), y: bottom + 15 }, clockAt(minute)),
  ]);

const marker = (kind, x, top, bottom, words) => [
  svg(`line.${kind}`, { x1: x, x2: x, y1: top, y2: bottom }),
  svg("text.label", { x, y: top - 4 }, words),
];

export function distribution({ from_min: from, width_min: width, chances }, flight) {
  const sobt = minuteOf(flight.sobt);
  const [first, last] = [sobt + from - 0.5, sobt + from - 0.5 + width * chances.length];
  const low = first - sobt < last - first ? Math.min(first, sobt - 1) : first;
  const [x, y] = [linear(low, last, 20, 340), linear(0, Math.max(...chances), 150, 36)];
  const bars = chances.map((chance, place) => {
    const [start, delay] = [first + place * width, from + place * width];
    const likely = delay + width > flight.delay_q10 && delay <= flight.delay_q90;
    const size = { x: x(start), width: Math.max(x(start + width) - x(start) - 1, 1), y: y(chance), height: 150 - y(chance) };
    return svg(likely ? "rect.likely" : "rect.unlikely", size, svg("title", `${clockAt(sobt + delay)}: ${percent(chance)}`));
  });
  return chart(
    "The chance of each off-block time", 360, 170,
    timeAxis(x, low, last, 6, 36, 150),
    bars,
    sobt >= low && sobt <= last && marker("zero", x(sobt), 30, 150, "SOBT"),
    marker("median", x(minuteOf(flight.offblock)), 15, 150, "median"),
  );
}

export function history(points, issues, flight) {
  const [sobt, times] = [minuteOf(flight.sobt), points.map((point) => minuteOf(point.as_of))];
  const steps = issues.map((issue) => [Math.max(minuteOf(issue.issued), times[0]), minuteOf(issue.time) - sobt]);
  const delays = [0, ...points.flatMap((point) => [point.delay_q10, point.delay_q90]), ...steps.map(([, delay]) => delay)];
  const [low, high] = [Math.min(...delays) - 1, Math.max(...delays) + 1];
  const [x, y] = [linear(times[0], times.at(-1), 36, 342), linear(low, high, 150, 8)];
  const along = (column) => points.map((point, place) => `${x(times[place])},${y(point[column])}`);
  const published = steps.map(([minute, delay], place) =>
    place ? `H${x(Math.min(minute, times.at(-1)))}V${y(delay)}` : `M${x(Math.min(minute, times.at(-1)))},${y(delay)}`,
  );
  return chart(
    "The forecast delay at each earlier time", 360, 170,
    timeAxis(x, times[0], times.at(-1), 6, 8, 150),
    ticks(low, high, 6).map((delay) => [
      svg(delay ? "line.grid" : "line.zero", { x1: 36, x2: 342, y1: y(delay), y2: y(delay) }),
      svg("text.end", { x: 31, y: y(delay) + 4 }, signed(delay)),
    ]),
    svg("polygon.band", { points: [...along("delay_q90"), ...along("delay_q10").reverse()].join(" ") }),
    svg("polyline.median", { points: along("delay_q50").join(" ") }),
    steps.length > 0 && svg("path.published", { d: `${published.join("")}H342` }),
  );
}

export function gantt(tasks, flight, asOf) {
  const [sobt, now, top, pitch] = [minuteOf(flight.sobt), minuteOf(asOf), 32, 17];
  const times = tasks.flatMap((task) => [task.start, task.end]).filter(Boolean).map(minuteOf);
  const [low, high, bottom] = [Math.min(...times, sobt) - 2, Math.max(...times, sobt) + 3, top + pitch * tasks.length];
  const x = linear(low, high, 130, 730);
  const bars = tasks.map((task, place) => {
    const [start, y] = [minuteOf(task.start ?? task.end), top + pitch * place];
    const end = task.end ? minuteOf(task.end) : Math.min(Math.max(start, now), high);
    const state = task.end_logged ? "done" : task.start_logged ? "running" : "expected";
    const kind = task.critical ? ".critical" : "";
    return [
      svg(`text.end${kind}`, { x: 122, y: y + 12 }, task.critical && "◆ ", sentence(task.task)),
      svg(
        `rect.task.${state}${kind}`,
        { x: x(start), width: Math.max(x(end) - x(start), 3), y: y + 3, height: pitch - 6, rx: 2 },
        svg("title", `${clock(task.start)}–${clock(task.end)}, ${state}`),
      ),
      task.overdue && svg("text.end.overdue", { x: x(start) - 6, y: y + 12 }, `▲ was due by ${clock(task.start_by)}`),
    ];
  });
  return chart(
    "Each handling task's time", 750, bottom + 20,
    timeAxis(x, low, high, 10, top, bottom),
    bars,
    marker("zero", x(sobt), top - 3, bottom, "SOBT"),
    now > low && now < high && marker("now", x(now), top - 17, bottom, "now"),
  );
}

// The charts of one flight. `width` is in the units of chart.js.

import { brokenAxis, brokenScale, chart, linear, marker, ticks, timeAxis } from "../chart.js";
import { svg } from "../shared/dom.js";
import { clock, markedClockAt, minuteOf, percent, signed } from "../times.js";
import { capitalised, say, taskName } from "../shared/words.js";

const HEIGHT = 160;
const FLOOR = 140;
const MARGIN = 26;
/** The chart of the tasks leaves out a longer time in which none starts or ends, such as a night on the stand. */
const LONGEST_PAUSE_MIN = 60;

/** The chance of leaving in each span of minutes. */
export function distribution({ from_min: from, width_min: step, chances }, flight, width) {
  const sobt = minuteOf(flight.sobt);
  const first = sobt + from - 0.5;
  const last = first + step * chances.length;
  const showsSobt = first - sobt < last - first;
  const low = showsSobt ? Math.min(first, sobt - 1) : first;
  const x = linear(low, last, MARGIN, width - MARGIN);
  const y = linear(0, Math.max(...chances), FLOOR, 36);
  const bars = chances.map((chance, place) => {
    const start = first + place * step;
    const delay = from + place * step;
    const isInRange = delay + step > flight.delay_q10 && delay <= flight.delay_q90;
    const size = { x: x(start), width: Math.max(x(start + step) - x(start) - 1, 1), y: y(chance), height: FLOOR - y(chance) };
    return svg(isInRange ? "rect.likely" : "rect.unlikely", size, svg("title", `${markedClockAt(sobt + delay)}: ${percent(chance)}`));
  });
  return chart(
    say("chart_distribution"), width, HEIGHT,
    timeAxis(x, low, last, 36, FLOOR),
    bars,
    marker("median", x(minuteOf(flight.offblock)), 15, FLOOR, say("median")),
    sobt >= low && sobt <= last && marker("zero", x(sobt), 30, FLOOR, "SOBT"),
  );
}

/** The forecast delay as of each earlier instant. */
export function history(points, width) {
  const times = points.map((point) => minuteOf(point.as_of));
  const delays = [0, ...points.flatMap((point) => [point.delay_q10, point.delay_q90])];
  const low = Math.min(...delays) - 1;
  const high = Math.max(...delays) + 1;
  const [left, right] = [40, width - MARGIN];
  const x = linear(times[0], times.at(-1), left, right);
  const y = linear(low, high, FLOOR, 8);
  const along = (column) => points.map((point, place) => `${x(times[place])},${y(point[column])}`);
  return chart(
    say("chart_history"), width, HEIGHT,
    timeAxis(x, times[0], times.at(-1), 8, FLOOR),
    ticks(low, high, 6).map((delay) => [
      svg(delay ? "line.grid" : "line.zero", { x1: left, x2: right, y1: y(delay), y2: y(delay) }),
      svg("text.end", { x: left - 5, y: y(delay) + 4 }, signed(delay)),
    ]),
    svg("polygon.band", { points: [...along("delay_q90"), ...along("delay_q10").reverse()].join(" ") }),
    svg("polyline.median", { points: along("delay_q50").join(" ") }),
  );
}

/** Each handling task as a bar: when it ran, or is expected to. */
export function handling(tasks, flight, asOf, width) {
  const [top, pitch, left] = [32, 18, 128];
  const sobt = minuteOf(flight.sobt);
  const now = minuteOf(asOf);
  const times = tasks.flatMap((task) => [task.start, task.end]).filter(Boolean).map(minuteOf);
  const scale = brokenScale([...times, sobt], LONGEST_PAUSE_MIN, left, width - MARGIN);
  const { x, stretches } = scale;
  const [low, high] = [stretches[0][0], stretches.at(-1)[1]];
  const bottom = top + pitch * tasks.length;
  const bars = tasks.map((task, place) => {
    const start = minuteOf(task.start ?? task.end);
    const end = task.end ? minuteOf(task.end) : Math.min(Math.max(start, now), high);
    const y = top + pitch * place;
    const state = task.end_logged ? "done" : task.start_logged ? "running" : "expected";
    const kind = task.overdue ? "overdue" : task.critical ? "critical" : "";
    const sign = task.overdue ? "▲ " : task.critical && "◆ ";
    const dueBy = task.overdue ? ` ${say("was_due_by", { time: clock(task.start_by) })}` : "";
    return [
      svg(`text.end.${kind}`, { x: left - 8, y: y + 13 }, sign, capitalised(taskName(task.task))),
      svg(
        `rect.task.${state}.${kind}`,
        { x: x(start), width: Math.max(x(end) - x(start), 3), y: y + 3, height: pitch - 6, rx: 2 },
        svg("title", `${clock(task.start)}–${clock(task.end)}${dueBy}`),
      ),
    ];
  });
  return chart(
    say("chart_handling"), width, bottom + 20,
    brokenAxis(scale, top, bottom),
    bars,
    now > low && now < high && marker("now", x(now), top - 17, bottom, say("now")),
    marker("zero", x(sobt), top - 3, bottom, "SOBT"),
  );
}
